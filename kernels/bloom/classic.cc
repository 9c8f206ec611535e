// The classic filter: probes lie anywhere in an array of bits or counters.
#define HWY_TARGET_INCLUDE "kernels/bloom/classic.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/bloom/unblocked-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

// Probe j selects its cell by (low * bl_classic_factors[j]) ^ high. Unlike with double hashing, no
// two keys share a stride, and since each step has its own factor, no sequence is a shift of
// another.
struct ProbeFactors {
    Factor31 steps[BL_MAX_K]; // the odd multiplier from probe j to probe j + 1

    constexpr ProbeFactors() {
        uint64_t random_bits = 1;
        for (size_t probe = 0; probe < BL_MAX_K; probe++) {
            random_bits *= kGoldenRatio64;
            steps[probe] = MakeOddFactor(random_bits);
        }
    }
};
constexpr ProbeFactors kProbeFactors;

template <bool kUse32BitRange>
struct MultiplicativeScheme : FastRange<kUse32BitRange> {
    explicit MultiplicativeScheme(const bl_storage &storage)
        : FastRange<kUse32BitRange>(storage.m) {}

    static HWY_INLINE uint64_t ComputeState(uint64_t low, uint64_t /*high*/, size_t probe) {
        return low * bl_classic_factors[probe];
    }

    template <class D, class V>
    HWY_INLINE V ComputeNextCell(D d, V &state, V high, size_t probe) const {
        const V cell = this->Reduce(d, Xor(state, high));
        state = Mul(d, state, kProbeFactors.steps[probe]);
        return cell;
    }
};
static_assert(UnblockedScheme<MultiplicativeScheme<true>>);

template <uint32_t kCellBits, bool kUse32BitRange>
constexpr const bl_kernel *kKernel =
    &kFormKernel<UnblockedLayout<MultiplicativeScheme<kUse32BitRange>, kCellBits>, kCellBits == 1,
                 bl_probe_classic, kUse32BitRange>;

template <uint32_t kCellBits>
const bl_kernel *SelectRangeWidth(const bl_storage &storage) {
    return storage.m <= kMaxRange32 ? kKernel<kCellBits, true> : kKernel<kCellBits, false>;
}

const bl_kernel *SelectKernel(bl_layout layout, const bl_storage &storage) {
    if (layout.cell_bits == 1)
        return SelectRangeWidth<1>(storage);
    return layout.cell_bits == 4 ? SelectRangeWidth<4>(storage) : SelectRangeWidth<8>(storage);
}

template <uint32_t kCellBits>
void InsertByIndex(uint8_t *cells, const uint32_t *indexes, size_t count) {
    constexpr size_t kIndexesPerLine = BL_CACHE_LINE_BYTES / sizeof *indexes;
    const uint32_t *const end = indexes + count;
    for (; indexes < end - count % kIndexesPerLine; indexes += kIndexesPerLine) {
        PrefetchAtOffset(indexes, kKeyPrefetchBytes);
        BL_UNROLL
        for (size_t i = 0; i < kIndexesPerLine; i++)
            Cell<kCellBits>(cells, indexes[i]).Insert();
    }
    for (; indexes < end; indexes++)
        Cell<kCellBits>(cells, *indexes).Insert();
}

bl_insert_by_index_fn *SelectInsertByIndex(uint32_t cell_bits) {
    if (cell_bits == 1)
        return InsertByIndex<1>;
    return cell_bits == 4 ? InsertByIndex<4> : InsertByIndex<8>;
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_DEFINE_DISPATCH(SelectInsertByIndex)

BL_EXPORT_KERNEL(bl_select_classic_kernel, SelectKernel)

bl_insert_by_index_fn *bl_select_insert_by_index_kernel(const bl_isa *isa, uint32_t cell_bits) {
    return BL_DISPATCH(SelectInsertByIndex, isa)(cell_bits);
}
#endif
