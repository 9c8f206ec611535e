/* Tests --where, --figure, --series and --title, the CSV file of each figure, and `plan -o`. */
#include "tests/harness/results/fixtures.h"

#define SLIDE "bloomlab report run -o out --format svg --figure fpr-by-k "

static void save_grid_run(void) {
    run_builder builder = create_run_builder();
    for (uint32_t i = 0; i < 18; i++) {
        const uint32_t bits_per_key = 8 + 4 * (i / 3 % 3);
        case_record record =
            make_fpr_case(i < 9 ? "classic" : "=blocked", bits_per_key, 0.1 / (1 + i));
        record.request.k = record.shape.k = 1 + i % 3;
        add_case(&builder, record);
    }
    add_timed_case(&builder, make_timing_case("classic", 1000), 2, 0.01);
    save_run(&builder, "run");
}

static void test_report_draws_one_titled_figure_with_chosen_series(void **) {
    save_grid_run();
    assert_succeeds(SLIDE "--series bits_per_key --where variant=classic --where bits_per_key=8,16 "
                          "--title 'A <b>`title`</b> ](x)'");
    assert_prints("ls out/plots", "fpr-by-k.csv\nfpr-by-k.dat\nfpr-by-k.gp\nfpr-by-k.svg\n");
    assert_prints("cut -d, -f2 out/plots/fpr-by-k.csv | uniq",
                  "series\n8 bits per key\n16 bits per key\ntextbook formula: 8 bits per key\n"
                  "textbook formula: 16 bits per key\n");
    assert_succeeds("grep -F 'A &lt;b>`title`' out/plots/fpr-by-k.svg");
    assert_succeeds("grep -F '<h1>A &lt;b&gt;`title`' out/report.html");
    assert_succeeds("grep -F '\\](x)](plots/fpr-by-k.svg)' out/summary.md");
    assert_prints("wc -l <out/accuracy.csv", "19\n");
}

static void test_figure_csv_names_axes_and_series(void **) {
    save_grid_run();
    assert_succeeds(SLIDE "--where bits_per_key=12");
    g_autofree char *csv = read_text("out/plots/fpr-by-k.csv");
    assert_contains(csv, "panel,series,Hash functions (k),False-positive rate (FPR),low,high,line,"
                         "label,mark\n,classic,1,0.025,");
    assert_contains(csv, "\n,'=blocked,3,");
    assert_succeeds("grep '# Series .: classic' out/plots/fpr-by-k.dat");
}

static void test_where_parses_units_and_keeps_rows_without_the_column(void **) {
    save_grid_run();
    json_t *report =
        capture_json("bloomlab report run --figure time-by-variant --json --where n=1k "
                     "--where k=2..3,7 --where op=lookup --where hit_rate=10%%");
    assert_int_equal(json_array_size(json_object_get(report, "accuracy")), 12);
    assert_int_equal(json_array_size(json_object_get(report, "speed")), 1);
    json_decref(report);
}

static void test_report_rejects_selection_without_results(void **) {
    save_grid_run();
    assert_rejected(SLIDE "--where variant=clasic", "variant = clasic", "classic and =blocked");
    assert_rejected(SLIDE "--where colour=red", "'colour' is not a column");
    assert_rejected(SLIDE "--where classic", "COLUMN=LIST");
    assert_rejected(SLIDE "--where k=many", "--where k=many");
    assert_rejected(SLIDE "--series threads", "--series", "bits_per_key");
    assert_rejected(SLIDE "--figure fpr-by-kk", "--figure", "fpr-by-k");
    assert_rejected(SLIDE "--figure time-by-hash", "no data for time-by-hash", "fpr-by-bits");
    assert_succeeds("test ! -e out");
}

static void test_report_protects_users_csv_beside_figure(void **) {
    save_grid_run();
    assert_succeeds("mkdir -p out/plots && echo mine >out/plots/fpr-by-k.csv");
    assert_rejected(SLIDE, "fpr-by-k.csv", "--force");
}

static void test_table_uses_one_notation_for_all_rates(void **) {
    run_builder builder = create_run_builder();
    add_case(&builder, make_fpr_case("a", 10, 0.01));
    add_case(&builder, make_fpr_case("a", 24, 1.01e-5));
    save_run(&builder, "run");
    assert_succeeds("bloomlab report run --figure fpr-by-bits && grep -E '>0.000[0-9]+%% to "
                    "0.00[0-9]+%%<' run/report.html");
    builder = create_run_builder();
    add_case(&builder, make_fpr_case("a", 10, 0.01));
    add_case(&builder, make_fpr_case("a", 48, 1e-10));
    save_run(&builder, "tiny");
    assert_succeeds("bloomlab report tiny --figure fpr-by-bits | grep '1.00e-02 .* 1.00e-02'");
}

static void test_plan_writes_page_with_decision_and_figure(void **) {
    assert_succeeds("seq 2000 >\"$PWD/keys.txt\" && bloomlab plan --keys \"$PWD/keys.txt\" -n 1k "
                    "--fpr 1%% --variant "
                    "classic,counting --format svg -o timed");
    g_autofree char *page = read_text("timed/report.html");
    assert_contains(page, "Smallest: classic");
    assert_contains(page, "Removal: counting");
    assert_contains(page, "<figure id=\"candidates\">");
    assert_contains(page, "--keys keys.txt");
    assert_contains(page, "<dd class=\"code\">bloomlab build ");
    assert_not_contains(page, "`pass`");
    assert_succeeds("grep '^,Pareto front,9.[56]' timed/plots/candidates.csv");
    assert_succeeds(
        "bloomlab plan -n 1M --memory 1MiB --no-measure --format svg -o sized --json | jq .reason");
    assert_succeeds("grep '^,classic,8.38' sized/plots/candidates.csv");
    save_grid_run();
    assert_rejected("bloomlab plan -n 1M --fpr 1% -o run", "run directory");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_report_draws_one_titled_figure_with_chosen_series),
        temp_dir_test(test_figure_csv_names_axes_and_series),
        temp_dir_test(test_where_parses_units_and_keeps_rows_without_the_column),
        temp_dir_test(test_report_rejects_selection_without_results),
        temp_dir_test(test_report_protects_users_csv_beside_figure),
        temp_dir_test(test_plan_writes_page_with_decision_and_figure),
        temp_dir_test(test_table_uses_one_notation_for_all_rates),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
