#include "variants/core/column.h"

#include <stdckdint.h>

#include "variants/core/error.h"

static const bl_offset_ops *get_offset_ops(const bl_column_ops *ops, const bl_column *column) {
    return column->kind == BL_COLUMN_OFFSETS32 ? &ops->offsets32 : &ops->offsets64;
}

static int64_t get_offset(const bl_column *column, size_t row) {
    return column->kind == BL_COLUMN_OFFSETS32 ? ((const int32_t *)column->offsets)[row]
                                               : ((const int64_t *)column->offsets)[row];
}

/* ---- Validation ---- */

static bl_status report_invalid_offset(const bl_column *column, bl_error *error) {
    size_t index = 0;
    int64_t min_offset = 0;
    while (get_offset(column, index) >= min_offset)
        min_offset = get_offset(column, index++);
    return bl_fail(error, BL_INVALID,
                   "column offset %zu is %" PRId64 ", which is less than %" PRId64, index,
                   get_offset(column, index), min_offset);
}

static bl_status validate_offsets(const bl_column_ops *ops, const bl_column *column,
                                  bl_error *error) {
    const size_t offset_bytes =
        column->kind == BL_COLUMN_OFFSETS32 ? sizeof(int32_t) : sizeof(int64_t);
    if (column->offsets == nullptr)
        return bl_fail(error, BL_INVALID, "column offsets are NULL");
    if (((uintptr_t)column->offsets & (offset_bytes - 1)) != 0)
        return bl_fail(error, BL_INVALID, "column offsets are not aligned to %zu bytes",
                       offset_bytes);
    if (get_offset_ops(ops, column)->classify(column->offsets, 0, column->count) ==
        BL_OFFSETS_INVALID)
        return report_invalid_offset(column, error);
    return BL_OK;
}

bl_status bl_validate_column(const bl_column_ops *ops, const bl_column *column, bl_error *error) {
    if (column->kind < BL_COLUMN_FIXED_WIDTH || column->kind > BL_COLUMN_OFFSETS64)
        return bl_fail(error, BL_INVALID, "column kind %d is unknown", (int)column->kind);
    if (column->count == 0)
        return BL_OK;
    if (column->count > BL_MAX_KEYS)
        return bl_fail(error, BL_INVALID, "column count %zu exceeds 2^48", column->count);
    if (column->validity != nullptr && column->validity_offset > PTRDIFF_MAX)
        return bl_fail(error, BL_INVALID, "column validity_offset %zu is too large",
                       column->validity_offset);
    ptrdiff_t data_bytes;
    if (column->kind != BL_COLUMN_FIXED_WIDTH) {
        BL_RETURN_IF_ERROR(validate_offsets(ops, column, error));
        data_bytes = get_offset(column, column->count) - get_offset(column, 0);
    } else if (ckd_mul(&data_bytes, column->count, column->width_bytes)) {
        return bl_fail(error, BL_INVALID, "column of %zu rows with width_bytes %zu is too large",
                       column->count, column->width_bytes);
    }
    if (column->data == nullptr && data_bytes > 0)
        return bl_fail(error, BL_INVALID, "column data is NULL, but has %td bytes", data_bytes);
    return BL_OK;
}

/* ---- Reading ---- */

/* A hasher that encodes keys would encode the bits of a double as those of an integer. */
static bool has_u64_keys(const bl_filter *filter, const bl_column *column) {
    return bl_infer_column_key_type(column) == BL_KEY_U64 &&
           !(filter->config.hasher->encodes_integers &&
             filter->hash_context.key_type == BL_KEY_F64);
}

static bool is_u64_aligned(const void *data) {
    return (uintptr_t)data % alignof(uint64_t) == 0;
}

bl_key_view bl_view_rows(const bl_filter *filter, const bl_column *column, size_t first_row,
                         size_t count) {
    if (count > 0 && has_u64_keys(filter, column) && column->validity == nullptr &&
        is_u64_aligned(column->data))
        return bl_view_integers((const uint64_t *)column->data + first_row, count);
    return (bl_key_view){BL_KEY_KIND_COLUMN, .column = column, .count = count,
                         .first_row = first_row};
}

static bl_key get_row(const bl_column *column, size_t row) {
    const uint8_t *data = column->data;
    if (data == nullptr)
        return (bl_key){"", 0};
    if (column->kind == BL_COLUMN_FIXED_WIDTH)
        return (bl_key){data + row * column->width_bytes, column->width_bytes};
    const int64_t offset = get_offset(column, row);
    return (bl_key){data + offset, (size_t)(get_offset(column, row + 1) - offset)};
}

static void convert_all_rows(const bl_column_ops *ops, const bl_row_range *rows, bl_key *keys) {
    const bl_column *column = rows->column;
    if (column->kind != BL_COLUMN_FIXED_WIDTH && column->data != nullptr) {
        get_offset_ops(ops, column)
            ->convert_to_keys(column->data, column->offsets, rows->first_row, rows->count, keys);
        return;
    }
    const bl_key first = get_row(column, rows->first_row);
    for (size_t i = 0; i < rows->count; i++)
        keys[i] = (bl_key){(const uint8_t *)first.data + i * first.size_bytes, first.size_bytes};
}

/* `entries` has one entry of 8 or 16 bytes for each row. Returns the number that remain. */
static size_t remove_null_entries(const bl_column_ops *ops, const bl_row_range *rows, void *entries,
                                  size_t entry_bytes) {
    const bl_column *column = rows->column;
    if (column->validity == nullptr)
        return rows->count;
    uint8_t bits[BL_HASH_CHUNK_KEYS / 8];
    memset(bits, UINT8_MAX, sizeof bits);
    const size_t count = ops->mask_bits(bits, rows->count, column->validity,
                                        column->validity_offset + rows->first_row);
    if (count == rows->count)
        return count;
    uint32_t indexes[BL_HASH_CHUNK_KEYS];
    ops->select_bits(bits, rows->count, 0, indexes);
    uint8_t *bytes = entries;
    for (size_t i = 0; entry_bytes == 8 && i < count; i++)
        memmove(bytes + 8 * i, bytes + (size_t)8 * indexes[i], 8);
    for (size_t i = 0; entry_bytes == 16 && i < count; i++)
        memmove(bytes + 16 * i, bytes + (size_t)16 * indexes[i], 16);
    return count;
}

size_t bl_convert_rows(const bl_filter *filter, const bl_row_range *rows, bl_key *keys) {
    const bl_column_ops *ops = filter->hash_context.column_ops;
    convert_all_rows(ops, rows, keys);
    return remove_null_entries(ops, rows, keys, sizeof *keys);
}

static void hash_integer_rows(const bl_filter *filter, const bl_row_range *rows, uint64_t *hashes) {
    uint64_t aligned_copy[BL_HASH_CHUNK_KEYS];
    const void *integers = get_row(rows->column, rows->first_row).data;
    if (!is_u64_aligned(integers))
        integers = memcpy(aligned_copy, integers, rows->count * sizeof *aligned_copy);
    filter->config.hasher->hash_u64_batch(&filter->hash_context, integers, rows->count, hashes);
}

/* Returns false if the hasher takes only bl_key, or the rows exceed 32-bit offsets. */
static bool try_hash_in_place(const bl_filter *filter, const bl_row_range *rows, uint64_t *hashes) {
    const bl_hasher *hasher = filter->config.hasher;
    const bl_hash_context *context = &filter->hash_context;
    const bl_column *column = rows->column;
    if (hasher->hash_fixed_width == nullptr)
        return false;
    const bl_key first = get_row(column, rows->first_row);
    if (column->kind == BL_COLUMN_FIXED_WIDTH || column->data == nullptr) {
        hasher->hash_fixed_width(context, first.data, first.size_bytes, rows->count, hashes);
        return true;
    }
    const size_t total_bytes = (size_t)(get_offset(column, rows->first_row + rows->count) -
                                        get_offset(column, rows->first_row));
    if (total_bytes > UINT32_MAX)
        return false;
    /* Strings such as UUIDs often have one size. The total rules that out without a scan. */
    if (total_bytes == rows->count * first.size_bytes &&
        get_offset_ops(context->column_ops, column)
                ->classify(column->offsets, rows->first_row, rows->count) == BL_OFFSETS_UNIFORM) {
        hasher->hash_fixed_width(context, first.data, first.size_bytes, rows->count, hashes);
    } else if (hasher->hash_offsets == nullptr) {
        return false;
    } else if (column->kind == BL_COLUMN_OFFSETS32) {
        hasher->hash_offsets(context, column->data,
                             (const uint32_t *)column->offsets + rows->first_row, rows->count,
                             hashes);
    } else {
        uint32_t offsets[BL_HASH_CHUNK_KEYS + 1];
        context->column_ops->narrow_offsets((const int64_t *)column->offsets + rows->first_row,
                                            rows->count, offsets);
        hasher->hash_offsets(context, first.data, offsets, rows->count, hashes);
    }
    return true;
}

static void hash_converted_rows(const bl_filter *filter, const bl_row_range *rows,
                                uint64_t *hashes) {
    const bl_hasher *hasher = filter->config.hasher;
    for (size_t first = 0; first < rows->count; first += BL_ROW_CHUNK_KEYS) {
        bl_key keys[BL_ROW_CHUNK_KEYS];
        const bl_row_range chunk = {rows->column, rows->first_row + first,
                                    bl_min_u64(rows->count - first, BL_ROW_CHUNK_KEYS)};
        convert_all_rows(filter->hash_context.column_ops, &chunk, keys);
        hasher->hash_batch(&filter->hash_context, keys, chunk.count,
                           hashes + first * hasher->word_count);
    }
}

/* Hashing the nulls too keeps the rows consecutive, which is faster unless most are null. */
size_t bl_hash_rows(const bl_filter *filter, const bl_row_range *rows, uint64_t *hashes) {
    if (rows->count == 0)
        return 0;
    if (has_u64_keys(filter, rows->column))
        hash_integer_rows(filter, rows, hashes);
    else if (!try_hash_in_place(filter, rows, hashes))
        hash_converted_rows(filter, rows, hashes);
    return remove_null_entries(filter->hash_context.column_ops, rows, hashes,
                               filter->config.hasher->word_count * sizeof *hashes);
}
