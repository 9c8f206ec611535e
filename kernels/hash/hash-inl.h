// Derives indexes and probe positions from a hash.
#if HWY_ARCH_ARM_A64
#include <arm_neon.h> // which Highway omits for SVE
#endif

#undef BL_PROBE_ISA
#undef BL_PROBE_HAS_BMI2
#define BL_PROBE_HAS_BMI2 (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)
#if BL_HAVE_SIMD && HWY_ARCH_X86
#define BL_PROBE_ISA (HWY_TARGET <= HWY_AVX2 ? BL_PROBE_ISA_AVX2 : BL_PROBE_ISA_SSSE3)
#elif BL_HAVE_SIMD && HWY_ARCH_ARM_A64
#define BL_PROBE_ISA BL_PROBE_ISA_NEON
#else
#define BL_PROBE_ISA BL_PROBE_ISA_PORTABLE
#endif

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {

// The constants, and the single-key arithmetic, that the inline calls share.
#include "bloomlab_probes.h"

constexpr uint64_t kGoldenRatio64 = 0x9e3779b97f4a7c15;

// Returns an odd multiplier in [2^30, 2^31) from the top bits of `random_bits`.
constexpr Factor31 MakeOddFactor(uint64_t random_bits) {
    return Factor31(static_cast<uint32_t>(random_bits >> 34) | 0x40000001);
}

// Probe positions within a block are the bytes of a pseudorandom word stream seeded by the hash.
constexpr Factor31 kStreamFactor(BL_STREAM_FACTOR);

template <class D, class V>
HWY_INLINE V SeedStream(D d, V low, V high) {
    return Mul(d, Xor(low, high), kStreamFactor);
}

// The low bits of a product depend only on the low bits of `word`, so higher bits are xored in. A
// shift by whole bytes would correlate the probes of bytes 0 and 4, and raise the FPR by up to 1%.
template <class D, class V>
HWY_INLINE V AdvanceStream(D d, V word) {
    return XorShiftRight<BL_STREAM_SHIFT>(Mul(d, word, kStreamFactor));
}

// For range <= 2^23, reducing the upper 32 hash bits gives each index at least 512 values, and
// raises the FPR by less than 0.01%. Larger ranges use all 64 bits: the bias reaches 25% near 2^32.
constexpr uint64_t kMaxRange32 = BL_MAX_RANGE_32;

// Maps a hash to [0, range) by multiply-shift. The index is monotonic in the hash, which
// partitioned builds rely on. kUse32BitRange requires range <= kMaxRange32; Reduce() then leaves
// the index in the high half of its result, and GetIndex() extracts it.
template <bool kUse32BitRange>
class FastRange {
public:
    explicit FastRange(uint64_t range) : range_(range) {}

    template <class D, class V>
    HWY_INLINE V Reduce(D d, V hash) const {
        if (!kUse32BitRange && range_ > kMaxRange32)
            return MulHigh(d, hash, range_);
        const V product = WidenMul32(d, ShiftRight<32>(hash), range_);
        return kUse32BitRange ? product : ShiftRight<32>(product);
    }

    template <size_t kKeyCount>
    static HWY_INLINE uint64_t GetIndex(const WordArray<kKeyCount> &reduced, size_t key_index) {
        if constexpr (kUse32BitRange && kKeyCount > 1) {
            uint32_t high_half = 0;
            hwy::CopyBytes<4>(reduced.GetBytes(key_index) + 4, &high_half);
            return high_half;
        }
        return reduced.words[key_index] >> (kUse32BitRange ? 32 : 0);
    }

private:
    uint64_t range_;
};

} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
