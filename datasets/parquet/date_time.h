/* Parses dates and times as ISO 8601, DuckDB and PostgreSQL print them. The calendar is the
 * proleptic Gregorian one, without leap seconds. */
#pragma once

#include "bloomlab.h"

constexpr int64_t NS_PER_DAY = INT64_C(86'400'000'000'000);

typedef struct date_time {
    int64_t day;     /* since 1970-01-01 */
    int64_t time_ns; /* since midnight; below NS_PER_DAY, except in the time 24:00:00 */
    bool has_offset; /* the text has a UTC offset, and the fields above are in UTC */
    /* The offset has no seconds, and that of the time zone may have had some: DuckDB prints
     * Moscow's +02:30:17 as +02:30. */
    bool is_inexact;
    int infinity_sign; /* -1 or 1 for an infinite value; otherwise 0 */
} date_time;

/* A date, with an optional time of day and UTC offset, or an infinity. */
[[nodiscard]] bool parse_timestamp(bl_key text, date_time *value);

/* A time of day, whose optional UTC offset must be zero. */
[[nodiscard]] bool parse_time(bl_key text, date_time *value);
