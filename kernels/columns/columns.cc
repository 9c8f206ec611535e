// Operations on the offsets and bitmaps of a column.
#include "kernels/columns/columns.h"

#define HWY_TARGET_INCLUDE "kernels/columns/columns.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/columns/selection-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

// These three loops have no branch, and the compiler vectorizes them. `Offset` is unsigned, so that
// invalid offsets wrap instead of overflowing.
template <class Offset>
bl_offset_pattern ClassifyOffsets(const void *untyped_offsets, size_t first_row, size_t count) {
    const Offset *offsets = static_cast<const Offset *>(untyped_offsets) + first_row;
    const Offset first_size = offsets[1] - offsets[0];
    Offset sign_bits = offsets[0];
    Offset size_differences = 0;
    for (size_t i = 0; i < count; i++) {
        const Offset size = offsets[i + 1] - offsets[i];
        sign_bits |= size | offsets[i + 1];
        size_differences |= size ^ first_size;
    }
    if (static_cast<std::make_signed_t<Offset>>(sign_bits) < 0)
        return BL_OFFSETS_INVALID;
    return size_differences == 0 ? BL_OFFSETS_UNIFORM : BL_OFFSETS_MIXED;
}

template <class Offset>
void ConvertToKeys(const uint8_t *data, const void *untyped_offsets, size_t first_row, size_t count,
                   bl_key *HWY_RESTRICT keys) {
    const Offset *offsets = static_cast<const Offset *>(untyped_offsets) + first_row;
    for (size_t i = 0; i < count; i++)
        keys[i] = {data + offsets[i], offsets[i + 1] - offsets[i]};
}

void NarrowOffsets(const int64_t *offsets, size_t count, uint32_t *narrowed) {
    for (size_t i = 0; i <= count; i++)
        narrowed[i] = static_cast<uint32_t>(offsets[i] - offsets[0]);
}

size_t MaskBits(uint8_t *bits, size_t count, const uint8_t *mask, size_t first_mask_bit) {
    mask += first_mask_bit / 8;
    const size_t shift = first_mask_bit % 8;
    size_t set_count = 0;
    // A word needs a ninth byte of the mask, which exists only if more bits follow.
    for (; count > 64; count -= 64, bits += 8, mask += 8) {
        uint64_t word = 0;
        uint64_t mask_word = 0;
        hwy::CopyBytes<8>(bits, &word);
        hwy::CopyBytes<8>(mask, &mask_word);
        word &= mask_word >> shift | uint64_t{mask[8]} << 1 << (63 - shift);
        hwy::CopyBytes<8>(&word, bits);
        set_count += hwy::PopCount(word);
    }
    for (size_t i = 0; 8 * i < count; i++) {
        const size_t bit_count = HWY_MIN(count - 8 * i, 8);
        const uint32_t next_byte = shift + bit_count > 8 ? mask[i + 1] : 0;
        bits[i] &=
            static_cast<uint8_t>((mask[i] | next_byte << 8) >> shift & ((1U << bit_count) - 1));
        set_count += hwy::PopCount(bits[i]);
    }
    return set_count;
}

const bl_column_ops *GetColumnOps() {
    static constexpr bl_column_ops kOps = {{ClassifyOffsets<uint32_t>, ConvertToKeys<uint32_t>},
                                           {ClassifyOffsets<uint64_t>, ConvertToKeys<uint64_t>},
                                           NarrowOffsets,
                                           MaskBits,
                                           SelectSetBits<true>};
    return &kOps;
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_DEFINE_DISPATCH(GetColumnOps)

const bl_column_ops *bl_select_column_kernel(const bl_isa *isa) {
    return BL_DISPATCH(GetColumnOps, isa)();
}
#endif
