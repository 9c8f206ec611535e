/* Each form of bloomlab's own Bloom filters must produce the cells and lookup results of the
 * reference implementation, on every supported ISA and through every API path. */
#include <stdlib.h>
#include <string.h>

#include "tests/variants/api_paths.h"
#include "tests/variants/reference_bloom.h"

/* The reference's results for adding the first half of a batch, looking up all of it, and then
 * removing the keys from first_removed_index on. */
typedef struct expected_results {
    reference_filter after_add;
    uint8_t hit_bits[MAX_BATCH_KEYS / 8 + 1];
    size_t hit_count;
    reference_filter after_remove;
    size_t removed_count;
} expected_results;

static expected_results compute_expected_results(const bl_shape *shape, key_batch batch,
                                                 size_t first_removed_index) {
    expected_results expected = {.after_add = create_reference_filter(shape),
                                 .after_remove = create_reference_filter(shape)};
    for (size_t i = 0; i < batch.count / 2; i++)
        add_to_reference(&expected.after_add, batch.keys[i]);
    for (size_t i = 0; i < batch.count; i++) {
        const bool is_hit = lookup_in_reference(&expected.after_add, batch.keys[i]);
        assert_true(is_hit || i >= batch.count / 2);
        expected.hit_bits[i / 8] |= is_hit << i % 8;
        expected.hit_count += is_hit;
    }
    memcpy(expected.after_remove.cells, expected.after_add.cells, shape->bytes);
    while ((shape->capabilities & BL_CAN_REMOVE) != 0 &&
           first_removed_index + expected.removed_count < batch.count &&
           remove_from_reference(&expected.after_remove,
                                 batch.keys[first_removed_index + expected.removed_count]))
        expected.removed_count++;
    return expected;
}

static void check_removal(bl_filter *filter, key_batch batch, api_path path,
                          const expected_results *expected) {
    size_t removed_count = SIZE_MAX;
    const bl_status status = remove_keys(filter, batch, path, &removed_count);
    if ((bl_shape_of(filter)->capabilities & BL_CAN_REMOVE) == 0)
        assert_int_equal(status, BL_UNSUPPORTED);
    else
        assert_int_equal(status, expected->removed_count == batch.count ? BL_OK : BL_ABSENT);
    assert_int_equal(removed_count, expected->removed_count);
    assert_cells_equal(filter, expected->after_remove.cells);
}

static void check_spec(bl_spec spec, key_batch batch, uint64_t *rng_state) {
    const bl_shape shape = compute_shape(spec);
    const size_t first_removed_index = get_random_below(rng_state, batch.count / 2);
    expected_results expected = compute_expected_results(&shape, batch, first_removed_index);
    FOR_EACH_ISA(spec.isa) {
        bl_filter *filter = create_filter(spec);
        assert_string_equal(bl_isa_of(filter), spec.isa);
        assert_int_equal(add_keys(filter, slice_batch(batch, 0, batch.count / 2),
                                  pick_random_path(rng_state, batch)),
                         BL_OK);
        assert_cells_equal(filter, expected.after_add.cells);
        for (api_path path = 0; path < (batch.integers != nullptr ? PATH_COUNT : PATH_U64);
             path++) {
            uint8_t hit_bits[sizeof expected.hit_bits];
            memset(hit_bits, 0xff, sizeof hit_bits);
            assert_int_equal(lookup_keys(filter, batch, path, hit_bits), expected.hit_count);
            assert_memory_equal(hit_bits, expected.hit_bits, (batch.count + 7) / 8);
        }
        assert_int_equal(bl_may_contain_many(filter, batch.keys, batch.count, nullptr),
                         expected.hit_count);
        check_removal(filter,
                      slice_batch(batch, first_removed_index, batch.count - first_removed_index),
                      pick_random_path(rng_state, batch), &expected);
        bl_free(filter);
    }
    free_reference_filter(&expected.after_add);
    free_reference_filter(&expected.after_remove);
}

static const char *pick_random_hash(uint64_t *rng_state) {
    const char *name = bl_hash_name_at(get_random_below(rng_state, 11));
    return name != nullptr ? name : "default";
}

static void test_bloom_matches_reference_for_every_k(void **) {
    uint64_t rng_state = 1;
    bl_spec spec = {};
    FOR_EACH_FORM(spec.variant, NATIVE_BLOOM) {
        for (uint32_t k = 1; k <= BL_MAX_K; k++) {
            const key_batch batch = generate_random_batch(&rng_state);
            spec.k = find_supported_k(spec.variant, k);
            spec.hash = pick_random_hash(&rng_state);
            spec.seed = get_random_u64(&rng_state);
            /* m ranges from overloaded to sparse, and for every 13th k is large enough to enable
             * prefetching. */
            spec.m = 1 + get_random_below(&rng_state, 2 * batch.count * spec.k) +
                     (k % 13 == 0 ? 5'000'000 : 0);
            check_spec(spec, batch, &rng_state);
        }
    }
}

/* Returns a buffer of size_bytes that ends at guard_page, so that an overrun faults. */
static void *get_guarded_buffer(uint8_t *guard_page, size_t size_bytes) {
    return guard_page - size_bytes;
}

static void check_guarded_batch(bl_spec spec, key_batch batch, uint8_t *hash_guard,
                                uint8_t *hit_bits_guard) {
    bl_filter *filter = create_filter(spec);
    reference_filter expected = create_reference_filter(bl_shape_of(filter));
    for (size_t i = 0; i < batch.count; i++)
        add_to_reference(&expected, batch.keys[i]);
    uint8_t *hit_bits = get_guarded_buffer(hit_bits_guard, (batch.count + 7) / 8);
    uint64_t *hashes =
        get_guarded_buffer(hash_guard, batch.count * 8 * bl_shape_of(filter)->hash_words);

    assert_int_equal(
        add_keys(filter, batch, batch.integers != nullptr ? PATH_U64_BATCH : PATH_BYTES_BATCH),
        BL_OK);
    assert_cells_equal(filter, expected.cells);
    assert_int_equal(lookup_keys(filter, batch,
                                 batch.integers != nullptr ? PATH_U64_BATCH : PATH_BYTES_BATCH,
                                 hit_bits),
                     batch.count);
    bl_hash_many(filter, batch.keys, batch.count, hashes);
    assert_int_equal(bl_may_contain_hash_many(filter, hashes, batch.count, hit_bits), batch.count);
    for (size_t i = 0; i < (batch.count + 7) / 8 * 8; i++)
        assert_int_equal(is_bit_set(hit_bits, i), i < batch.count);
    free_reference_filter(&expected);
    bl_free(filter);
}

static void test_bloom_batches_stay_within_buffers(void **) {
    uint8_t *data_guard = map_guard_page();
    uint8_t *key_guard = map_guard_page();
    uint8_t *hash_guard = map_guard_page();
    uint8_t *hit_bits_guard = map_guard_page();
    uint64_t rng_state = 2;
    for (size_t i = 1; i <= 130; i++)
        ((uint64_t *)data_guard)[-(ptrdiff_t)i] = get_random_u64(&rng_state);

    bl_spec spec = {.m = 9001};
    FOR_EACH_FORM(spec.variant, NATIVE_BLOOM) {
        spec.k = find_supported_k(spec.variant, 5);
        FOR_EACH_ISA(spec.isa) {
            for (size_t key_count = 0; key_count <= 130; key_count++) {
                spec.hash = key_count % 3 == 2 ? "xxh3-128" : nullptr;
                const uint64_t *integers =
                    get_guarded_buffer(data_guard, key_count * sizeof *integers);
                bl_key *keys = get_guarded_buffer(key_guard, key_count * sizeof *keys);
                for (size_t i = 0; i < key_count; i++)
                    keys[i] = (bl_key){&integers[i], sizeof integers[i]};
                check_guarded_batch(spec, (key_batch){key_count, keys, integers}, hash_guard,
                                    hit_bits_guard);
                /* Keys of every size, and thus every alignment, that end at the guard page. */
                for (size_t i = 0; i < key_count; i++)
                    keys[i] = (bl_key){get_guarded_buffer(data_guard, i), i};
                check_guarded_batch(spec, (key_batch){key_count, keys, nullptr}, hash_guard,
                                    hit_bits_guard);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_bloom_matches_reference_for_every_k),
        cmocka_unit_test(test_bloom_batches_stay_within_buffers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
