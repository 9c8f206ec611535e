/* Public columnar calls. */
#include "variants/core/error.h"
#include "variants/core/insert_batch.h"
#include "variants/core/insert_concurrent.h"

/* A lookup with nulls or a selection vector takes this many rows at a time. Each chunk restarts
 * the kernel's prefetching, so it is much longer than the prefetch distance. */
constexpr size_t LOOKUP_CHUNK_ROWS = 16384;

bl_status bl_check_column(const bl_column *column, bl_error *error) {
    return bl_validate_column(bl_select_column_kernel(bl_get_isa(0)), column, error);
}

static bl_status validate_column(const bl_filter *filter, const bl_column *column) {
    return bl_validate_column(filter->hash_context.column_ops, column, nullptr);
}

static bl_key_view view_column(const bl_filter *filter, const bl_column *column) {
    return bl_view_rows(filter, column, 0, column->count);
}

bl_status bl_add_column(bl_filter *filter, const bl_column *column) {
    BL_RETURN_IF_ERROR(validate_column(filter, column));
    const bl_key_view rows = view_column(filter, column);
    return bl_insert_keys(filter, &rows);
}

bl_status bl_add_column_concurrent(bl_filter *filter, const bl_column *column) {
    BL_RETURN_IF_ERROR(validate_column(filter, column));
    return bl_insert_concurrent(filter, bl_record_keys(filter, view_column(filter, column)));
}

bl_status bl_add_column_parallel(bl_filter *filter, const bl_column *column, uint32_t threads) {
    BL_RETURN_IF_ERROR(validate_column(filter, column));
    return bl_insert_parallel(filter, bl_record_keys(filter, view_column(filter, column)), threads);
}

bl_status bl_build_column_parallel(bl_filter *filter, const bl_column *column, uint32_t threads) {
    BL_RETURN_IF_ERROR(validate_column(filter, column));
    return bl_build_from_keys(filter, view_column(filter, column), threads);
}

bl_status bl_build_column(bl_filter *filter, const bl_column *column) {
    return bl_build_column_parallel(filter, column, 1);
}

size_t bl_hash_column(const bl_filter *filter, const bl_column *column, uint64_t *hashes) {
    if (validate_column(filter, column) != BL_OK)
        return BL_BAD_COLUMN;
    return bl_hash_keys(filter, view_column(filter, column), hashes);
}

static size_t look_up_rows(const bl_filter *filter, const bl_column *column, size_t first_row,
                           size_t row_count, uint8_t *hit_bits) {
    const bl_key_view rows = bl_view_rows(filter, column, first_row, row_count);
    return bl_look_up_keys(filter, &rows, hit_bits);
}

/* Nulls are looked up too, and then masked. */
static size_t look_up_chunk(const bl_filter *filter, const bl_column *column, size_t first_row,
                            size_t row_count, uint8_t *hit_bits) {
    if (column->validity == nullptr)
        return look_up_rows(filter, column, first_row, row_count, hit_bits);
    bl_column all_rows = *column;
    all_rows.validity = nullptr;
    look_up_rows(filter, &all_rows, first_row, row_count, hit_bits);
    return filter->hash_context.column_ops->mask_bits(hit_bits, row_count, column->validity,
                                                      column->validity_offset + first_row);
}

size_t bl_may_contain_column(const bl_filter *filter, const bl_column *column, uint8_t *hit_bits) {
    if (validate_column(filter, column) != BL_OK)
        return BL_BAD_COLUMN;
    if (column->validity == nullptr)
        return look_up_rows(filter, column, 0, column->count, hit_bits);
    size_t hit_count = 0;
    for (size_t first = 0; first < column->count; first += LOOKUP_CHUNK_ROWS) {
        uint8_t scratch_bits[LOOKUP_CHUNK_ROWS / 8];
        hit_count += look_up_chunk(filter, column, first,
                                   bl_min_u64(column->count - first, LOOKUP_CHUNK_ROWS),
                                   hit_bits != nullptr ? hit_bits + first / 8 : scratch_bits);
    }
    return hit_count;
}

size_t bl_select_column(const bl_filter *filter, const bl_column *column, uint32_t *hit_indexes) {
    if (column->count > UINT64_C(1) << 32 || validate_column(filter, column) != BL_OK)
        return BL_BAD_COLUMN;
    size_t hit_count = 0;
    for (size_t first = 0; first < column->count; first += LOOKUP_CHUNK_ROWS) {
        uint8_t hit_bits[LOOKUP_CHUNK_ROWS / 8];
        const size_t row_count = bl_min_u64(column->count - first, LOOKUP_CHUNK_ROWS);
        if (look_up_chunk(filter, column, first, row_count, hit_bits) > 0)
            hit_count += filter->hash_context.column_ops->select_bits(
                hit_bits, row_count, (uint32_t)first, hit_indexes + hit_count);
    }
    return hit_count;
}
