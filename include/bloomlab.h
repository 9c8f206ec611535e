/* bloomlab: SIMD Bloom filters with exact false-positive models.
 *
 * Keys. A key is a byte string. An integer key is its little-endian bytes, so bl_add_u64(f, 42)
 * and bl_add(f, "\x2a\0\0\0\0\0\0\0", 8) add the same key. Only redisson and cassandra differ:
 * they encode a key first, as that system does, by the filter's key type. The text "42" is another
 * key, so check bl_shape.key_type after a load: `bloomlab build` stores numbers as text unless it
 * has --key-type, and the u64 calls then find none of them.
 *
 * Threads. Calls that take a const filter, or none, may run in any number of threads at once.
 * A call that takes a non-const filter needs exclusive access, unless its comment says otherwise.
 *
 * Errors. The library never prints or exits. A bl_error argument may be NULL. */
#ifndef BLOOMLAB_H
#define BLOOMLAB_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

/* noplt saves a jump in each call to the shared library, which shows in single-key calls. */
#if defined(__GNUC__) && !defined(__clang__)
#define BL_API __attribute__((visibility("default"), noplt))
#else
#define BL_API __attribute__((visibility("default")))
#endif

#define BL_MAX_K 64 /* guava and redisson go beyond it, to the limits of those systems */
#define BL_MAX_BYTES (UINT64_C(1) << 46) /* 64 TiB, the largest filter that can be sized */
#define BL_MAX_KEYS (UINT64_C(1) << 48)
#define BL_MAX_THREADS 256
#define BL_MAX_SCRATCH_BYTES (UINT64_C(512) << 20)

/* ---- Errors ---- */

typedef enum bl_status {
    BL_OK = 0,
    BL_INVALID,     /* wrong whatever the variant: an unknown name, a value out of range */
    BL_UNSUPPORTED, /* well formed, but this variant, hash or CPU cannot do it */
    BL_NO_MEMORY,
    BL_ABSENT,   /* the key to remove is not in the filter */
    BL_MISMATCH, /* two filters differ in shape, hash or seed */
    BL_IO,       /* a file cannot be read or written */
    BL_CORRUPT,  /* the bytes are not a saved filter, or a corrupt one */
    BL_FULL,     /* no capacity for the key; every earlier key is still present */
    BL_BAD_KEY,  /* not a key that this filter can hold: of another size, or outside its range */
} bl_status;

typedef struct bl_error {
    bl_status status;
    char message[508]; /* one line that names the cause */
} bl_error;

/* A short static description of a status. */
BL_API const char *bl_status_text(bl_status status);

/* ---- What this build and this CPU offer. Every returned string and struct is static. ---- */

BL_API const char *bl_version(void);
BL_API const char *bl_highway_version(void);
BL_API const char *bl_xxhash_version(void);

typedef enum bl_capability {
    BL_CAN_REMOVE = 1 << 0,
    BL_CAN_MERGE = 1 << 1,
    BL_CAN_ADD_CONCURRENTLY = 1 << 2,
    BL_HAS_SEED = 1 << 3,  /* another seed gives an independent filter of the same keys */
    BL_HAS_MODEL = 1 << 4, /* fpr_model and bl_fpr_deviation() are exact */
    /* Adds stages past n keys, and so keeps its target. Its m and bytes are those of all stages
     * so far, and its k that of the last. An add may fail with BL_NO_MEMORY. */
    BL_GROWS = 1 << 5,
    BL_IS_BLOOM = 1 << 6, /* a key sets k cells; without this, k is fixed and fpr_textbook is 0 */
    BL_IS_EXACT = 1 << 7, /* no false positives */
    /* Takes all its keys at once, from a bl_build call. Every add is BL_UNSUPPORTED. */
    BL_IS_STATIC = 1 << 8,
    BL_MAY_REFUSE = 1 << 9, /* an add or a build may fail with BL_FULL or BL_BAD_KEY */
    /* Holds the m integers from first_key on, given as 8 bytes or 4, which are signed unless the
     * key type is BL_KEY_U32. It needs a size, since no FPR implies a range. A key's pre-computed
     * hash is its value. */
    BL_HAS_RANGE = 1 << 10,
    /* Stores the keys themselves: only those of its key type's size, if that is a numeric type.
     * Otherwise its bytes grow once the mean key size exceeds key_bytes. Adding a pre-computed hash
     * is BL_UNSUPPORTED, and looking one up always hits. */
    BL_STORES_KEYS = 1 << 11,
    BL_HAS_OWN_HASH = 1 << 12, /* bl_spec.hash must be NULL, "default" or bl_shape.hash */
    /* Another system's hash, bits and sizing. A size that it derives from fpr may miss that. */
    BL_IS_FOREIGN = 1 << 13,
    BL_IS_UNVERIFIED = 1 << 14, /* implemented from source; not tested against that system */
    BL_MEASURE_ONLY = 1 << 15,  /* every save is BL_UNSUPPORTED */
    BL_CAN_EXPORT = 1 << 16,    /* see bl_export() and bl_import() */
    BL_HAS_CONFIG = 1 << 17,    /* its exported bytes lack m and k: see bl_export_config() */
} bl_capability;

typedef struct bl_variant_info {
    const char *name;
    const char *summary;
    const char *parameters;   /* help text: each parameter, its values and default; may be "" */
    const char *const *forms; /* every parameter set as a full name, the default first; NULL ends */
    uint32_t capabilities;    /* bl_capability flags */
    /* What a foreign system uses by default. At most one of the two is nonzero. */
    double default_fpr;
    double default_bits_per_key;
} bl_variant_info;

/* The variant of a name, which may have parameters; NULL if either is unknown. */
BL_API const bl_variant_info *bl_variant_named(const char *name);

/* These four enumerate a list from index 0, and return NULL past its end. */
BL_API const bl_variant_info *bl_variant_at(size_t index);
BL_API const char *bl_hash_name_at(size_t index);
BL_API const char *bl_isa_name_at(size_t index); /* those this CPU can run, the best first */

/* Flawed hashes, for studies. bl_spec.hash takes them, and the shape then has BL_MEASURE_ONLY.
 *   "weak-32"      a good hash of only 32 bits, for any of our own Bloom filters of fixed size
 *   "weak-java"    probes at 1, 2... times Java's hashCode; classic only, no seed, k = 2 by default
 *   "weak-double"  probes at (a + i b) mod m; classic only */
BL_API const char *bl_weak_hash_name_at(size_t index);

/* ---- Sizing ---- */

/* How a tool, such as `bloomlab query`, turns text into a key's bytes. Most variants only store it.
 * Numbers are little-endian. */
typedef enum bl_key_type {
    BL_KEY_TEXT = 0, /* the text itself: "42" is two bytes, and not an integer */
    BL_KEY_HEX,
    BL_KEY_I32,
    BL_KEY_I64,
    BL_KEY_U64,
    BL_KEY_U32,
    BL_KEY_F64,  /* the bits of an IEEE 754 double */
    BL_KEY_UUID, /* 16 bytes, in the order of their digits */
} bl_key_type;

/* A request. A zero or NULL field selects the default, so start from {0}.
 * The size comes from one of m, bits_per_key and bytes, or else from fpr.
 * A size together with fpr is rejected if it misses that target.
 * The variant chosen is the fastest whose memory is within 25% of classic's, by a fixed rule;
 * it is classic if m or k is given. */
typedef struct bl_spec {
    const char *variant; /* a name and its parameters: "split-block:block=512:sectors=8" */
    uint64_t n;          /* distinct keys expected */
    uint64_t m;          /* cells (bits, counters or slots); rounded up to whole blocks */
    uint32_t k;          /* probes per key, 1 to BL_MAX_K; chosen as the best integer */
    bl_key_type key_type;
    double fpr;           /* target false-positive rate at n keys, between 0 and 1 */
    double bits_per_key;  /* allocated memory for each of n keys; rounded up to whole blocks */
    uint64_t bytes;       /* a memory budget; rounded down to whole blocks */
    uint64_t seed;        /* 0 is a seed like any other, and the only one without BL_HAS_SEED */
    const char *hash;     /* see bl_hash_name_at() */
    const char *isa;      /* see bl_isa_name_at(); never changes the filter's bytes */
    uint64_t first_key;   /* with BL_HAS_RANGE: the lowest key; a negative one is cast */
    uint64_t key_bytes;   /* the mean size of a key, for sizing with BL_STORES_KEYS */
    double slot_bits;     /* windowed-cuckoo, ribbon: the mean slot width; else from the sizing */
    uint64_t reserved[5]; /* must be zero */
} bl_spec;

/* The filter that a request resolves to. */
typedef struct bl_shape {
    char variant[64]; /* the name, with the parameters that differ from its defaults */
    const char *hash; /* static; "default" becomes "xxh3-128" where 64 bits are too few */
    uint64_t n;
    uint64_t m;
    uint64_t bytes; /* allocated for the cells */
    uint64_t seed;
    uint32_t k;
    uint32_t cell_bits;    /* 1, or the width of a counter or a slot */
    uint32_t block_bits;   /* of the block that holds all probes of a key; 0 if unblocked */
    uint32_t hash_words;   /* 64-bit words in each pre-computed hash: 1 or 2 */
    uint32_t capabilities; /* bl_capability flags: the variant's, adjusted for its hash */
    bl_key_type key_type;
    double fpr_target;   /* as requested; 0 if there was none */
    double fpr_model;    /* exact mean for this layout at n keys, under an ideal hash;
                          * a calibrated estimate without BL_HAS_MODEL */
    double fpr_floor;    /* FPR of hash collisions: expect fpr_model + fpr_floor */
    double fpr_textbook; /* (1 - e^(-kn/m))^k */
    uint64_t first_key;
    double slot_bits; /* the mean width of a slot, if sizing chooses it; otherwise 0 */
    uint64_t reserved[6];
} bl_shape;

/* Sizes a filter without allocating it. The result is the same on every machine. */
BL_API bl_status bl_size(const bl_spec *spec, bl_shape *shape, bl_error *error);

/* The standard deviation of the false-positive rate among filters built to `spec`. */
BL_API bl_status bl_fpr_deviation(const bl_spec *spec, double *deviation, bl_error *error);

/* Estimates for planning memory and time. They are constants of the variant, not measurements, and
 * so are the same on every machine. */
typedef struct bl_cost_hints {
    uint64_t build_scratch_bytes; /* the most that a BL_IS_STATIC build allocates; otherwise 0 */
    double extra_hash_ns;         /* for each key, relative to the default hash */
    /* The hash that sizing selects for fpr_target at n = 2^32, for a caller that must hash keys
     * before it has counted them. bl_shape.hash if the variant never widens it. Static. */
    const char *large_n_hash;
    uint32_t hash_bits;         /* of entropy in a pre-computed hash: 64 * hash_words, or fewer */
    uint32_t build_cost_factor; /* time to insert a key, relative to looking it up; at least 1 */
    uint32_t positive_lookup_cache_lines; /* read by the lookup of a key that was added */
    uint32_t negative_lookup_cache_lines; /* typically read by the lookup of any other key */
    bool duplicates_use_capacity;         /* adding a key again takes another slot */
    bool supports_tiling;                 /* see bl_fill_by_tiling() */
    bool builds_in_parallel;              /* a BL_IS_STATIC build uses the threads it is given */
    uint64_t reserved[6];
} bl_cost_hints;

/* `shape` comes from bl_size() or bl_shape_of(). BL_INVALID if its variant is unknown. */
BL_API bl_status bl_get_cost_hints(const bl_shape *shape, bl_cost_hints *hints, bl_error *error);

/* ---- Life cycle ---- */

typedef struct bl_filter bl_filter;

/* Creates an empty filter, which the caller frees with bl_free(). On failure *filter is NULL. */
BL_API bl_status bl_create(const bl_spec *spec, bl_filter **filter, bl_error *error);
BL_API void bl_free(bl_filter *filter); /* NULL is allowed */

/* Empties the filter and gives it a seed, if it has one. Much faster than creating a new one. */
BL_API void bl_reset(bl_filter *filter, uint64_t seed);

/* Changes the key type, and no cell: for a file that records the wrong one. BL_UNSUPPORTED with
 * BL_STORES_KEYS, whose layout depends on it.
 *
 * A new filter with the default key type that gets keys only from the u64 calls and from columns of
 * width 8 is saved, and merges, as BL_KEY_U64; only from columns of width 4, as BL_KEY_I32.
 * hash-set, redisson and cassandra are not. Set the type if such a column holds anything else,
 * text included, or if you add integers by any other call. */
BL_API bl_status bl_set_key_type(bl_filter *filter, bl_key_type type, bl_error *error);

/* Adds the keys of `source` to `target`. They must agree in layout, m, k, hash, seed and key
 * type; otherwise BL_MISMATCH names the field, and nothing changes. Counters add and saturate. */
BL_API bl_status bl_merge(bl_filter *target, const bl_filter *source, bl_error *error);

/* Gives `target` the cells and the seed of `source`, which must agree with it as for a merge in
 * all else. BL_UNSUPPORTED with BL_GROWS. */
BL_API bl_status bl_copy(bl_filter *target, const bl_filter *source, bl_error *error);

/* For benchmarks: overwrites the cells of `target` with repeated copies of those of `tile`, usually
 * a much smaller filter. `target` then has the occupancy and the timing of a filter with as many
 * keys per cell, but contains none of the tile's keys. BL_UNSUPPORTED without supports_tiling,
 * BL_MISMATCH if bl_shape.variant differs, and BL_INVALID if the tile's cells fill no whole byte.
 */
BL_API bl_status bl_fill_by_tiling(bl_filter *target, const bl_filter *tile, bl_error *error);

/* The results of these three live as long as the filter, but an add may move a hash set's cells. */
BL_API const bl_shape *bl_shape_of(const bl_filter *filter);
BL_API const char *bl_isa_of(const bl_filter *filter);
BL_API const uint8_t *bl_cells_of(const bl_filter *filter); /* bl_shape.bytes; NULL with BL_GROWS */

typedef struct bl_stats {
    uint64_t cells_set;       /* cells that are not zero */
    uint64_t cells_saturated; /* counters at their maximum */
    double fpr_now;           /* of the current cells, under an ideal hash */
    double keys_estimated;    /* distinct keys; infinite once every cell is set */
    double keys_mistaken;     /* with BL_GROWS: expected new keys skipped as false positives */
    uint64_t reserved[3];
} bl_stats;

/* Reads every cell, so it takes time in proportion to the filter's size. */
BL_API void bl_stats_of(const bl_filter *filter, bl_stats *stats);

/* ---- One key at a time. `key` may be NULL if size_bytes is 0. ---- */

BL_API bl_status bl_add(bl_filter *filter, const void *key, size_t size_bytes);
BL_API bl_status bl_add_u64(bl_filter *filter, uint64_t key);
BL_API bool bl_may_contain(const bl_filter *filter, const void *key, size_t size_bytes);
BL_API bool bl_may_contain_u64(const bl_filter *filter, uint64_t key);

/* BL_UNSUPPORTED without BL_CAN_REMOVE, and BL_ABSENT for a key that cannot have been added;
 * neither changes the filter. Remove only keys that you added: removing a false positive
 * cannot be detected, and causes false negatives. */
BL_API bl_status bl_remove(bl_filter *filter, const void *key, size_t size_bytes);
BL_API bl_status bl_remove_u64(bl_filter *filter, uint64_t key);

/* ---- Batches: the same results as a loop of single calls, several times as fast. ----
 *
 * With a count of 0 the arrays may be NULL. A lookup returns the number of hits, and writes one
 * bit a key to the (count + 7) / 8 bytes at hit_bits, least significant first, unless hit_bits
 * is NULL. A removal stops at the first absent key, and writes the number of keys removed before
 * it to *removed, unless that is NULL. An add stops at the first key that is rejected. */

typedef struct bl_key {
    const void *data;
    size_t size_bytes;
} bl_key;

BL_API bl_status bl_add_many(bl_filter *filter, const bl_key *keys, size_t count);
BL_API bl_status bl_add_u64_many(bl_filter *filter, const uint64_t *keys, size_t count);
BL_API size_t bl_may_contain_many(const bl_filter *filter, const bl_key *keys, size_t count,
                                  uint8_t *hit_bits);
BL_API size_t bl_may_contain_u64_many(const bl_filter *filter, const uint64_t *keys, size_t count,
                                      uint8_t *hit_bits);
BL_API bl_status bl_remove_many(bl_filter *filter, const bl_key *keys, size_t count,
                                size_t *removed);
BL_API bl_status bl_remove_u64_many(bl_filter *filter, const uint64_t *keys, size_t count,
                                    size_t *removed);

/* In order, adds each key that is certainly absent, and sets its bit in new_bits, which is laid
 * out like hit_bits and may be NULL. *added is their number. BL_UNSUPPORTED without BL_GROWS. */
BL_API bl_status bl_add_new_many(bl_filter *filter, const bl_key *keys, size_t count,
                                 uint8_t *new_bits, size_t *added);

/* Replaces the contents with these keys. This is the only way to fill a filter with BL_IS_STATIC,
 * which ignores duplicates, temporarily allocates bl_cost_hints.build_scratch_bytes, and is
 * unchanged after BL_FULL or BL_NO_MEMORY. Any other filter is cleared, and the keys are added. */
BL_API bl_status bl_build(bl_filter *filter, const bl_key *keys, size_t count);
BL_API bl_status bl_build_u64(bl_filter *filter, const uint64_t *keys, size_t count);

/* ---- Columns: batches in Apache Arrow's memory layout, and the fastest calls for strings. ----
 *
 * A key is its bytes, whatever its container, and a fixed width of 8 equals the u64 calls. A null
 * is skipped by an insert and is a miss in a lookup, but its bytes must be readable. No call reads
 * outside the buffers described here, and none needs padding. */

typedef enum bl_column_kind {
    BL_COLUMN_FIXED_WIDTH = 1, /* key i is width_bytes at data + i * width_bytes */
    BL_COLUMN_OFFSETS32,       /* key i is the bytes from data + offsets[i] to offsets[i + 1] */
    BL_COLUMN_OFFSETS64,
} bl_column_kind;

typedef struct bl_column {
    bl_column_kind kind;
    size_t count;     /* of rows, nulls included */
    const void *data; /* at any alignment; may be NULL if the keys have no bytes */
    /* count + 1 aligned int32_t or int64_t values, none negative or less than the one before. The
     * first need not be 0. May be NULL if count is 0. */
    const void *offsets;
    size_t width_bytes;
    /* Row i is null if bit validity_offset + i is 0, least significant first. NULL: no nulls. */
    const uint8_t *validity;
    size_t validity_offset;
} bl_column;

/* BL_INVALID, with the cause, if the column breaks a rule above. The other calls make the same
 * checks: those with a status then return BL_INVALID and change nothing, and a lookup returns
 * BL_BAD_COLUMN and leaves its output unspecified. */
BL_API bl_status bl_check_column(const bl_column *column, bl_error *error);

#define BL_BAD_COLUMN SIZE_MAX

/* Like bl_add_many(), bl_build() and bl_may_contain_many(). If a column has nulls, the build of a
 * filter with BL_IS_STATIC also allocates the hashes of its keys temporarily. */
BL_API bl_status bl_add_column(bl_filter *filter, const bl_column *column);
BL_API bl_status bl_build_column(bl_filter *filter, const bl_column *column);
BL_API size_t bl_may_contain_column(const bl_filter *filter, const bl_column *column,
                                    uint8_t *hit_bits);

/* Writes the row indexes of the hits in ascending order, and returns their number. hit_indexes
 * must have capacity for column->count entries; those after the hits are unspecified.
 * BL_BAD_COLUMN also if there are more than 2^32 rows. */
BL_API size_t bl_select_column(const bl_filter *filter, const bl_column *column,
                               uint32_t *hit_indexes);

/* ---- Pre-computed hashes, each of bl_shape.hash_words consecutive words. ----
 *
 * They are equivalent to their keys if they come from bl_hash_many() or
 * bl_hash_u64_many() on a filter with the same hash and seed. Your own hashes work too, and
 * are used as they are: the models hold only if all their bits are well mixed. */

BL_API void bl_hash_many(const bl_filter *filter, const bl_key *keys, size_t count,
                         uint64_t *hashes);
BL_API void bl_hash_u64_many(const bl_filter *filter, const uint64_t *keys, size_t count,
                             uint64_t *hashes);
/* Hashes only the rows that are not null, and returns their number, or BL_BAD_COLUMN. `hashes` must
 * have capacity for all rows. */
BL_API size_t bl_hash_column(const bl_filter *filter, const bl_column *column, uint64_t *hashes);

BL_API bl_status bl_add_hash(bl_filter *filter, const uint64_t *hash);
BL_API bool bl_may_contain_hash(const bl_filter *filter, const uint64_t *hash);
BL_API bl_status bl_remove_hash(bl_filter *filter, const uint64_t *hash);

BL_API bl_status bl_add_hash_many(bl_filter *filter, const uint64_t *hashes, size_t count);
BL_API size_t bl_may_contain_hash_many(const bl_filter *filter, const uint64_t *hashes,
                                       size_t count, uint8_t *hit_bits);
BL_API bl_status bl_remove_hash_many(bl_filter *filter, const uint64_t *hashes, size_t count,
                                     size_t *removed);
BL_API bl_status bl_add_new_hash_many(bl_filter *filter, const uint64_t *hashes, size_t count,
                                      uint8_t *new_bits, size_t *added);
BL_API bl_status bl_build_hash(bl_filter *filter, const uint64_t *hashes, size_t count);

/* ---- Threads ---- */

/* Thread-safe inserts: any number of threads may make these three calls on one filter at once,
 * and the cells end up as one thread would have left them. No other call may overlap with them.
 * BL_UNSUPPORTED without BL_CAN_ADD_CONCURRENTLY. */
BL_API bl_status bl_add_many_concurrent(bl_filter *filter, const bl_key *keys, size_t count);
BL_API bl_status bl_add_u64_many_concurrent(bl_filter *filter, const uint64_t *keys, size_t count);
BL_API bl_status bl_add_column_concurrent(bl_filter *filter, const bl_column *column);

/* A bulk build on up to `threads` threads (1 to BL_MAX_THREADS), the caller's among them, with the
 * same cells as bl_add_many(). A small batch gets fewer. They inherit the caller's CPU affinity.
 *
 * These calls, and the other batch inserts with millions of keys for a filter beyond the
 * caches, allocate up to BL_MAX_SCRATCH_BYTES temporarily. If that fails they are only slower. */
BL_API bl_status bl_add_many_parallel(bl_filter *filter, const bl_key *keys, size_t count,
                                      uint32_t threads);
BL_API bl_status bl_add_u64_many_parallel(bl_filter *filter, const uint64_t *keys, size_t count,
                                          uint32_t threads);
BL_API bl_status bl_add_column_parallel(bl_filter *filter, const bl_column *column,
                                        uint32_t threads);

/* The bl_build calls on up to `threads` threads, with the same cells. A static variant uses more
 * than one only with bl_cost_hints.builds_in_parallel. */
BL_API bl_status bl_build_parallel(bl_filter *filter, const bl_key *keys, size_t count,
                                   uint32_t threads);
BL_API bl_status bl_build_u64_parallel(bl_filter *filter, const uint64_t *keys, size_t count,
                                       uint32_t threads);
BL_API bl_status bl_build_hash_parallel(bl_filter *filter, const uint64_t *hashes, size_t count,
                                        uint32_t threads);
BL_API bl_status bl_build_column_parallel(bl_filter *filter, const bl_column *column,
                                          uint32_t threads);

/* ---- Saving and loading. The bytes are the same on every machine. ----
 *
 * A load checks all the bytes, and never allocates much more than their number. The caller frees
 * the filter with bl_free(); on failure *filter is NULL. Messages do not repeat the path. */

/* Replaces the file atomically and durably: after a crash it is the old or the new one, and after
 * an error the old one. Writes through symbolic links, FIFOs and devices, and keeps the owner,
 * permissions, ACL and extended attributes. A new file with BL_IS_EXACT, which reveals its keys,
 * has mode 0600. Of two concurrent writers the last one wins; docs/file-format.md has a lock. */
BL_API bl_status bl_save(const bl_filter *filter, const char *path, bl_error *error);

/* Like bl_save(), for any bytes, such as a file of your own that embeds filters. */
BL_API bl_status bl_save_bytes(const void *bytes, size_t size_bytes, const char *path,
                               bl_error *error);

/* Fails if a save to `path` would, short of a full disk. Changes nothing. */
BL_API bl_status bl_check_save_path(const char *path, bl_error *error);

BL_API bl_status bl_load(const char *path, bl_filter **filter, bl_error *error);

/* Like bl_load(), but the cells stay in the page cache, which processes share. The file is only
 * read: a change to the filter copies the page. It may be replaced by bl_save() meanwhile, but must
 * not be written in place. */
BL_API bl_status bl_map(const char *path, bl_filter **filter, bl_error *error);

/* A save writes exactly bl_saved_bytes() bytes. A load copies them, so they need no alignment. */
BL_API uint64_t bl_saved_bytes(const bl_filter *filter);
BL_API bl_status bl_save_memory(const bl_filter *filter, void *buffer, size_t capacity_bytes,
                                bl_error *error);
BL_API bl_status bl_load_memory(const void *bytes, size_t size_bytes, bl_filter **filter,
                                bl_error *error);

/* ---- The bytes of another system, for variants with BL_CAN_EXPORT ---- */

/* Like the bl_save() calls, but in that system's format. */
BL_API bl_status bl_export(const bl_filter *filter, const char *path, bl_error *error);
BL_API uint64_t bl_exported_bytes(const bl_filter *filter); /* 0 without BL_CAN_EXPORT */
BL_API bl_status bl_export_memory(const bl_filter *filter, void *buffer, size_t capacity_bytes,
                                  bl_error *error);

/* Like bl_load(). Those bytes record little, so `spec` names the variant (with redisson's codec,
 * or cassandra's version) and the key type, and a wrong one gives false negatives. Its n and fpr
 * are only stored, and its m and k are read only with BL_HAS_CONFIG. No such format has a checksum.
 * Either RocksDB variant reads both kinds of block; bl_shape.variant says which it was. */
BL_API bl_status bl_import(const bl_spec *spec, const char *path, bl_filter **filter,
                           bl_error *error);
BL_API bl_status bl_import_memory(const bl_spec *spec, const void *bytes, size_t size_bytes,
                                  bl_filter **filter, bl_error *error);

/* Reads a filter from inside a larger file. BL_UNSUPPORTED unless the format states its length,
 * as those of guava and parquet do. */
BL_API bl_status bl_import_at(const bl_spec *spec, const char *path, uint64_t offset,
                              bl_filter **filter, bl_error *error);

/* A field of the configuration that a system with BL_HAS_CONFIG stores apart from its bits. */
typedef struct bl_setting {
    char name[32];
    char value[480]; /* old versions of Redisson write every digit of a tiny FPR */
} bl_setting;

#define BL_MAX_SETTINGS 4

/* Writes the fields as that system formats them, and returns the count: 0 without BL_HAS_CONFIG. */
BL_API size_t bl_export_config(const bl_filter *filter, bl_setting settings[BL_MAX_SETTINGS]);

/* Sets m, k, n and fpr in a spec that names the variant, for an import. Unknown fields are
 * ignored; a missing or malformed one is BL_CORRUPT. */
BL_API bl_status bl_import_config(const bl_setting *settings, size_t count, bl_spec *spec,
                                  bl_error *error);

#ifdef __cplusplus
}
#endif

#endif
