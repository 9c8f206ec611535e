// Evaluates Ribbon equations with one column in each vector lane. Include ribbon_equation-inl.h
// first.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
// Internal linkage, so that the static library exports nothing from here.
namespace { // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

constexpr uint32_t kWindowStrides = kWindowBlocks - 1;

// The word offsets of the later blocks of a window from its first block.
struct WindowOffsets {
    size_t offsets[kWindowStrides];

    HWY_INLINE void Compute(uint32_t column_count, uint32_t narrow_block_count) {
        BL_UNROLL
        for (uint32_t block = 1; block < kWindowBlocks; block++)
            offsets[block - 1] =
                bl_get_ribbon_word_index({column_count, narrow_block_count}, block);
    }
};

// Returns a vector whose lanes have the parities of the left side of equation i, in the columns
// that start at `words`.
HWY_INLINE BlockVector SumWindow(const auto &equations, size_t i, const uint32_t *words,
                                 const WindowOffsets &window) {
    const BlockTag d;
    BlockVector sum = hn::And(hn::Set(d, equations.GetField(i, 0)), hn::LoadU(d, words));
    BL_UNROLL
    for (size_t block = 1; block < kWindowBlocks; block++)
        sum = XorMasked(sum, equations.GetField(i, block),
                        hn::LoadU(d, words + window.offsets[block - 1]));
    return sum;
}

#if BL_HAVE_SIMD

// SumWindow() for equation pair_index + kMember, whose blocks are `stride` words apart. A lookup is
// bound by its loads, so one load gets two fields of two equations, and shuffles broadcast them.
template <int kMember>
HWY_INLINE BlockVector SumUniformWindow(const auto &equations, size_t pair_index,
                                        const uint32_t *words, size_t stride) {
    const BlockTag d;
    const auto load_fields = [&](const auto &field_pair) BL_INLINE_LAMBDA {
        return hn::BitCast(d, hn::LoadDup128(hn::Repartition<uint64_t, BlockTag>(),
                                             &field_pair.words[pair_index]));
    };
    const auto sum_two_blocks = [&](BlockVector fields, const uint32_t *block) BL_INLINE_LAMBDA {
        return hn::Xor(
            hn::And(hn::Broadcast<2 * kMember>(fields), hn::LoadU(d, block)),
            hn::And(hn::Broadcast<2 * kMember + 1>(fields), hn::LoadU(d, block + stride)));
    };
    const uint32_t *third_block = OptimizationBarrier(words + 2 * stride);
    return XorMasked(hn::Xor(sum_two_blocks(load_fields(equations.field_pairs[0]), words),
                             sum_two_blocks(load_fields(equations.field_pairs[1]), third_block)),
                     equations.GetField(pair_index + kMember, 4),
                     hn::LoadU(d, third_block + 2 * stride));
}

#endif

// Returns a bit for each of at most 32 lanes.
template <class D>
HWY_INLINE uint32_t GetMaskBits(D d, hn::Mask<D> mask) {
    uint8_t bytes[8] = {};
    hn::StoreMaskBits(d, mask, bytes);
    uint32_t bits = 0;
    hwy::CopyBytes<(hn::MaxLanes(D()) + 7) / 8>(bytes, &bits);
    return bits;
}

// Returns the parity of lane i in bit i.
HWY_INLINE uint32_t ComputeParityBits(BlockVector sum) {
    const hn::RebindToSigned<BlockTag> d;
    const auto parities = hn::BitCast(d, ComputeParityInTopBit(sum));
#if HWY_ARCH_X86 && BL_HAVE_SIMD
    return GetMaskBits(d, hn::MaskFromVec(parities)); // an x86 mask is read from the top bits alone
#else
    return GetMaskBits(d, hn::Lt(parities, hn::Zero(d)));
#endif
}

#if BL_HAVE_SIMD

// Returns the parity bits of four vectors, those of `a` first. Two rounds of a transposition fold
// each lane to a byte, so the last steps serve all four.
HWY_INLINE uint32_t ComputeParityBits(BlockVector a, BlockVector b, BlockVector c, BlockVector e) {
    const BlockTag d;
    const hn::Repartition<uint8_t, BlockTag> d8;
    const hn::Repartition<uint64_t, BlockTag> d64;
    const auto transpose_bytes = [&](BlockVector lanes) BL_INLINE_LAMBDA {
        alignas(16) static constexpr uint8_t kIndexes[] = {0, 4, 8,  12, 1, 5, 9,  13,
                                                           2, 6, 10, 14, 3, 7, 11, 15};
        return hn::BitCast(
            d, hn::TableLookupBytes(hn::BitCast(d8, lanes), hn::LoadDup128(d8, kIndexes)));
    };
    const auto fold = [](auto tag, BlockVector x, BlockVector y) BL_INLINE_LAMBDA {
        return hn::BitCast(
            BlockTag(),
            hn::Xor(hn::InterleaveLower(tag, hn::BitCast(tag, x), hn::BitCast(tag, y)),
                    hn::InterleaveUpper(tag, hn::BitCast(tag, x), hn::BitCast(tag, y))));
    };
    BlockVector folded = fold(d64, fold(d, transpose_bytes(a), transpose_bytes(b)),
                              fold(d, transpose_bytes(c), transpose_bytes(e)));
    if constexpr (kBlockLanes == 8) {
        alignas(32) static constexpr int32_t kLaneOrder[] = {0, 4, 1, 5, 2, 6, 3, 7};
        folded = hn::TableLookupLanes(folded, hn::SetTableIndices(d, kLaneOrder));
    }
    alignas(16) static constexpr uint8_t kNibbleParities[] = {0, 255, 255, 0, 255, 0,   0, 255, 255,
                                                              0, 0,   255, 0, 255, 255, 0};
    const auto nibbles =
        hn::And(hn::BitCast(d8, hn::Xor(folded, hn::ShiftRight<4>(folded))), hn::Set(d8, 15));
    return GetMaskBits(
        d8, hn::MaskFromVec(hn::TableLookupBytes(hn::LoadDup128(d8, kNibbleParities), nibbles)));
}

#endif

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
