// Back-substitution: solves a banded Ribbon system from its last slot to its first, with one column
// in each vector lane.
#define HWY_TARGET_INCLUDE "kernels/alternatives/ribbon_back_substitution.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/alternatives/ribbon_system.h"

#include "kernels/alternatives/ribbon_equation-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

// Solves one vector of columns, from `first_column` on.
void SolveColumns(const bl_ribbon_system &system, bl_ribbon_layout layout, uint64_t first_block,
                  uint32_t first_column, uint32_t *solution) {
    const BlockTag d;
    const BlockVector column_bits = hn::Shl(hn::Set(d, 1), hn::Iota(d, first_column));
    BlockVector block1 = hn::Zero(d); // the four blocks after the current one
    BlockVector block2 = block1;
    BlockVector block3 = block1;
    BlockVector block4 = block1;
    for (uint64_t block = system.block_count; block-- > 0;) {
        BlockVector block0 = hn::Zero(d);
        BlockVector slot_bit = hn::Set(d, 0x80000000);
        for (size_t slot = kBlockSlots; slot-- > 0;) {
            const bl_ribbon_row &row = system.rows[block * kBlockSlots + slot];
            BlockVector sum = hn::And(hn::Set(d, row.result), column_bits);
            sum = XorMasked(sum, row.coefficients[4], block4);
            sum = XorMasked(sum, row.coefficients[3], block3);
            sum = XorMasked(sum, row.coefficients[2], block2);
            sum = XorMasked(sum, row.coefficients[1], block1);
            sum = XorMasked(sum, row.coefficients[0], block0);
            const auto parity = hn::BroadcastSignBit(
                hn::BitCast(hn::RebindToSigned<BlockTag>(), ComputeParityInTopBit(sum)));
            block0 = hn::Or(block0, hn::And(hn::BitCast(d, parity), slot_bit));
            slot_bit = hn::ShiftRight<1>(slot_bit);
        }
        block4 = block3;
        block3 = block2;
        block2 = block1;
        block1 = block0;

        // A vector store would overwrite the next block, which may be another thread's.
        alignas(32) uint32_t words[kMaxBlockLanes];
        hn::Store(block0, d, words);
        const uint64_t first_index =
            bl_get_ribbon_word_index(layout, first_block + block) + first_column;
        const uint64_t end_index = bl_get_ribbon_word_index(layout, first_block + block + 1);
        for (size_t lane = 0; lane < kBlockLanes && first_index + lane < end_index; lane++)
            solution[first_index + lane] = words[lane];
    }
}

void BackSubstitute(const bl_ribbon_system *system, bl_ribbon_layout layout, uint64_t first_block,
                    uint8_t *cells) {
    for (size_t column = 0; column < layout.column_count; column += kBlockLanes)
        SolveColumns(*system, layout, first_block, static_cast<uint32_t>(column),
                     reinterpret_cast<uint32_t *>(cells));
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_DEFINE_DISPATCH(BackSubstitute)

bl_back_substitute_fn *bl_select_back_substitution_kernel(const bl_isa *isa) {
    return BL_DISPATCH(BackSubstitute, isa);
}
#endif
