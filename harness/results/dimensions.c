#include "harness/results/dimensions.h"

#include "common/format.h"

static constexpr size_t MAX_LABEL_BYTES = 80;

struct dimension_labels {
    GStringChunk *texts;
    GHashTable *indexes[DIMENSION_COUNT]; /* from a name to a pointer to its guint */
    char default_texts[DIMENSION_COUNT][MAX_LABEL_BYTES]; /* see label_axis() */
};

dimension_labels *create_dimension_labels(void) {
    dimension_labels *labels = g_new0(dimension_labels, 1);
    labels->texts = g_string_chunk_new(4096);
    for (dimension id = 0; id < DIMENSION_COUNT; id++)
        labels->indexes[id] = g_hash_table_new_full(g_str_hash, g_str_equal, nullptr, g_free);
    return labels;
}

void free_dimension_labels(dimension_labels *labels) {
    for (dimension id = 0; id < DIMENSION_COUNT; id++)
        g_hash_table_unref(labels->indexes[id]);
    g_string_chunk_free(labels->texts);
    g_free(labels);
}

static dimension_value intern_name(dimension_labels *labels, dimension id, const char *name) {
    char *text = g_string_chunk_insert_const(labels->texts, name);
    guint *index = g_hash_table_lookup(labels->indexes[id], text);
    if (!index) {
        index = g_new(guint, 1);
        *index = g_hash_table_size(labels->indexes[id]);
        g_hash_table_insert(labels->indexes[id], text, index);
    }
    return (dimension_value){UNIT_SCALAR, *index, text};
}

G_GNUC_PRINTF(4, 5)
static dimension_value label_value(dimension_labels *labels, dimension_unit unit, double value,
                                   const char *format, ...) {
    char text[MAX_LABEL_BYTES];
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    return (dimension_value){unit, value, g_string_chunk_insert_const(labels->texts, text)};
}

static dimension_value label_memory(dimension_labels *labels, const case_request *request) {
    if (request->m)
        return label_value(labels, UNIT_CELLS, (double)request->m, "m = %s",
                           format_quantity(request->m).text);
    return label_value(labels, UNIT_BYTES, (double)request->memory_bytes, "%s",
                       format_bytes(request->memory_bytes).text);
}

static dimension_value label_bits_or_fpr(dimension_labels *labels, const case_request *request) {
    if (request->bits_per_key > 0)
        return label_value(labels, UNIT_BITS_PER_KEY, request->bits_per_key, "%g bits per key",
                           request->bits_per_key);
    if (request->fpr > 0)
        return label_value(labels, UNIT_TARGET_FPR, request->fpr, "sized for %s",
                           format_percent(request->fpr).text);
    return label_memory(labels, request);
}

static dimension_value label_axis_value(dimension_labels *labels, dimension id, axis_id axis,
                                        const case_request *request) {
    const sweep_axis *descriptor = &sweep_axes[axis];
    const axis_value value = get_axis_value(request, axis);
    g_autofree char *text = descriptor->double_range ? g_strdup_printf("%g", value.number)
                                                     : format_axis_value(axis, value);
    const bool has_default_label =
        descriptor->default_label && has_default_axis_value(request, axis);
    g_autoptr(GString) label =
        g_string_new(has_default_label ? descriptor->default_label : descriptor->label);
    g_string_replace(label, "{}", text, 1);
    const double number = descriptor->double_range    ? value.number
                          : descriptor->integer_range ? (double)value.integer
                                                      : intern_name(labels, id, text).value;
    return label_value(labels, UNIT_SCALAR, number, "%s", label->str);
}

/* The text of an optional axis's default stays empty until some row has another value, so that
 * adding an axis does not change the reports of runs that do not use it. */
static dimension_value label_axis(dimension_labels *labels, dimension id, const case_record *record,
                                  axis_id axis) {
    if (sweep_axes[axis].scope != SCOPE_FILTER && !is_repeated_measurement(record->kind))
        return (dimension_value){};
    dimension_value value = label_axis_value(labels, id, axis, &record->request);
    if (!sweep_axes[axis].is_optional)
        return value;
    if (has_default_axis_value(&record->request, axis))
        value.text = labels->default_texts[id];
    else
        g_strlcpy(labels->default_texts[id],
                  label_axis_value(labels, id, axis, &default_case_request).text, MAX_LABEL_BYTES);
    return value;
}

static void set_series_dimensions(dimension_value *values, const timing_series *series,
                                  dimension_labels *labels) {
    static const char *const call_labels[] = {[CALL_BATCH] = "batches",
                                              [CALL_SINGLE] = "single calls",
                                              [CALL_LATENCY] = "latency",
                                              [CALL_INLINE] = "inline calls"};
    static const double op_order[] = {[OP_LOOKUP] = 0, [OP_INSERT] = 1, [OP_REMOVE] = 2};
    values[DIMENSION_OP] =
        (dimension_value){UNIT_SCALAR, op_order[series->op], get_timed_op_name(series->op)};
    values[DIMENSION_CALL] =
        (dimension_value){UNIT_SCALAR, series->call, call_labels[series->call]};
    if (series->call != CALL_BATCH)
        values[DIMENSION_BATCH_SIZE].text = "";
    if (series->op == OP_LOOKUP)
        values[DIMENSION_HIT_RATE] = label_value(labels, UNIT_SCALAR, series->hit_rate, "%s hits",
                                                 format_percent(series->hit_rate).text);
}

void set_row_dimensions(dimension_value values[DIMENSION_COUNT], const case_record *record,
                        const timing_series *series, const char *run_name,
                        dimension_labels *labels) {
    const case_request *request = &record->request;
    values[DIMENSION_RUN] = intern_name(labels, DIMENSION_RUN, run_name);
    values[DIMENSION_VARIANT] = intern_name(
        labels, DIMENSION_VARIANT, record->skip_reason ? request->variant : record->shape.variant);
    values[DIMENSION_SIZE] = request->n ? label_value(labels, UNIT_KEYS, (double)request->n,
                                                      "n = %s", format_quantity(request->n).text)
                                        : label_memory(labels, request);
    values[DIMENSION_BITS_OR_FPR] = label_bits_or_fpr(labels, request);
    values[DIMENSION_LOAD] = label_axis(labels, DIMENSION_LOAD, record, AXIS_LOAD);
    values[DIMENSION_HASH] = label_axis(labels, DIMENSION_HASH, record, AXIS_HASH);
    values[DIMENSION_K] = label_axis(labels, DIMENSION_K, record, AXIS_K);
#define OPTIONAL_AXIS(NAME, ...)                                                                   \
    values[DIMENSION_##NAME] = label_axis(labels, DIMENSION_##NAME, record, AXIS_##NAME);
#include "harness/results/sweep_axes.def"
    if (!is_repeated_measurement(record->kind))
        return;
    values[DIMENSION_THREADS] = label_value(labels, UNIT_SCALAR, request->threads, "%s",
                                            format_plural(request->threads, "thread").text);
    if (series || *request->isa)
        values[DIMENSION_ISA] =
            intern_name(labels, DIMENSION_ISA, series ? record->shape.isa : request->isa);
    if (series)
        set_series_dimensions(values, series, labels);
}
