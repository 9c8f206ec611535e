#include "studies/support/claim.h"

#include <math.h>

static constexpr double MAX_DEVIATION = 2.5; /* in half-widths of the 95% interval */

/* The interval of one filter's lookups excludes the variance between filters. */
static constexpr double PREDICTION_TOLERANCE = 0.02;

const char *const claim_unit_names[] = {"count", "number", "rate", "bytes", "factor", "answer"};
const char *const claim_relation_names[] = {"exactly", "about", "at most", "at least"};

bool is_consistent_with(interval_estimate measured, double value, double tolerance) {
    const double half_width =
        value < measured.value ? measured.value - measured.low : measured.high - measured.value;
    return fabs(measured.value - value) <= MAX_DEVIATION * half_width + tolerance * fabs(value);
}

bool is_claim_true(const claim *statement) {
    switch (statement->relation) {
    case EQUAL_TO:
        return statement->measured.value == statement->claimed;
    case CLOSE_TO:
        return statement->measured.low <= statement->claimed * (1 + VERDICT_TOLERANCE) &&
               statement->measured.high >= statement->claimed * (1 - VERDICT_TOLERANCE);
    case AT_MOST:
        return statement->measured.value <= statement->claimed;
    case AT_LEAST:
        return statement->measured.value >= statement->claimed;
    }
    g_assert_not_reached();
}

bool is_claim_unexpected(const claim *statement) {
    const bool is_integer = statement->unit == AS_COUNT || statement->unit == AS_BOOL;
    return statement->has_prediction &&
           !is_consistent_with(statement->measured, statement->predicted,
                               is_integer ? 0 : PREDICTION_TOLERANCE);
}

const char *get_claim_verdict(const claim *statement) {
    if (is_claim_unexpected(statement))
        return "UNEXPECTED";
    return is_claim_true(statement) ? "holds" : "false";
}

formatted_text format_claim_value(claim_unit unit, double value) {
    if (unit == AS_RATE)
        return format_percent(value);
    if (unit == AS_BYTES)
        return format_bytes((uint64_t)value);
    if (unit == AS_BOOL)
        return value > 0 ? (formatted_text){"present"} : (formatted_text){"absent"};
    formatted_text number = unit == AS_COUNT || value >= 1e4
                                ? format_count((uint64_t)llround(value))
                                : format_number(value);
    if (unit == AS_FACTOR)
        g_strlcat(number.text, " times", sizeof number.text);
    return number;
}

char *format_claimed_value(const claim *statement) {
    const formatted_text value = format_claim_value(statement->unit, statement->claimed);
    return statement->relation == EQUAL_TO
               ? g_strdup(value.text)
               : g_strconcat(claim_relation_names[statement->relation], " ", value.text, nullptr);
}

char *format_claim_estimate(claim_unit unit, interval_estimate estimate) {
    const formatted_text value = format_claim_value(unit, estimate.value);
    const claim_unit limit_unit = unit == AS_FACTOR ? AS_NUMBER : unit;
    const formatted_text low = format_claim_value(limit_unit, estimate.low);
    const formatted_text high = format_claim_value(limit_unit, estimate.high);
    if (g_str_equal(low.text, high.text))
        return g_strdup(value.text);
    if (unit == AS_RATE)
        return g_strdup_printf("%s (%s)", value.text,
                               format_percent_interval(estimate.low, estimate.high).text);
    return g_strdup_printf("%s (%s to %s)", value.text, low.text, high.text);
}

table *build_claim_table(const GArray *claims) {
    table *result = create_table("Claims");
    result->has_prose = true;
    for (guint i = 0; i < claims->len; i++) {
        const claim *entry = &g_array_index(claims, claim, i);
        g_autofree char *claimed = format_claimed_value(entry);
        g_autofree char *measured = format_claim_estimate(entry->unit, entry->measured);
        const cell_severity severity = is_claim_true(entry) ? SEVERITY_SUCCESS : SEVERITY_WARNING;
        add_table_cell(result, "claim", NAN, "%s", entry->text);
        add_table_cell(result, "claimed", NAN, "%s", claimed);
        add_table_cell(result, "measured (95% CI)", NAN, "%s", measured);
        add_table_cell(
            result, "our model", NAN, "%s",
            entry->has_prediction ? format_claim_value(entry->unit, entry->predicted).text : "-");
        add_table_cell(result, "verdict", NAN, "%s", get_claim_verdict(entry))->severity =
            is_claim_unexpected(entry) ? SEVERITY_ERROR : severity;
    }
    return result;
}

void add_estimate_cell(table *target, const char *heading, interval_estimate estimate,
                       claim_unit unit) {
    g_autofree char *text = format_claim_estimate(unit, estimate);
    add_table_cell(target, heading, estimate.value, "%s", text);
}
