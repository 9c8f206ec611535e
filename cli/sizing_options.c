#include "cli/sizing_options.h"

const option_spec sizing_goal_options[] = {
    {.name = "n", .short_name = 'n', .value_name = "N", .help = "The number of distinct keys"},
    {.name = "fpr",
     .value_name = "P",
     .help = "The target false-positive rate (FPR), such as 1% or 1e-6"},
    {.name = "memory", .value_name = "SIZE", .help = "A memory budget, such as 64MiB"},
    {},
};

const option_spec sizing_layout_options[] = {
    {.name = "bits-per-key", .value_name = "B", .help = "The memory for each key, in bits"},
    {.name = "m",
     .short_name = 'm',
     .value_name = "M",
     .help = "The number of bits, or of counters"},
    {.name = "k",
     .short_name = 'k',
     .value_name = "K",
     .help = "The number of hash functions, or probes per key (default: that of the lowest FPR)"},
    {.name = "variant",
     .value_name = "NAME",
     .help = "The variant, with any parameters after colons; 'bloomlab info' lists them"},
    {.name = "hash", .value_name = "NAME", .help = "The hash; 'bloomlab info' lists them"},
    {.name = "seed", .value_name = "SEED", .help = "The seed of the hash (default: 0)"},
    {},
};

bool read_sizing_goal(const option_set *options, bl_spec *spec, GError **error) {
    return get_option_u64(options, "n", key_count_range, &spec->n, error) &&
           get_option_double(options, "fpr", fpr_range, &spec->fpr, error) &&
           get_option_u64(options, "memory", memory_bytes_range, &spec->bytes, error);
}

bool read_sizing_options(const option_set *options, bl_spec *spec, GError **error) {
    uint64_t k = spec->k;
    if (!read_sizing_goal(options, spec, error) ||
        !get_option_u64(options, "m", cell_count_range, &spec->m, error) ||
        !get_option_double(options, "bits-per-key", bits_per_key_range, &spec->bits_per_key,
                           error) ||
        !get_option_u64(options, "k", probe_count_range, &k, error) ||
        !get_option_u64(options, "seed", seed_range, &spec->seed, error))
        return false;
    spec->k = (uint32_t)k;
    if (has_option(options, "variant"))
        spec->variant = get_option_text(options, "variant");
    if (has_option(options, "hash"))
        spec->hash = get_option_text(options, "hash");
    return check_exclusive_options(
        options, (const char *[]){"m", "bits-per-key", "memory", nullptr}, false, error);
}
