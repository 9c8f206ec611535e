#include "common/cleanup.h"
#include "tests/support/plugins.h"

#define DRY_RUN SWEEP "--dry-run -n 1000 --measure accuracy "

/* Compiles x.so, a filter that contains every key, with these members after the required ones. */
static void compile_plugin(const char *prologue, const char *members) {
    g_autofree char *source = g_strdup_printf(
        "#include <bloomlab_plugin.h>\n"
        "static bl_status create(const bl_spec *, void **) { return BL_OK; }\n"
        "static void destroy(void *) {}\n"
        "static uint64_t get_size(const void *) { return 1000; }\n"
        "static bl_status add(void *, const void *, size_t) { return BL_OK; }\n"
        "static bool may_contain(const void *, const void *, size_t) { return true; }\n"
        "#define REQUIRED .name = \"x\", .create = create, .destroy = destroy, \\\n"
        "    .get_size_bytes = get_size, .add = add\n"
        "%s\n%s\n",
        prologue, members);
    write_text("x.c", source);
    assert_succeeds("cc -std=c23 x.c -o x.so" PLUGIN_FLAGS "-Wno-unused-function -Wno-nonnull");
}

#define VALID_PLUGIN "BL_DEFINE_PLUGIN(REQUIRED, .may_contain = may_contain)"

static void test_plugin_rejects_other_files(void **) {
    assert_rejected(DRY_RUN "--plugin missing.so", "--plugin 'missing.so'", "No such file");
    assert_rejected(DRY_RUN "--plugin .", "not a regular file");
    write_text("text.so", "text");
    assert_rejected(DRY_RUN "--plugin text.so", "cannot load it");
    /* The system's directories are never searched. */
    assert_rejected(DRY_RUN "--plugin libm.so.6", "No such file");
    compile_plugin("", "");
    assert_rejected(DRY_RUN "--plugin x.so", "lacks the symbol bloomlab_plugin",
                    "BL_DEFINE_PLUGIN");
    compile_plugin("void undefined_call(void); void call(void) { undefined_call(); }",
                   VALID_PLUGIN);
    assert_rejected(DRY_RUN "--plugin x.so", "undefined symbol: undefined_call");
}

static void test_plugin_rejects_invalid_members(void **) {
    compile_plugin("", "BL_DEFINE_PLUGIN(REQUIRED)");
    assert_rejected(DRY_RUN "--plugin x.so", "lacks .may_contain");
    compile_plugin("static bl_status build(void *, const bl_column *) { return BL_OK; }",
                   "BL_DEFINE_PLUGIN(REQUIRED, .may_contain = may_contain, .build_column = build)");
    assert_rejected(DRY_RUN "--plugin x.so", "makes it static");
    compile_plugin(
        "static double get_fpr(const void *, uint64_t) { return -1; }",
        "BL_DEFINE_PLUGIN(REQUIRED, .may_contain = may_contain, .get_model_fpr = get_fpr)");
    assert_rejected(DRY_RUN "--plugin x.so --variant x", "get_model_fpr returned");
}

static void compile_entry(const char *abi_version, const char *plugin_bytes, int new_member) {
    g_autofree char *entry =
        g_strdup_printf("static const struct { bl_plugin known; uint64_t added; } calls = "
                        "{{REQUIRED, .may_contain = may_contain, "
                        ".version = \"7\"}, %d};\n"
                        "const bl_plugin_entry bloomlab_plugin = {.abi_version = %s, .plugin_bytes "
                        "= %s, .plugin = &calls.known};",
                        new_member, abi_version, plugin_bytes);
    compile_plugin("", entry);
}

static void test_plugin_abi_can_grow(void **) {
    compile_entry("BL_PLUGIN_ABI_VERSION + 1", "sizeof(bl_plugin)", 0);
    assert_rejected(DRY_RUN "--plugin x.so", "ABI version 2, and this bloomlab has 1");
    compile_entry("BL_PLUGIN_ABI_VERSION", "sizeof calls", 1);
    assert_rejected(DRY_RUN "--plugin x.so", "sets a member or flag");
    compile_entry("BL_PLUGIN_ABI_VERSION", "sizeof calls", 0);
    assert_succeeds(DRY_RUN "--plugin x.so --json | grep -q '\"plugin_version\": *\"7\"'");
    compile_entry("BL_PLUGIN_ABI_VERSION", "offsetof(bl_plugin, version)", 1);
    g_autofree char *output = capture_output(DRY_RUN "--plugin x.so --json");
    assert_contains(output, "plugin_sha256");
    assert_not_contains(output, "plugin_version");
}

static void test_plugin_rejects_clashing_names(void **) {
    assert_rejected(DRY_RUN FAULTY_PLUGIN("Classic"), "'Classic' is the name of a built-in variant",
                    "NAME=PATH");
    assert_rejected(DRY_RUN FAULTY_PLUGIN("layouts"), "a group of variants");
    assert_rejected(DRY_RUN PLUGIN("faulty") PLUGIN("faulty"),
                    "'sound' is the name of another plugin");
    assert_rejected(DRY_RUN FAULTY_PLUGIN("a,b"), "letters, digits");
    assert_rejected(DRY_RUN FAULTY_PLUGIN(""), "letters, digits");
    assert_rejected(DRY_RUN PLUGIN("faulty") "--variant snoud", "the plugins are sound");
}

static void test_plugin_is_loaded_only_from_command_line(void **) {
    compile_plugin(
        "#include <stdio.h>\n"
        "[[gnu::constructor]] static void mark(void) { fclose(fopen(\"loaded\", \"w\")); }",
        VALID_PLUGIN);
    write_text("a.ini", "plugin = ./x.so\n");
    assert_rejected(DRY_RUN "--config a.ini", "valid only on the command line");
    write_text("b.ini", "[a]\nk = 1\n[b]\nplugin = ./x.so\n");
    assert_rejected(DRY_RUN "--config b.ini", "valid only on the command line");
    assert_false(g_file_test("loaded", G_FILE_TEST_EXISTS));

    assert_succeeds(SWEEP "--plugin \"$PWD/x.so\" --variant x -n 100k --queries 1000 --measure "
                          "accuracy -o run && rm loaded");
    assert_succeeds("PATH=/none \"$BLOOMLAB\" report run -o copy");
    assert_false(g_file_test("loaded", G_FILE_TEST_EXISTS));
    g_autoptr(run_results) results = read_results("run");
    g_autofree char *digest = capture_output("sha256sum x.so | head -c 64");
    assert_string_equal(get_case(results, 0)->shape.plugin_sha256, digest);
    assert_true(get_case(results, 0)->shape.is_unoptimized);
    assert_succeeds(
        "grep -q -- '--plugin x.so' run/results.jsonl && ! grep -qF \"$PWD\" run/results.jsonl");
}

static void test_plugin_joins_sweep_unless_listed(void **) {
    g_autoptr(json_t) added = capture_json(DRY_RUN "--json --variant blocked" PLUGIN("faulty"));
    assert_int_equal(count_json_rows(added, "list"), 2);
    write_text("a.ini", "[a]\nvariant = classic\n[b]\nvariant = blocked, SOUND\n");
    g_autoptr(json_t) listed = capture_json(DRY_RUN "--json --config a.ini" PLUGIN("faulty"));
    assert_int_equal(count_json_rows(listed, "list"), 3);
}

#define SMALL_SWEEP                                                                                \
    SWEEP "--plugin x.so --variant x -n 100k,200k --queries 1000 --measure accuracy "

static void test_plugin_builds_are_never_mixed(void **) {
    compile_plugin("", VALID_PLUGIN);
    assert_succeeds(SMALL_SWEEP "--shard 0/2 -o shard-0");
    compile_plugin("int changed;", VALID_PLUGIN);
    assert_rejected(SMALL_SWEEP "--shard 0/2 -o shard-0", "another build of the plugin x",
                    "SHA-256");
    assert_succeeds(SMALL_SWEEP "--shard 1/2 -o shard-1");
    g_autoptr(shell_result) joined =
        run_shell("PATH=/none \"$BLOOMLAB\" report shard-0 shard-1 -o joined");
    assert_contains(joined->out, "has 1 of its 2 shards");
    assert_rejected(SMALL_SWEEP "--save-config x.so --force", "x.so");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        temp_dir_test(test_plugin_rejects_other_files),
        temp_dir_test(test_plugin_rejects_invalid_members),
        temp_dir_test(test_plugin_abi_can_grow),
        temp_dir_test(test_plugin_rejects_clashing_names),
        temp_dir_test(test_plugin_is_loaded_only_from_command_line),
        temp_dir_test(test_plugin_joins_sweep_unless_listed),
        temp_dir_test(test_plugin_builds_are_never_mixed),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
