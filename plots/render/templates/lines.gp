
# ---- Markers with error bars, lines, upper bounds and reference lines. The column "lone" has
# the line's y for a series of one point, which is drawn as a short dash. ----

x_at(fraction) = x_log ? x_min * (x_max / x_min)**fraction : x_min + (x_max - x_min) * fraction
y_at(fraction) = y_log ? y_min * (y_max / y_min)**fraction : y_min + (y_max - y_min) * fraction
x_moved(x, pixels) = x_log ? x * x_at(pixels / panel_width) / x_min : x + x_at(pixels / panel_width) - x_min
y_moved(y, pixels) = y_log ? y * y_at(pixels / panel_height) / y_min : y + y_at(pixels / panel_height) - y_min

set grid xtics ytics back linetype 1 linecolor rgb grid_color linewidth 1
set errorbars 0.6
if (tolerance > 0) {
    set object rectangle from graph 0, first 1 - tolerance to graph 1, first 1 + tolerance behind \
        fillcolor rgb band_color fillstyle solid noborder
}

set multiplot
do for [p = 1:panel_count] {
    eval begin_panel
    do for [i = 1:ref_count] {
        if (ref_panel[i] != 0 && ref_panel[i] != p) { continue }
        if (ref_is_vertical[i]) {
            set arrow from first ref_value[i], graph 0 to first ref_value[i], graph 1 nohead back \
                linecolor rgb muted_color linewidth 1 dashtype 2
            set label ref_label[i] at first x_moved(ref_value[i], 5.0), first y_moved(y_max, -10.0) \
                font "Arial,13" textcolor rgb muted_color
        } else {
            set arrow from graph 0, first ref_value[i] to graph 1, first ref_value[i] nohead back \
                linecolor rgb muted_color linewidth 1
        }
    }
    do for [i = 1:(p == panel_count ? label_count : 0)] {
        label_font = label_is_optional[i] ? "Arial,13" : "Arial Bold,15"
        set label 1000 + i label_text[i] at screen screen_x(label_x[i]), screen_y(label_y[i]) front \
            font label_font textcolor rgb label_color[i]
        if (label_is_left[i]) { set label 1000 + i right }
        if (leader_x0[i] > 0) {
            set arrow from screen screen_x(leader_x0[i]), screen_y(leader_y0[i]) \
                to screen screen_x(leader_x1[i]), screen_y(leader_y1[i]) nohead back \
                linecolor rgb label_color[i] linewidth 0.7
        }
    }
    a = first_series[p]
    b = first_series[p + 1] - 1
    plot for [s = a:b] data index s - 1 using "x":"line" \
             with lines linecolor rgb color[s] linewidth (color[s] == 0xb4bcc6 ? 1 : 2) dashtype dash[s], \
         for [s = a:b] data index s - 1 \
             using (x_moved(column("x"), -14.0)):"lone":(x_moved(column("x"), 14.0) - x_moved(column("x"), -14.0)):(0) \
             with vectors nohead linecolor rgb color[s] linewidth 2, \
         for [s = a:b] data index s - 1 using (if_interval(column("x"))):"y":"low":"high" \
             with yerrorbars pointtype -1 linecolor rgb color[s] linewidth error_bar_width, \
         for [s = a:b] data index s - 1 using "x":"y" \
             with points pointtype marker[s] pointsize marker_scale * marker_size linewidth 1.5 linecolor rgb color[s], \
         for [s = a:b] data index s - 1 using "x":"bound":(0):(y_moved(column("bound"), -20.0) - column("bound")) \
             with vectors head size screen screen_x(7), 30 fixed linecolor rgb color[s] linewidth 1.5, \
         for [s = a:b] data index s - 1 using "x":"bound" \
             with points pointtype marker[s] pointsize marker_scale * 0.6 * marker_size linecolor rgb color[s], \
         for [s = a:b] data index s - 1 using "x":"best" \
             with points pointtype 6 pointsize marker_scale * 2.2 linewidth 1.5 linecolor rgb text_color, \
         for [s = a:b] data index s - 1 using "x":"failed" \
             with points pointtype 4 pointsize marker_scale * 2.2 linewidth 1.5 linecolor rgb error_color
    eval end_panel
}
unset multiplot
