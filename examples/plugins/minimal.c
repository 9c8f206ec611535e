/* A classic Bloom filter as a bloomlab plugin. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include <bloomlab_plugin.h>

typedef struct bloom {
    uint64_t m, k, seed;
    uint8_t bits[];
} bloom;

static uint64_t mix_bits(uint64_t x) {
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    x = (x ^ x >> 32) * 0xd6e8feb86659fd93;
    return x ^ x >> 32;
}

static uint64_t hash_key(const bloom *filter, const char *key, size_t size_bytes) {
    uint64_t hash = mix_bits(filter->seed + size_bytes);
    for (size_t i = 0; i < size_bytes; i += 8) {
        uint64_t word = 0;
        memcpy(&word, key + i, size_bytes - i < 8 ? size_bytes - i : 8);
        hash = mix_bits(hash ^ word);
    }
    return hash;
}

static bl_status create_filter(const bl_spec *spec, void **filter) {
    const double n = (double)spec->n;
    const double m = spec->m ? (double)spec->m : ceil(-n * log(spec->fpr) / pow(log(2), 2));
    const double k = spec->k ? spec->k : fmin(fmax(round(m / n * log(2)), 1), BL_MAX_K);
    bloom *created = *filter = calloc(1, sizeof(bloom) + (size_t)ceil(m / 8));
    if (created)
        *created = (bloom){(uint64_t)m, (uint64_t)k, spec->seed};
    return created ? BL_OK : BL_NO_MEMORY;
}

static uint64_t get_size_bytes(const void *filter) {
    return (((const bloom *)filter)->m + 7) / 8;
}

static bl_status add_key(void *handle, const void *key, size_t size_bytes) {
    bloom *filter = handle;
    const uint64_t hash = hash_key(filter, key, size_bytes);
    for (uint64_t i = 0; i < filter->k; i++) {
        const uint64_t index = mix_bits(hash + i) % filter->m;
        filter->bits[index / 8] |= (uint8_t)(1 << index % 8);
    }
    return BL_OK;
}

static bool may_contain_key(const void *handle, const void *key, size_t size_bytes) {
    const bloom *filter = handle;
    const uint64_t hash = hash_key(filter, key, size_bytes);
    for (uint64_t i = 0; i < filter->k; i++) {
        const uint64_t index = mix_bits(hash + i) % filter->m;
        if (!(filter->bits[index / 8] >> index % 8 & 1))
            return false;
    }
    return true;
}

BL_DEFINE_PLUGIN(.name = "mine", .create = create_filter, .destroy = free,
                 .get_size_bytes = get_size_bytes, .add = add_key, .may_contain = may_contain_key)
