#include "plots/figures/figure_list.h"

#include "plots/figures/figure_functions.h"
#include "plots/render/chart_simplifier.h"

static const struct {
    void (*plot)(const figure_context *context, chart *figure);
    const char *name;
    chart_kind kind;
    const char *title;
    figure_options options;
} figures[] = {
#define FIGURE(plot, name, kind, title, ...) {plot, name, kind, title, .options = {__VA_ARGS__}},
#include "plots/figures/figures.def"
};

const char *const figure_names[] = {
#undef FIGURE
#define FIGURE(plot, name, ...) name,
#include "plots/figures/figures.def"
    nullptr,
};

GPtrArray *build_figures(const result_set *results, dimension_set series) {
    g_auto(figure_context) context = create_figure_context(results);
    context.series = series;
    for (size_t i = 0; i < G_N_ELEMENTS(figures); i++) {
        g_autoptr(chart) figure = create_chart(figures[i].kind, figures[i].name, figures[i].title);
        context.options = figures[i].options;
        if (!context.options.superseded_by ||
            !find_chart(context.charts, context.options.superseded_by))
            figures[i].plot(&context, figure);
        simplify_chart(figure);
        if (figure->panel_titles->len > 0)
            g_ptr_array_add(context.charts, g_steal_pointer(&figure));
    }
    return g_ptr_array_ref(context.charts);
}
