#include "common/format.h"

#include <glib.h>
#include <inttypes.h>
#include <math.h>
#include <stdlib.h>
#include <string.h>

G_GNUC_PRINTF(1, 2) static formatted_text format_text(const char *format, ...) {
    formatted_text result;
    va_list arguments;
    va_start(arguments, format);
    g_vsnprintf(result.text, sizeof result.text, format, arguments);
    va_end(arguments);
    return result;
}

formatted_text format_number(double value) {
    if (isnan(value))
        return format_text("-");
    if (fabs(value) >= 999.5 && fabs(value) < 1e15)
        return format_text("%.0f", value);
    formatted_text result = format_text("%.3g", value);
    char *leading_zero = strstr(result.text, "e-0");
    if (leading_zero)
        memmove(leading_zero + 2, leading_zero + 3, strlen(leading_zero + 3) + 1);
    return result;
}

formatted_text format_power_of_ten(double value) {
    const formatted_text padded = format_text("%.1e", value);
    const char *exponent = strchr(padded.text, '+');
    return exponent ? format_text("%.3se%ld", padded.text, strtol(exponent, nullptr, 10)) : padded;
}

formatted_text format_exact(double value) {
    if (isnan(value))
        return format_text("-");
    formatted_text result = format_text("%.15g", value);
    for (int digits = 16; digits <= 17 && g_ascii_strtod(result.text, nullptr) != value; digits++)
        result = format_text("%.*g", digits, value);
    return result;
}

formatted_text format_bytes(uint64_t bytes) {
    static const char *const units[] = {"B", "KiB", "MiB", "GiB", "TiB", "PiB", "EiB"};
    double value = (double)bytes;
    size_t unit = 0;
    for (; value >= 1023.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        value /= 1024;
    return format_text("%s %s", format_number(value).text, units[unit]);
}

formatted_text format_count(uint64_t count) {
    const formatted_text digits = format_text("%" PRIu64, count);
    formatted_text result = {};
    char *cursor = result.text;
    for (size_t i = 0, length = strlen(digits.text); i < length; i++) {
        if (i > 0 && (length - i) % 3 == 0)
            *cursor++ = ',';
        *cursor++ = digits.text[i];
    }
    return result;
}

formatted_text format_quantity(uint64_t count) {
    uint64_t scale = UINT64_C(1000000000000);
    for (const char *suffix = "TGMk"; *suffix; suffix++, scale /= 1000)
        if (count >= scale && count / scale < 1000 && count % (scale / 10) == 0)
            return format_text("%g%c", (double)count / (double)scale, *suffix);
    return format_count(count);
}

static bool is_too_small_for_percent(double rate) {
    return rate > 0 && rate < 0.9995e-5;
}

formatted_text format_percent(double rate) {
    if (isnan(rate) || is_too_small_for_percent(rate))
        return format_number(rate);
    return format_text("%s%%", format_number(100 * rate).text);
}

formatted_text format_rough_percent(double rate) {
    return format_percent(g_ascii_strtod(format_text("%.1e", rate).text, nullptr));
}

formatted_text format_percent_interval(double low, double high) {
    formatted_text (*const format)(double) =
        is_too_small_for_percent(low) ? format_number : format_percent;
    return format_text("%s to %s", format(low).text, format(high).text);
}

formatted_text format_change(double ratio) {
    if (!isfinite(ratio))
        return format_text("-");
    if (ratio >= 11)
        return format_text("x%s", format_number(ratio).text);
    return fabs(ratio - 1) < 0.0005 ? format_text("0.0%%")
                                    : format_text("%+.1f%%", 100 * (ratio - 1));
}

formatted_text format_ns(double ns) {
    static const char *const units[] = {"ns", "us", "ms", "s"};
    if (isnan(ns))
        return format_text("-");
    size_t unit = 0;
    for (; ns >= 999.5 && unit + 1 < G_N_ELEMENTS(units); unit++)
        ns /= 1000;
    return format_text("%s %s", format_number(ns).text, units[unit]);
}

formatted_text format_duration(double seconds) {
    if (isnan(seconds))
        return format_text("-");
    if (seconds < 9.95)
        return format_text("%.1f s", seconds);
    const double rounded_seconds = round(seconds);
    if (rounded_seconds < 60)
        return format_text("%.0f s", rounded_seconds);
    if (rounded_seconds < 3600)
        return format_text("%.0f min %.0f s", floor(rounded_seconds / 60),
                           fmod(rounded_seconds, 60));
    const double minutes = round(seconds / 60);
    return format_text("%.0f h %.0f min", floor(minutes / 60), fmod(minutes, 60));
}

formatted_text format_plural(uint64_t count, const char *noun) {
    return format_text("%s %s%s", format_count(count).text, noun, count == 1 ? "" : "s");
}
