#include "datasets/parquet/decimal.h"

#include "datasets/parquet/text_cursor.h"

static constexpr int MAX_EXPONENT_DIGITS = 9;
static constexpr int64_t WORD_DIGIT_COUNT = 18;
static constexpr uint64_t WORD_FACTOR = UINT64_C(1'000'000'000'000'000'000);

/* The digits of a number, indexed without its decimal point. */
typedef struct mantissa {
    const char *text;
    int64_t integer_count;
    int64_t digit_count;
} mantissa;

static int64_t skip_digits(text_cursor *cursor) {
    const char *start = cursor->next;
    while (is_at_digit(cursor))
        cursor->next++;
    return cursor->next - start;
}

static uint64_t get_digit(const mantissa *digits, int64_t index) {
    return (uint64_t)(digits->text[index + (index >= digits->integer_count)] - '0');
}

static bool has_only_zeros(const mantissa *digits, int64_t start, int64_t end) {
    for (int64_t i = MAX(start, 0); i < MIN(end, digits->digit_count); i++)
        if (get_digit(digits, i) != 0)
            return false;
    return true;
}

/* Digits outside the text are zeros. */
static uint64_t parse_word(const mantissa *digits, int64_t start, int64_t end) {
    uint64_t word = 0;
    for (int64_t i = MAX(start, 0); i < end; i++)
        word = 10 * word + (i < digits->digit_count ? get_digit(digits, i) : 0);
    return word;
}

bool parse_decimal(bl_key text, int32_t precision, int32_t scale, unscaled_decimal *value) {
    text_cursor cursor = create_text_cursor(text);
    const bool is_negative = accept_sign(&cursor) < 0;
    mantissa digits = {.text = cursor.next};
    digits.integer_count = skip_digits(&cursor);
    digits.digit_count =
        digits.integer_count + (accept_token(&cursor, ".") ? skip_digits(&cursor) : 0);
    int64_t exponent = 0;
    if (accept_token(&cursor, "e")) {
        const int exponent_sign = accept_sign(&cursor) < 0 ? -1 : 1;
        if (!accept_digits(&cursor, 1, MAX_EXPONENT_DIGITS, &exponent))
            return false;
        exponent *= exponent_sign;
    }
    /* The unscaled value is the digits from `start` to `end`. */
    const int64_t end = digits.integer_count + exponent + scale;
    const int64_t start = MAX(end - precision, 0);
    if (digits.digit_count == 0 || !is_at_end(&cursor) || !has_only_zeros(&digits, 0, start) ||
        !has_only_zeros(&digits, end, digits.digit_count))
        return false;

    /* In whole words, so that most values need no 256-bit multiplication. */
    int64_t index = end - MAX(end - start - 1, 0) / WORD_DIGIT_COUNT * WORD_DIGIT_COUNT;
    *value = parse_word(&digits, start, index);
    for (; index < end; index += WORD_DIGIT_COUNT)
        *value = *value * WORD_FACTOR + parse_word(&digits, index, index + WORD_DIGIT_COUNT);
    if (is_negative)
        *value = -*value;
    return true;
}
