#include "plots/render/text_width.h"

#include <glib.h>
#include <math.h>
#include <string.h>

double estimate_text_width(const char *text, double font_size) {
    double max_ems = 0;
    double ems = 0;
    for (const char *cursor = text; *cursor; cursor = g_utf8_next_char(cursor)) {
        const gunichar character = g_utf8_get_char(cursor);
        if (character == '\n')
            ems = 0;
        else if (g_unichar_iswide(character) || strchr("mwMW%@", *cursor))
            ems += 0.95;
        else if (strchr(" .,:;'!|()-/fijlrtI", *cursor))
            ems += 0.31;
        else
            ems += g_unichar_isupper(character) ? 0.72 : 0.57;
        max_ems = fmax(max_ems, ems);
    }
    return max_ems * font_size;
}
