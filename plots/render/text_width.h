#pragma once

/* Returns the width of the longest line of `text` in Arial, erring on the wide side. */
double estimate_text_width(const char *text, double font_size);
