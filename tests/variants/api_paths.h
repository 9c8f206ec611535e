/* Adds, looks up and removes a batch of keys through each group of API functions, so that tests can
 * assert that all of them give the same result. */
#pragma once

#include "tests/variants/fixtures.h"

static constexpr size_t MAX_BATCH_KEYS =
    2300; /* more than two of the chunks that the library hashes */
static constexpr size_t MAX_KEY_BYTES = 300;

typedef enum api_path {
    PATH_BYTES,       /* bl_add() */
    PATH_BYTES_BATCH, /* bl_add_many() */
    PATH_HASH,        /* bl_add_hash() */
    PATH_HASH_BATCH,  /* bl_add_hash_many() */
    PATH_COLUMN,      /* bl_add_column() and bl_may_contain_column(), with 32-bit offsets */
    PATH_SELECTION,   /* bl_add_column() and bl_select_column(), with 64-bit offsets and nulls */
    PATH_U64,         /* bl_add_u64() */
    PATH_U64_BATCH,   /* bl_add_u64_many() */
    PATH_U64_COLUMN,  /* like PATH_COLUMN, with a fixed width at an odd address */
    PATH_COUNT,
} api_path;

typedef struct key_batch {
    size_t count;
    const bl_key *keys;
    const uint64_t *integers; /* the same keys if each has 8 bytes, otherwise nullptr */
} key_batch;

/* Returns a u64 path only if `batch` has integers. */
api_path pick_random_path(uint64_t *rng_state, key_batch batch);
key_batch slice_batch(key_batch batch, size_t first, size_t count);

/* Returns either integer keys or byte strings of mixed sizes, valid until the next call. */
key_batch generate_random_batch(uint64_t *rng_state);

/* Returns bl_shape.hash_words words for each key, in a buffer that the functions below reuse. */
const uint64_t *hash_batch(const bl_filter *filter, key_batch batch);

/* For a static filter, calls the bl_build function that takes the key type of `path`. */
bl_status add_keys(bl_filter *filter, key_batch batch, api_path path);
size_t lookup_keys(const bl_filter *filter, key_batch batch, api_path path, uint8_t *hit_bits);
/* No call removes a column, so those paths remove one key at a time. */
bl_status remove_keys(bl_filter *filter, key_batch batch, api_path path, size_t *removed_count);
