#pragma once

#include "plots/render/chart.h"

constexpr guint HIGHLIGHTED_SERIES_COUNT = 8;

/* Keeps a crowded figure readable. Of many lines, it mutes all but the best and the pinned ones.
 * With chart.ranks_bars, it sorts the bars by length, and omits the longest if there are many. */
void simplify_chart(chart *figure);
