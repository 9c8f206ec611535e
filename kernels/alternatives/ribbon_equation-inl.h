// What the Ribbon solver and the Ribbon lookup share. Include ribbon_system.h first.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
// Internal linkage, so that the static library exports nothing from here.
namespace { // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

constexpr size_t kBlockSlots = BL_RIBBON_BLOCK_SLOTS;
constexpr size_t kWindowBlocks = BL_RIBBON_WINDOW_BLOCKS;

// One 32-bit lane for each of several columns, or for each of several equations. A scalable target
// uses 128 bits, so that the lane count is a constant.
constexpr size_t kMaxBlockLanes = 8;
using BlockTag = hn::CappedTag<uint32_t, HWY_ARCH_X86 ? kMaxBlockLanes : 4>;
using BlockVector = hn::Vec<BlockTag>;
constexpr size_t kBlockLanes = hn::MaxLanes(BlockTag());

// Derives an equation from a word, for KeyTag and for ScalarTag. Bit 0 of `low` must be set, and
// only the upper 32 bits of `result` are used.
template <class T>
concept EquationPolicy =
    requires(KeyVector word, KeyVector &low, KeyVector &high, KeyVector &result) {
        T::ExpandWord(KeyTag(), word, low, high, result);
    };

// Equations whose coefficients are aligned to the blocks of their starts. Each has six 32-bit
// fields: the coefficients of each block of its window, then the result.
template <size_t kKeyCount>
struct AlignedEquations {
    static constexpr size_t kResultField = kWindowBlocks;

    WordArray<kKeyCount> field_pairs[3];

    template <EquationPolicy Policy, class D, class V>
    HWY_INLINE void Compute(D d, V word, V start, size_t key_index) {
        V low = word;
        V high = word;
        V result = word;
        Policy::ExpandWord(d, word, low, high, result);
        const V shift = And(start, Set(d, kBlockSlots - 1));
        const V low_carry = ShiftRight<32>(Shl(ShiftRight<32>(low), shift));
        const V high_carry = ShiftRight<32>(Shl(ShiftRight<32>(high), shift));
        StoreU(Shl(low, shift), d, &field_pairs[0].words[key_index]);
        StoreU(Or(Shl(high, shift), low_carry), d, &field_pairs[1].words[key_index]);
        StoreU(Or(high_carry, AndNot(Set(d, UINT32_MAX), result)), d,
               &field_pairs[2].words[key_index]);
    }

    HWY_INLINE uint32_t GetField(size_t key_index, size_t field) const {
        uint32_t value = 0;
        hwy::CopyBytes<4>(field_pairs[field / 2].GetBytes(key_index) + field % 2 * 4, &value);
        return value;
    }
};

// Loads the low and the high halves of kBlockLanes words.
HWY_INLINE void LoadHalves(const uint64_t *words, BlockVector &low, BlockVector &high) {
    alignas(32) uint32_t halves[2 * kBlockLanes];
    hwy::CopyBytes<sizeof halves>(words, halves);
    hn::LoadInterleaved2(BlockTag(), halves, low, high);
}

// Returns the parity of each lane in its top bit. The other bits are unspecified.
HWY_INLINE BlockVector ComputeParityInTopBit(BlockVector bits) {
#if HWY_ARCH_ARM && BL_HAVE_SIMD
    return hn::ShiftLeft<31>(hn::PopulationCount(bits));
#else
    // The multiplication sums the parities of the eight nibbles.
    const BlockTag d;
    bits = hn::Xor(bits, hn::Add(bits, bits));
    bits = hn::Xor(bits, hn::ShiftLeft<2>(bits));
    return hn::Mul(hn::And(bits, hn::Set(d, 0x88888888)), hn::Set(d, 0x11111111));
#endif
}

// Returns sum ^ (word & mask), with `word` in every lane.
HWY_INLINE BlockVector XorMasked(BlockVector sum, uint32_t word, BlockVector mask) {
    return hn::Xor(sum, hn::And(hn::Set(BlockTag(), word), mask));
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
