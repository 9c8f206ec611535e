#include <string.h>

#include "tests/harness/results/fixtures.h"

#define FPR_CSV_HEADER                                                                             \
    "variant,n,m,k,hash,bytes,filters,queries,false_positives,false_negatives,fpr_measured,"       \
    "fpr_low,fpr_high,fpr_model,fpr_floor,fpr_textbook,verdict"
#define TIMING_CSV_HEADER                                                                          \
    "variant,n,m,k,hash,isa,threads,bytes,op,call,hit_rate,ns_per_key,ns_low,ns_high"

static void assert_file_contains(const char *path, const char *substring) {
    g_autofree char *text = read_text(path);
    assert_contains(text, substring);
}

static void save_single_case_run(const char *directory, case_record record) {
    run_builder builder = create_run_builder();
    builder.run.sweep_id = directory;
    add_case(&builder, record);
    save_run(&builder, directory);
}

static void save_mixed_run(const char *directory, const char *label) {
    run_builder builder = create_run_builder();
    builder.run.label = builder.run.machine.cpu = builder.run.command = label;
    add_case(&builder, make_fpr_case("a", 10, 0.01));
    add_timed_case(&builder, make_timing_case("a", 1000), 2, 0.5);
    add_timed_case(&builder, make_timing_case("a", 100000), 4, 0);
    save_run(&builder, directory);
}

static void test_report_writes_tables_figures_and_scripts(void **) {
    save_mixed_run("run", "");
    g_autofree char *summary = capture_output("bloomlab report run -o out --format pdf,png");
    assert_contains(summary, "1.22 KiB          10.0    6.6");
    assert_file_contains("out/accuracy.csv", FPR_CSV_HEADER ",");
    assert_file_contains("out/accuracy.csv",
                         "\na,1000,10000,7,default,1250,100,4000000,40000,0,0.01,0.00989");
    assert_file_contains("out/accuracy.csv", ",0.01,0,0.01,pass,");
    assert_file_contains("out/speed.csv", TIMING_CSV_HEADER ",");
    assert_file_contains("out/speed.csv",
                         "\na,1000,10000,7,default,wide,1,1250,lookup,batch,0.1,2,1,3,");
    assert_file_contains("out/summary.md", "](plots/time-by-size.svg)");
    assert_file_contains("out/report.html", "src=\"data:image/svg+xml;base64,");
    assert_file_contains("out/plots/fpr-by-bits.png", "PNG");
    assert_file_contains("out/plots/fpr-by-bits.pdf", "%PDF");

    assert_succeeds(
        "cp -r out/plots copy && cd copy && rm *.svg && gnuplot time-by-size.gp 2>log && ! test "
        "-s log");
    assert_same_files("copy/time-by-size.svg", "out/plots/time-by-size.svg");
    assert_succeeds("bloomlab report out -o again --format svg");
    assert_same_files("again/report.html", "out/report.html");
}

static void test_report_removes_stale_figures_but_keeps_user_files(void **) {
    save_single_case_run("run", make_fpr_case("a", 40, 1e-9));
    assert_succeeds(
        "bloomlab report run && cd run/plots && test -f fpr-by-bits.png && cp fpr-by-bits.gp "
        "mine.gp");
    assert_succeeds("bloomlab report run --format svg");
    g_autofree char *files = capture_output("ls run/plots");
    assert_string_equal(
        files, "fpr-by-bits.csv\nfpr-by-bits.dat\nfpr-by-bits.gp\nfpr-by-bits.svg\nmine.gp\n");
}

static void test_report_writes_other_files_without_gnuplot(void **) {
    save_mixed_run("run", "");
    g_autoptr(shell_result) result = run_shell("PATH=$PWD \"$BLOOMLAB\" report run");
    assert_int_equal(result->status, 0);
    assert_contains(result->err, "gnuplot-nox");
    assert_file_contains("run/report.html", "gnuplot-nox");
    assert_file_contains("run/report.html", ">pass<");
    assert_file_contains("run/plots/fpr-by-bits.dat", "\n10\t0.01\t");
}

static void test_report_rejects_truncated_figure(void **) {
    save_single_case_run("run", make_fpr_case("a", 40, 1e-9));
    write_text("gnuplot", "#!/bin/sh\necho '<svg>' >fpr-by-bits.svg\n");
    assert_rejected("chmod +x gnuplot; PATH=$PWD:$PATH bloomlab report run --json --format svg",
                    "fpr-by-bits.svg", "disk");
}

static void test_report_writes_html_without_png_terminal(void **) {
    save_single_case_run("run", make_fpr_case("a", 40, 1e-9));
    write_text("gnuplot", "#!/bin/sh\nsed -i s/GPVAL_TERMINALS/'\"svg\"'/ \"$4\"\n"
                          "PATH=${PATH#*:} exec gnuplot \"$@\"\n");
    assert_rejected(
        "chmod +x gnuplot; GNUTERM=absent PATH=$PWD:$PATH \"$BLOOMLAB\" report run --json",
        "fpr-by-bits.png", "without cairo", "--format svg");
    assert_file_contains("run/report.html", "src=\"data:image/svg+xml;base64,");
}

static void test_report_exit_status_reflects_failures(void **) {
    case_record record = make_fpr_case("a", 10, 0.01);
    record.counts.false_positive_count = 50000;
    save_single_case_run("wrong", record);
    assert_succeeds("bloomlab report wrong --format svg");
    g_autoptr(shell_result) check_result = run_shell("bloomlab report wrong --check --format svg");
    assert_int_equal(check_result->status, 1);
    assert_file_contains("wrong/plots/fpr-by-bits.svg", "failed verdict");

    record = make_fpr_case("a", 10, 0.01);
    record.false_negative_count = 1;
    save_single_case_run("lossy", record);
    g_autoptr(shell_result) false_negative_result = run_shell("bloomlab report lossy --format svg");
    assert_int_equal(false_negative_result->status, 1);
    assert_contains(false_negative_result->err, "1 false negative");
}

static void test_report_does_not_overwrite_other_results(void **) {
    save_single_case_run("a", make_fpr_case("a", 40, 1e-9));
    save_single_case_run("b", make_fpr_case("b", 40, 1e-9));
    assert_succeeds("cp b/results.jsonl before");
    assert_rejected("bloomlab report a -o b", "b contains results");
    assert_rejected("bloomlab report a b -o b", "b contains results");
    assert_same_files("b/results.jsonl", "before");
    assert_succeeds(
        "bloomlab report a -o out --format svg && bloomlab report a b -o out --format svg");
    assert_rejected("bloomlab report a -o out", "out contains results");
    assert_rejected("bloomlab report a b", "-o DIR");
    assert_rejected("bloomlab report a --format gif", "gif", "svg");
    assert_rejected("bloomlab report absent -o x", "absent");
    assert_rejected("bloomlab report a -o before/x", "before/x");
}

static void test_report_accepts_run_without_results(void **) {
    run_builder empty = create_run_builder();
    save_run(&empty, "empty");
    assert_succeeds("bloomlab report empty");
    case_record record = make_fpr_case("a", 10, 0.01);
    record.skip_reason = "no room";
    save_single_case_run("skipped", record);
    g_autofree char *summary = capture_output("bloomlab report skipped");
    assert_contains(summary, "no room");
}

static void test_report_escapes_labels_and_paths(void **) {
    save_mixed_run("first", "=`touch p`\"'<script>a_b\n%s]]>");
    save_mixed_run("<touch p;'\"`touch p`\n|", "");
    assert_succeeds(
        "bloomlab report first ./\\<* -o '|touch p' --format png,pdf && mv './|touch p' out");
    g_autofree char *injected_files = capture_output("find . -name p");
    assert_string_equal(injected_files, "");

    assert_file_contains("out/plots/time-by-size.svg", "=`touch p`\"'&lt;script>a_b %s]] >");
    assert_file_contains("out/plots/time-by-size.svg", "&lt;touch p;'\"`touch p` |");
    assert_file_contains("out/accuracy.csv", FPR_CSV_HEADER ",run,");
    assert_file_contains("out/accuracy.csv", ",pass,\"'=`touch p`\"\"'<script>a_b %s]]>\",");
    assert_file_contains("out/summary.md", "| =\\`touch p\\`\"'\\<script\\>a\\_b %s\\]\\]\\> |");
    g_autofree char *page = read_text("out/report.html");
    assert_contains(page, "<td>=`touch p`&quot;&apos;&lt;script&gt;a_b %s]]&gt;</td>");
    assert_ptr_equal(strstr(page, "<script"), g_strrstr(page, "<script"));
}

static void test_report_of_shards_equals_unsharded_run(void **) {
    const char *builder = "bloomlab sweep --variant classic,blocked,register --measure accuracy -n "
                          "5k --bits-per-key 4,6 --format svg";
    assert_succeeds("%s -o whole && %s --shard 0/2 -o s/0 && %s --shard 1/2 -o s/1", builder,
                    builder, builder);
    json_auto_t *merged_json =
        capture_json("bloomlab report s/1 s/0 -o joined --format svg --json");
    assert_same_files("joined/accuracy.csv", "whole/accuracy.csv");
    assert_int_equal(json_array_size(json_object_get(merged_json, "accuracy")), 6);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_report_writes_tables_figures_and_scripts),
        temp_dir_test(test_report_removes_stale_figures_but_keeps_user_files),
        temp_dir_test(test_report_writes_other_files_without_gnuplot),
        temp_dir_test(test_report_rejects_truncated_figure),
        temp_dir_test(test_report_writes_html_without_png_terminal),
        temp_dir_test(test_report_exit_status_reflects_failures),
        temp_dir_test(test_report_does_not_overwrite_other_results),
        temp_dir_test(test_report_accepts_run_without_results),
        temp_dir_test(test_report_escapes_labels_and_paths),
        temp_dir_test(test_report_of_shards_equals_unsharded_run),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
