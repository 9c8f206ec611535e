// Loads and stores at any bit index. Each accesses eight bytes, so the array needs padding.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {

// Returns at least 57 bits, from `bit_index` on.
HWY_INLINE uint64_t LoadBits(const uint8_t *bytes, uint64_t bit_index) {
    uint64_t word = 0;
    hwy::CopyBytes<sizeof word>(bytes + bit_index / 8, &word);
    return word >> bit_index % 8;
}

// `bits` is below 2^57.
HWY_INLINE void XorBits(uint8_t *bytes, uint64_t bit_index, uint64_t bits) {
    const uint64_t word = LoadBits(bytes, bit_index / 8 * 8) ^ bits << bit_index % 8;
    hwy::CopyBytes<sizeof word>(&word, bytes + bit_index / 8);
}

HWY_INLINE uint64_t GatherBits(ScalarTag, const uint8_t *bytes, uint64_t bit_index,
                               const uint64_t * /*byte_index*/) {
    return LoadBits(bytes, bit_index);
}

HWY_INLINE uint32_t FindZeroLanes(ScalarTag, uint64_t word) {
    return word == 0;
}

#if BL_HAVE_SIMD
// Uses separate loads, since gather instructions are microcoded on AMD and many Intel CPUs.
template <class D>
HWY_INLINE hn::Vec<D> GatherWords(D d, const uint8_t *bytes, const uint64_t *byte_indexes) {
#if HWY_HAVE_SCALABLE
    return hn::GatherOffset(d, reinterpret_cast<const uint64_t *>(bytes),
                            hn::BitCast(hn::RebindToSigned<D>(), LoadU(d, byte_indexes)));
#else
    if constexpr (hn::MaxLanes(D()) == 1) {
        return hn::BitCast(d, LoadU(hn::Repartition<uint8_t, D>(), bytes + *byte_indexes));
    } else {
        const hn::Half<D> half;
        return hn::Combine(d, GatherWords(half, bytes, byte_indexes + hn::MaxLanes(half)),
                           GatherWords(half, bytes, byte_indexes));
    }
#endif
}

// LoadBits() for each lane. `byte_indexes` holds bit_indexes / 8.
template <class D>
HWY_INLINE hn::Vec<D> GatherBits(D d, const uint8_t *bytes, hn::Vec<D> bit_indexes,
                                 const uint64_t *byte_indexes) {
    return hn::Shr(GatherWords(d, bytes, byte_indexes), And(bit_indexes, Set(d, 7)));
}

// Returns a mask in which bit i is set if lane i is zero.
template <class D>
HWY_INLINE uint32_t FindZeroLanes(D d, hn::Vec<D> words) {
    uint8_t mask_bytes[8] = {};
    hn::StoreMaskBits(d, hn::Eq(words, hn::Zero(d)), mask_bytes);
    return mask_bytes[0];
}
#endif

} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
