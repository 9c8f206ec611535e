/* Scans text that has no terminator. */
#pragma once

#include <glib.h>
#include <string.h>

#include "bloomlab.h"

typedef struct text_cursor {
    const char *next;
    const char *end;
} text_cursor;

/* Excludes surrounding spaces. */
static inline text_cursor create_text_cursor(bl_key text) {
    text_cursor cursor = {text.data, (const char *)text.data + text.size_bytes};
    while (cursor.next < cursor.end && g_ascii_isspace(*cursor.next))
        cursor.next++;
    while (cursor.next < cursor.end && g_ascii_isspace(cursor.end[-1]))
        cursor.end--;
    return cursor;
}

static inline bool is_at_end(const text_cursor *cursor) {
    return cursor->next == cursor->end;
}

static inline bool is_at_digit(const text_cursor *cursor) {
    return !is_at_end(cursor) && (unsigned)*cursor->next - '0' < 10;
}

/* Advances past `token`, which is in lower case, if it is next in either case. */
static inline bool accept_token(text_cursor *cursor, const char *token) {
    const size_t length = strlen(token);
    if ((size_t)(cursor->end - cursor->next) < length)
        return false;
    for (size_t i = 0; i < length; i++)
        if ((cursor->next[i] | (token[i] >= 'a' && token[i] <= 'z' ? 0x20 : 0)) != token[i])
            return false;
    cursor->next += length;
    return true;
}

/* Returns -1 or 1 after a sign, and otherwise 0. */
static inline int accept_sign(text_cursor *cursor) {
    return accept_token(cursor, "-") ? -1 : accept_token(cursor, "+");
}

/* Reads up to `max_count` digits, at most 18. Returns false if there are fewer than `min_count`. */
static inline bool accept_digits(text_cursor *cursor, int min_count, int max_count,
                                 int64_t *value) {
    int count = 0;
    int64_t result = 0;
    for (; count < max_count && is_at_digit(cursor); count++)
        result = 10 * result + (*cursor->next++ - '0');
    *value = result;
    return count >= min_count;
}
