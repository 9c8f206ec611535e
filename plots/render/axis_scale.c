#include "plots/render/axis_scale.h"

#include <math.h>

#include "common/text.h"

static constexpr double PADDING_FRACTION = 0.06;
static constexpr guint MAX_LABEL_LENGTH = 9; /* 4-byte characters that fit in a formatted_text */

/* Smaller values are not printed as percentages, and an axis uses one notation throughout. */
static constexpr double MIN_PERCENT_VALUE = 0.999e-5;

static formatted_text format_scientific(double value) {
    formatted_text label = format_number(value);
    const double exponent = floor(log10(value) + 1e-9);
    if (value < 0.099)
        g_snprintf(label.text, sizeof label.text, "%ge%.0f", value / pow(10, exponent), exponent);
    return label;
}

static formatted_text format_tick(tick_format format, double value, double min_value) {
    if (format == TICKS_PERCENT)
        return min_value > 0 && min_value < MIN_PERCENT_VALUE ? format_scientific(value)
                                                              : format_percent(value);
    if (format == TICKS_BYTES)
        return format_bytes((uint64_t)value);
    formatted_text label;
    if (value >= 1e4 && value < 1e18 && value == floor(value))
        label = format_quantity((uint64_t)value);
    else
        g_snprintf(label.text, sizeof label.text, "%g", value);
    if (format == TICKS_FACTOR)
        g_strlcat(label.text, "×", sizeof label.text);
    return label;
}

static void add_tick(axis_scale *scale, tick_format format, double value) {
    const bool is_valid = format != TICKS_PERCENT || value <= 1.000001;
    if (is_valid && value >= scale->min && value <= scale->max &&
        scale->tick_count < MAX_TICK_COUNT)
        scale->ticks[scale->tick_count++] =
            (axis_tick){value, format_tick(format, value, 3 * scale->min)};
}

/* Rounds up to 1, 2 or 5 times a power of ten. */
static double round_step(double step) {
    const double power = pow(10, floor(log10(step)));
    const double mantissa = step / power;
    return power * (mantissa <= 1 ? 1 : mantissa <= 2 ? 2 : mantissa <= 5 ? 5 : 10);
}

static void add_linear_ticks(axis_scale *scale, tick_format format, double tick_limit) {
    const double min_step = format == TICKS_INTEGER ? 1 : 0;
    const double step = fmax(min_step, round_step((scale->max - scale->min) / tick_limit));
    for (int i = 0; i < MAX_TICK_COUNT; i++)
        add_tick(scale, format, (ceil(scale->min / step) + i) * step + 0.0); /* never -0 */
}

static void add_power_ticks(axis_scale *scale, tick_format format, double base, double step) {
    const double first = ceil(log(scale->min) / log(base) / step);
    for (int i = 0; i < MAX_TICK_COUNT; i++)
        add_tick(scale, format, pow(base, (first + i) * step));
}

/* `mantissas` ends with 0. */
static void add_decade_ticks(axis_scale *scale, tick_format format, const double *mantissas) {
    for (int decade = 0; decade < MAX_TICK_COUNT; decade++)
        for (size_t i = 0; mantissas[i] > 0; i++)
            add_tick(scale, format, mantissas[i] * pow(10, floor(log10(scale->min)) + decade));
}

static void add_log_ticks(axis_scale *scale, tick_format format, double tick_limit) {
    const double decades = log10(scale->max / scale->min);
    const double ticks_per_decade = tick_limit / decades;
    if (format == TICKS_BYTES && scale->max > 2 * scale->min)
        add_power_ticks(scale, format, 2, ceil(log2(scale->max / scale->min) / tick_limit));
    else if (decades < 0.6)
        add_linear_ticks(scale, format, 0.8 * tick_limit);
    else if (ticks_per_decade >= 7)
        add_decade_ticks(scale, format, (const double[]){1, 1.5, 2, 3, 5, 7, 0});
    else if (ticks_per_decade >= 3)
        add_decade_ticks(scale, format, (const double[]){1, 2, 5, 0});
    else if (ticks_per_decade >= 2)
        add_decade_ticks(scale, format, (const double[]){1, 3, 0});
    else
        add_power_ticks(scale, format, 10, ceil(1 / ticks_per_decade));
    if (decades < 0.6 && scale->tick_count < 3 && tick_limit >= 5 && format != TICKS_BYTES) {
        scale->tick_count = 0; /* two ticks would not show that the axis is logarithmic */
        add_linear_ticks(scale, format, 1.3 * tick_limit);
    }
}

axis_scale fit_numeric_scale(const chart_axis *axis, double low, double high, double tick_limit) {
    if (!(low <= high)) /* no data */
        low = high = 1;
    if (axis->is_log) {
        const double padding = high > 1.05 * low ? pow(high / low, PADDING_FRACTION) : 1.5;
        axis_scale scale = {.min = low / padding, .max = high * padding};
        add_log_ticks(&scale, axis->format, tick_limit);
        return scale;
    }
    const double span = axis->starts_at_zero ? high : high - low;
    const double padding = span > 0.01 * high ? PADDING_FRACTION * span : fmax(0.1 * high, 0.1);
    axis_scale scale = {.min = axis->starts_at_zero ? 0 : low - padding, .max = high + padding};
    add_linear_ticks(&scale, axis->format, tick_limit);
    return scale;
}

axis_scale fit_category_scale(const GPtrArray *categories, double tick_limit) {
    axis_scale scale = {.min = -0.5, .max = categories->len - 0.5};
    const guint step = (guint)ceil(categories->len / CLAMP(tick_limit, 1, MAX_TICK_COUNT));
    for (guint i = 0; i < categories->len; i += step) {
        const char *name = categories->pdata[i];
        g_autofree char *label =
            abbreviate_text(name, g_str_is_ascii(name) ? 2 * MAX_LABEL_LENGTH : MAX_LABEL_LENGTH);
        axis_tick *tick = &scale.ticks[scale.tick_count++];
        tick->value = i;
        g_strlcpy(tick->label.text, label, sizeof tick->label.text);
    }
    return scale;
}
