/* Each form of the compatible variants and the alternatives must produce the same cells and lookup
 * results on every ISA and through every API path, equal to those of a reference implementation. */
#include <stdlib.h>
#include <string.h>

#include "tests/variants/api_paths.h"
#include "tests/variants/file_header.h"
#include "tests/variants/reference_alternatives.h"
#include "tests/variants/reference_compat.h"

static constexpr size_t ROUND_COUNT = 24;

/* test_bloom_conformance.c covers bloomlab's own Bloom filters, and test_scalable.c the variants
 * with BL_GROWS. */
static bool is_tested_elsewhere(const char *form) {
    return (bl_variant_named(form)->capabilities & NATIVE_BLOOM) == NATIVE_BLOOM ||
           has_any_capability(form, BL_GROWS);
}

static bool has_compat_probes(const bl_shape *shape) {
    return (shape->capabilities & (BL_IS_FOREIGN | BL_MEASURE_ONLY)) != 0 &&
           (shape->capabilities & BL_IS_BLOOM) != 0;
}

static bool is_path_supported(const bl_shape *shape, key_batch batch, api_path path) {
    return !(path >= PATH_U64 && batch.integers == nullptr) &&
           !((path == PATH_HASH || path == PATH_HASH_BATCH) &&
             (shape->capabilities & BL_STORES_KEYS) != 0);
}

static bool is_in_batch(bl_key key, key_batch batch) {
    for (const bl_key *candidate = batch.keys; candidate < batch.keys + batch.count; candidate++) {
        if (candidate->size_bytes == key.size_bytes &&
            memcmp(candidate->data, key.data, key.size_bytes) == 0)
            return true;
    }
    return false;
}

static void check_compat_probes(const bl_filter *filter, key_batch positives) {
    const bl_shape *shape = bl_shape_of(filter);
    const uint64_t *hashes = hash_batch(filter, positives);
    uint8_t *expected_cells = calloc(shape->bytes, 1);
    for (size_t i = 0; i < positives.count * shape->k; i++) {
        const uint64_t bit_index =
            compute_compat_probe(shape, hashes + i / shape->k * shape->hash_words, i % shape->k);
        expected_cells[bit_index / 8] |= 1 << bit_index % 8;
    }
    assert_cells_equal(filter, expected_cells);
    free(expected_cells);
}

static size_t compute_expected_hits(const bl_filter *filter, key_batch batch, key_batch positives,
                                    uint8_t *hit_bits) {
    const bl_shape *shape = bl_shape_of(filter);
    uint32_t seed_index = 0;
    if ((shape->capabilities & BL_IS_STATIC) != 0) {
        const byte_buffer file = save_to_buffer(filter);
        seed_index = read_header_field(file.bytes, SEED_INDEX_OFFSET, sizeof seed_index);
        free(file.bytes);
    }
    const byte_buffer block =
        is_variant(shape, "rocksdb-ribbon") ? export_to_buffer(filter) : (byte_buffer){};
    const uint64_t *hash = hash_batch(filter, batch);
    size_t hit_count = 0;
    for (size_t i = 0; i < batch.count; i++, hash += shape->hash_words) {
        bool is_hit = true;
        if ((shape->capabilities & BL_IS_EXACT) != 0)
            is_hit = is_in_batch(batch.keys[i], positives);
        else if (block.bytes != nullptr)
            is_hit = lookup_in_rocksdb_block(block.bytes, block.size_bytes, *hash);
        else if (!has_compat_probes(shape))
            is_hit = lookup_in_cells(filter, seed_index, hash);
        for (uint32_t probe = 0; has_compat_probes(shape) && is_hit && probe < shape->k; probe++)
            is_hit = is_bit_set(bl_cells_of(filter), compute_compat_probe(shape, hash, probe));
        assert_true(is_hit || i >= positives.count);
        hit_bits[i / 8] |= is_hit << i % 8;
        hit_count += is_hit;
    }
    free(block.bytes);
    return hit_count;
}

static void assert_filters_equal(const bl_filter *filter, const bl_filter *expected) {
    assert_int_equal(bl_shape_of(filter)->bytes, bl_shape_of(expected)->bytes);
    assert_cells_equal(filter, bl_cells_of(expected));
}

static void check_spec(bl_spec spec, key_batch batch, uint64_t *rng_state) {
    const key_batch positives = slice_batch(batch, 0, batch.count / 2);
    const key_batch removal_batch =
        slice_batch(batch, positives.count / 2, batch.count - positives.count / 2);
    spec.isa = "scalar";
    bl_filter *after_add = create_filter(spec);
    bl_filter *after_remove = create_filter(spec);
    const bl_shape *shape = bl_shape_of(after_add);
    assert_int_equal(add_keys(after_add, positives, PATH_BYTES), BL_OK);
    if (has_compat_probes(shape))
        check_compat_probes(after_add, positives);
    uint8_t expected_hit_bits[MAX_BATCH_KEYS / 8 + 1] = {};
    const size_t expected_hit_count =
        compute_expected_hits(after_add, batch, positives, expected_hit_bits);
    assert_int_equal(bl_copy(after_remove, after_add, nullptr), BL_OK);
    size_t expected_removed_count;
    const bl_status expected_status =
        remove_keys(after_remove, removal_batch, PATH_BYTES, &expected_removed_count);
    assert_int_equal(expected_status == BL_UNSUPPORTED, (shape->capabilities & BL_CAN_REMOVE) == 0);

    FOR_EACH_ISA(spec.isa) {
        api_path path;
        do
            path = pick_random_path(rng_state, batch);
        while (!is_path_supported(shape, batch, path));
        bl_filter *filter = create_filter(spec);
        assert_int_equal(add_keys(filter, positives, path), BL_OK);
        assert_filters_equal(filter, after_add);
        for (api_path lookup_path = 0; lookup_path < PATH_COUNT; lookup_path++) {
            uint8_t hit_bits[sizeof expected_hit_bits];
            memset(hit_bits, 0xff, sizeof hit_bits);
            if (!is_path_supported(shape, batch, lookup_path))
                continue;
            assert_int_equal(lookup_keys(filter, batch, lookup_path, hit_bits), expected_hit_count);
            assert_memory_equal(hit_bits, expected_hit_bits, (batch.count + 7) / 8);
        }
        size_t removed_count;
        assert_int_equal(remove_keys(filter, removal_batch, path, &removed_count), expected_status);
        assert_int_equal(removed_count, expected_removed_count);
        assert_filters_equal(filter, after_remove);
        bl_free(filter);
    }
    bl_free(after_add);
    bl_free(after_remove);
}

/* Returns a random batch that spec->variant can hold, and sets spec->key_type. Most empty keys are
 * lengthened for a variant with BL_CAN_REMOVE, whose capacity for duplicates is limited. */
static key_batch generate_valid_batch(bl_spec *spec, uint64_t *rng_state) {
    key_batch batch;
    do
        batch = generate_random_batch(rng_state);
    while (batch.integers == nullptr && has_any_capability(spec->variant, BL_HAS_RANGE));
    for (size_t i = 0; i < batch.count; i++) {
        if (batch.integers != nullptr && has_any_capability(spec->variant, BL_HAS_RANGE))
            ((uint64_t *)batch.integers)[i] =
                spec->first_key + batch.integers[i] % (spec->m + (i >= batch.count / 2) * spec->m);
        if (has_any_capability(spec->variant, BL_CAN_REMOVE) && i > 16 &&
            batch.keys[i].size_bytes == 0)
            ((bl_key *)batch.keys)[i].size_bytes = 9;
    }
    const bool has_integer_type =
        !has_any_capability(spec->variant, BL_STORES_KEYS) || get_random_below(rng_state, 2) == 0;
    spec->key_type = batch.integers != nullptr && has_integer_type ? BL_KEY_I64 : BL_KEY_TEXT;
    return batch;
}

/* Tests random supported values of k, and sizes from overloaded to large enough to enable
 * prefetching. */
static void check_random_shapes(bl_spec base_spec, uint64_t *rng_state) {
    for (size_t round = 0; round < ROUND_COUNT; round++) {
        bl_spec spec = base_spec;
        spec.seed = base_spec.hash == nullptr ? get_random_u64(rng_state) : 0;
        spec.hash = base_spec.hash == nullptr ? bl_hash_name_at(round % 6) : base_spec.hash;
        spec = adapt_spec(spec);
        const uint64_t extra_cell_count =
            round % 12 == 1
                ? 17'000'000 / compute_shape((bl_spec){.variant = spec.variant, .m = 512}).cell_bits
                : 0;
        spec.m = MAX_BATCH_KEYS + extra_cell_count + get_random_below(rng_state, 9999);
        spec.first_key = has_any_capability(spec.variant, BL_HAS_RANGE)
                             ? 1000 - get_random_below(rng_state, 5000)
                             : 0;
        const key_batch batch = generate_valid_batch(&spec, rng_state);
        if (has_any_capability(spec.variant, BL_IS_BLOOM)) {
            spec.m = 1 + extra_cell_count + get_random_below(rng_state, 16 * batch.count);
            bl_shape shape;
            do
                spec.k = 1 + get_random_below(rng_state, round % 8 == 0 ? 300 : 32);
            while (bl_size(&spec, &shape, nullptr) != BL_OK);
        } else if (extra_cell_count == 0 && !has_any_capability(spec.variant, BL_HAS_RANGE)) {
            spec = (bl_spec){.variant = spec.variant,
                             .n = batch.count / 2 + 32,
                             .fpr = 0.5,
                             .seed = spec.seed,
                             .hash = spec.hash,
                             .key_type = spec.key_type};
        }
        check_spec(spec, batch, rng_state);
    }
}

static void test_variants_match_reference_on_every_isa_and_path(void **) {
    uint64_t rng_state = 1;
    bl_spec spec = {};
    FOR_EACH_FORM(spec.variant, 0) {
        if (!is_tested_elsewhere(spec.variant))
            check_random_shapes(spec, &rng_state);
    }
    check_random_shapes((bl_spec){.variant = "classic", .hash = "weak-java"}, &rng_state);
    check_random_shapes((bl_spec){.variant = "classic", .hash = "weak-double"}, &rng_state);
}

/* KEY_COUNT is small so that few pages of the filter are touched. */
static void check_huge_filter(bl_spec spec, uint64_t *rng_state) {
    constexpr size_t KEY_COUNT = 24;
    uint64_t hashes[2 * KEY_COUNT] = {
        0, 0, UINT64_MAX, UINT64_MAX, UINT64_C(1) << 63, UINT64_C(1) << 63};
    for (size_t i = 6; i < ARRAY_LENGTH(hashes); i++)
        hashes[i] = get_random_u64(rng_state);
    bl_filter *filter = create_filter(spec);
    const bl_shape *shape = bl_shape_of(filter);
    bl_add_hash_many(filter, hashes, KEY_COUNT);
    for (size_t i = 0; i < KEY_COUNT * shape->k; i++)
        assert_true(is_bit_set(
            bl_cells_of(filter),
            compute_compat_probe(shape, hashes + i / shape->k * shape->hash_words, i % shape->k)));
    assert_int_equal(bl_may_contain_hash_many(filter, hashes, KEY_COUNT, nullptr), KEY_COUNT);
    bl_free(filter);
}

static void test_compat_modulo_is_exact_above_32_bits(void **) {
    uint64_t rng_state = 2;
    bl_spec spec = {};
    FOR_EACH_FORM(spec.variant, BL_IS_FOREIGN | BL_IS_BLOOM) {
        static const uint64_t m_values[] = {4'400'000'001, UINT32_MAX - 1, INT32_MAX};
        bl_shape shape;
        spec.isa = nullptr;
        spec.k = find_supported_k(spec.variant, 1);
        for (size_t i = 0; i < ARRAY_LENGTH(m_values); i++) {
            spec.m = m_values[i];
            if (bl_size(&spec, &shape, nullptr) == BL_OK)
                break;
        }
        FOR_EACH_ISA(spec.isa) {
            check_huge_filter(spec, &rng_state);
        }
    }
}

static void check_guarded_batch(bl_spec spec, key_batch batch, uint8_t *hit_bits_guard) {
    bl_filter *filter = create_filter(spec);
    uint8_t *hit_bits = hit_bits_guard - (batch.count + 7) / 8;
    const api_path path = batch.integers != nullptr ? PATH_U64_BATCH : PATH_BYTES_BATCH;
    assert_int_equal(add_keys(filter, batch, path), BL_OK);
    assert_int_equal(lookup_keys(filter, batch, path, hit_bits), batch.count);
    for (size_t i = 0; i < (batch.count + 7) / 8 * 8; i++)
        assert_int_equal(is_bit_set(hit_bits, i), i < batch.count);
    bl_free(filter);
}

static void test_variant_batches_stay_within_buffers(void **) {
    constexpr size_t MAX_KEY_COUNT = 70;
    uint8_t *data_guard = map_guard_page();
    uint8_t *key_guard = map_guard_page();
    uint8_t *hit_bits_guard = map_guard_page();
    for (size_t i = 1; i <= MAX_KEY_COUNT; i++)
        ((uint64_t *)data_guard)[-(ptrdiff_t)i] = 3 * i;
    bl_spec spec = {.m = 256};
    FOR_EACH_FORM(spec.variant, 0) {
        spec.k = has_any_capability(spec.variant, BL_IS_BLOOM) ? 8 : 0;
        FOR_EACH_ISA(spec.isa) {
            for (size_t key_count = 0;
                 key_count <= MAX_KEY_COUNT && !is_tested_elsewhere(spec.variant); key_count++) {
                const uint64_t *integers = (uint64_t *)data_guard - key_count;
                bl_key *keys = (bl_key *)key_guard - key_count;
                check_guarded_batch(spec, (key_batch){key_count, keys, integers}, hit_bits_guard);
                for (size_t i = 0; i < key_count; i++)
                    keys[i] = (bl_key){data_guard - i, i};
                if (!has_any_capability(spec.variant, BL_HAS_RANGE))
                    check_guarded_batch(spec, (key_batch){key_count, keys, nullptr},
                                        hit_bits_guard);
            }
        }
    }
}

int main(void) {
    const struct CMUnitTest tests[] = {
        cmocka_unit_test(test_variants_match_reference_on_every_isa_and_path),
        cmocka_unit_test(test_compat_modulo_is_exact_above_32_bits),
        cmocka_unit_test(test_variant_batches_stay_within_buffers),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
