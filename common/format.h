/* Human-readable numbers in ASCII. Results are returned by value, so they need no freeing:
 * printf("%s", format_bytes(size).text). Such a temporary lives until the end of its statement. NaN
 * means "not applicable", and gives "-". */
#pragma once

#include <stdint.h>

typedef struct formatted_text {
    char text[40];
} formatted_text;

formatted_text format_number(double value);  /* three significant digits: 9.59, 12, 0.0315, 1235 */
formatted_text format_exact(double value);   /* the fewest digits that round-trip */
formatted_text format_bytes(uint64_t bytes); /* 512 B, 24 KiB, 1.19 MiB */
formatted_text format_count(uint64_t count); /* 663,473 */
formatted_text format_quantity(uint64_t count); /* 10k, 1.5M or 2G if exact; else 663,473 */
formatted_text format_percent(double rate);     /* 0.819% down to 0.001%; then 4.52e-9 */
formatted_text format_change(double ratio);     /* 1.021 gives +2.1% */
formatted_text format_ns(double ns);            /* 1.24 ns, 20 us, 3.1 ms, 2 s */
formatted_text format_duration(double seconds); /* 0.4 s, 42 s, 3 min 20 s, 2 h 5 min */

/* Like format_percent(), with two significant digits. */
formatted_text format_rough_percent(double rate);

/* Two significant digits, for a value of 10 or more: 1.5e9. */
formatted_text format_power_of_ten(double value);

/* "0.81% to 0.83%", with both bounds in the same notation. */
formatted_text format_percent_interval(double low, double high);

/* "1 point", "1,000 points". `noun` is short, and its plural appends "s". */
formatted_text format_plural(uint64_t count, const char *noun);
