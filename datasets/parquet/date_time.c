#include "datasets/parquet/date_time.h"

#include "datasets/parquet/text_cursor.h"

static constexpr int64_t NS_PER_SECOND = 1'000'000'000;
static constexpr int MAX_YEAR_DIGITS = 9;
static constexpr int64_t YEARS_PER_CYCLE = 400;
static constexpr int64_t DAYS_PER_CYCLE = 146'097;
static constexpr int64_t DAYS_BEFORE_EPOCH = 719'528; /* from 0000-01-01 */

/* Year 0 is 1 BC. GDate is of no use here: it ends at the years 1 and 65535. */
static bool compute_day(int64_t year, int64_t month, int64_t day_of_month, int64_t *day) {
    static const int16_t days_before_month[] = {0,   31,  59,  90,  120, 151, 181,
                                                212, 243, 273, 304, 334, 365};
    if (month < 1 || month > 12 || day_of_month < 1)
        return false;
    const int64_t cycle = (year < 0 ? year - (YEARS_PER_CYCLE - 1) : year) / YEARS_PER_CYCLE;
    const uint32_t cycle_year = (uint32_t)(year - cycle * YEARS_PER_CYCLE);
    const bool is_leap = cycle_year % 4 == 0 && (cycle_year % 100 != 0 || cycle_year == 0);
    const int64_t day_of_year =
        days_before_month[month - 1] + (is_leap && month > 2) + day_of_month - 1;
    const uint32_t previous_leap_count =
        (cycle_year + 3) / 4 - (cycle_year + 99) / 100 + (cycle_year > 0);
    *day = cycle * DAYS_PER_CYCLE + (int64_t)cycle_year * 365 + previous_leap_count + day_of_year -
           DAYS_BEFORE_EPOCH;
    return day_of_year < days_before_month[month] + (is_leap && month >= 2);
}

/* Digits beyond the nanoseconds must be zeros. */
static bool accept_fraction(text_cursor *cursor, int64_t *fraction_ns) {
    const char *start = cursor->next;
    if (!accept_digits(cursor, 1, 9, fraction_ns))
        return false;
    for (ptrdiff_t digit_count = cursor->next - start; digit_count < 9; digit_count++)
        *fraction_ns *= 10;
    while (accept_token(cursor, "0")) {
    }
    return true;
}

/* HH:MM[:SS[.fraction]] */
static bool accept_time(text_cursor *cursor, int64_t *time_ns) {
    int64_t hour = 0;
    int64_t minute = 0;
    int64_t second = 0;
    int64_t fraction_ns = 0;
    if (!accept_digits(cursor, 2, 2, &hour) || !accept_token(cursor, ":") ||
        !accept_digits(cursor, 2, 2, &minute))
        return false;
    if (accept_token(cursor, ":") &&
        (!accept_digits(cursor, 2, 2, &second) ||
         (accept_token(cursor, ".") && !accept_fraction(cursor, &fraction_ns))))
        return false;
    *time_ns = ((hour * 60 + minute) * 60 + second) * NS_PER_SECOND + fraction_ns;
    return minute < 60 && second < 60 && *time_ns <= NS_PER_DAY;
}

/* Z, UTC or (+|-)HH[[:]MM[[:]SS]]. Leaves the cursor unchanged if there is none. *omits_seconds is
 * false for Z, UTC and +00, since no zone was less than a minute ahead of UTC. */
static bool accept_offset(text_cursor *cursor, int64_t *offset_ns, bool *omits_seconds) {
    text_cursor rest = *cursor;
    accept_token(&rest, " ");
    if (!accept_token(&rest, "z") && !accept_token(&rest, "utc")) {
        const int sign = accept_sign(&rest);
        int64_t parts[3] = {};
        if (sign == 0 || !accept_digits(&rest, 2, 2, &parts[0]) || parts[0] > 23)
            return false;
        size_t count = 1;
        for (; count < 3 && (accept_token(&rest, ":") || is_at_digit(&rest)); count++)
            if (!accept_digits(&rest, 2, 2, &parts[count]) || parts[count] > 59)
                return false;
        *offset_ns = sign * ((parts[0] * 60 + parts[1]) * 60 + parts[2]) * NS_PER_SECOND;
        *omits_seconds = count < 3 && (*offset_ns != 0 || sign < 0);
    }
    *cursor = rest;
    return true;
}

bool parse_time(bl_key text, date_time *value) {
    text_cursor cursor = create_text_cursor(text);
    int64_t offset_ns = 0;
    *value = (date_time){};
    if (!accept_time(&cursor, &value->time_ns))
        return false;
    value->has_offset = accept_offset(&cursor, &offset_ns, &(bool){});
    return offset_ns == 0 && is_at_end(&cursor);
}

bool parse_timestamp(bl_key text, date_time *value) {
    text_cursor cursor = create_text_cursor(text);
    *value = (date_time){};
    const int sign = accept_sign(&cursor) < 0 ? -1 : 1;
    if (accept_token(&cursor, "infinity")) {
        value->infinity_sign = sign;
        return is_at_end(&cursor);
    }
    int64_t year = 0;
    int64_t month = 0;
    int64_t day_of_month = 0;
    if (!accept_digits(&cursor, 4, MAX_YEAR_DIGITS, &year) || !accept_token(&cursor, "-") ||
        !accept_digits(&cursor, 2, 2, &month) || !accept_token(&cursor, "-") ||
        !accept_digits(&cursor, 2, 2, &day_of_month))
        return false;
    bool is_bc = accept_token(&cursor, " (bc)"); /* DuckDB's position; PostgreSQL's is last */
    text_cursor rest = cursor;
    int64_t offset_ns = 0;
    bool omits_seconds = false;
    if ((accept_token(&rest, " ") || accept_token(&rest, "t")) && is_at_digit(&rest)) {
        if (!accept_time(&rest, &value->time_ns))
            return false;
        value->has_offset = accept_offset(&rest, &offset_ns, &omits_seconds);
        cursor = rest;
    }
    is_bc = is_bc || accept_token(&cursor, " bc");
    if (!is_at_end(&cursor) || (is_bc && (sign < 0 || year == 0)) ||
        !compute_day(is_bc ? 1 - year : sign * year, month, day_of_month, &value->day))
        return false;
    /* Since 1970 only Liberia's -00:44:30 has had seconds. */
    value->is_inexact =
        omits_seconds && (value->day < 0 || offset_ns % (NS_PER_SECOND * 60 * 15) != 0);
    const int64_t utc_ns = value->time_ns - offset_ns;
    const int64_t carry_days = utc_ns < 0 ? -1 : utc_ns >= NS_PER_DAY;
    value->day += carry_days;
    value->time_ns = utc_ns - carry_days * NS_PER_DAY;
    return true;
}
