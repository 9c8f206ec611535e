#include "harness/bench/query_set.h"

#include <math.h>

#include "common/arithmetic.h"
#include "common/bit_iterator.h"
#include "datasets/zipf.h"
#include "harness/bench/prefill.h"

static constexpr uint64_t MIN_ZIPF_NEGATIVE_COUNT = 1'000'000;

bool has_plain_queries(const bench_case *benchmark) {
    return benchmark->queries.kind == QUERIES_UNIFORM &&
           benchmark->record.request.filter_count == 1;
}

const dataset *get_query_keys(const bench_case *benchmark, const dataset *keys) {
    return benchmark->trace ? benchmark->trace->distinct_keys : keys;
}

key_range get_zipf_negative_range(key_range negatives, uint64_t positive_count) {
    negatives.count = MIN(negatives.count, MAX(positive_count, MIN_ZIPF_NEGATIVE_COUNT));
    return negatives;
}

query_set create_query_set(const bench_case *benchmark, const dataset *keys,
                           const filter_array *filters, size_t capacity) {
    query_set set = {benchmark, keys, filters,
                     create_key_buffer(get_query_keys(benchmark, keys), capacity),
                     .positive_bits = g_malloc0(div_ceil(capacity, 64) * 8)};
    if (has_plain_queries(benchmark))
        set.positives = create_key_buffer(keys, capacity);
    else
        set.infos = g_new(query_info, capacity);
    if (filters)
        set.probed_handles =
            g_new(const void *, capacity * benchmark->record.request.filters_per_query);
    return set;
}

void clear_query_set(query_set *set) {
    clear_key_buffer(&set->queries);
    clear_key_buffer(&set->positives);
    g_free(set->positive_bits);
    g_free(set->infos);
    g_free(set->probed_handles);
}

/* Pseudorandom, so that the branch predictor cannot learn which queries are positive. */
static bool is_positive_query(uint64_t random, double hit_rate) {
    return (double)(uint32_t)(random >> 32) < hit_rate * 0x1p32;
}

/* Loads consecutive keys, which is several times as fast as gathering them. */
static void load_plain_queries(query_set *set, key_range range, double hit_rate) {
    const case_record *record = &set->benchmark->record;
    const uint64_t seed = get_random_u64(record->seed, range.first);
    size_t positive_count = 0;
    for (size_t i = 0; i < range.count; i++) {
        const bool is_positive = is_positive_query(get_random_u64(seed, i), hit_rate);
        set->positive_bits[i / 8] |= (uint8_t)(is_positive << i % 8);
        positive_count += is_positive;
    }
    const uint64_t prefill_count = get_tiled_key_count(set->benchmark);
    load_key_buffer(&set->queries, get_negative_key_range(set->keys, record->shape.n), range.first,
                    range.count);
    load_key_buffer(&set->positives, (key_range){prefill_count, record->shape.n - prefill_count},
                    seed, positive_count);
    bit_iterator positions = {set->positive_bits, .bit_count = range.count};
    for (size_t i, next = 0; find_next_bit(&positions, &i); next++) {
        if (set->queries.kind == KEY_KIND_INTEGERS)
            set->queries.integers[i] = set->positives.integers[next];
        else
            set->queries.strings[i] = set->positives.strings[next];
    }
    pack_key_buffer(&set->queries);
}

static void draw_queries(const query_set *set, key_range range, double hit_rate) {
    const bench_case *benchmark = set->benchmark;
    const uint64_t positive_count = count_positive_keys(benchmark);
    const uint64_t filter_count = benchmark->record.request.filter_count;
    const uint64_t prefill_count = get_tiled_key_count(benchmark);
    const key_range negatives = get_negative_key_range(set->keys, positive_count);
    const bool is_zipf = benchmark->queries.kind == QUERIES_ZIPF;
    zipf_distribution positive_zipf = {};
    zipf_distribution negative_zipf = {};
    if (is_zipf) {
        const double exponent = benchmark->queries.zipf_exponent;
        positive_zipf = create_zipf_distribution(exponent, positive_count);
        negative_zipf = create_zipf_distribution(
            exponent, get_zipf_negative_range(negatives, positive_count).count);
    }
    for (size_t i = 0; i < range.count; i++) {
        const uint64_t random = get_random_u64(benchmark->record.seed, range.first + i);
        if (!is_positive_query(random, hit_rate)) {
            const uint64_t offset = is_zipf ? sample_zipf_index(&negative_zipf, random)
                                            : (range.first + i) % negatives.count;
            set->infos[i] =
                (query_info){negatives.first + offset, .positive_index = NO_DATASET_INDEX};
            continue;
        }
        uint64_t rank = is_zipf ? sample_zipf_index(&positive_zipf, random)
                                : get_random_u64(random, 0) % positive_count;
        if (prefill_count > 0) /* only the last keys are in the filter */
            rank = prefill_count + rank % (positive_count - prefill_count);
        /* Consecutive ranks are in different filters. */
        const uint64_t index =
            rank % filter_count * benchmark->record.shape.n + rank / filter_count;
        set->infos[i] = (query_info){index, .positive_index = index};
    }
}

static void replay_queries(const query_set *set, key_range range) {
    const query_trace *trace = set->benchmark->trace;
    const uint64_t positive_count = count_positive_keys(set->benchmark);
    for (size_t i = 0; i < range.count; i++) {
        const uint32_t key_index = trace->key_indexes[(range.first + i) % trace->query_count];
        const uint64_t index = trace->keys[key_index].dataset_index;
        set->infos[i] = (query_info){
            key_index, .positive_index = index < positive_count ? index : NO_DATASET_INDEX};
    }
}

static int compare_positions(const void *left, const void *right) {
    const uint32_t a = ((const query_info *)left)->position;
    const uint32_t b = ((const query_info *)right)->position;
    return (a > b) - (a < b);
}

/* A position depends only on the key, so a repeated key probes the same filters. */
static void select_probed_filters(const query_set *set, size_t count) {
    const case_record *record = &set->benchmark->record;
    const case_request *request = &record->request;
    for (query_info *info = set->infos; info < set->infos + count; info++) {
        info->position = (uint32_t)get_random_u64(0, info->key_index);
        if (info->positive_index != NO_DATASET_INDEX)
            info->position = select_position(
                request, (uint32_t)(info->positive_index / record->shape.n), info->position);
    }
    for (size_t first = 0; request->batch_size > 1 && first < count; first += request->batch_size)
        qsort(set->infos + first, MIN(request->batch_size, count - first), sizeof(query_info),
              compare_positions);
    const void **handle = set->probed_handles;
    for (size_t i = 0; i < count; i++)
        for (uint32_t level = 0; level < request->filters_per_query; level++)
            *handle++ =
                set->filters->handles[select_filter(request, set->infos[i].position, level)];
}

void load_queries(query_set *set, key_range range, double hit_rate) {
    memset(set->positive_bits, 0, div_ceil(range.count, 8));
    if (has_plain_queries(set->benchmark)) {
        load_plain_queries(set, range, hit_rate);
        return;
    }
    if (set->benchmark->trace)
        replay_queries(set, range);
    else
        draw_queries(set, range, hit_rate);
    if (set->filters)
        select_probed_filters(set, range.count);
    g_autofree uint64_t *key_indexes = g_new(uint64_t, range.count);
    for (size_t i = 0; i < range.count; i++) {
        key_indexes[i] = set->infos[i].key_index;
        set->positive_bits[i / 8] |=
            (uint8_t)((set->infos[i].positive_index != NO_DATASET_INDEX) << i % 8);
    }
    gather_keys(&set->queries, key_indexes, range.count);
}
