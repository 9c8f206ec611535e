#include "plots/figures/panels.h"

#include "common/format.h"
#include "common/text.h"
#include "plots/figures/dimension_names.h"

static guint get_group_size(const GPtrArray *groups, guint index) {
    return ((const GPtrArray *)groups->pdata[index])->len;
}

static int compare_sizes_descending(const void *a, const void *b) {
    return COMPARE((*(GPtrArray *const *)b)->len, (*(GPtrArray *const *)a)->len);
}

/* Among panels of equal size, keeps an evenly spaced sample that includes both ends. */
static void keep_largest_panels(GPtrArray *panels) {
    g_autoptr(GPtrArray) sorted = copy_rows(panels);
    g_ptr_array_sort(sorted, compare_sizes_descending);
    const guint min_size = get_group_size(sorted, MAX_PANEL_COUNT - 1);
    guint larger_count = 0;
    guint tie_count = 0;
    for (guint i = 0; i < panels->len; i++) {
        larger_count += get_group_size(panels, i) > min_size;
        tie_count += get_group_size(panels, i) == min_size;
    }
    for (guint i = panels->len, tie_index = tie_count; i-- > 0;) {
        const guint size = get_group_size(panels, i);
        if (size < min_size ||
            (size == min_size &&
             !is_sampled_index(--tie_index, tie_count, MAX_PANEL_COUNT - larger_count)))
            g_ptr_array_remove_index(panels, i);
    }
}

static GPtrArray *split_into_panels(const GPtrArray *rows, dimension_set dimensions) {
    g_autoptr(GPtrArray) selected = copy_rows(rows);
    if (count_row_groups(selected, dimensions) > MAX_PANEL_COUNT)
        fix_dimensions(selected, dimensions & (DIMENSION_BIT(LOAD) | DIMENSION_BIT(HASH) |
                                               DIMENSION_BIT(QUERY_DISTRIBUTION)));
    GPtrArray *panels = group_rows(selected, dimensions);
    if (panels->len > MAX_PANEL_COUNT)
        keep_largest_panels(panels);
    return panels;
}

/* The dimensions in which `row` has the default value, which a subtitle omits. */
static dimension_set get_default_dimensions(const figure_context *context, const result_row *row) {
    const case_request *request = &row->record->request;
    const bool is_only_run = context->results->runs->len == 1;
    return (is_only_run ? DIMENSION_BIT(RUN) : 0) | (request->load == 1 ? DIMENSION_BIT(LOAD) : 0) |
           (g_str_equal(request->hash, "default") ? DIMENSION_BIT(HASH) : 0);
}

void append_subtitle(chart *figure, const char *text) {
    if (*text)
        g_string_append_printf(figure->subtitle, "%s%s",
                               figure->subtitle->len ? SUBTITLE_SEPARATOR : "", text);
}

/* Names the key source, and the CPU of timings, unless the rows differ in them. */
static void append_provenance(chart *figure, const GPtrArray *rows) {
    const run_record *first = &get_row(rows, 0)->shard->run;
    bool is_one_source = true;
    bool is_one_cpu = true;
    for (guint i = 0; i < rows->len; i++) {
        const run_record *run = &get_row(rows, i)->shard->run;
        is_one_source &= g_str_equal(run->keys.source, first->keys.source);
        is_one_cpu &= get_row(rows, i)->series && g_str_equal(run->machine.cpu, first->machine.cpu);
    }
    g_autofree char *file_name = g_path_get_basename(first->keys.source);
    g_autofree char *keys = first->keys.positive_count
                                ? g_strconcat("keys from ", file_name, nullptr)
                                : g_strconcat(first->keys.source, " keys", nullptr);
    append_subtitle(figure, is_one_source ? keys : "");
    append_subtitle(figure, is_one_cpu ? first->machine.cpu : "");
}

GPtrArray *find_skipped_rows(const figure_context *context, const GPtrArray *panel,
                             dimension_set plotted) {
    const result_row *first = get_row(panel, 0);
    const GPtrArray *skipped = context->results->skipped_rows;
    /* A skipped case may differ from the panel only in plotted dimensions that vary in it. */
    const dimension_set varying =
        plotted & (get_varying_dimensions(panel) | DIMENSION_BIT(VARIANT));
    /* A variant that only another sweep section requested is not missing from the panel. */
    g_autoptr(GHashTable) sections = g_hash_table_new(g_str_hash, g_str_equal);
    g_autoptr(GHashTable) variants = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < panel->len; i++) {
        g_hash_table_add(sections, (void *)get_row(panel, i)->record->section);
        g_hash_table_add(variants, (void *)get_variant_name(get_row(panel, i)));
    }
    GPtrArray *matches = g_ptr_array_new();
    for (guint i = 0; i < skipped->len; i++) {
        const result_row *row = get_row(skipped, i);
        if (row->record->kind == first->record->kind &&
            have_equal_dimensions(row, first, ALL_DIMENSIONS & ~varying) &&
            (g_hash_table_contains(sections, row->record->section) ||
             g_hash_table_contains(variants, get_variant_name(row))))
            g_ptr_array_add(matches, skipped->pdata[i]);
    }
    return matches;
}

/* A run may have no result at the dimension values that the figure holds fixed. */
static void note_missing_runs(const result_set *results, chart *figure, const GPtrArray *rows) {
    g_autoptr(GPtrArray) runs = group_rows(
        get_row(rows, 0)->series ? results->timing_rows : results->fpr_rows, DIMENSION_BIT(RUN));
    g_autoptr(GPtrArray) names = g_ptr_array_new();
    for (guint i = 0; i < runs->len; i++)
        if (!find_matching_row(rows, get_first_row(runs, i), DIMENSION_BIT(RUN)))
            g_ptr_array_add(names, (void *)get_first_row(runs, i)->dimensions[DIMENSION_RUN].text);
    g_autofree char *list = join_as_list(names, 3);
    if (names->len)
        add_chart_note(figure, "Not in this figure: %s.", list);
}

static void note_skipped_cases(const figure_context *context, chart *figure,
                               const GPtrArray *panels, dimension_set plotted) {
    g_autoptr(GHashTable) cases = g_hash_table_new(nullptr, nullptr);
    g_autoptr(GPtrArray) variants = g_ptr_array_new_with_free_func(g_free);
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) skipped = find_skipped_rows(context, panels->pdata[p], plotted);
        for (guint i = 0; i < skipped->len; i++) {
            g_hash_table_add(cases, skipped->pdata[i]);
            intern_category(variants, get_variant_name(get_row(skipped, i)));
        }
    }
    g_autofree char *list = join_as_list(variants, 3);
    if (variants->len)
        add_chart_note(figure, "Skipped: %s of %s.",
                       format_plural(g_hash_table_size(cases), "case").text, list);
}

/* Names the dimensions that the figure holds at one value, though the same sweep section has more.
 */
static void note_fixed_dimensions(const result_set *results, chart *figure, const GPtrArray *rows,
                                  dimension_set plotted) {
    const result_row *first = get_row(rows, 0);
    const GPtrArray *all_rows = results->rows[first->record->kind];
    g_autoptr(GPtrArray) siblings = g_ptr_array_new();
    for (guint i = 0; i < all_rows->len; i++)
        if (g_str_equal(get_row(all_rows, i)->record->section, first->record->section) &&
            have_equal_dimensions(get_row(all_rows, i), first,
                                  DIMENSION_BIT(RUN) | DIMENSION_BIT(CALL)))
            g_ptr_array_add(siblings, all_rows->pdata[i]);
    const dimension_set fixed = get_varying_dimensions(siblings) & ~get_varying_dimensions(rows) &
                                ~plotted & ~DIMENSION_BIT(OP);
    g_autofree char *columns = format_dimension_columns(fixed, first->dimensions);
    if (*columns)
        add_chart_note(figure, "The run has other values of %s.", columns);
}

GPtrArray *add_panels(const figure_context *context, chart *figure, const GPtrArray *rows,
                      dimension_set plotted) {
    GPtrArray *panels = split_into_panels(rows, ALL_DIMENSIONS & ~plotted);
    const guint group_count = count_row_groups(rows, ALL_DIMENSIONS & ~plotted);
    if (panels->len < group_count)
        add_chart_note(figure, "Shown: %u of %u panels; the tables hold the rest.", panels->len,
                       group_count);
    g_autoptr(GPtrArray) shown_rows = flatten_row_groups(panels);
    const dimension_set varying = get_varying_dimensions(shown_rows);
    for (guint i = 0; i < panels->len; i++)
        g_ptr_array_add(figure->panel_titles,
                        describe_row(get_first_row(panels, i), varying & ~plotted));

    const result_row *first = get_row(shown_rows, 0);
    const dimension_set in_legend = plotted & DIMENSION_BIT(VARIANT);
    /* "batches of 1024" makes "batches" redundant. */
    const bool names_batch_size = first->series && first->series->call == CALL_BATCH &&
                                  first->record->request.batch_size > 0 &&
                                  !(varying & DIMENSION_BIT(BATCH_SIZE));
    const dimension_set redundant = in_legend | (names_batch_size ? DIMENSION_BIT(CALL) : 0);
    g_autofree char *shared_values =
        describe_row(first, ~varying & ~redundant & ~get_default_dimensions(context, first) &
                                (~WORKLOAD_DIMENSIONS | get_notable_dimensions(shown_rows)));
    append_subtitle(figure, shared_values);
    append_provenance(figure, shown_rows);
    note_fixed_dimensions(context->results, figure, shown_rows, plotted);
    note_missing_runs(context->results, figure, shown_rows);
    note_skipped_cases(context, figure, panels, plotted);
    return panels;
}

void note_nominal_fprs(const figure_context *context, chart *figure, const GPtrArray *panels) {
    g_autoptr(GPtrArray) rows = flatten_row_groups(panels);
    for (guint i = rows->len; i-- > 0;)
        if (!is_fpr_nominal(context->results, get_row(rows, i)))
            g_ptr_array_remove_index(rows, i);
    g_autofree char *names = format_variant_list(rows, 8);
    if (rows->len)
        add_chart_note(figure, "FPR not measured in this run: %s.", names);
}

void prefer_common_targets(GPtrArray *rows, guint max_target_count) {
    if (count_row_groups(rows, DIMENSION_BIT(BITS_OR_FPR)) <= max_target_count)
        return;
    g_autoptr(GPtrArray) common_rows = filter_rows(rows, has_common_target);
    if (common_rows->len) {
        g_ptr_array_set_size(rows, 0);
        g_ptr_array_extend(rows, common_rows, nullptr, nullptr);
    }
}

void add_skipped_bars(const figure_context *context, chart *figure, const GPtrArray *panels,
                      dimension_set plotted) {
    for (guint p = 0; p < panels->len; p++) {
        g_autoptr(GPtrArray) skipped = find_skipped_rows(context, panels->pdata[p], plotted);
        g_autoptr(GPtrArray) variants = group_rows(skipped, DIMENSION_BIT(VARIANT));
        for (guint i = 0; i < variants->len; i++) {
            const result_row *row = get_first_row(variants, i);
            if (find_matching_row(panels->pdata[p], row, DIMENSION_BIT(VARIANT)))
                continue;
            chart_point bar =
                make_chart_point(p, (series_style){.color = COLOR_EMPTY_CELL}, 0,
                                 intern_category(figure->y_categories, get_variant_name(row)));
            bar.label = "skipped";
            bar.is_missing = true;
            add_chart_point(figure, bar);
        }
    }
}
