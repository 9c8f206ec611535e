#include "cli/filter_tools/parquet_lookup.h"

#include <stdio.h>

#include "cli/filter_tools/parquet_selection.h"
#include "cli/output.h"
#include "common/arithmetic.h"
#include "common/bit_iterator.h"
#include "common/error.h"
#include "datasets/key_options.h"
#include "datasets/parquet/value_hasher.h"
#include "harness/system/memory.h"

/* The hashes of a chunk stay in the L1 cache while each filter is probed. */
static constexpr size_t CHUNK_HASH_COUNT = 2048;
static constexpr size_t MAX_KEY_HASH_COUNT = 2 * MAX_VALUE_HASH_COUNT; /* see hash_key() */
static constexpr uint64_t MIN_CHECKED_BYTES = 16 * MIB;

struct parquet_lookup {
    parquet_selection selection;
    const parquet_column *column;
    value_hasher hasher;
    bool probes_untrimmed_fields;
    bl_filter **filters; /* one for each selected row group; null if it has none */
    size_t row_group_count;
    size_t missing_filter_count;
};

/* The hashes of consecutive keys of a batch. */
typedef struct hash_chunk {
    size_t start_index;
    size_t key_count;
    size_t hash_count;
    uint64_t hashes[CHUNK_HASH_COUNT];
    uint16_t key_offsets[CHUNK_HASH_COUNT];       /* from start_index, for each hash */
    uint8_t unbounded_bits[CHUNK_HASH_COUNT / 8]; /* the keys that no filter can exclude */
} hash_chunk;

static bool set_column_error(const parquet_lookup *lookup, const char *reason, GError **error) {
    g_autofree char *name = format_column_path(lookup->column);
    const parquet_type *type = &lookup->column->type;
    return set_error(error, "%s: column '%s' has the type %s, stored as %s, %s",
                     lookup->selection.file->path, name, format_parquet_type(type).text,
                     get_physical_type_name(type->physical), reason);
}

static bool select_hasher(const option_set *options, parquet_lookup *lookup, key_format *format,
                          GError **error) {
    const value_kind kind = get_value_kind(&lookup->column->type);
    if (kind == VALUE_UNSUPPORTED)
        return set_column_error(lookup, "which is not supported", error);
    const bool has_bytes = kind == VALUE_STRING || kind == VALUE_BINARY;
    lookup->hasher = select_value_hasher(&lookup->column->type);
    if (has_option(options, "key-type")) {
        lookup->hasher = select_byte_hasher(format->type);
        /* A string column stores a UUID or a digest as its text, and not as the decoded bytes. */
        const bool is_allowed = kind == VALUE_BINARY ||
                                (kind == VALUE_STRING && format->type == BL_KEY_TEXT) ||
                                (kind == VALUE_UUID && format->type != BL_KEY_TEXT);
        if (!lookup->hasher.hash_value || !is_allowed)
            return set_column_error(
                lookup, "so omit --key-type, which selects text, hex or uuid for a BINARY column",
                error);
    }
    lookup->probes_untrimmed_fields = has_bytes && format->column && format->separator != ' ';
    format->keeps_blank_fields = lookup->probes_untrimmed_fields;
    format->type = BL_KEY_TEXT;
    return true;
}

static bool load_filters(parquet_lookup *lookup, GError **error) {
    const parquet_selection *selection = &lookup->selection;
    const size_t count = selection->row_groups.end - selection->row_groups.start;
    lookup->filters = g_new0(bl_filter *, count);
    lookup->row_group_count = count;
    memory_limit limit = {}; /* read once the filters are large, since that slows start-up */
    for (size_t i = 0; i < count; i++) {
        if (!read_parquet_filter(selection->file, selection->row_groups.start + i,
                                 selection->columns.start, &lookup->filters[i], error))
            return false;
        lookup->missing_filter_count += !lookup->filters[i];
        const uint64_t loaded_bytes = selection->file->loaded_bytes;
        if (loaded_bytes >= MIN_CHECKED_BYTES && !limit.limited_by) {
            limit = get_available_memory("/");
            limit.bytes += MIN(loaded_bytes, UINT64_MAX - limit.bytes);
        }
        if (limit.limited_by && !check_memory_limit(limit, loaded_bytes, error))
            return false;
    }
    return true;
}

parquet_lookup *create_parquet_lookup(const option_set *options, const char *path,
                                      key_format *format, GError **error) {
    g_autoptr(parquet_lookup) lookup = g_new0(parquet_lookup, 1);
    *format = (key_format){};
    if (!read_key_options(options, format, error) ||
        !open_parquet_selection(options, path, &lookup->selection, error))
        return nullptr;
    const parquet_footer *footer = &lookup->selection.file->footer;
    if (!has_option(options, "parquet-column")) {
        g_autofree char *description = describe_filtered_columns(footer);
        set_error(error, "%s is a Parquet file, so set --parquet-column; %s", path, description);
        return nullptr;
    }
    lookup->column = get_parquet_column(footer, lookup->selection.columns.start);
    return select_hasher(options, lookup, format, error) && load_filters(lookup, error)
               ? g_steal_pointer(&lookup)
               : nullptr;
}

void free_parquet_lookup(parquet_lookup *lookup) {
    for (size_t i = 0; i < lookup->row_group_count; i++)
        bl_free(lookup->filters[i]);
    g_free(lookup->filters);
    clear_parquet_selection(&lookup->selection);
    g_free(lookup);
}

void warn_of_missing_filters(const parquet_lookup *lookup) {
    if (lookup->missing_filter_count == 0)
        return;
    g_autofree char *name = format_column_path(lookup->column);
    print_diagnostic("%s: column '%s' has no filter in %s of %s, so any value may be present",
                     lookup->selection.file->path, name,
                     format_count(lookup->missing_filter_count).text,
                     format_plural(lookup->row_group_count, "row group").text);
}

/* Restores the spaces that the reader removed around an unquoted CSV field. */
static bl_key get_untrimmed_field(bl_key field, bl_key record) {
    const char *start = field.data;
    const char *end = start + field.size_bytes;
    const char *record_end = (const char *)record.data + record.size_bytes;
    if ((uintptr_t)start - (uintptr_t)record.data > record.size_bytes) /* an unescaped copy */
        return field;
    while (start > (const char *)record.data && start[-1] == ' ')
        start--;
    while (end < record_end && *end == ' ')
        end++;
    return (bl_key){start, (size_t)(end - start)};
}

/* Spaces around a string in CSV may be padding, or part of the stored value. */
static size_t hash_key(const parquet_lookup *lookup, const record_batch *batch, size_t index,
                       uint64_t *hashes) {
    const parquet_type *type = &lookup->column->type;
    const bl_key key = batch->keys[index];
    const size_t count = lookup->hasher.hash_value(type, key, hashes);
    if (!lookup->probes_untrimmed_fields)
        return count;
    const bl_key field = get_untrimmed_field(key, batch->records[index]);
    return field.size_bytes == key.size_bytes
               ? count
               : count + lookup->hasher.hash_value(type, field, hashes + count);
}

static bool set_value_error(const parquet_lookup *lookup, const record_batch *batch, size_t index,
                            GError **error) {
    g_autofree char *name = format_column_path(lookup->column);
    g_autofree char *reason =
        g_strdup_printf("is not a value of column '%s', of type %s: expected %s", name,
                        format_parquet_type(&lookup->column->type).text, lookup->hasher.syntax);
    return set_key_error(batch, index, reason, error);
}

static void set_bit(uint8_t *bits, size_t index) {
    bits[index / 8] |= (uint8_t)(1U << index % 8);
}

/* Advances `chunk` to the next keys. Each chunk but the last has a multiple of 8 keys. */
static bool hash_next_chunk(const parquet_lookup *lookup, const record_batch *batch,
                            hash_chunk *chunk, GError **error) {
    chunk->start_index += chunk->key_count;
    memset(chunk->unbounded_bits, 0, sizeof chunk->unbounded_bits);
    const size_t max_key_count = MIN(batch->count - chunk->start_index, CHUNK_HASH_COUNT);
    size_t hash_count = 0;
    size_t offset = 0;
    for (; offset < max_key_count &&
           (offset % 8 != 0 || hash_count + 8 * MAX_KEY_HASH_COUNT <= CHUNK_HASH_COUNT);
         offset++) {
        const size_t index = chunk->start_index + offset;
        size_t count = hash_key(lookup, batch, index, chunk->hashes + hash_count);
        if (count == 0)
            return set_value_error(lookup, batch, index, error);
        if (count == UNBOUNDED_HASH_COUNT) {
            set_bit(chunk->unbounded_bits, offset);
            continue;
        }
        chunk->key_offsets[hash_count++] = (uint16_t)offset;
        while (--count > 0)
            chunk->key_offsets[hash_count++] = (uint16_t)offset;
    }
    chunk->key_count = offset;
    chunk->hash_count = hash_count;
    return true;
}

/* Sets the bits of the keys that hit. With `removes_hits`, later filters get only the other hashes.
 */
static void probe_filter(const bl_filter *filter, hash_chunk *chunk, bool removes_hits,
                         uint8_t *key_bits) {
    uint8_t hit_bits[CHUNK_HASH_COUNT / 8] = {};
    if (bl_may_contain_hash_many(filter, chunk->hashes, chunk->hash_count, hit_bits) == 0)
        return;
    uint16_t hit_indexes[CHUNK_HASH_COUNT];
    size_t hit_count = 0;
    bit_iterator iterator = {hit_bits, .bit_count = chunk->hash_count};
    for (size_t index = 0; find_next_bit(&iterator, &index);) {
        set_bit(key_bits, chunk->key_offsets[index]);
        hit_indexes[hit_count++] = (uint16_t)index;
    }
    /* In descending order, so that the last hash is never a hit that has yet to be removed. */
    while (removes_hits && hit_count > 0) {
        const size_t index = hit_indexes[--hit_count];
        const size_t last_index = --chunk->hash_count;
        chunk->hashes[index] = chunk->hashes[last_index];
        chunk->key_offsets[index] = chunk->key_offsets[last_index];
    }
}

/* Writes the bits of the chunk's keys for the union of `count` row groups. */
static void probe_row_groups(bl_filter *const *filters, size_t count, hash_chunk *chunk,
                             uint8_t *key_bits) {
    memcpy(key_bits, chunk->unbounded_bits, div_ceil(chunk->key_count, 8));
    for (size_t i = 0; i < count && chunk->hash_count > 0; i++)
        probe_filter(filters[i], chunk, i + 1 < count, key_bits);
}

bool look_up_parquet_batch(const parquet_lookup *lookup, const record_batch *batch,
                           uint8_t *hit_bits, size_t *hit_count, GError **error) {
    hash_chunk chunk;
    chunk.start_index = chunk.key_count = *hit_count = 0;
    const bool is_constant = lookup->missing_filter_count > 0 || lookup->row_group_count == 0;
    while (chunk.start_index + chunk.key_count < batch->count) {
        if (!hash_next_chunk(lookup, batch, &chunk, error))
            return false;
        uint8_t *key_bits = hit_bits + chunk.start_index / 8;
        const size_t size_bytes = div_ceil(chunk.key_count, 8);
        if (is_constant) {
            memset(key_bits, lookup->row_group_count > 0 ? 0xff : 0, size_bytes);
            *hit_count += lookup->row_group_count > 0 ? chunk.key_count : 0;
            continue;
        }
        probe_row_groups(lookup->filters, lookup->row_group_count, &chunk, key_bits);
        for (size_t i = 0; i < size_bytes; i++)
            *hit_count += (size_t)__builtin_popcount(key_bits[i]);
    }
    return true;
}

static const bl_key empty_value = {"", 0};
static const record_batch empty_value_batch = {&empty_value, &empty_value, .count = 1};

bool may_contain_empty_value(const parquet_lookup *lookup) {
    uint8_t hit_bits = 0;
    size_t hit_count = 0;
    return look_up_parquet_batch(lookup, &empty_value_batch, &hit_bits, &hit_count, nullptr) &&
           hit_count > 0;
}

static void free_string(void *text) {
    if (text)
        g_string_free(text, true);
}

/* Returns a GString such as "0,3" for each key of the chunk, or null if no row group has it. */
static GPtrArray *list_row_groups(const parquet_lookup *lookup, hash_chunk *chunk) {
    GPtrArray *lists = g_ptr_array_new_with_free_func(free_string);
    g_ptr_array_set_size(lists, (int)chunk->key_count);
    for (size_t group = 0; group < lookup->row_group_count; group++) {
        uint8_t key_bits[CHUNK_HASH_COUNT / 8];
        memset(key_bits, 0xff, sizeof key_bits);
        if (lookup->filters[group])
            probe_row_groups(&lookup->filters[group], 1, chunk, key_bits);
        char number[sizeof ",4294967295"];
        const int length = snprintf(number, sizeof number, ",%u",
                                    (guint)(lookup->selection.row_groups.start + group));
        bit_iterator iterator = {key_bits, .bit_count = chunk->key_count};
        for (size_t offset = 0; find_next_bit(&iterator, &offset);) {
            if (lists->pdata[offset])
                g_string_append_len(lists->pdata[offset], number, length);
            else
                lists->pdata[offset] = g_string_new(number + 1);
        }
    }
    return lists;
}

typedef struct list_writer {
    const record_batch *batch;
    char terminator;
    const GString *empty_value_list; /* for the rows without a key; may be null */
    size_t keyless_index;
} list_writer;

static void write_record(const list_writer *writer, const char *prefix, bl_key record) {
    const char *start = record.data;
    const bool has_terminator = writer->batch->reader != nullptr;
    fputs_unlocked(prefix, stdout);
    fputc_unlocked('\t', stdout);
    fwrite_unlocked(start, 1,
                    has_terminator ? (size_t)(get_record_end(record) - start) : record.size_bytes,
                    stdout);
    if (!has_terminator)
        fputc_unlocked(writer->terminator, stdout);
}

/* Writes those that precede the address `end`, or all if that is null. */
static void write_keyless_records(list_writer *writer, const void *end) {
    const record_batch *batch = writer->batch;
    while (writer->empty_value_list && writer->keyless_index < batch->keyless_count &&
           (!end || batch->keyless_records[writer->keyless_index].data < end))
        write_record(writer, writer->empty_value_list->str,
                     batch->keyless_records[writer->keyless_index++]);
}

bool print_row_group_lists(const parquet_lookup *lookup, const record_batch *batch, char terminator,
                           GError **error) {
    hash_chunk chunk = {};
    g_autoptr(GPtrArray) empty_value_lists =
        batch->keyless_count > 0 && hash_next_chunk(lookup, &empty_value_batch, &chunk, nullptr)
            ? list_row_groups(lookup, &chunk)
            : nullptr;
    list_writer writer = {batch, terminator,
                          .empty_value_list =
                              empty_value_lists ? *empty_value_lists->pdata : nullptr};
    if (batch->header.data)
        write_record(&writer, "row_groups", batch->header);
    for (chunk.key_count = 0; chunk.start_index + chunk.key_count < batch->count;) {
        if (!hash_next_chunk(lookup, batch, &chunk, error))
            return false;
        g_autoptr(GPtrArray) lists = list_row_groups(lookup, &chunk);
        for (size_t i = 0; i < chunk.key_count; i++) {
            const GString *list = lists->pdata[i];
            const bl_key record = batch->records[chunk.start_index + i];
            write_keyless_records(&writer, record.data);
            if (list)
                write_record(&writer, list->str, record);
        }
    }
    write_keyless_records(&writer, nullptr);
    return true;
}
