// The blocked filter: all probes of a key lie in one block of 32 or 64 bytes, of bits or counters.
#define HWY_TARGET_INCLUDE "kernels/bloom/blocked.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/bloom/blocked-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

template <size_t kBytes, bool kFastPath>
struct StreamScheme : BlockPass<kBytes, kFastPath> {
    using BlockPass<kBytes, kFastPath>::BlockPass;

    template <class D, class V>
    HWY_INLINE void ComputeRounds(D d, V low, V high, auto &group, size_t key_index,
                                  const auto &emit_round) const {
        this->ComputeBlockIndex(d, low, group, key_index);
        V stream = SeedStream(d, low, high);
        for (size_t round = 0;; round++, stream = AdvanceStream(d, stream)) {
            const V byte_word = stream;
            if constexpr (kBytes == 64)
                stream = AdvanceStream(d, stream);
            emit_round(round, byte_word, kBytes == 64 ? stream : ShiftRight<4>(stream));
            if (this->IsLastRound(round))
                break;
        }
    }
};
static_assert(BlockedScheme<StreamScheme<64, true>>);

template <size_t kBlockBytes, uint32_t kCellBits>
const bl_kernel *SelectPath(const bl_storage &storage) {
    using Fast = StreamScheme<kBlockBytes, true>;
    using General = StreamScheme<kBlockBytes, false>;
    constexpr bool kIsDefaultForm = kBlockBytes == 64 && kCellBits == 1;
    return CanUseFastPath(storage, kBlockBytes, 8)
               ? &kFormKernel<BlockedLayout<Fast, General, kCellBits>, kIsDefaultForm,
                              bl_probe_blocked, true>
               : &kFormKernel<BlockedLayout<General, General, kCellBits>, kIsDefaultForm,
                              bl_probe_blocked, false>;
}

const bl_kernel *SelectKernel(bl_layout layout, const bl_storage &storage) {
    if (layout.cell_bits == 1)
        return layout.block_bits == 256 ? SelectPath<32, 1>(storage) : SelectPath<64, 1>(storage);
    return layout.cell_bits == 4 ? SelectPath<64, 4>(storage) : SelectPath<64, 8>(storage);
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_EXPORT_KERNEL(bl_select_blocked_kernel, SelectKernel)
#endif
