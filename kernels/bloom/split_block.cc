// The split-block filter: blocks of 16 to 64 bytes, with k / sectors probes in each sector.
#define HWY_TARGET_INCLUDE "kernels/bloom/split_block.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/bloom/sectorized-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

// The fast path has one probe per sector.
template <class Word, size_t kWordCount, bool kFastPath>
struct SplitBlockScheme : BlockPass<sizeof(Word) * kWordCount, kFastPath> {
    using Base = BlockPass<sizeof(Word) * kWordCount, kFastPath>;
    using Base::Base;
    using Sector = Word;
    static constexpr size_t kSectorCount = kWordCount;

    template <size_t kKeyCount>
    struct Group {
        WordArray<kKeyCount> blocks;
        // One byte per probe.
        WordArray<kKeyCount> bit_indexes[((kFastPath ? kSectorCount : BL_MAX_K) + 7) / 8];
    };

    template <class D, class V>
    HWY_INLINE void ComputeProbes(D d, V low, V high, auto &group, size_t key_index) const {
        this->ComputeBlockIndex(d, low, group, key_index);
        V stream = SeedStream(d, low, high);
        for (size_t round = 0; round * 8 < GetProbeCount();
             round++, stream = AdvanceStream(d, stream))
            StoreU(And(stream, LoadConstant<RepeatU8(sizeof(Sector) * 8 - 1)>(d)), d,
                   &group.bit_indexes[round].words[key_index]);
    }

    size_t GetProbeCount() const { return kFastPath ? kSectorCount : Base::GetProbeCount(); }

    static HWY_INLINE const uint8_t &GetBitIndex(const auto &group, size_t key_index,
                                                 size_t probe) {
        return group.bit_indexes[probe / 8].GetBytes(key_index)[probe % 8];
    }

#if BL_HAVE_SIMD
    template <class D>
    static HWY_INLINE hn::Vec<D> GetBitIndexes(D d, const auto &group, size_t key_index,
                                               size_t probe) {
        const auto bytes = LoadU(hn::Rebind<uint8_t, D>(), &GetBitIndex(group, key_index, probe));
        const auto bit_indexes = hn::PromoteTo(hn::Rebind<uint32_t, D>(), bytes);
        if constexpr (sizeof(Sector) == sizeof(uint32_t))
            return bit_indexes;
        else
            return hn::PromoteTo(d, bit_indexes);
    }
#endif
};
static_assert(SectorizedScheme<SplitBlockScheme<uint32_t, 8, true>>);

template <class Sector, size_t kSectorCount, bool kFastPath>
constexpr const bl_kernel *kKernel =
    &kFormKernel<SectorizedLayout<SplitBlockScheme<Sector, kSectorCount, kFastPath>>,
                 sizeof(Sector) == 4 && kSectorCount == 8, bl_probe_split_block, kFastPath>;

template <class Sector, size_t kBlockBits>
const bl_kernel *SelectPath(const bl_storage &storage) {
    constexpr size_t kSectorCount = kBlockBits / 8 / sizeof(Sector);
    return CanUseFastPath(storage, kBlockBits / 8, kSectorCount)
               ? kKernel<Sector, kSectorCount, BL_HAVE_SIMD>
               : kKernel<Sector, kSectorCount, false>;
}

template <size_t kBlockBits>
const bl_kernel *SelectSectorWidth(uint32_t sector_count, const bl_storage &storage) {
    return sector_count == kBlockBits / 32 ? SelectPath<uint32_t, kBlockBits>(storage)
                                           : SelectPath<uint64_t, kBlockBits>(storage);
}

const bl_kernel *SelectKernel(bl_layout layout, const bl_storage &storage) {
    if (layout.block_bits == 128)
        return SelectSectorWidth<128>(layout.sector_count, storage);
    return layout.block_bits == 256 ? SelectSectorWidth<256>(layout.sector_count, storage)
                                    : SelectSectorWidth<512>(layout.sector_count, storage);
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_EXPORT_KERNEL(bl_select_split_block_kernel, SelectKernel)
#endif
