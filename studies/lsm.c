#include <math.h>

#include "common/error.h"
#include "harness/engine/engine_registry.h"
#include "studies/support/filter_fixture.h"
#include "studies/support/sstable.h"
#include "studies/support/study_figures.h"

static constexpr int FILE_COUNT = 8;
static constexpr int BITS_PER_KEY = 10; /* the default of most of the systems */

/* The keys are random, so the key ranges of all files overlap almost completely. */
typedef struct lsm_tree {
    dataset *keys;
    uint64_t keys_per_file;
    uint64_t lookup_count;
    GPtrArray *files; /* of sstable, newest first */
    GArray *filters;  /* a filter_fixture for each file; zeroed if the tree has no filters */
} lsm_tree;

static key_range get_file_keys(const lsm_tree *tree, size_t file_index) {
    return (key_range){file_index * tree->keys_per_file, tree->keys_per_file};
}

/* Looks up evenly spaced keys of `range`, which are all positive or all negative. */
static bool measure_reads(const lsm_tree *tree, key_range range, bool is_positive,
                          interval_estimate *reads_per_lookup, GError **error) {
    g_autofree double *samples = g_new(double, tree->lookup_count);
    for (uint64_t i = 0; i < tree->lookup_count; i++) {
        uint64_t key = 0;
        uint64_t read_count = 0;
        bool is_found = false;
        load_dataset_u64(tree->keys, range.first + i * range.count / tree->lookup_count, 1, &key);
        for (size_t j = 0; j < FILE_COUNT && !is_found; j++) {
            const bl_filter *filter = g_array_index(tree->filters, filter_fixture, j).filter;
            if ((!filter || bl_may_contain_u64(filter, key)) &&
                !search_sstable(tree->files->pdata[j], key, &is_found, &read_count, error))
                return false;
        }
        if (is_found != is_positive)
            return set_error_with_code(error, ERROR_VERIFICATION, "an SSTable lookup %s",
                                       is_positive ? "missed a positive key"
                                                   : "found a negative key");
        samples[i] = (double)read_count;
    }
    *reads_per_lookup = estimate_mean(samples, tree->lookup_count);
    return true;
}

/* The variant of another system gets that system's default size, and takes no seed. */
static bool add_filters(const study_run *run, lsm_tree *tree, const char *variant, GError **error) {
    const bool is_compat = find_variant_traits(variant).group == GROUP_SYSTEMS;
    for (size_t i = 0; i < FILE_COUNT; i++) {
        const bl_spec spec = {.variant = variant,
                              .n = tree->keys_per_file,
                              .bits_per_key = is_compat ? 0 : BITS_PER_KEY,
                              .seed = is_compat ? 0 : i};
        filter_fixture *fixture = &g_array_index(tree->filters, filter_fixture, i);
        if (!create_fixture(fixture, run, spec, "random", error) ||
            !fill_fixture(fixture, get_file_keys(tree, i), error))
            return false;
    }
    return true;
}

/* `shape` is nullptr if the tree has no filters. `reads` is per negative lookup. */
static void add_read_claim(study_run *run, const bl_shape *shape, interval_estimate reads) {
    const double max_reads = 1.1 * (FILE_COUNT * 0.01);
    if (!shape)
        add_claim(run, (claim){AS_NUMBER, CLOSE_TO, FILE_COUNT, reads, PREDICTED(FILE_COUNT)},
                  "Without filters, a lookup of an absent key reads every file");
    else if (decode_capabilities(shape->capabilities).group == GROUP_SYSTEMS)
        add_claim(run, (claim){AS_NUMBER, AT_MOST, max_reads, .measured = reads},
                  "The default filter of %s spares about 99%% of those reads", shape->variant);
    else
        add_claim(run,
                  (claim){AS_NUMBER, AT_MOST, max_reads, reads,
                          PREDICTED(FILE_COUNT * get_expected_fpr(shape))},
                  "At 10 bits per key, %s does too", shape->variant);
}

/* RocksDB documents this saving for the same setting, at which both filters have one FPR. */
static void add_ribbon_claim(study_run *run, uint64_t key_count) {
    bl_spec spec = {.variant = "rocksdb", .n = key_count, .bits_per_key = BITS_PER_KEY};
    bl_shape bloom;
    bl_shape ribbon;
    bl_size(&spec, &bloom, nullptr); /* cannot fail: the study has built both */
    spec.variant = "rocksdb-ribbon";
    bl_size(&spec, &ribbon, nullptr);
    add_claim(run,
              (claim){AS_RATE, CLOSE_TO, 0.3,
                      .measured = EXACT(1 - (double)ribbon.bytes / (double)bloom.bytes)},
              "RocksDB's Ribbon filter saves about 30%% of its Bloom filter's memory");
}

static bool run_lsm(study_run *run, GError **error) {
    static const char *const variants[] = {nullptr,       "leveldb", "rocksdb", "rocksdb-ribbon",
                                           "cassandra",   "hbase",   "classic", "blocked",
                                           "split-block", "fuse"};
    g_autoptr(dataset) keys = open_dataset(&(dataset_request){.seed = run->config->seed}, nullptr);
    g_autoptr(GPtrArray) files = g_ptr_array_new_with_free_func((GDestroyNotify)free_sstable);
    lsm_tree tree = {keys, .keys_per_file = scale_count(run, 500'000, 50'000),
                     .lookup_count = scale_count(run, 1'000'000, 20'000), .files = files};
    for (size_t i = 0; i < FILE_COUNT; i++) {
        sstable *file =
            write_sstable(tree.keys, get_file_keys(&tree, i), run->config->output_directory, error);
        if (!file)
            return false;
        g_ptr_array_add(tree.files, file);
    }
    const key_range positive_keys = {0, FILE_COUNT * tree.keys_per_file};
    const key_range negative_keys = {positive_keys.count, tree.lookup_count};
    table *summary = add_study_table(run, "Block reads for each lookup");
    chart *figure =
        add_bar_chart(run, "reads", "File reads for an absent key",
                      "Reads per lookup, with the 95% confidence interval; 8 without filters");
    g_string_printf(figure->subtitle, "%d sorted files of %s keys", FILE_COUNT,
                    format_count(tree.keys_per_file).text);
    chart *memory_figure =
        add_bar_chart(run, "memory", "Memory of each filter", "Memory (bits per key)");
    g_string_assign(memory_figure->subtitle, figure->subtitle->str);
    for (size_t i = 0; i < G_N_ELEMENTS(variants); i++) {
        g_autoptr(GArray) filters = g_array_new(false, true, sizeof(filter_fixture));
        g_array_set_clear_func(filters, (GDestroyNotify)clear_fixture);
        tree.filters = g_array_set_size(filters, FILE_COUNT);
        interval_estimate negative_reads;
        interval_estimate positive_reads;
        if ((variants[i] && !add_filters(run, &tree, variants[i], error)) ||
            !measure_reads(&tree, negative_keys, false, &negative_reads, error) ||
            !measure_reads(&tree, positive_keys, true, &positive_reads, error))
            return false;
        const filter_fixture *first = &g_array_index(filters, filter_fixture, 0);
        add_read_claim(run, first->shape, negative_reads);
        const double bits_per_key = variants[i] ? get_fixture_bits_per_key(first) : 0;
        add_table_cell(summary, "filter", NAN, "%s", variants[i] ? variants[i] : "none");
        add_estimate_cell(summary, "bits/key", EXACT(bits_per_key), AS_NUMBER);
        add_estimate_cell(summary, "absent key", negative_reads, AS_NUMBER);
        add_estimate_cell(summary, "present key", EXACT(positive_reads.value), AS_NUMBER);
        if (!variants[i])
            continue;
        add_bar(figure, variants[i], negative_reads, AS_NUMBER);
        add_bar(memory_figure, variants[i], EXACT(bits_per_key), AS_NUMBER);
    }
    add_ribbon_claim(run, tree.keys_per_file);
    return true;
}

const study study_lsm = {"lsm", "File reads saved by a filter for each sorted file", run_lsm};
