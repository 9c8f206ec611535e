/* libbloom 1.x (Debian: libbloom-dev) as a bloomlab plugin. It has no seed, and no batch calls.
 *
 *   cc -O2 -fno-plt -shared -fPIC libbloom.c $(pkg-config --cflags bloomlab) -lbloom -lm \
 *       -o libbloom-plugin.so */
#include <limits.h>
#include <math.h>
#include <stdlib.h>

#include <bloom.h>
#include <bloomlab_plugin.h>

static bl_status create_filter(const bl_spec *spec, void **filter) {
    /* bloom_init() takes only an FPR, and counts bits in an int. */
    const double n = (double)spec->n;
    const double exponent = log(2) * log(2);
    const double fpr = spec->m ? exp(-exponent * (double)spec->m / n) : spec->fpr;
    if (n > INT_MAX || -n * log(fpr) / exponent > INT_MAX)
        return BL_UNSUPPORTED;
    struct bloom *created = malloc(sizeof *created);
    if (!created || bloom_init(created, (int)spec->n, fpr) != 0) {
        free(created);
        return BL_UNSUPPORTED;
    }
    *filter = created;
    return BL_OK;
}

static void destroy_filter(void *filter) {
    bloom_free(filter);
    free(filter);
}

static uint64_t get_size_bytes(const void *filter) {
    return (uint64_t)((const struct bloom *)filter)->bytes;
}

static uint32_t get_probe_count(const void *filter) {
    return (uint32_t)((const struct bloom *)filter)->hashes;
}

/* The textbook formula, by which libbloom sizes itself. */
static double get_model_fpr(const void *filter, uint64_t key_count) {
    const struct bloom *bloom = filter;
    return pow(-expm1(-(double)key_count * bloom->hashes / bloom->bits), bloom->hashes);
}

static bl_status add_key(void *filter, const void *key, size_t size_bytes) {
    return bloom_add(filter, key, (int)size_bytes) < 0 ? BL_BAD_KEY : BL_OK;
}

static bool may_contain_key(const void *filter, const void *key, size_t size_bytes) {
    return bloom_check((struct bloom *)filter, key, (int)size_bytes) == 1;
}

BL_DEFINE_PLUGIN(.name = "libbloom", .create = create_filter, .destroy = destroy_filter,
                 .get_size_bytes = get_size_bytes, .add = add_key, .may_contain = may_contain_key,
                 .flags = BL_PLUGIN_THREAD_SAFE, .get_model_fpr = get_model_fpr,
                 .get_probe_count = get_probe_count)
