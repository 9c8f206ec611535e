// Converts a bitmap to a selection vector: the indexes of its set bits.
#include <array>

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace { // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

// For each byte value, the indexes of its set bits, and then zeros.
alignas(8) constexpr auto kSetBitIndexes = [] {
    std::array<std::array<uint8_t, 8>, 256> table{};
    for (size_t byte = 0; byte < table.size(); byte++) {
        for (size_t rest = byte, count = 0; rest != 0; rest &= rest - 1)
            table[byte][count++] = static_cast<uint8_t>(std::countr_zero(rest));
    }
    return table;
}();

// Writes first_index + i for each set bit i < count, and returns their number. It has no branch on
// the bits, and may overwrite all `count` entries of `indexes`.
template <bool kPrefetchesOutput>
HWY_INLINE size_t SelectSetBits(const uint8_t *bits, size_t count, uint32_t first_index,
                                uint32_t *indexes) {
    const hn::CappedTag<uint32_t, 8> d;
    const hn::Rebind<uint8_t, decltype(d)> d8;
    auto base = hn::Set(d, first_index);
    uint32_t *next = indexes;
#pragma GCC unroll 4
    for (size_t i = 0; i < count / 8; i++) {
        const size_t byte = bits[i];
        if (kPrefetchesOutput)
            PrefetchAtOffset(next, kKeyPrefetchBytes);
        for (size_t lane = 0; lane < 8; lane += hn::Lanes(d)) {
            const auto bit_indexes = hn::LoadU(d8, &kSetBitIndexes[byte][lane]);
            hn::StoreU(hn::Add(base, hn::PromoteTo(d, bit_indexes)), d, next + lane);
        }
        next += hwy::PopCount(byte);
        base = hn::Add(base, hn::Set(d, 8));
    }
    for (size_t i = count - count % 8; i < count; i++) {
        *next = first_index + static_cast<uint32_t>(i);
        next += bits[i / 8] >> i % 8 & 1;
    }
    return static_cast<size_t>(next - indexes);
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
