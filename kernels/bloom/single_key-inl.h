// Gives a layout the single-key arithmetic of the inline calls, from bloomlab_probes.h.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {

// kProbe is the bl_probe_ function of the layout. kFastPath promises a range of at most kMaxRange32
// and, with blocks, one round.
template <BloomLayout Layout, auto kProbe, bool kFastPath>
struct InlineProbeLayout : Layout {
    static HWY_INLINE void InsertHash(const bl_storage &storage, bl_hash hash) {
        kProbe(MakeParams(storage), hash.low, hash.high, true, kIsOneRound);
    }

    static HWY_INLINE bool LookupHash(const bl_storage &storage, bl_hash hash) {
        return kProbe(MakeParams(storage), hash.low, hash.high, false, kIsOneRound);
    }

private:
    static constexpr size_t kBlockBytes = Layout::Probes::kBlockBytes;
    static constexpr bool kIsOneRound = kFastPath && kBlockBytes > 0;

    static HWY_INLINE bl_probe_params MakeParams(const bl_storage &storage) {
        const uint64_t range = storage.m / HWY_MAX(8 * kBlockBytes, 1);
        return bl_make_probe_params(storage.cells, range, kFastPath || range <= kMaxRange32,
                                    storage.k);
    }
};

} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
