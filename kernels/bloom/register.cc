// The register-blocked filter: all probes of a key lie in one machine word. The masks of several
// keys are computed at once, in vector lanes.
#define HWY_TARGET_INCLUDE "kernels/bloom/register.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/bloom/block_pass-inl.h"
#include "kernels/bloom/layout-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

// Combines the k probes of a key into one mask, which the passes treat as a single probe.
template <class Word, size_t kSectorCount, bool kFastPath>
struct RegisterProbes : BlockPass<sizeof(Word), kFastPath> {
    using Base = BlockPass<sizeof(Word), kFastPath>;
    using Base::Base;
    static constexpr bool kHasCounters = false;

    template <size_t kKeyCount>
    struct Group {
        WordArray<kKeyCount> blocks;
        WordArray<kKeyCount> masks;
    };

    template <class D, class V>
    HWY_INLINE void ComputeProbes(D d, V low, V high, auto &group, size_t key_index) const {
        this->ComputeBlockIndex(d, low, group, key_index);
        V stream = SeedStream(d, low, high);
        V mask = Set(d, 0);
        for (size_t round = 0;; round++, stream = AdvanceStream(d, stream)) {
            mask = SetProbeBits<0>(d, mask, stream, Base::GetProbeCount() - round * 8);
            if (this->IsLastRound(round))
                break;
        }
        StoreU(mask, d, &group.masks.words[key_index]);
    }

    static constexpr size_t GetProbeCount() { return 1; }

    HWY_INLINE MaskedWord<Word> GetProbe(const auto &group, size_t key_index, size_t) const {
        return {this->GetBlock(group, key_index), static_cast<Word>(group.masks.words[key_index])};
    }

private:
    static constexpr uint64_t kSectorBits = sizeof(Word) * 8 / kSectorCount;

    // Returns `mask` with the bits of probes kProbe to min(probe_count, 8) - 1 of a round set.
    template <size_t kProbe, class D, class V>
    static HWY_INLINE V SetProbeBits(D d, V mask, V positions, size_t probe_count) {
        if constexpr (std::is_same_v<D, ScalarTag> && kSectorCount == 1) {
            mask = bl_set_bit(mask, (positions & RepeatU8(kSectorBits - 1)) >> 8 * kProbe);
        } else {
            const V first_bit = Set(d, uint64_t{1} << (kProbe % kSectorCount * kSectorBits));
            mask =
                Or(mask, Shl(first_bit, ExtractMaskedByte<kProbe, kSectorBits - 1>(d, positions)));
        }
        if constexpr (kProbe < 7) {
            if (probe_count > kProbe + 1)
                return SetProbeBits<kProbe + 1>(d, mask, positions, probe_count);
        }
        return mask;
    }
};
static_assert(ProbeSequence<RegisterProbes<uint64_t, 1, true>>);

template <class Word, size_t kSectorCount, bool kFastPath>
constexpr const bl_kernel *kKernel =
    &kFormKernel<BasicLayout<RegisterProbes<Word, kSectorCount, kFastPath>>,
                 sizeof(Word) == 8 && kSectorCount == 1, bl_probe_register, kFastPath>;

template <class Word, size_t kSectorCount>
const bl_kernel *SelectPath(const bl_storage &storage) {
    return CanUseFastPath(storage, sizeof(Word), 8) ? kKernel<Word, kSectorCount, true>
                                                    : kKernel<Word, kSectorCount, false>;
}

const bl_kernel *SelectKernel(bl_layout layout, const bl_storage &storage) {
    if (layout.block_bits == 32)
        return SelectPath<uint32_t, 1>(storage);
    return layout.sector_count == 1 ? SelectPath<uint64_t, 1>(storage)
                                    : SelectPath<uint64_t, 2>(storage);
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_EXPORT_KERNEL(bl_select_register_kernel, SelectKernel)
#endif
