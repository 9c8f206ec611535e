
# ---- Shared by every figure: the terminal, the titles, the legend and the grid of panels ----
# Lengths are in SVG pixels, from the top left corner.

if (!exists("format")) { format = "svg" }
if (format ne "svg" && strstrt(GPVAL_TERMINALS, format . "cairo") == 0) {
    exit error "this gnuplot was built without cairo, which PNG and PDF need; give --format svg"
}
set encoding utf8
if (format eq "svg") {
    set terminal svg size width, height dynamic noenhanced font "Arial,15" dashlength 0.6 \
        background "white" round
}
if (format eq "png") {
    set terminal pngcairo size 2 * width, 2 * height noenhanced font "Arial,15" fontscale 1.5 \
        linewidth 2 dashlength 1 pointscale 2 background "white" round
}
if (format eq "pdf") {
    set terminal pdfcairo size width / 96.0, height / 96.0 noenhanced font "Arial,15" \
        fontscale 0.5625 linewidth 1.5 pointscale 0.75 background "white" round
}
set output name . "." . format
marker_scale = format eq "svg" ? 0.7 : 1 # the SVG terminal draws larger markers

screen_x(pixels) = pixels / real(width)
screen_y(pixels) = 1 - pixels / real(height)

text_color = "#1f2933"
muted_color = "#5f6b7a"
grid_color = "#e4e7eb"
band_color = "#edf6f0"
error_color = "#c1121f"

set dashtype 2 (14, 14)
set dashtype 3 (2, 10)
set dashtype 4 (20, 10, 2, 10)

panel_left(p) = grid_left + ((p - 1) % column_count) * (panel_width + column_gap)
panel_top(p) = grid_top + ((p - 1) / column_count) * (panel_height + row_gap)
grid_right = panel_left(column_count) + panel_width
grid_bottom = panel_top(panel_count) + panel_height

set label title at screen screen_x(margin), screen_y(36) font "Arial Bold,24" textcolor rgb text_color
set for [i = 1:subtitle_count] label subtitle[i] at screen screen_x(margin), screen_y(46 + 20 * i) \
    textcolor rgb muted_color
set for [i = 1:note_count] label note[i] at screen screen_x(margin), screen_y(height - 22 - 17 * (note_count - i)) \
    font "Arial,13" textcolor rgb muted_color
set label x_label at screen screen_x((grid_left + grid_right) / 2), screen_y(grid_bottom + 48) center \
    font "Arial,16" textcolor rgb text_color
set label y_label at screen screen_x(margin + 6), screen_y((grid_top + grid_bottom) / 2) center \
    rotate by 90 font "Arial,16" textcolor rgb text_color

set for [p = 1:panel_count] for [i = 1:title_line_count] label panel_title[(p - 1) * title_line_count + i] \
    at screen screen_x(panel_left(p)), screen_y(panel_top(p) - 14 - 18 * (title_line_count - i)) \
    font "Arial Bold,15" textcolor rgb text_color

do for [i = 1:legend_count] {
    x = screen_x(legend_left + 16)
    y = screen_y(grid_top + 8 + legend_line_height * (i - 1))
    set label legend_label[i] at screen screen_x(legend_left + 42), y textcolor rgb text_color
    if (legend_dash[i] > 0) {
        set arrow from screen x - screen_x(16), y to screen x + screen_x(16), y nohead \
            linecolor rgb legend_color[i] linewidth 2 dashtype legend_dash[i]
    }
    if (legend_marker[i] > 0) {
        set label "" at screen x, y point pointtype legend_marker[i] pointsize marker_scale * legend_size[i] \
            linewidth 1.5 linecolor rgb legend_color[i] front
    }
    if (legend_marker[i] < 0) {
        set arrow from screen x, y + 8.0 / height to screen x, y - 8.0 / height \
            head size screen screen_x(7), 30 linecolor rgb legend_color[i] linewidth 1.5
    }
}

unset key
x_min = x_mins[1]; x_max = x_maxes[1]
set xrange [x_min:x_max]
set yrange [y_min:y_max]
if (x_log) { set logscale x }
if (y_log) { set logscale y }
set tics nomirror out scale 0.5, 0 font "Arial,14" textcolor rgb muted_color
set xtics offset 0, format eq "svg" ? 0.5 : 0.2
set border 3 back linecolor rgb "#9aa5b1"
set clip two
set pointintervalbox 0.001 # at 0, SVG still blanks a disc under each error bar

# Each template evaluates these before and after the plot command of panel p.
begin_panel = 'set lmargin at screen screen_x(panel_left(p)); \
    set rmargin at screen screen_x(panel_left(p) + panel_width); \
    set tmargin at screen screen_y(panel_top(p)); \
    set bmargin at screen screen_y(panel_top(p) + panel_height); \
    x_min = x_mins[p]; x_max = x_maxes[p]; set xrange [x_min:x_max]; eval x_tics[p]; \
    if ((p - 1) % column_count == 0) { eval y_tics } else { eval y_tics_unlabeled }'
end_panel = 'unset label; unset arrow'

# For a figure with a row for each category.
label_categories = 'set for [i = 1:category_count] for [p = 1:panel_count:column_count] \
    label category[i] right textcolor rgb text_color at screen screen_x(grid_left - 10), \
    screen_y(panel_top(p) + panel_height * (i - 1 - y_min) / (y_max - y_min))'

data = name . ".dat"

# gnuplot would draw a missing interval at zero.
if_interval(x) = valid(3) ? x : NaN
