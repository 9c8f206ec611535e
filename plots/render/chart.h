/* A figure as plain data: panels that share their axes, and the points in them. It is independent
 * of filters and of gnuplot. A chart copies every string except the axis labels. */
#pragma once

#include <glib.h>
#include <stdint.h>

#define SUBTITLE_SEPARATOR "  ·  "

typedef enum chart_kind {
    CHART_LINES,    /* markers with error bars, and lines */
    CHART_BARS,     /* horizontal: x is the length and y the category index */
    CHART_HEAT_MAP, /* x and y are the category indexes of a cell */
} chart_kind;

typedef enum tick_format {
    TICKS_NUMBER,
    TICKS_INTEGER,
    TICKS_PERCENT,
    TICKS_BYTES,
    TICKS_FACTOR
} tick_format;

typedef struct chart_axis {
    const char *label; /* a static or interned string that includes the unit */
    tick_format format;
    bool is_log;
    bool starts_at_zero;
    bool is_per_panel; /* x only: each panel has its own range */
} chart_axis;

/* Markers and dashes are gnuplot's point types and dash types; 0 is none. */
enum {
    MARKER_ARROW = -1,
    MARKER_BOX = 4,
    MARKER_FILLED_BOX = 5,
    MARKER_CIRCLE = 6,
    MARKER_DOT = 7
};
enum { DASH_SOLID = 1, DASH_LONG = 2, DASH_DOTTED = 3, DASH_TYPE_COUNT = 4 };
enum {
    COLOR_WHITE = 0xffffff,
    COLOR_TEXT = 0x1f2933,
    COLOR_GRAY = 0x7b8794,
    COLOR_MUTED = 0xb4bcc6,
    COLOR_EMPTY_CELL = 0xf1f3f5,
    COLOR_ERROR = 0xc1121f,
    COLOR_BEST_CELL = 0xe8590c
};

/* The points of a panel that have equal styles and names form one series, whose line joins them by
 * x. */
typedef struct series_style {
    uint32_t color;
    int marker;
    int dash;
} series_style;

/* Initialize with make_chart_point(), which sets every optional coordinate to NaN. */
typedef struct chart_point {
    guint panel_index;
    series_style style;
    double x;
    double y;   /* of the marker */
    double low; /* the confidence interval of y; of x for a bar */
    double high;
    double line_y; /* of the series' line at x; the value of a cell */
    bool is_upper_bound;
    bool is_best;
    bool has_failed;
    bool is_missing;   /* an empty bar that stands for a result that the run lacks */
    bool is_clipped;   /* does not extend the axis ranges */
    bool is_outlier;   /* drawn at the right edge if its x lies beyond those of the other points */
    bool is_pinned;    /* its series is never muted or omitted */
    bool is_secondary; /* its series is muted or omitted before others */
    bool is_label_optional; /* CHART_LINES: the label is omitted if there is no space beside it */
    const char *label;      /* beside a marker or bar, or in a cell; may be nullptr */
    const char *series;     /* the name of its series; may be nullptr */
} chart_point;

typedef struct legend_entry {
    const char *label;
    series_style style;
} legend_entry;

typedef struct reference_line {
    bool is_vertical;
    double value;
    guint panel_index; /* CHART_LINES ignores it unless the x axis is_per_panel */
    const char *label;
} reference_line;

typedef struct chart {
    chart_kind kind;
    char *name; /* the base name of its files; never user input */
    char *title;
    GString *subtitle; /* what all panels have in common */
    GString *note;     /* how to read it, and what it omits */
    chart_axis x_axis;
    chart_axis y_axis;
    bool is_higher_better;
    bool ranks_bars;  /* see simplify_chart() */
    bool is_dot_plot; /* CHART_BARS: a marker stands for each bar, and the labels form a column */
    double tolerance; /* if not 0, the band 1 ± tolerance is shaded: of y, or of a dot plot's x */

    GPtrArray *x_categories; /* if not empty, a coordinate is an index into this list */
    GPtrArray *y_categories;
    GPtrArray *panel_titles; /* one for each panel; every panel needs at least one point */
    GArray *points;
    GArray *legend;
    GArray *reference_lines;
    GStringChunk *strings;
} chart;

chart *create_chart(chart_kind kind, const char *name, const char *title);
void free_chart(chart *figure);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(chart, free_chart)
GPtrArray *create_chart_list(void);                           /* owns its charts */
chart *find_chart(const GPtrArray *charts, const char *name); /* nullptr if there is none */

chart_point make_chart_point(guint panel_index, series_style style, double x, double y);
void add_chart_point(chart *figure, chart_point point);
void add_reference_line(chart *figure, reference_line line);
void add_legend_entry(chart *figure, const char *label, series_style style); /* once per label */
const legend_entry *find_legend_entry(const chart *figure, const char *label);

/* The point's own series name, or else the label of the legend entry with its style, or "". */
const char *get_series_name(const chart *figure, const chart_point *point);

void add_chart_note(chart *figure, const char *format, ...) G_GNUC_PRINTF(2, 3);

static inline const chart_point *get_chart_point(const chart *figure, guint index) {
    return &g_array_index(figure->points, chart_point, index);
}

static inline const legend_entry *get_legend_entry(const chart *figure, guint index) {
    return &g_array_index(figure->legend, legend_entry, index);
}

/* Returns the index of `name` in `categories`, after appending a copy if it is new. */
guint intern_category(GPtrArray *categories, const char *name);

/* Interpolates each RGB channel: a `fraction` of 0 gives `from`, and 1 gives `to`. */
uint32_t blend_colors(uint32_t from, uint32_t to, double fraction);

/* On a gray line, the box of a failure would seem to mark a colored line next to it. */
static inline bool is_failure_marked(const chart *figure, const chart_point *point) {
    return point->has_failed && (point->style.color != COLOR_MUTED || figure->tolerance > 0);
}
