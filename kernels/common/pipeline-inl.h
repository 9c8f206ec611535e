// The software pipeline that runs a pass over a batch.
//
// It computes and prefetches the probes of a group several groups before it accesses their cells,
// so that hashing, cache misses and cell accesses overlap.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {

// Storage up to this size is served from L2 as fast without prefetch instructions.
constexpr uint64_t kL2Bytes = 512 << 10;

// Larger storage is assumed to be in main memory. L3 is shared with other processes, and wrongly
// assuming L3 hits makes a lookup 2 times slower and an insert 5 times.
constexpr uint64_t kL3Bytes = 4 << 20;

// The prefetch distance up to kL3Bytes. Main memory needs over 100 keys, which is 5% slower in L3.
constexpr size_t kCachedPrefetchDistanceGroups = 6;

// Input keys compete with the cells for memory bandwidth, and the hardware prefetcher falls behind.
constexpr size_t kKeyPrefetchBytes = 2048;

// Prefetching past the end of an array is harmless, but forming such a pointer is undefined.
HWY_INLINE void PrefetchAtOffset(const void *base, size_t offset) {
    // NOLINTNEXTLINE(performance-no-int-to-ptr)
    __builtin_prefetch(reinterpret_cast<const void *>(reinterpret_cast<uintptr_t>(base) + offset));
}

// Computes the probes of the group that starts at key `first_key` of `source`.
HWY_INLINE void ComputeGroupProbes(const PipelinePass auto &pass, const KeySource auto &source,
                                   size_t first_key, auto &group) {
    const KeyTag d;
    BL_UNROLL
    for (size_t key_index = 0; key_index < kGroupSize; key_index += Lanes(d)) {
        auto low = Set(d, 0);
        auto high = low;
        source.LoadHashes(d, first_key + key_index, low, high);
        pass.ComputeProbes(d, low, high, group, key_index);
    }
    pass.FinalizeProbes(d, group);
}

template <PipelinePass Pass>
HWY_INLINE auto ComputeKeyProbes(const Pass &pass, bl_hash hash) {
    ProbeGroup<Pass, 1> group;
    pass.ComputeProbes(ScalarTag(), hash.low, hash.high, group, 0);
    pass.FinalizeProbes(ScalarTag(), group);
    return group;
}

// A ring buffer of the groups whose probes are computed but not yet consumed.
template <KeySource Source, PipelinePass Pass, class Sink>
class PrefetchRing {
public:
    using Group = ProbeGroup<Pass>;

    // `key_count` is a positive multiple of kGroupSize.
    HWY_INLINE PrefetchRing(const bl_storage &storage, const Pass &pass, const uint64_t *words,
                            size_t key_count, Sink &sink, Group *groups, size_t group_count)
        : source_(storage, words), pass_(pass), sink_(sink), begin_(groups),
          end_(groups + group_count), newest_(groups), oldest_(groups),
          last_group_key_(key_count - kGroupSize),
          is_prefetch_enabled_(storage.bytes > Pass::kPrefetchThresholdBytes) {
        if constexpr (kHashesAhead) {
            BL_UNROLL
            for (size_t key_index = 0; key_index < kGroupSize; key_index += Lanes(KeyTag()))
                HashAhead(0, key_index);
        }
    }

    // Consumes the oldest group, and replaces it with the keys from `first_key` on. Prefetches for
    // the previous step's group, since the addresses of the new one have a long latency.
    HWY_INLINE bool Advance(size_t first_key, bool do_prefetch, bool do_consume, bool do_compute) {
        do_prefetch = do_prefetch && is_prefetch_enabled_;
        if (do_prefetch) {
            if (!kPrefetchesByProbe || !do_consume)
                pass_.Prefetch(*newest_);
            PrefetchAtOffset(source_.GetAddress(first_key), kKeyPrefetchBytes);
        }
        if (do_consume && !ConsumeOldest(do_prefetch))
            return false;
        if (do_compute)
            ComputeOldest(first_key);
        newest_ = oldest_;
        oldest_ = oldest_ + 1 == end_ ? begin_ : oldest_ + 1;
        return true;
    }

private:
    static constexpr bool kPrefetchesByProbe =
        Pass::kPipelineMode == PipelineMode::kPrefetchByProbe;

    // Keys are hashed one step before their probes are computed. A single dependency chain through
    // both would fill the CPU's scheduler, and take up to a quarter longer.
    static constexpr bool kHashesAhead = BL_HAVE_SIMD && !std::is_same_v<Source, HashSource>;

    HWY_INLINE void HashAhead(size_t first_key, size_t key_index) {
        const KeyTag d;
        auto low = Set(d, 0);
        auto high = low;
        source_.LoadHashes(d, first_key + key_index, low, high);
        StoreU(low, d, &next_hashes_.words[key_index]);
    }

    HWY_INLINE void ComputeOldest(size_t first_key) {
        if constexpr (kHashesAhead) {
            const KeyTag d;
            const size_t next_first_key = HWY_MIN(first_key + kGroupSize, last_group_key_);
            BL_UNROLL
            for (size_t key_index = 0; key_index < kGroupSize; key_index += Lanes(d)) {
                const auto low = LoadU(d, &next_hashes_.words[key_index]);
                HashAhead(next_first_key, key_index);
                pass_.ComputeProbes(d, low, Set(d, 0), *oldest_, key_index);
            }
            pass_.FinalizeProbes(d, *oldest_);
        } else {
            ComputeGroupProbes(pass_, source_, first_key, *oldest_);
        }
    }

    HWY_INLINE bool ConsumeOldest([[maybe_unused]] bool do_prefetch) {
        if constexpr (kPrefetchesByProbe) {
            if (do_prefetch)
                return sink_.Consume(pass_, *oldest_, [&](size_t probe) BL_INLINE_LAMBDA {
                    pass_.Prefetch(*newest_, probe);
                });
        }
        return sink_.Consume(pass_, *oldest_);
    }

    WordArray<kGroupSize> next_hashes_;
    const Source source_;
    const Pass &pass_;
    Sink &sink_;
    Group *const begin_;
    const Group *const end_;
    const Group *newest_;
    Group *oldest_;
    const size_t last_group_key_;
    const bool is_prefetch_enabled_;
};

// Calls sink.Consume(pass, group) for each full group among `count` keys, in order, until it
// returns false.
template <KeySource Source, PipelinePass Pass, class Sink>
HWY_INLINE void RunPipeline(const bl_storage &storage, const Pass pass, const uint64_t *words,
                            size_t count, Sink &sink) {
    const size_t end = count - count % kGroupSize;
    if (end == 0)
        return;
    const size_t max_group_count =
        HWY_MIN(Pass::kPrefetchDistanceGroups,
                storage.bytes > kL3Bytes ? SIZE_MAX : kCachedPrefetchDistanceGroups);
    const size_t distance = HWY_MIN(end, max_group_count * kGroupSize);
    ProbeGroup<Pass> groups[Pass::kPrefetchDistanceGroups];
    PrefetchRing<Source, Pass, Sink> ring(storage, pass, words, end, sink, groups,
                                          distance / kGroupSize);

    // The scalar and SSE4 targets are rarely used, so they do not get the larger code.
    size_t i = 0;
    if constexpr (Pass::kPipelineMode == PipelineMode::kFastPath && BL_HAVE_SIMD &&
                  HWY_TARGET != HWY_SSE4) {
        for (; i < distance; i += kGroupSize)
            ring.Advance(i, i > 0, false, true);
        for (; i < end; i += kGroupSize) {
            if (!ring.Advance(i, true, true, true))
                return;
        }
        while (i < end + distance && ring.Advance(i, i == end, true, false))
            i += kGroupSize;
    } else {
        while (i < end + distance && ring.Advance(i, i > 0 && i <= end, i >= distance, i < end))
            i += kGroupSize;
    }
}

struct InsertSink {
    HWY_INLINE bool Consume(const InsertPass auto &pass, const auto &group,
                            const auto &...before_probe) {
        pass.Insert(group, before_probe...);
        return true;
    }
};

struct LookupSink {
    uint8_t *hit_bits;
    size_t hit_count;

    HWY_INLINE bool Consume(const LookupPass auto &pass, const auto &group,
                            const auto &...before_probe) {
        const uint32_t hit_mask = pass.Lookup(group, before_probe...);
        hit_count += hwy::PopCount(hit_mask);
        if (hit_bits != nullptr)
            *hit_bits++ = static_cast<uint8_t>(hit_mask);
        return true;
    }
};

struct RemoveSink {
    size_t removed_count;

    HWY_INLINE bool Consume(const RemovePass auto &pass, const auto &group,
                            const auto &...before_probe) {
        if (!pass.Remove(group, before_probe...))
            return false;
        removed_count += kGroupSize;
        return true;
    }
};

} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
