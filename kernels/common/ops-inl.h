// 64-bit arithmetic, overloaded for one key (ScalarTag, uint64_t) and for a vector of keys (KeyTag,
// KeyVector), under Highway's names. Probe positions are computed by one template over these
// overloads, so the scalar and vector paths write the same bits.
#include <bit>
#include <type_traits>

#undef BL_HAVE_SIMD
#define BL_HAVE_SIMD (HWY_TARGET != HWY_SCALAR && HWY_TARGET != HWY_EMU128)

#define BL_INLINE_LAMBDA __attribute__((always_inline)) HWY_ATTR
#define BL_UNROLL _Pragma("GCC unroll 16")

// With interprocedural register allocation, GCC omits VZEROUPPER after a call to a noinline
// function, which makes the caller's SSE code several times slower.
#if HWY_COMPILER_GCC_ACTUAL
#define BL_NOINLINE __attribute__((noipa))
#else
#define BL_NOINLINE HWY_NOINLINE
#endif

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {

namespace hn = hwy::HWY_NAMESPACE;

// Batches are processed in groups of this many keys, whose hit bits fill one byte.
constexpr size_t kGroupSize = 8;

// One word for each key of a group.
template <size_t kKeyCount>
struct alignas(HWY_MIN(kKeyCount, kGroupSize) * sizeof(uint64_t)) WordArray {
    uint64_t words[kKeyCount];

    HWY_INLINE const uint8_t *GetBytes(size_t key_index) const {
        return reinterpret_cast<const uint8_t *>(&words[key_index]);
    }
};

constexpr uint64_t RepeatU8(uint8_t value) {
    return value * UINT64_C(0x0101'0101'0101'0101);
}
constexpr uint64_t RepeatU16(uint16_t value) {
    return value * UINT64_C(0x0001'0001'0001'0001);
}

// Returns `value`, hidden from the optimizer, to prevent a transformation that yields slower code.
template <class T>
HWY_INLINE T OptimizationBarrier(T value) {
    asm("" : "+r"(value));
    return value;
}

// Returns 2 * bits + (word == 0).
HWY_INLINE uint32_t AppendIsZero(uint32_t bits, uint64_t word) {
#if HWY_ARCH_X86
    // Compilers do not use ADC here, and emit twice as many instructions.
    asm("cmp $1, %1; adc %0, %0" : "+r"(bits) : "r"(word) : "cc");
    return bits;
#else
    return 2 * bits + (word == 0);
#endif
}

// A multiplier below 2^31, stored in both halves of a word so that either form can be broadcast
// from memory.
struct Factor31 {
    uint64_t in_low_half;
    uint64_t in_high_half;

    constexpr explicit Factor31(uint32_t value = 1)
        : in_low_half(value), in_high_half(uint64_t{value} << 32) {}
};

struct ScalarTag {};

HWY_INLINE size_t Lanes(ScalarTag) {
    return 1;
}
HWY_INLINE uint64_t Set(ScalarTag, uint64_t value) {
    return value;
}
template <uint64_t kValue>
HWY_INLINE uint64_t LoadConstant(ScalarTag) {
    return kValue;
}
HWY_INLINE uint64_t LoadU(ScalarTag, const uint64_t *source) {
    return *source;
}
HWY_INLINE void StoreU(uint64_t value, ScalarTag, uint64_t *destination) {
    *destination = value;
}
HWY_INLINE void LoadInterleaved2(ScalarTag, const uint64_t *source, uint64_t &a, uint64_t &b) {
    a = source[0];
    b = source[1];
}
HWY_INLINE void StoreInterleaved2(uint64_t a, uint64_t b, ScalarTag, uint64_t *destination) {
    destination[0] = a;
    destination[1] = b;
}
HWY_INLINE uint64_t Add(uint64_t a, uint64_t b) {
    return a + b;
}
HWY_INLINE uint64_t Sub(uint64_t a, uint64_t b) {
    return a - b;
}
HWY_INLINE uint64_t Min(uint64_t a, uint64_t b) {
    return a < b ? a : b;
}
HWY_INLINE uint64_t And(uint64_t a, uint64_t b) {
    return a & b;
}
HWY_INLINE uint64_t AndNot(uint64_t not_a, uint64_t b) {
    return ~not_a & b;
}
HWY_INLINE uint64_t Or(uint64_t a, uint64_t b) {
    return a | b;
}
HWY_INLINE uint64_t Xor(uint64_t a, uint64_t b) {
    return a ^ b;
}
HWY_INLINE uint64_t Shl(uint64_t a, uint64_t bit_count) {
    return a << bit_count;
}
template <int kBitCount>
HWY_INLINE uint64_t ShiftLeft(uint64_t a) {
    return a << kBitCount;
}
template <int kBitCount>
HWY_INLINE uint64_t ShiftRight(uint64_t a) {
    return a >> kBitCount;
}
template <int kBitCount>
HWY_INLINE uint64_t RotateLeft(uint64_t a) {
    return std::rotl(a, kBitCount);
}

// Returns byte kByteIndex of `a`, ANDed with kMask.
template <size_t kByteIndex, uint8_t kMask>
HWY_INLINE uint64_t ExtractMaskedByte(ScalarTag, uint64_t a) {
    return a >> (8 * kByteIndex) & kMask;
}

// Returns the low 64 bits of the product.
HWY_INLINE uint64_t Mul(ScalarTag, uint64_t a, uint64_t factor) {
    return a * factor;
}
HWY_INLINE uint64_t Mul(ScalarTag, uint64_t a, const Factor31 &factor) {
    return a * factor.in_low_half;
}

// Returns the high 64 bits of the product.
HWY_INLINE uint64_t MulHigh(ScalarTag, uint64_t a, uint64_t factor) {
    return static_cast<uint64_t>((static_cast<__uint128_t>(a) * factor) >> 64);
}

// Returns the 64-bit product of the low halves: the only widening multiply that every target has.
HWY_INLINE uint64_t WidenMul32(ScalarTag, uint64_t a, uint64_t factor) {
    return (a & UINT32_MAX) * (factor & UINT32_MAX);
}

#if BL_HAVE_SIMD

using hn::Add, hn::Sub, hn::Min, hn::And, hn::AndNot, hn::Or, hn::Xor;
using hn::Lanes, hn::Set, hn::LoadU, hn::StoreU, hn::LoadInterleaved2, hn::StoreInterleaved2;
using hn::Shl, hn::ShiftLeft, hn::ShiftRight;

using KeyTag = hn::CappedTag<uint64_t, kGroupSize>;
using KeyVector = hn::Vec<KeyTag>;

template <uint64_t kEven, uint64_t kOdd>
alignas(64) static constexpr uint64_t constant_lanes[kGroupSize] = {kEven, kOdd, kEven, kOdd,
                                                                    kEven, kOdd, kEven, kOdd};

template <uint64_t kEven, uint64_t kOdd = kEven>
HWY_INLINE KeyVector LoadConstant(KeyTag d) {
    return hn::Load(d, constant_lanes<kEven, kOdd>);
}

template <int kBitCount>
HWY_INLINE KeyVector RotateLeft(KeyVector a) {
    return hn::RotateRight<64 - kBitCount>(a);
}

// Costs one shuffle per byte, since the calls for all eight bytes share the And.
template <size_t kByteIndex, uint8_t kMask>
HWY_INLINE KeyVector ExtractMaskedByte(KeyTag d, KeyVector a) {
    constexpr uint64_t kIndexes = RepeatU8(0x80) << 8 | kByteIndex;
    const hn::Repartition<uint8_t, KeyTag> d8;
    return hn::BitCast(
        d, hn::TableLookupBytesOr0(hn::BitCast(d8, And(a, LoadConstant<RepeatU8(kMask)>(d))),
                                   hn::BitCast(d8, LoadConstant<kIndexes, kIndexes + 8>(d))));
}

HWY_INLINE KeyVector WidenMul32(KeyTag d, KeyVector a, uint64_t factor) {
    const hn::Repartition<uint32_t, KeyTag> d32;
    return hn::MulEven(hn::BitCast(d32, a), hn::BitCast(d32, Set(d, factor)));
}

HWY_INLINE KeyVector Mul(KeyTag d, KeyVector a, uint64_t factor) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX3
    return hn::Mul(a, Set(d, factor));
#else
    // One 32-bit multiply computes both cross products, whose sum belongs in the high half.
    const hn::Repartition<uint32_t, KeyTag> d32;
    const KeyVector cross = hn::BitCast(
        d, hn::Mul(hn::BitCast(d32, a), hn::BitCast(d32, Set(d, std::rotl(factor, 32)))));
    const KeyVector high = AndNot(Set(d, UINT32_MAX), Add(cross, ShiftLeft<32>(cross)));
    return Add(high, WidenMul32(d, a, factor));
#endif
}

// Three instructions, where a general 64-bit multiply takes seven on AVX2 and NEON.
HWY_INLINE KeyVector Mul(KeyTag d, KeyVector a, const Factor31 &factor) {
    const hn::Repartition<uint32_t, KeyTag> d32;
    const auto high = hn::Mul(hn::BitCast(d32, a), hn::BitCast(d32, Set(d, factor.in_high_half)));
    return hn::BitCast(d, Add(high, hn::BitCast(d32, WidenMul32(d, a, factor.in_low_half))));
}

HWY_INLINE KeyVector MulHigh(KeyTag d, KeyVector a, uint64_t factor) {
    const KeyVector a_high = ShiftRight<32>(a);
    const KeyVector middle =
        Add(WidenMul32(d, a_high, factor), ShiftRight<32>(WidenMul32(d, a, factor)));
    const uint64_t factor_high = factor >> 32;
    if (HWY_LIKELY(factor_high == 0))
        return ShiftRight<32>(middle);
    const KeyVector carry = Add(WidenMul32(d, a, factor_high), And(middle, Set(d, UINT32_MAX)));
    return Add(WidenMul32(d, a_high, factor_high),
               Add(ShiftRight<32>(middle), ShiftRight<32>(carry)));
}

// Returns 2 * bits + (whether `value` has every bit of `mask` set).
template <class D>
HWY_INLINE uint32_t AppendHasAllBits(uint32_t bits, D d, hn::Vec<D> value, hn::Vec<D> mask) {
#if HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2
    // Highway has no PTEST and compilers do not use ADC, so the portable form is 7 instructions.
    if constexpr (sizeof(value) == 32 || hn::MaxLanes(D()) * sizeof(hn::TFromD<D>) == 16) {
        asm("vptest %2, %1; adc %0, %0" : "+r"(bits) : "x"(value.raw), "x"(mask.raw) : "cc");
        return bits;
    }
#endif
    return 2 * bits + hn::AllTrue(d, hn::Eq(AndNot(value, mask), hn::Zero(d)));
}

#else
using KeyTag = ScalarTag;
using KeyVector = uint64_t;
#endif

template <int kBitCount, class V>
HWY_INLINE V XorShiftRight(V x) {
    return Xor(x, ShiftRight<kBitCount>(x));
}

// Calls body(d, index) for each full vector among `count` keys, then for each remaining key.
HWY_INLINE void ForEachVector(size_t count, const auto &body) {
    const KeyTag d;
    size_t index = 0;
    for (; index + Lanes(d) <= count; index += Lanes(d))
        body(d, index);
    for (; index < count; index++)
        body(ScalarTag(), index);
}

} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
