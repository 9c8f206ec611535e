// The base of passes whose probes all lie in one block. Their Group needs a WordArray `blocks`.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {

// A round is eight probes, which take one byte each from a word of the position stream. kFastPath
// assumes one round and at most kMaxRange32 blocks, which saves a third of the time.
template <size_t kBytes, bool kFastPath>
class BlockPass {
public:
    static constexpr size_t kBlockBytes = kBytes;
    static constexpr size_t kPrefetchDistanceGroups = 24;
    static constexpr uint64_t kPrefetchThresholdBytes = kL2Bytes;
    static constexpr auto kPipelineMode =
        kFastPath ? PipelineMode::kFastPath : PipelineMode::kGeneral;

    explicit BlockPass(const bl_storage &storage)
        : cells_(storage.cells), block_range_(storage.bytes / kBlockBytes * kScale), k_(storage.k) {
    }

    static HWY_INLINE void FinalizeProbes(auto /*d*/, auto & /*group*/) {}
    size_t GetProbeCount() const { return k_; }

    HWY_INLINE void Prefetch(const auto &group) const {
        BL_UNROLL
        for (size_t key_index = 0; key_index < sizeof group.blocks / sizeof(uint64_t); key_index++)
            __builtin_prefetch(GetBlock(group, key_index));
    }

    HWY_INLINE uint8_t *GetBlock(const auto &group, size_t key_index) const {
        return cells_ + block_range_.GetIndex(group.blocks, key_index) * (kBlockBytes / kScale);
    }

protected:
    static constexpr size_t kMaxRoundCount = kFastPath ? 1 : BL_MAX_K / 8;
    bool IsLastRound(size_t round) const { return kFastPath || round * 8 + 8 >= k_; }

    HWY_INLINE void ComputeBlockIndex(auto d, auto hash, auto &group, size_t key_index) const {
        auto reduced = block_range_.Reduce(d, hash);
        if constexpr (kScale > 1)
            reduced = And(reduced, LoadConstant<~((kScale - 1) << 32)>(d));
        StoreU(reduced, d, &group.blocks.words[key_index]);
    }

private:
    // The factor of the stored block index. An address can scale an index by at most 8, so for
    // wider blocks one vector instruction saves a shift for each key.
    static constexpr uint64_t kScale = kFastPath && kBlockBytes > 8 ? kBlockBytes : 1;

    uint8_t *cells_;
    FastRange<kFastPath> block_range_;
    size_t k_;
};

inline bool CanUseFastPath(const bl_storage &storage, size_t block_bytes, uint32_t max_k) {
    return storage.k <= max_k && storage.bytes / block_bytes <= kMaxRange32;
}

} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
