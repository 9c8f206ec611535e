/* The C interface of the Highway kernels: a function table for each layout and ISA. */
#pragma once

#include "bloomlab.h"

#ifdef __cplusplus
extern "C" {
#endif

#define BL_CACHE_LINE_BYTES 64

/* Double hashing schemes: probe i is this value modulo m. */
typedef enum bl_double_hashing_scheme {
    BL_DOUBLE_HASHING_MASKED_64,      /* low + i * high, with the top bit cleared */
    BL_DOUBLE_HASHING_ABSOLUTE_64,    /* the absolute value of low + i * high */
    BL_DOUBLE_HASHING_ALTERNATING_64, /* low, then += high and += low in turn; top bit cleared */
    /* These take one word, a << 32 | b, and compute a + i * b in 32 bits. */
    BL_DOUBLE_HASHING_UNSIGNED_32,
    BL_DOUBLE_HASHING_INVERTED_32, /* complemented if negative */
    BL_DOUBLE_HASHING_ABSOLUTE_32,
} bl_double_hashing_scheme;

typedef struct bl_storage bl_storage;

/* Variant-specific state. It is stored inline, so that the hot path has no indirection. */
typedef union bl_variant_state {
    struct {
        uint64_t inverse_m; /* UINT64_MAX / m */
        bl_double_hashing_scheme scheme;
    } double_hashing;
    struct {
        uint64_t first_key;
    } bitmap;
    struct {
        uint32_t seed_index; /* of the seed with which peeling succeeded */
    } fuse;
    struct {
        /* Reallocates `cells` at a larger size. Returns false if out of memory. */
        bool (*grow_storage)(bl_storage *storage);
        bl_filter *owner; /* for grow_storage */
        bool has_strings; /* slots hold the offsets and lengths of keys */
    } hash_set;
    struct bl_stage_chain *stage_chain;
    uint64_t words[8]; /* for a variant whose own header defines its state */
} bl_variant_state;

/* The part of a filter that kernels access. */
struct bl_storage {
    uint8_t *cells; /* aligned to a cache line */
    uint64_t bytes;
    uint64_t m;
    uint64_t hash_seed;
    uint32_t k;
    uint32_t hash_words;
    bl_variant_state state;
};

typedef bl_status bl_add_batch_fn(bl_storage *storage, const uint64_t *words, size_t count);
typedef size_t bl_remove_batch_fn(bl_storage *storage, const uint64_t *words, size_t count);

/* Batch operations on an array of 64-bit words, with the semantics of the public calls. `remove`
 * returns the number of keys removed, and is nullptr if the layout does not support removal. */
typedef struct bl_batch_ops {
    bl_add_batch_fn *add;
    size_t (*may_contain)(const bl_storage *storage, const uint64_t *words, size_t count,
                          uint8_t *hit_bits);
    bl_remove_batch_fn *remove;
} bl_batch_ops;

/* Operations on integer keys, with the hash computed in the kernel. */
typedef struct bl_integer_ops {
    bl_status (*add)(bl_storage *storage, uint64_t key);
    bool (*may_contain)(const bl_storage *storage, uint64_t key);
    bl_status (*remove)(bl_storage *storage, uint64_t key);
    bl_batch_ops batch;
} bl_integer_ops;

/* `high` is 0 under a 64-bit hash. */
typedef struct bl_hash {
    uint64_t low;
    uint64_t high;
} bl_hash;

/* Operations on hashes. In a batch, each hash takes bl_storage.hash_words words. */
typedef struct bl_hash_ops {
    bl_status (*add)(bl_storage *storage, bl_hash hash);
    bool (*may_contain)(const bl_storage *storage, bl_hash hash);
    bl_status (*remove)(bl_storage *storage, bl_hash hash);
    bl_batch_ops batch;

    /* Concurrent inserts require one of the next two members. */
    bl_add_batch_fn *add_batch_atomic;
    /* Writes the byte offset of each hash's block. */
    void (*compute_block_offsets)(const bl_storage *storage, const uint64_t *hashes, size_t count,
                                  uint64_t *offsets);

    /* Partitioned inserts require one of the next two members. */
    bool has_monotonic_blocks; /* the block index increases with the hash's low word */
    /* Writes the k cell indexes of each hash, in any order. */
    void (*compute_cell_indexes)(const bl_storage *storage, const uint64_t *hashes, size_t count,
                                 uint64_t *cell_indexes);
} bl_hash_ops;

typedef enum bl_key_kind : uint8_t {
    BL_KEY_KIND_STRINGS,
    BL_KEY_KIND_INTEGERS,
    BL_KEY_KIND_COLUMN, /* never passed to bl_key_ops */
} bl_key_kind;

/* A borrowed batch of keys, in any of the representations that the public calls take. */
typedef struct bl_key_view {
    bl_key_kind kind;
    union {
        const bl_key *strings;
        const uint64_t *integers;
        const bl_column *column;
    };
    size_t count;
    size_t first_row; /* of `column` */
} bl_key_view;

static inline bl_key_view bl_slice_keys(bl_key_view keys, size_t first_index, size_t count) {
    if (keys.kind == BL_KEY_KIND_STRINGS)
        keys.strings += first_index;
    else if (keys.kind == BL_KEY_KIND_INTEGERS)
        keys.integers += first_index;
    else
        keys.first_row += first_index;
    keys.count = count;
    return keys;
}

/* Returns the bytes of one key, of a view that is not a column. */
static inline bl_key bl_get_key(bl_key_view keys, size_t index) {
    if (keys.kind == BL_KEY_KIND_STRINGS)
        return keys.strings[index];
    const bl_key key = {keys.integers + index, sizeof *keys.integers};
    return key;
}

/* Operations of a variant that stores keys, and so needs them as well as their hashes. */
typedef struct bl_key_ops {
    bl_status (*add)(bl_storage *storage, bl_key key, bl_hash hash);
    bool (*may_contain)(const bl_storage *storage, bl_key key, bl_hash hash);
    bl_status (*add_batch)(bl_storage *storage, bl_key_view keys, const uint64_t *hashes);
    size_t (*may_contain_batch)(const bl_storage *storage, bl_key_view keys, const uint64_t *hashes,
                                uint8_t *hit_bits);
} bl_key_ops;

typedef struct bl_kernel {
    int64_t target; /* the Highway target that the kernel was compiled for */
    bl_integer_ops integer_ops;
    bl_hash_ops hash_ops;
    const bl_key_ops *key_ops; /* nullptr unless the variant stores keys */
} bl_kernel;

typedef struct bl_isa {
    const char *name;
    int64_t target;
} bl_isa;

/* Returns an ISA that this build and this CPU support, the best first; nullptr past the end. */
const bl_isa *bl_get_isa(size_t index);

/* The placement of a key's probes. */
typedef struct bl_layout {
    uint32_t cell_bits;    /* 1, or the width of a counter or a slot */
    uint32_t block_bits;   /* 0 for an unblocked layout */
    uint32_t sector_count; /* equal parts of a block, each with k / sectors probes */
} bl_layout;

/* Returns the kernel for this layout, and for the m, k and state of `storage`. */
typedef const bl_kernel *bl_select_kernel_fn(const bl_isa *isa, bl_layout layout,
                                             const bl_storage *storage);

bl_select_kernel_fn bl_select_classic_kernel;
bl_select_kernel_fn bl_select_blocked_kernel;
bl_select_kernel_fn bl_select_register_kernel;
bl_select_kernel_fn bl_select_split_block_kernel;
bl_select_kernel_fn bl_select_double_hashing_kernel;
bl_select_kernel_fn bl_select_parquet_kernel;
bl_select_kernel_fn bl_select_rocksdb_kernel;

/* Sets or increments cells by index: the last step of a partitioned insert. */
typedef void bl_insert_by_index_fn(uint8_t *cells, const uint32_t *cell_indexes, size_t count);
bl_insert_by_index_fn *bl_select_insert_by_index_kernel(const bl_isa *isa, uint32_t cell_bits);

/* The default hash of 8-byte keys. `hashes` may be `keys`. */
typedef void bl_mix_batch_fn(uint64_t hash_seed, const uint64_t *keys, size_t count,
                             uint64_t *hashes);
bl_mix_batch_fn *bl_select_mix_kernel(const bl_isa *isa);
uint64_t bl_mix_u64(uint64_t hash_seed, uint64_t key);

#define BL_HIGHWAYHASH_PACKET_BYTES 32
#define BL_HIGHWAYHASH_MAX_MESSAGES 16

typedef struct bl_highwayhash_state {
    uint64_t v0[4];
    uint64_t v1[4];
    uint64_t mul0[4];
    uint64_t mul1[4];
} bl_highwayhash_state;

/* Vectorized implementations of other systems' hashes. */
typedef struct bl_compat_hash_ops {
    /* MurmurHash3 x64 128 of keys of `key_bytes` <= 8 bytes, each in one word. */
    void (*hash_murmur3)(uint32_t seed, const uint64_t *keys, size_t key_bytes, size_t count,
                         uint64_t *hashes);
    /* XXH64 of 8-byte keys. */
    void (*hash_xxh64)(uint64_t seed, const uint64_t *keys, size_t count, uint64_t *hashes);
    /* HighwayHash-128. `update` consumes whole packets of one message. `finalize` consumes the
     * tails, of any size, of up to BL_HIGHWAYHASH_MAX_MESSAGES messages. */
    void (*update_highwayhash)(bl_highwayhash_state *state, const uint8_t *bytes,
                               size_t packet_count);
    void (*finalize_highwayhash)(bl_highwayhash_state *states, const bl_key *tails, size_t count,
                                 uint64_t *hashes);
} bl_compat_hash_ops;
const bl_compat_hash_ops *bl_select_compat_hash_kernel(const bl_isa *isa);

/* Counts the nonzero cells in each of `sector_count` sectors. `sector_bytes` is 4 or a multiple of
 * 8. Returns the number of saturated counters. */
typedef uint64_t bl_count_nonzero_cells_fn(const uint8_t *cells, uint32_t cell_bits,
                                           size_t sector_bytes, size_t sector_count,
                                           uint16_t *counts);
bl_count_nonzero_cells_fn *bl_select_popcount_kernel(const bl_isa *isa);

#ifdef __cplusplus
}
#endif
