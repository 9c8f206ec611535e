#include "tests/support/parquet_writer.h"

#define ID_COLUMN {{"id", PHYSICAL_INT64, .key_count = 10}}

static void test_parquet_inspect_judges_sizes(void **) {
    write_parquet_file("t", &(test_file){{{"right", PHYSICAL_INT64, .key_count = 3000, 4096},
                                          {"small", PHYSICAL_INT64, .key_count = 3000, 2048},
                                          {"large", PHYSICAL_INT64, .key_count = 3000, 8192},
                                          {"full", PHYSICAL_INT64, .key_count = 3000, 32},
                                          {"empty", PHYSICAL_INT64, .key_count = 0, 32},
                                          {"none", PHYSICAL_BOOLEAN, .missing_group_mask = 3}},
                                         .row_group_count = 2});
#define SELECT(field) " --json | jq -c '[.columns[].row_groups[1].filter." field "]'"
    assert_prints("bloomlab inspect t" SELECT("sizing"),
                  "[\"ok\",\"undersized\",\"oversized\",\"undersized\",\"ok\",null]\n");
    assert_prints("bloomlab inspect t --fpr 15%" SELECT("sizing"),
                  "[\"oversized\",\"ok\",\"oversized\",\"undersized\",\"ok\",null]\n");
    assert_prints("bloomlab inspect t" SELECT("bytes_required"), "[4096,4096,4096,null,32,null]\n");
    assert_prints("bloomlab inspect t --json | jq '.columns[0].row_groups[0].filter | "
                  "(.keys_estimated - 3000 | fabs) < 100 and (.bits_per_key - 10.9 | fabs) < 0.4'",
                  "true\n");
    g_autofree char *text = capture_output("bloomlab inspect t | tr -s ' '");
    assert_contains(text, "\n 1 5,000 full INT64 32 B - - 100% - undersized\n");
    assert_contains(text, "\n 1 5,000 none BOOLEAN - - - - - no filter\n");
    assert_contains(text, "10 filters in 12 column chunks");
    assert_prints("bloomlab inspect t --row-group 1 --parquet-column large | grep -c INT64", "1\n");
}

static void test_parquet_inspect_escapes_names(void **) {
    write_parquet_file("t", &(test_file){{{"a\x1b[2J\n\"%s\xff\xe2\x80\xae\xe2\x80\xac",
                                           PHYSICAL_INT64, .key_count = 1}},
                                         .row_group_count = 1});
    g_autofree char *text = capture_output("bloomlab inspect t");
    assert_contains(text, "a\\x1b[2J\\x0a\"%s\ufffd ");
    assert_not_contains(text, "\xe2\x80\xae\xe2\x80\xac");
    assert_prints("bloomlab inspect t --json | jq -j '.columns[0].name'",
                  "a\x1b[2J\n\"%s\ufffd\xe2\x80\xae\xe2\x80\xac");
    assert_rejected("bloomlab query t --key 1", "a\\x1b[2J\\x0a");
}

static void test_parquet_inspect_reads_no_data(void **) {
    write_parquet_file("t",
                       &(test_file){ID_COLUMN, .row_group_count = 1000, .data_bytes = 1L << 36});
#ifndef __SANITIZE_ADDRESS__
    assert_succeeds("ulimit -v 200000; bloomlab inspect t");
#endif
    assert_prints("bloomlab inspect t | grep -c 'id .*1 KiB'", "1000\n");
    assert_prints("bloomlab query t --parquet-column id --show-row-groups --key 9990009",
                  "999\t9990009\n");
}

static void assert_file_rejected(test_file file, const char *reason) {
    file.columns[0] = (test_column){"id", PHYSICAL_INT64, .key_count = 10};
    file.row_group_count = 2;
    write_parquet_file("t", &file);
    assert_rejected("bloomlab inspect t", "t: ", reason);
    assert_rejected("bloomlab query t --parquet-column id --key 1", "t: ", reason);
}

static void test_parquet_inspect_rejects_damaged_filters(void **) {
    assert_file_rejected((test_file){.offset_error = 1}, "row group 0, column 'id': damaged");
    assert_file_rejected((test_file){.offset_error = -5}, "outside the data");
    assert_file_rejected((test_file){.offset_error = INT64_MAX - 9999}, "outside the data");
    assert_file_rejected((test_file){.length_error = 32}, "1040 bytes, and the footer 1072");
    assert_file_rejected((test_file){.shares_one_filter = true}, "overlap");
    write_parquet_file("t", &(test_file){ID_COLUMN, .row_group_count = 1});
    assert_rejected("printf '\\054' | dd of=t bs=1 seek=12 conv=notrunc status=none; "
                    "bloomlab inspect t",
                    "XXH64");
}

static void test_parquet_inspect_rejects_unsupported_files(void **) {
    const bl_key encryption_field = LITERAL_BYTES("\x0c\x10\x00");
    assert_file_rejected((test_file){.file_fields = encryption_field}, "encrypted columns");
    assert_file_rejected((test_file){.chunk_fields = encryption_field}, "encrypted columns");
    assert_file_rejected((test_file){.chunk_fields = LITERAL_BYTES("\x08\x02\x01x")},
                         "other files");
    assert_rejected("printf 'PARExxxx\\4\\0\\0\\0PARE' >t; bloomlab inspect t", "encrypted footer");
}

static void test_parquet_inspect_rejects_damaged_trailer(void **) {
    write_parquet_file("t", &(test_file){ID_COLUMN, .row_group_count = 1});
    assert_rejected("truncate -s -1 t; bloomlab inspect t", "damaged Parquet footer", "truncated");
    assert_rejected("printf PAR1 >t; bloomlab inspect t", "truncated");
    assert_rejected("printf 'PAR1\\0\\0\\0\\0PAR1' >t; bloomlab inspect t", "length is 0");
    assert_rejected("printf 'PAR1x\\2\\0\\0\\0PAR1' >t; bloomlab inspect t", "length is 2");
    assert_rejected("printf PAR1 >t; truncate -s 1G t; printf '\\1\\0\\0\\20PAR1' >>t; "
                    "bloomlab inspect t",
                    "limit of 256 MiB");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_parquet_inspect_judges_sizes),
        temp_dir_test(test_parquet_inspect_escapes_names),
        temp_dir_test(test_parquet_inspect_reads_no_data),
        temp_dir_test(test_parquet_inspect_rejects_damaged_filters),
        temp_dir_test(test_parquet_inspect_rejects_unsupported_files),
        temp_dir_test(test_parquet_inspect_rejects_damaged_trailer),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
