// Derives a Bloom filter's passes, layout and bl_kernel from its ProbeSequence.
#include "kernels/bloom/cells-inl.h"
#include "kernels/bloom/single_key-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {

// The scalar passes access one probe at a time, and work on every target.
template <ProbeSequence Probes>
struct ScalarInsertPass : Probes {
    using Probes::Probes;

    template <size_t kKeyCount>
    HWY_INLINE void Insert(const ProbeGroup<Probes, kKeyCount> &group,
                           const auto &...before_probe) const {
        for (size_t probe = 0; probe < this->GetProbeCount(); probe++) {
            (before_probe(probe), ...);
            BL_UNROLL
            for (size_t key_index = 0; key_index < kKeyCount; key_index++)
                this->GetProbe(group, key_index, probe).Insert();
        }
    }
};

template <ProbeSequence Probes>
struct ScalarLookupPass : Probes {
    using Probes::Probes;

    template <size_t kKeyCount>
    HWY_INLINE uint32_t Lookup(const ProbeGroup<Probes, kKeyCount> &group,
                               const auto &...before_probe) const {
        uint64_t unset_bits[kKeyCount] = {};
        for (size_t probe = 0; probe < this->GetProbeCount(); probe++) {
            (before_probe(probe), ...);
            BL_UNROLL
            for (size_t i = 0; i < kKeyCount; i++)
                unset_bits[i] |= this->GetProbe(group, i, probe).GetUnsetBits();
        }
        uint32_t hit_mask = 0;
        BL_UNROLL
        for (size_t i = kKeyCount - 1; i < kKeyCount; i--)
            hit_mask = AppendIsZero(hit_mask, unset_bits[i]);
        return hit_mask;
    }
};

template <ProbeSequence Probes>
struct ScalarRemovePass : Probes {
    using Probes::Probes;

    // Absent keys are rare, so this decrements without checking first, and rolls back at a zero
    // counter. Probes that share a counter change it once each, in both directions.
    template <size_t kKeyCount>
    HWY_INLINE bool Remove(const ProbeGroup<Probes, kKeyCount> &group,
                           const auto &...before_probe) const {
        for (size_t probe = 0; probe < this->GetProbeCount(); probe++) {
            (before_probe(probe), ...);
            BL_UNROLL
            for (size_t key_index = 0; key_index < kKeyCount; key_index++) {
                if (HWY_UNLIKELY(!this->GetProbe(group, key_index, probe).Remove())) {
                    RollBack(*this, group, probe * kKeyCount + key_index);
                    return false;
                }
            }
        }
        return true;
    }

private:
    template <size_t kKeyCount>
    static BL_NOINLINE void RollBack(const Probes probes,
                                     const ProbeGroup<Probes, kKeyCount> &group,
                                     size_t decrement_count) {
        for (size_t i = 0; i < decrement_count; i++)
            probes.GetProbe(group, i % kKeyCount, i / kKeyCount).Insert();
    }
};

// A BloomLayout whose block index is monotonic in the low word of the hash.
template <ProbeSequence Sequence, InsertPass Insert = ScalarInsertPass<Sequence>,
          LookupPass Lookup = ScalarLookupPass<Sequence>>
struct BasicLayout : PipelinedInsert<Insert>, PipelinedLookup<Lookup> {
    using Probes = Sequence;

    static constexpr void InitPartitionOps(bl_hash_ops &ops) { ops.has_monotonic_blocks = true; }
};

// Locked writes dominate the time, so probes are computed one key at a time, but still prefetched.
template <ProbeSequence Probes>
bl_status InsertBatchAtomic(bl_storage *storage, const uint64_t *hashes, size_t count) {
    // Shorter if a key touches many cache lines.
    constexpr size_t kPrefetchDistance = Probes::kPrefetchDistanceGroups > 8 ? 32 : 8;
    const Probes probes(*storage);
    const HashSource source(*storage, hashes);
    ProbeGroup<Probes, 1> ring[kPrefetchDistance];
    for (size_t i = 0; i < count + kPrefetchDistance; i++) {
        auto &group = ring[i % kPrefetchDistance];
        for (size_t probe = 0; probe < probes.GetProbeCount() && i >= kPrefetchDistance; probe++)
            probes.GetProbe(group, 0, probe).InsertAtomic();
        if (i < count) {
            const bl_hash hash = source.GetKey(i);
            probes.ComputeProbes(ScalarTag(), hash.low, hash.high, group, 0);
            probes.FinalizeProbes(ScalarTag(), group);
            probes.Prefetch(group);
        }
    }
    return BL_OK;
}

template <ProbeSequence Probes>
void ComputeBlockOffsets(const bl_storage *storage, const uint64_t *hashes, size_t count,
                         uint64_t *offsets) {
    const Probes probes(*storage);
    const HashSource source(*storage, hashes);
    const uint8_t *const cells = storage->cells;
    for (size_t i = 0; i < count; i++)
        offsets[i] = static_cast<uint64_t>(
            probes.GetBlock(ComputeKeyProbes(probes, source.GetKey(i)), 0) - cells);
}

template <ProbeSequence Probes>
constexpr void InitConcurrentOps(bl_hash_ops &ops) {
    if constexpr (Probes::kBlockBytes > sizeof(uint64_t))
        ops.compute_block_offsets = ComputeBlockOffsets<Probes>;
    else
        ops.add_batch_atomic = InsertBatchAtomic<Probes>;
}

template <BloomLayout Layout, KeySource Source>
constexpr void InitBloomOps(auto &ops) {
    InsertOps<Layout, Source>::InitOps(ops);
    LookupOps<Layout, Source>::InitOps(ops);
    if constexpr (Layout::Probes::kHasCounters)
        RemoveOps<ScalarRemovePass<typename Layout::Probes>, Source>::InitOps(ops);
}

// Returns a kernel without integer entry points, for variants that hash keys before the call.
template <BloomLayout Layout>
constexpr bl_kernel MakeHashOnlyKernel() {
    bl_kernel kernel = MakeEmptyKernel();
    InitBloomOps<Layout, HashSource>(kernel.hash_ops);
    InitConcurrentOps<typename Layout::Probes>(kernel.hash_ops);
    Layout::InitPartitionOps(kernel.hash_ops);
    return kernel;
}

template <BloomLayout Layout, class Hasher>
constexpr bl_kernel MakeBloomKernel() {
    bl_kernel kernel = MakeHashOnlyKernel<Layout>();
    InitBloomOps<Layout, IntegerSource<Hasher>>(kernel.integer_ops);
    return kernel;
}

template <BloomLayout Layout, class Hasher = DefaultHasher>
constexpr bl_kernel kBloomKernel = MakeBloomKernel<Layout, Hasher>();

// The kernel of a form of a variant. Only the default form has inline calls.
template <BloomLayout Layout, bool kIsDefaultForm, auto kProbe, bool kFastPath>
constexpr bl_kernel kFormKernel = MakeBloomKernel<
    std::conditional_t<kIsDefaultForm, InlineProbeLayout<Layout, kProbe, kFastPath>, Layout>,
    DefaultHasher>();

} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
