/* The memory that each variant needs for the same FPR. */
#include <math.h>
#include <string.h>

#include "common/format.h"
#include "plots/figures/figure_functions.h"
#include "plots/figures/fpr_plot.h"

static constexpr guint MAX_TARGET_COUNT = 3;

/* Up to this ratio between two sizes, log(FPR) is nearly linear and can be interpolated. */
static constexpr double MAX_SIZE_RATIO = 1.6;

/* A longer bar, relative to the lower bound, would compress the others. */
static constexpr double MAX_BOUND_MULTIPLE = 4.5;

/* `fpr` is the real FPR at `bits_per_key`, which is NaN if no size meets `target_fpr`. */
static void add_memory_bar(const figure_context *context, chart *figure, guint panel_index,
                           const result_row *row, double bits_per_key, real_fpr fpr,
                           double target_fpr) {
    chart_point bar =
        make_variant_point(context, panel_index, row, fmax(bits_per_key, 0),
                           intern_category(figure->y_categories, get_variant_name(row)));
    const double multiple = bits_per_key / get_min_bits_per_key(target_fpr);
    bar.is_missing = isnan(bits_per_key);
    bar.has_failed = fpr.value > target_fpr * (1 + VERDICT_TOLERANCE);
    bar.is_outlier = multiple > MAX_BOUND_MULTIPLE && figure->y_categories->len > 1;
    if (bar.is_outlier && !strstr(figure->note->str, "→"))
        add_chart_note(figure, "→ marks a bar that is cut off.");
    g_autoptr(GString) label = g_string_new(bar.is_outlier ? "→ " : "");
    g_string_append_printf(label, "%.1f", bits_per_key);
    if (bar.has_failed)
        g_string_append_printf(label, ", misses: %s", format_fpr_label(fpr).text);
    else if (fpr.value == 0)
        g_string_append(label, ", exact");
    else if (fpr.value < NOTABLE_FPR_FRACTION * target_fpr)
        g_string_append_printf(label, " at %s", format_fpr_label(fpr).text);
    else
        g_string_append_printf(label, " (%.2f×)", multiple);
    if (bar.has_failed || bar.is_outlier)
        bar.style.color = blend_colors(bar.style.color, COLOR_WHITE, 0.7);
    bar.label = isnan(bits_per_key) ? "not reached" : label->str;
    add_chart_point(figure, bar);
}

static void add_lower_bound(chart *figure, guint panel_index, double target_fpr) {
    add_reference_line(figure, (reference_line){true, get_min_bits_per_key(target_fpr),
                                                .panel_index = panel_index});
}

static bool is_sized_for_target(const result_row *row) {
    return has_target_fpr(row) && row->record->request.load == 1;
}

static void plot_allocated_memory(const figure_context *context, chart *figure, GPtrArray *rows) {
    const dimension_set plotted = ALL_DIMENSIONS & ~DIMENSION_BIT(BITS_OR_FPR);
    prefer_common_targets(rows, MAX_TARGET_COUNT);
    fix_dimensions(rows, DIMENSION_BIT(SIZE) | DIMENSION_BIT(HASH));
    downsample_rows(rows, DIMENSION_BIT(BITS_OR_FPR), MAX_TARGET_COUNT);
    g_autoptr(GPtrArray) panels = add_panels(context, figure, rows, plotted);
    /* Memory is independent of everything else that the rows share, such as the CPU. */
    const dimension_set in_subtitle = DIMENSION_BIT(SIZE) |
                                      (panels->len == 1 ? DIMENSION_BIT(BITS_OR_FPR) : 0) |
                                      (DIMENSION_BIT(K) & ~get_varying_dimensions(rows));
    g_autofree char *subtitle = describe_row(get_row(rows, 0), in_subtitle);
    g_string_assign(figure->subtitle, subtitle);
    for (guint p = 0; p < panels->len; p++) {
        const double target_fpr = get_first_row(panels, p)->record->request.fpr;
        g_autoptr(GPtrArray) variants = group_rows(panels->pdata[p], DIMENSION_BIT(VARIANT));
        for (guint i = 0; i < variants->len; i++) {
            const result_row *row = find_min_row(variants->pdata[i], get_row_bits_per_key);
            add_memory_bar(context, figure, p, row, get_row_bits_per_key(row),
                           get_real_rate(context->deviating_rows, row), target_fpr);
        }
        add_lower_bound(figure, p, target_fpr);
    }
    add_skipped_bars(context, figure, panels, plotted);
    note_nominal_fprs(context, figure, panels);
}

/* The FPR of a filter with whole fingerprint widths falls in steps, so two sizes share one. */
static bool has_smooth_fpr(const GPtrArray *rows) {
    g_autoptr(GPtrArray) sizes = group_rows(rows, DIMENSION_BIT(BITS_OR_FPR));
    for (guint i = 1; i < sizes->len; i++)
        if (get_row_expected_fpr(get_first_row(sizes, i)) ==
            get_row_expected_fpr(get_first_row(sizes, i - 1)))
            return false;
    return true;
}

static double get_tested_fpr_value(const result_row *row) {
    return get_tested_fpr(row).value;
}

typedef struct memory_estimate {
    double bits_per_key; /* NaN if no size meets the target */
    real_fpr fpr;
} memory_estimate;

/* Returns the size from which on one variant meets `target_fpr`. Between close sizes of a filter
 * whose FPR falls smoothly, it is interpolated; otherwise it is a size that was tried. */
static memory_estimate estimate_memory(const GPtrArray *rows, double target_fpr) {
    g_autoptr(GPtrArray) sizes = group_rows(rows, DIMENSION_BIT(BITS_OR_FPR));
    memory_estimate larger = {NAN, {.value = NAN}};
    for (guint i = sizes->len; i-- > 0;) {
        const result_row *row = find_min_row(sizes->pdata[i], get_tested_fpr_value);
        if (!row)
            continue;
        const memory_estimate smaller = {get_row_bits_per_key(row), get_tested_fpr(row)};
        if (smaller.fpr.value <= target_fpr) {
            larger = smaller;
        } else if (larger.fpr.value > 0 &&
                   larger.bits_per_key <= MAX_SIZE_RATIO * smaller.bits_per_key &&
                   has_smooth_fpr(rows)) {
            const double fraction =
                log(smaller.fpr.value / target_fpr) / log(smaller.fpr.value / larger.fpr.value);
            return (memory_estimate){smaller.bits_per_key +
                                         (larger.bits_per_key - smaller.bits_per_key) * fraction,
                                     {.value = target_fpr}};
        } else if (!isnan(larger.fpr.value)) {
            break;
        }
    }
    return larger;
}

static void plot_interpolated_memory(const figure_context *context, chart *figure) {
    static const double targets[] = {1e-2, 1e-3, 1e-4};
    g_autoptr(GPtrArray) rows = filter_rows(context->results->fpr_rows, is_at_design_load);
    keep_largest_section(rows, DIMENSION_BIT(BITS_OR_FPR));
    fix_dimensions(rows, DIMENSION_BIT(SIZE) | DIMENSION_BIT(HASH));
    g_autoptr(GPtrArray) variants = group_rows(rows, DIMENSION_BIT(VARIANT));
    for (const double *target = targets; target < targets + G_N_ELEMENTS(targets); target++) {
        bool is_crossed = false;
        for (guint i = 0; i < variants->len; i++)
            is_crossed |= estimate_memory(variants->pdata[i], *target).fpr.value == *target;
        if (!is_crossed)
            continue;
        const guint panel_index = figure->panel_titles->len;
        g_ptr_array_add(figure->panel_titles,
                        g_strconcat("for ", format_percent(*target).text, nullptr));
        add_lower_bound(figure, panel_index, *target);
        for (guint i = 0; i < variants->len; i++) {
            const memory_estimate estimate = estimate_memory(variants->pdata[i], *target);
            add_memory_bar(context, figure, panel_index, get_first_row(variants, i),
                           estimate.bits_per_key, estimate.fpr, *target);
        }
    }
    if (rows->len)
        g_string_printf(figure->subtitle,
                        "%s  ·  at the best k tried, interpolated between close sizes",
                        get_row(rows, 0)->dimensions[DIMENSION_SIZE].text);
}

void plot_memory_at_equal_fpr(const figure_context *context, chart *figure) {
    figure->x_axis =
        (chart_axis){"Memory (bits per key)", .starts_at_zero = true, .is_per_panel = true};
    figure->ranks_bars = true;
    add_chart_note(figure, "The dashed line is log2(1/p), the least that any filter needs; "
                           "× is the multiple of it. A label gives the FPR if it is not the "
                           "target.");
    g_autoptr(GPtrArray) rows = filter_rows(context->results->measured_rows, is_sized_for_target);
    keep_largest_section(rows, DIMENSION_BIT(BITS_OR_FPR) | DIMENSION_BIT(VARIANT));
    if (rows->len)
        plot_allocated_memory(context, figure, rows);
    else
        plot_interpolated_memory(context, figure);
}
