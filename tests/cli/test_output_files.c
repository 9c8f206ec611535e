/* What the commands may replace, and what their results reveal. */
#include "tests/support/sweeps.h"

#define SMALL_SWEEP SWEEP "--variant classic -n 100 --measure accuracy --queries 1000 "
#define REPORT "env PATH=/none \"$BLOOMLAB\" report "

/* Without its capabilities, root is bound by permissions like any owner. */
#define UNPRIVILEGED "$([ $(id -u) != 0 ] || echo setpriv --bounding-set=-all --inh-caps=-all) "

static void assert_exit_status(const char *command_line, int expected_status, const char *message) {
    g_autoptr(shell_result) result = run_shell("%s", command_line);
    assert_contains(result->err, message);
    assert_int_equal(result->status, expected_status);
}

/* ---- Filters ---- */

static void test_build_replaces_only_filters_and_empty_files(void **) {
    assert_succeeds(
        "seq 10 >a.txt; seq 20 >b.txt; printf 'PAR1\\0\\377PAR1' >table.parquet; : >empty");
    assert_rejected("bloomlab build -o a.txt b.txt", "a.txt", "--force");
    assert_rejected("bloomlab build --format leveldb -o a.txt b.txt", "a.txt", "--force");
    assert_rejected("bloomlab build --format parquet -o table.parquet b.txt", "--force");
    assert_succeeds("seq 10 | cmp - a.txt");
    assert_succeeds("for i in 1 2; do bloomlab build -o empty b.txt && bloomlab build --format "
                    "parquet -o p b.txt && "
                    "bloomlab build --format leveldb -o l b.txt || exit; done");
    assert_rejected("bloomlab merge -o a.txt empty empty", "a.txt", "--force");
    assert_rejected("bloomlab build --force -o b.txt b.txt", "both an input and the output");
    assert_succeeds("bloomlab build --force -o a.txt b.txt && cmp a.txt empty");
}

static void test_build_keeps_filter_after_empty_input(void **) {
    assert_succeeds("seq 10 | bloomlab build -n 1000 -o f && cp f old");
    assert_rejected(": | bloomlab build -n 1000 -o f", "--force");
    assert_same_files("f", "old");
    assert_succeeds(": | bloomlab build -n 1000 -o f --force && : | bloomlab build -n 1000 -o f");
}

static void test_build_writes_through_links_and_fifos(void **) {
    assert_succeeds("seq 10 >keys; bloomlab build -o f keys; ln -s target link; mkfifo fifo");
    assert_succeeds("bloomlab build -o link keys && test -L link && cmp target f");
    /* The reader opens the FIFO after the filter is ready. */
    assert_succeeds(
        "bloomlab build -o fifo keys & sleep 0.2; timeout 20 cmp fifo f && test -p fifo");
}

static void test_build_creates_key_storing_files_private(void **) {
    assert_prints("umask 022; seq 10 >keys; bloomlab build --variant hash-set -o set keys && "
                  "bloomlab build --variant bitmap --key-type u64 -o bitmap keys && "
                  "bloomlab build -o bloom keys && stat -c %a set bitmap bloom",
                  "600\n600\n644\n");
}

static void test_commands_refuse_unsavable_output_before_work(void **) {
    assert_succeeds(
        "mkdir d; seq 3 | bloomlab dedup --fpr 1e-6 --state d/s; chmod a-w d; mkfifo blocked");
    /* Reading `blocked` would never end. */
    assert_rejected("timeout 20 " UNPRIVILEGED "bloomlab add d/s 0<>blocked",
                    "d/s is not writable");
    assert_rejected("timeout 20 " UNPRIVILEGED "bloomlab build -o d/s 0<>blocked",
                    "d/s is not writable");
    assert_rejected("seq 9 | " UNPRIVILEGED "bloomlab dedup --fpr 1e-6 --state d/s",
                    "d/s is not writable");
    assert_rejected(UNPRIVILEGED SMALL_SWEEP "-o d/new/run", "d/new is not writable");
    assert_rejected(UNPRIVILEGED "bloomlab reproduce --quick -o d", "is not writable");
    assert_succeeds("chmod u+w d");
}

static void test_commands_refuse_input_as_output(void **) {
    assert_succeeds("seq 10 >keys; bloomlab build -o f keys");
    assert_rejected("ulimit -f 100; bloomlab query f keys >>keys",
                    "keys is both an input and the output");
    assert_rejected("bloomlab dedup --fpr 1e-6 <keys >>keys", "both an input and the output");
    assert_rejected("cp keys speed.csv; " SMALL_SWEEP "--keys speed.csv -n 5 -o . --force",
                    "both an input and the output");
    assert_succeeds("seq 10 | cmp - keys && cmp keys speed.csv");
}

/* ---- Saved configurations ---- */

static void test_save_config_protects_other_files(void **) {
    assert_succeeds("seq 1000 >k; echo '[sweep]' >mine.ini");
    assert_rejected(SWEEP "--keys k --save-config k --force", "both an input and the output");
    assert_rejected(SMALL_SWEEP "--save-config k", "--force");
    assert_rejected(SMALL_SWEEP "--save-config mine.ini", "--force");
    assert_succeeds("seq 1000 | cmp - k");
    assert_succeeds(SMALL_SWEEP "--save-config c && " SMALL_SWEEP "--seed 2 --save-config c");
    assert_rejected("sed -i s/classic/blocked/ c; " SMALL_SWEEP "--save-config c", "--force");
    assert_succeeds(SMALL_SWEEP "--save-config c --force && grep classic c");
    /* As a release without the checksum wrote it. */
    assert_succeeds("head -n -2 c >old && " SMALL_SWEEP "--save-config old && cmp c old");
}

static void test_save_config_writes_through_links_and_fifos(void **) {
    assert_succeeds(SMALL_SWEEP "--save-config - >expected; ln -s target link; mkfifo fifo");
    assert_succeeds(SMALL_SWEEP "--save-config link && test -L link && cmp target expected");
    assert_succeeds(SMALL_SWEEP
                    "--save-config fifo & timeout 20 cmp fifo expected && test -p fifo");
}

static void test_save_config_round_trips_key_options(void **) {
    assert_succeeds("(echo title; echo '# note'; seq 500 | sed 's/.*/& \"&/') | tr '\\n' '\\0' >k");
    assert_succeeds(
        SMALL_SWEEP
        "--keys k -z --skip-lines 1 --comment '#' --column 2 --separator ' ' --quoting off "
        "--keep-spaces --save-config a && " SWEEP "--config a --save-config b");
    assert_prints("head -n 9 a >expected; head -n 9 b | cmp - expected && grep -c -e comment -e "
                  "null-data -e separator expected",
                  "3\n");
}

/* ---- Reports ---- */

static void test_report_protects_files_of_the_user(void **) {
    assert_succeeds(SMALL_SWEEP "-o run");
    const char *names[] = {"summary.md", "report.html", "accuracy.csv", "results.jsonl",
                           "plots/fpr-by-bits.dat"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_succeeds("rm -rf docs; mkdir -p docs/plots; echo mine >docs/%s", names[i]);
        assert_rejected(REPORT "run -o docs", "--force");
        assert_prints("find docs -type f -exec cat {} +", "mine\n");
        assert_succeeds(REPORT "run -o docs --force && ! grep -x mine docs/%s && " REPORT
                               "run -o docs",
                        names[i]);
    }
    assert_rejected("mkdir d; echo mine >d/summary.md; " SMALL_SWEEP "-o d", "summary.md",
                    "--force");
    assert_rejected("bloomlab compare run run -o d", "summary.md", "--force");
    assert_rejected("bloomlab reproduce --quick -o d", "summary.md", "--force");
    assert_prints("ls -A d", "summary.md\n");
    assert_rejected("mkdir e; printf '{mine' >e/results.jsonl; " SMALL_SWEEP "-o e", "--force");
    assert_rejected("mkdir -p s/sweeps/overfill-1; echo mine >s/sweeps/overfill-1/sweep.ini; "
                    "bloomlab reproduce --quick overfill -o s",
                    "sweep.ini", "--force");
}

static void test_report_protects_edited_files(void **) {
    assert_succeeds(SMALL_SWEEP "-o run && cp -r run copy && " REPORT "copy");
    const char *names[] = {"plots/fpr-by-bits.gp", "summary.md", "accuracy.csv"};
    for (size_t i = 0; i < G_N_ELEMENTS(names); i++) {
        assert_succeeds("echo '# mine' >>run/%s", names[i]);
        assert_rejected(REPORT "run", names[i], "was edited", "--force");
        assert_succeeds("grep mine run/%s && " REPORT "run --force && ! grep -r '# mine' run",
                        names[i]);
    }
}

static void test_report_redraws_directory_without_manifest(void **) {
    assert_succeeds(SMALL_SWEEP
                    "-o run && rm run/.bloomlab-checksums run/plots/.bloomlab-checksums && "
                    "echo '# mine' >>run/plots/fpr-by-bits.gp");
    assert_exit_status(REPORT "run", 0, "run/plots/.bloomlab-backup");
    assert_succeeds("grep '# mine' run/plots/.bloomlab-backup/*-fpr-by-bits.gp");
}

static void test_report_keeps_links_and_modes_of_figures(void **) {
    assert_succeeds(SMALL_SWEEP "-o run && ln -s ../../figure.svg run/plots/fpr-by-bits.svg && "
                                "chmod 600 run/plots/fpr-by-bits.dat");
    assert_prints("bloomlab report run --format svg >out && grep -c '</svg>' figure.svg && stat -c "
                  "%a run/plots/fpr-by-bits.dat",
                  "1\n600\n");
}

static void test_sweep_stores_no_directory_or_host(void **) {
    assert_succeeds(
        "mkdir -p 'a b/acme'; cd 'a b/acme'; seq 1000 >emails.txt; seq 2000 3000 >others.txt; "
        "echo \"absent = $PWD/others.txt\" >my.ini");
    assert_succeeds("d=\"$PWD/a b/acme\"; " SWEEP
                    "--config \"$d/my.ini\" --keys \"$d/emails.txt\" --label \"$d/trial\" "
                    "--variant classic -n 100,1M --measure accuracy -o run --json >run.json");
    assert_succeeds("cd 'a b/acme'; " SMALL_SWEEP "--shard 0/2 -o part && mv part ../..");
    assert_succeeds(
        "! grep -r acme run run.json part && grep -e '--keys emails.txt' run/summary.md && "
        "grep skip_reason run/results.jsonl | grep emails.txt");
    assert_prints("head -n 1 run/results.jsonl | jq .machine.host", "\"\"\n");
    assert_succeeds(SWEEP
                    "--keys 'a b/acme/emails.txt' --query-trace 'a b/acme/others.txt' --variant "
                    "classic --measure accuracy -o traced && ! grep -r acme traced");
    assert_succeeds(SMALL_SWEEP "--keys strings:https://x.example/a/ -o urls && grep -e '--keys "
                                "strings:https://x.example/a/' urls/summary.md");
}

static void test_sweep_counts_skipped_rows(void **) {
    assert_succeeds("(echo id,key; seq 500 | sed 's/.*/&,&/'; echo 501,) >t.csv");
    assert_exit_status(SMALL_SWEEP "--keys t.csv --column key -o run", 0, "1 row without a key");
}

static void test_report_removes_directories_from_old_runs(void **) {
    assert_succeeds("seq 1000 >emails.txt; seq 2000 3000 >others.txt; " SWEEP
                    "--keys emails.txt --absent others.txt "
                    "--variant classic -n 100,1M --measure accuracy -o run");
    assert_succeeds("mkdir old; sed -E 's,(emails|others).txt,/acme/&,g; "
                    "s/\"host\":\"\"/\"host\":\"acme\"/' run/results.jsonl >old/results.jsonl");
    assert_succeeds(REPORT "old -o out --json >out.json && ! grep -r acme out out.json");
}

static void test_sweep_refuses_run_from_other_build_or_cpu(void **) {
    const char *fields[] = {"compiler", "cpu", "bloomlab"};
    assert_succeeds(SMALL_SWEEP "-o run");
    for (size_t i = 0; i < G_N_ELEMENTS(fields); i++) {
        assert_succeeds("sed -i 's/\"%s\":\"/&other-/' run/results.jsonl; cp run/results.jsonl old",
                        fields[i]);
        assert_rejected(SMALL_SWEEP "-o run --check", "other-", "--force");
        assert_same_files("run/results.jsonl", "old");
        assert_succeeds(SMALL_SWEEP "-o run --force && ! grep other- run/results.jsonl");
    }
    assert_exit_status(SMALL_SWEEP "-o run", 0, "already complete");
    assert_exit_status(SMALL_SWEEP "-o run --force", 0, "running 1 case");
}

static void test_report_check_is_undecided_for_incomplete_runs(void **) {
    assert_succeeds("for i in 0 1; do " SMALL_SWEEP
                    "-k 1..4 --shard $i/2 -o shard-$i --check || exit; done");
    assert_succeeds(REPORT "shard-0 shard-1 -o both --check && " REPORT "shard-0");
    assert_exit_status(REPORT "shard-0 --check", 3, "lacks these shards: 1");
    assert_exit_status("sed -i '$d' shard-1/results.jsonl; " REPORT
                       "shard-0 shard-1 -o cut --check",
                       3, "unfinished");
    assert_exit_status(SMALL_SWEEP "-k 1..4 --shard 1/2 -o shard-1 --force", 0, "resuming");
}

#ifndef __SANITIZE_ADDRESS__ /* the sanitizer itself reserves terabytes */
static void test_report_exits_with_message_when_out_of_memory(void **) {
    assert_succeeds(SMALL_SWEEP
                    "-o run && mkdir big && jq --compact-output 'if .record == \"run\" then "
                    ".sweep_cases = 20000 | .shard_cases = 20000 else .index = range(20000) end' "
                    "run/results.jsonl >big/results.jsonl");
    assert_exit_status("ulimit -v 40000; " REPORT "big >out", 2, "out of memory");
}
#endif

static void test_build_protects_latin1_text(void **) {
    write_text("names.csv", "id,name\n1,Ren\351e\n2,J\374rgen\n");
    assert_succeeds("seq 10 >keys; cp names.csv expected");
    assert_rejected("bloomlab build --format leveldb -o names.csv keys", "names.csv", "--force");
    assert_same_files("names.csv", "expected");
}

static void test_build_restricts_mode_when_file_becomes_exact(void **) {
    assert_prints("umask 022; seq 10 >keys; bloomlab build -o f keys && "
                  "bloomlab build --variant hash-set -o f keys && stat -c %a f && chmod 640 f && "
                  "bloomlab build --variant hash-set -o f keys && stat -c %a f",
                  "600\n640\n");
}

static void test_build_locks_target_directory_of_dangling_link(void **) {
    assert_succeeds("seq 10 >keys; mkdir links data; ln -s ../data/f links/f");
    assert_exit_status("flock data timeout 0.5 \"$BLOOMLAB\" build -o links/f keys", 124, "");
    assert_succeeds("test ! -e data/f && "
                    "flock links timeout 20 \"$BLOOMLAB\" build -o links/f keys && test -f data/f");
}

static void test_inspect_and_report_refuse_input_as_stdout(void **) {
    assert_succeeds("seq 10 | bloomlab build -o f && " SMALL_SWEEP
                    "-o run && cat f run/results.jsonl >expected");
    assert_rejected("bloomlab inspect f >>f", "both an input and the output");
    assert_rejected(REPORT "run --json >>run/results.jsonl", "both an input and the output");
    assert_rejected(REPORT "a=run/results.jsonl -o out >>run/results.jsonl",
                    "both an input and the output");
    assert_succeeds("cat f run/results.jsonl | cmp - expected");
}

static void test_report_keeps_file_that_backup_cannot_read(void **) {
    assert_succeeds(SMALL_SWEEP "-o run && mkdir out && echo mine >out/summary.md && "
                                "chmod 200 out/summary.md");
    assert_exit_status(UNPRIVILEGED REPORT "run -o out --force", 2, "cannot back up summary.md");
    assert_prints("chmod 600 out/summary.md; cat out/summary.md", "mine\n");
}

static void test_commands_report_unreadable_output_as_such(void **) {
    assert_succeeds(SMALL_SWEEP
                    "-o run && echo mine >mine.ini && chmod 200 mine.ini run/summary.md");
    assert_exit_status(UNPRIVILEGED REPORT "run", 2, "Permission denied");
    assert_exit_status(UNPRIVILEGED SMALL_SWEEP "--save-config mine.ini", 2, "Permission denied");
    assert_prints("chmod 600 mine.ini; cat mine.ini", "mine\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_build_replaces_only_filters_and_empty_files),
        temp_dir_test(test_build_keeps_filter_after_empty_input),
        temp_dir_test(test_build_writes_through_links_and_fifos),
        temp_dir_test(test_build_creates_key_storing_files_private),
        temp_dir_test(test_commands_refuse_unsavable_output_before_work),
        temp_dir_test(test_commands_refuse_input_as_output),
        temp_dir_test(test_save_config_protects_other_files),
        temp_dir_test(test_save_config_writes_through_links_and_fifos),
        temp_dir_test(test_save_config_round_trips_key_options),
        temp_dir_test(test_report_protects_files_of_the_user),
        temp_dir_test(test_report_protects_edited_files),
        temp_dir_test(test_report_redraws_directory_without_manifest),
        temp_dir_test(test_report_keeps_links_and_modes_of_figures),
        temp_dir_test(test_sweep_stores_no_directory_or_host),
        temp_dir_test(test_sweep_counts_skipped_rows),
        temp_dir_test(test_report_removes_directories_from_old_runs),
        temp_dir_test(test_sweep_refuses_run_from_other_build_or_cpu),
        temp_dir_test(test_report_check_is_undecided_for_incomplete_runs),
#ifndef __SANITIZE_ADDRESS__
        temp_dir_test(test_report_exits_with_message_when_out_of_memory),
#endif
        temp_dir_test(test_build_protects_latin1_text),
        temp_dir_test(test_build_restricts_mode_when_file_becomes_exact),
        temp_dir_test(test_build_locks_target_directory_of_dangling_link),
        temp_dir_test(test_inspect_and_report_refuse_input_as_stdout),
        temp_dir_test(test_report_keeps_file_that_backup_cannot_read),
        temp_dir_test(test_commands_report_unreadable_output_as_such),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
