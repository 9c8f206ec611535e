/* Saves charts as gnuplot scripts and data files, and runs gnuplot on them. */
#pragma once

#include "plots/render/chart.h"

#define PLOTS_DIRECTORY_NAME "plots"
#define GNUPLOT_MISSING_MESSAGE                                                                    \
    "gnuplot is not installed, so no figure was drawn. Install it (on Debian: apt-get install "    \
    "gnuplot-nox) and run the report again."

extern const char *const image_formats[]; /* "svg", "png", "pdf", nullptr */

bool has_gnuplot(void);

/* Fails if a figure file in `run_directory`/plots was edited, or if one of `charts`, which may be
 * nullptr, would replace a file of the user's; see check_generated_file(). */
[[nodiscard]] bool check_figure_files(const GPtrArray *charts, const char *run_directory,
                                      const char *const *formats, bool is_forced, GError **error);

/* Removes the figure files that the next two calls will not replace, since a figure of earlier
 * results could be mistaken for a current one. */
[[nodiscard]] bool remove_stale_figures(const GPtrArray *charts, const char *run_directory,
                                        const char *const *formats, GError **error);

/* Saves the script, data and CSV file of each chart in `run_directory`/plots, and an SVG image if
 * gnuplot is installed. Appends those images to `images`, which may be nullptr. */
[[nodiscard]] bool save_figures(const GPtrArray *charts, const char *run_directory,
                                GPtrArray *images, GError **error);

/* Saves images in each of the nullptr-terminated `formats` but SVG. This is a separate step because
 * it fails with a gnuplot built without cairo. */
[[nodiscard]] bool render_other_formats(const GPtrArray *charts, const char *run_directory,
                                        const char *const *formats, GError **error);
