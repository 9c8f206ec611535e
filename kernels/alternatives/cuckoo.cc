// The cuckoo filter: a key's fingerprint is stored in one of two buckets of four slots.
#define HWY_TARGET_INCLUDE "kernels/alternatives/cuckoo.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/alternatives/alternatives.h"
#include "kernels/alternatives/cuckoo_common-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

constexpr size_t kBucketSize = 4; // slots

// The buckets within six evictions of a key's two buckets. A search of this depth fills over 97% of
// a large table.
constexpr size_t kMaxSearchNodeCount = size_t{2} * (1 + 4 + 16 + 64 + 256 + 1024 + 4096);

// Occupancy is computed for this many buckets at a time.
constexpr size_t kChunkSize = 128;

template <uint32_t kSlotBits>
class CuckooPass {
public:
    static constexpr size_t kPrefetchDistanceGroups = 12;
    static constexpr uint64_t kPrefetchThresholdBytes = kL2Bytes;
    static constexpr auto kPipelineMode = PipelineMode::kGeneral;
    static constexpr bl_status kInsertError = BL_FULL;

    explicit CuckooPass(const bl_storage &storage)
        : cells_(storage.cells), bucket_count_(storage.m / kBucketSize) {}

    template <size_t kKeyCount>
    struct Group {
        WordArray<kKeyCount> first; // bucket indexes
        WordArray<kKeyCount> second;
        WordArray<kKeyCount> patterns; // the fingerprint, repeated in all four slots
    };

    template <class D, class V>
    HWY_INLINE void ComputeProbes(D d, V low, V high, auto &group, size_t key_index) const {
        const V fingerprint = ComputeFingerprint(d, low, high, Set(d, kSlotMask));
        const V first = FastRange<false>(bucket_count_).Reduce(d, low);
        const V pair = Or(fingerprint, ShiftLeft<kSlotBits>(fingerprint));
        StoreU(first, d, &group.first.words[key_index]);
        StoreU(GetAltBucket(d, first, fingerprint), d, &group.second.words[key_index]);
        StoreU(Or(pair, ShiftLeft<2 * kSlotBits>(pair)), d, &group.patterns.words[key_index]);
    }

    static HWY_INLINE void FinalizeProbes(auto /*d*/, auto & /*group*/) {}

    HWY_INLINE void Prefetch(const Group<kGroupSize> &group) const {
        BL_UNROLL
        for (size_t key_index = 0; key_index < kGroupSize; key_index++) {
            PrefetchBucket(group.first.words[key_index]);
            PrefetchBucket(group.second.words[key_index]);
        }
    }

    template <size_t kKeyCount>
    HWY_INLINE uint32_t Lookup(const Group<kKeyCount> &group) const {
        uint32_t miss_mask = 0;
        BL_UNROLL
        for (size_t i = kKeyCount - 1; i < kKeyCount; i--) {
            const uint64_t a = LoadBucket(group.first.words[i]) ^ group.patterns.words[i];
            const uint64_t b = LoadBucket(group.second.words[i]) ^ group.patterns.words[i];
            miss_mask = AppendIsZero(miss_mask,
                                     (((a - kLowBits) & ~a) | ((b - kLowBits) & ~b)) & kHighBits);
        }
        return miss_mask ^ ((1U << kKeyCount) - 1);
    }

    // For each key whose buckets are both full, prefetches their fingerprints' alternate buckets.
    HWY_INLINE void PrefetchEvictionPath(const Group<kGroupSize> &group) const {
        uint32_t full_mask = 0;
        BL_UNROLL
        for (size_t i = kGroupSize - 1; i < kGroupSize; i--)
            full_mask =
                AppendIsZero(full_mask, FindZeroSlots(LoadBucket(group.first.words[i])) |
                                            FindZeroSlots(LoadBucket(group.second.words[i])));
        for (; full_mask != 0; full_mask &= full_mask - 1) {
            const size_t i = hwy::Num0BitsBelowLS1Bit_Nonzero32(full_mask);
            for (const uint64_t bucket : {group.first.words[i], group.second.words[i]}) {
                for (size_t shift = 0; shift < kBucketSize * kSlotBits; shift += kSlotBits)
                    PrefetchBucket(
                        GetAltBucket(ScalarTag(), bucket, LoadBucket(bucket) >> shift & kSlotMask));
            }
        }
    }

    // Slots fill from the lowest, so the bucket with the greater mask of free slots is emptier.
    HWY_INLINE bool TryInsert(const auto &group, size_t key_index) const {
        const uint64_t first = group.first.words[key_index];
        const uint64_t second = group.second.words[key_index];
        const uint64_t fingerprint = group.patterns.words[key_index] & kSlotMask;
        const uint64_t first_free = FindZeroSlots(LoadBucket(first));
        const uint64_t second_free = FindZeroSlots(LoadBucket(second));
        if (HWY_UNLIKELY((first_free | second_free) == 0))
            return InsertWithEviction(*this, first, second, fingerprint);
        const uint64_t use_second = -uint64_t{second_free > first_free};
        XorBucket(first ^ ((first ^ second) & use_second),
                  fingerprint << GetLowestSlotShift(HWY_MAX(first_free, second_free)));
        return true;
    }

    HWY_INLINE bool TryRemove(const auto &group, size_t key_index) const {
        const uint64_t pattern = group.patterns.words[key_index];
        const uint64_t first = group.first.words[key_index];
        const uint64_t second = group.second.words[key_index];
        const uint64_t first_matches = FindZeroSlots(LoadBucket(first) ^ pattern);
        const uint64_t second_matches = FindZeroSlots(LoadBucket(second) ^ pattern);
        if ((first_matches | second_matches) == 0)
            return false;
        const uint64_t use_second = -uint64_t{second_matches > first_matches};
        XorBucket(first ^ ((first ^ second) & use_second),
                  (pattern & kSlotMask)
                      << GetLowestSlotShift(HWY_MAX(first_matches, second_matches)));
        return true;
    }

    // Duplicates of a fingerprint within its two buckets match the same queries, so count as one.
    bl_cuckoo_occupancy ComputeOccupancy() const {
        bl_cuckoo_occupancy occupancy{};
        for (uint64_t first = 0; first < bucket_count_; first += kChunkSize)
            CountEntries(first, HWY_MIN(kChunkSize, bucket_count_ - first), occupancy);
        return occupancy;
    }

private:
    using Word = std::conditional_t<kSlotBits == 8, uint32_t, uint64_t>;
    static constexpr size_t kBucketBytes = kBucketSize * kSlotBits / 8;
    static constexpr uint64_t kSlotMask = (1U << kSlotBits) - 1;
    // The lowest and the highest bit of each slot.
    static constexpr uint64_t kLowBits =
        (1 + (UINT64_C(1) << kSlotBits)) * (1 + (UINT64_C(1) << 2 * kSlotBits));
    static constexpr uint64_t kHighBits = kLowBits << (kSlotBits - 1);

    template <class D, class V>
    HWY_INLINE V GetAltBucket(D d, V bucket, V fingerprint) const {
        return ComputeAltBucket(d, bucket, fingerprint, Set(d, bucket_count_));
    }

    // Adds `count` buckets from `first` on to `occupancy`. A duplicate across two buckets is
    // detected in the higher one, so half of the slots load no second bucket.
    HWY_INLINE void CountEntries(uint64_t first, size_t count,
                                 bl_cuckoo_occupancy &occupancy) const {
        uint64_t words[kChunkSize];
        uint64_t buckets[kChunkSize];
        uint64_t fingerprints[kBucketSize][kChunkSize];
        uint64_t lower_buckets[kBucketSize][kChunkSize];
        for (size_t i = 0; i < count; i++) {
            words[i] = LoadBucket(first + i);
            buckets[i] = first + i;
        }
        for (size_t slot = 0; slot < kBucketSize; slot++) {
            ForEachVector(count, [&](auto d, size_t i) BL_INLINE_LAMBDA {
                const auto fingerprint = And(LoadU(d, words + i), Set(d, kSlotMask));
                const auto bucket = LoadU(d, buckets + i);
                StoreU(ShiftRight<kSlotBits>(LoadU(d, words + i)), d, words + i);
                StoreU(fingerprint, d, fingerprints[slot] + i);
                StoreU(Min(GetAltBucket(d, bucket, fingerprint), bucket), d,
                       lower_buckets[slot] + i);
            });
            for (size_t i = 0; i < count; i++)
                PrefetchBucket(lower_buckets[slot][i]);
        }
        for (size_t slot = 0; slot < kBucketSize; slot++) {
            const uint64_t lower_slots_mask = (UINT64_C(1) << slot * kSlotBits) - 1;
            for (size_t i = 0; i < count; i++) {
                const uint64_t pattern = fingerprints[slot][i] * kLowBits;
                const uint64_t duplicates =
                    (FindZeroSlots(LoadBucket(first + i) ^ pattern) & lower_slots_mask) |
                    (FindZeroSlots(LoadBucket(lower_buckets[slot][i]) ^ pattern) &
                     -uint64_t{lower_buckets[slot][i] != first + i});
                occupancy.used_slot_count += pattern != 0;
                occupancy.distinct_entry_count +=
                    uint64_t{pattern != 0} & uint64_t{duplicates == 0};
            }
        }
    }

    HWY_INLINE void PrefetchBucket(uint64_t bucket) const {
        __builtin_prefetch(cells_ + bucket * kBucketBytes);
        if constexpr (kBucketBytes != sizeof(Word)) // the load may cross a cache line
            __builtin_prefetch(cells_ + bucket * kBucketBytes + sizeof(Word) - 1);
    }

    // With 12-bit slots, the top 16 bits of the result belong to the next bucket.
    HWY_INLINE uint64_t LoadBucket(uint64_t bucket) const {
        Word word = 0;
        hwy::CopyBytes<sizeof word>(cells_ + bucket * kBucketBytes, &word);
        return word;
    }

    HWY_INLINE void XorBucket(uint64_t bucket, uint64_t bits) const {
        const auto word = static_cast<Word>(LoadBucket(bucket) ^ bits);
        hwy::CopyBytes<sizeof word>(&word, cells_ + bucket * kBucketBytes);
    }

    static HWY_INLINE uint64_t FindZeroSlots(uint64_t word) {
        return FindZeroFields(word, kLowBits, kHighBits);
    }

    // Returns the bit offset of the lowest slot in a nonzero mask from FindZeroSlots().
    static HWY_INLINE size_t GetLowestSlotShift(uint64_t slot_mask) {
        return hwy::Num0BitsBelowLS1Bit_Nonzero64(slot_mask) - (kSlotBits - 1);
    }

    // Searches breadth-first, and evicts nothing until it has found a free slot. Node 2 + 4 i + s
    // is the alternate bucket of slot s in node i. A shortest path visits no bucket twice.
    static BL_NOINLINE bool InsertWithEviction(const CuckooPass pass, uint64_t first,
                                               uint64_t second, uint64_t fingerprint) {
        uint32_t nodes[kMaxSearchNodeCount];
        nodes[0] = static_cast<uint32_t>(first);
        nodes[1] = static_cast<uint32_t>(second);
        for (size_t parent = 0, child = 2; child < kMaxSearchNodeCount;
             parent++, child += kBucketSize) {
            const uint64_t word = pass.LoadBucket(nodes[parent]);
            uint32_t full_mask = 0;
            BL_UNROLL
            for (size_t slot = kBucketSize - 1; slot < kBucketSize; slot--) {
                const uint64_t bucket = pass.GetAltBucket(ScalarTag(), uint64_t{nodes[parent]},
                                                          word >> slot * kSlotBits & kSlotMask);
                nodes[child + slot] = static_cast<uint32_t>(bucket);
                full_mask = AppendIsZero(full_mask, FindZeroSlots(pass.LoadBucket(bucket)));
            }
            if (full_mask != (1U << kBucketSize) - 1) {
                pass.EvictAlongPath(nodes, child + hwy::Num0BitsBelowLS1Bit_Nonzero32(~full_mask),
                                    fingerprint);
                return true;
            }
        }
        return false;
    }

    // Moves the free slot of `node` up to a root, and stores `fingerprint` there.
    HWY_INLINE void EvictAlongPath(const uint32_t *nodes, size_t node, uint64_t fingerprint) const {
        size_t free_shift = GetLowestSlotShift(FindZeroSlots(LoadBucket(nodes[node])));
        while (node >= 2) {
            const size_t parent = (node - 2) / kBucketSize;
            const size_t shift = (node - 2) % kBucketSize * kSlotBits;
            const uint64_t evicted = LoadBucket(nodes[parent]) >> shift & kSlotMask;
            XorBucket(nodes[node], evicted << free_shift);
            XorBucket(nodes[parent], evicted << shift);
            node = parent;
            free_shift = shift;
        }
        XorBucket(nodes[node], fingerprint << free_shift);
    }

    uint8_t *cells_;
    uint64_t bucket_count_;
};
static_assert(FallibleUpdatePass<CuckooPass<8>>);

const bl_kernel *SelectKernel(bl_layout layout, const bl_storage &) {
    static constexpr bl_kernel kKernels[] = {MakeCuckooKernel<CuckooPass<8>>(),
                                             MakeCuckooKernel<CuckooPass<12>>(),
                                             MakeCuckooKernel<CuckooPass<16>>()};
    return &kKernels[(layout.cell_bits - 8) / 4];
}

bl_cuckoo_occupancy ComputeOccupancy(bl_layout layout, const bl_storage &storage) {
    if (layout.cell_bits == 8)
        return CuckooPass<8>(storage).ComputeOccupancy();
    return layout.cell_bits == 12 ? CuckooPass<12>(storage).ComputeOccupancy()
                                  : CuckooPass<16>(storage).ComputeOccupancy();
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_DEFINE_DISPATCH(ComputeOccupancy)

BL_EXPORT_KERNEL(bl_select_cuckoo_kernel, SelectKernel)

bl_cuckoo_occupancy bl_compute_cuckoo_occupancy(const bl_isa *isa, bl_layout layout,
                                                const bl_storage *storage) {
    return BL_DISPATCH(ComputeOccupancy, isa)(layout, *storage);
}
#endif
