
# ---- Horizontal bars with error bars. y is the row from the top; a label starts at "line".
# An error bar runs just below its bar, where it does not cross the label. ----

half = 0.5 * (panel_height / (y_max - y_min) > 56 ? 38 * (y_max - y_min) / panel_height : 0.68)
x_moved(x, pixels) = x + (x_max - x_min) * pixels / panel_width

set yrange [y_max:y_min]
set grid xtics noytics back linetype 1 linecolor rgb grid_color linewidth 1
set errorbars 0.3
eval label_categories

set multiplot
do for [p = 1:panel_count] {
    eval begin_panel
    do for [i = 1:ref_count] {
        if (ref_panel[i] == p) {
            # The white line keeps the dashes visible on a dark bar.
            set arrow from first ref_value[i], graph 0 to first ref_value[i], graph 1 nohead front \
                linecolor rgb "white" linewidth 1.5
            set arrow from first ref_value[i], graph 0 to first ref_value[i], graph 1 nohead front \
                linecolor rgb text_color linewidth 1.5 dashtype 2
        }
    }
    a = first_series[p]
    b = first_series[p + 1] - 1
    plot for [s = a:b] data index s - 1 \
             using "x":"y":(0):"x":(column("y") - half):(column("y") + half) \
             with boxxyerror fillcolor rgb color[s] fillstyle solid noborder, \
         for [s = a:b] data index s - 1 using (if_interval(column("x"))):(column("y") + half + 2.0 * (y_max - y_min) / panel_height):"low":"high" \
             with xerrorbars pointtype -1 linecolor rgb text_color linewidth 1.2, \
         for [s = a:b] data index s - 1 \
             using (x_moved(column("line"), 7.0)):"y":(text[int(column("text"))]) \
             with labels left font "Arial,14" textcolor rgb text_color
    eval end_panel
}
unset multiplot
