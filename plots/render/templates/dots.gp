
# ---- Markers with horizontal error bars around x = 1, on a log axis. y is the row from the top.
# The labels form a column at the right edge. ----

set yrange [y_max:y_min]
set grid xtics noytics back linetype 1 linecolor rgb grid_color linewidth 1
set errorbars 0.6
set object rectangle from first 1 - tolerance, graph 0 to first 1 + tolerance, graph 1 behind \
    fillcolor rgb band_color fillstyle solid noborder
eval label_categories

set multiplot
do for [p = 1:panel_count] {
    eval begin_panel
    set arrow from first 1, graph 0 to first 1, graph 1 nohead back linecolor rgb muted_color linewidth 1
    set for [i = 1:category_count] arrow from graph 0, first i - 1.5 to graph 1, first i - 1.5 nohead back \
        linecolor rgb grid_color linewidth 1
    a = first_series[p]
    b = first_series[p + 1] - 1
    plot for [s = a:b] data index s - 1 using (if_interval(column("x"))):"y":"low":"high" \
             with xerrorbars pointtype -1 linecolor rgb color[s] linewidth 1.5, \
         for [s = a:b] data index s - 1 using "x":"y" \
             with points pointtype 7 pointsize marker_scale * 1.2 linecolor rgb color[s], \
         for [s = a:b] data index s - 1 using "x":"failed" \
             with points pointtype 4 pointsize marker_scale * 2.2 linewidth 1.5 linecolor rgb error_color, \
         for [s = a:b] data index s - 1 using (x_max * (x_min / x_max)**0.005):"y":(text[int(column("text"))]) \
             with labels right font "Arial,14" textcolor rgb text_color
    eval end_panel
}
unset multiplot
