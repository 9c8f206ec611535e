// The lookup of a Ribbon filter, for any way to locate its keys. Include ribbon_equation-inl.h
// first.
//
// A batch is processed in chunks. Short loops with one key in each lane compute the equations of a
// chunk. Each equation is then evaluated with one column in each lane, with no branch on the
// result. While hits are rare, only the first eight columns are, and the keys that pass are redone.

#include "kernels/alternatives/ribbon_parity-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
// Internal linkage, so that the static library exports nothing from here.
namespace { // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

constexpr size_t kChunkKeys = 64;

template <size_t kKeyCount>
struct RibbonKeys {
    // The input of a locator.
    WordArray<kKeyCount> low_hashes;
    WordArray<kKeyCount> high_hashes;
    // Its output.
    WordArray<kKeyCount> words;
    WordArray<kKeyCount> starts;
    // A key has the column count of the block of this slot. It is the start, or a slot before it.
    WordArray<kKeyCount> column_slots;
};

// Locate() handles the first `count` keys: a multiple of kGroupSize, or one key with ScalarTag.
template <class T>
concept RibbonLocator = EquationPolicy<T> && requires(const T locator, const bl_storage &storage,
                                                      size_t count, RibbonKeys<kChunkKeys> &keys) {
    T(storage);
    { locator.GetLayout() } -> std::same_as<bl_ribbon_layout>;
    locator.Locate(KeyTag(), keys, count);
};

// Requires both values to be below 2^32. AVX2 and NEON have no 64-bit minimum.
HWY_INLINE uint64_t Min32(ScalarTag, uint64_t a, uint64_t b) {
    return Min(a, b);
}
#if BL_HAVE_SIMD
HWY_INLINE KeyVector Min32(KeyTag d, KeyVector a, uint64_t b) {
    const hn::Repartition<uint32_t, KeyTag> d32;
    return hn::BitCast(d, hn::Min(hn::BitCast(d32, a), hn::BitCast(d32, Set(d, b))));
}
#endif

// Calls body(index) for each vector of `count` keys, as in RibbonLocator.
template <class D>
HWY_INLINE void ForEachKeyVector(D d, size_t count, const auto &body) {
    if constexpr (std::is_same_v<D, ScalarTag>) {
        for (size_t i = 0; i < count; i++)
            body(i);
    } else {
        for (size_t first = 0; first < count; first += kGroupSize) {
            _Pragma("GCC unroll 2") for (size_t i = 0; i < kGroupSize; i += Lanes(d))
                body(first + i);
        }
    }
}

HWY_INLINE uint32_t GetColumnMask(uint32_t column_count) {
    return UINT32_MAX >> (BL_RIBBON_MAX_COLUMNS - column_count);
}

template <size_t kKeyCount>
struct RibbonProbes {
    AlignedEquations<kKeyCount> equations;
    WordArray<kKeyCount> word_indexes; // of the window
    // The low half counts the narrow blocks of the window, without its last block. The top bit is
    // set if the key lacks the last column.
    WordArray<kKeyCount> narrow_flags;

    template <RibbonLocator Locator, class D>
    HWY_INLINE void Compute(D d, const Locator &locator, RibbonKeys<kKeyCount> &keys,
                            size_t count) {
        locator.Locate(d, keys, count);
        ForEachKeyVector(d, count, [&](size_t i) BL_INLINE_LAMBDA {
            equations.template Compute<Locator>(d, LoadU(d, &keys.words.words[i]),
                                                LoadU(d, &keys.starts.words[i]), i);
        });
        const bl_ribbon_layout layout = locator.GetLayout();
        ForEachKeyVector(d, count, [&](size_t i) BL_INLINE_LAMBDA {
            const auto block = ShiftRight<5>(LoadU(d, &keys.starts.words[i]));
            const auto narrow_before = Min32(d, block, layout.narrow_block_count);
            StoreU(Sub(WidenMul32(d, block, layout.column_count), narrow_before), d,
                   &word_indexes.words[i]);
            const auto narrow_count =
                Min32(d, Sub(Set(d, layout.narrow_block_count), narrow_before), kWindowStrides);
            const auto wide_offset = Sub(LoadU(d, &keys.column_slots.words[i]),
                                         Set(d, layout.narrow_block_count * kBlockSlots));
            StoreU(Or(AndNot(Set(d, UINT32_MAX), wide_offset), narrow_count), d,
                   &narrow_flags.words[i]);
        });
    }

    HWY_INLINE uint32_t GetNarrowBlockCount(size_t i) const {
        return static_cast<uint32_t>(narrow_flags.words[i]);
    }

    HWY_INLINE bool IsHit(size_t i, const uint32_t *solution, uint32_t column_count) const {
        WindowOffsets window;
        const uint32_t narrow_count = GetNarrowBlockCount(i);
        if (HWY_LIKELY(narrow_count % kWindowStrides == 0))
            window.Compute(column_count - narrow_count / kWindowStrides, 0);
        else
            window.Compute(column_count, narrow_count);
        const uint32_t *words = solution + word_indexes.words[i];
        uint32_t parities = ComputeParityBits(SumWindow(equations, i, words, window));
        for (size_t column = kBlockLanes; column < column_count; column += kBlockLanes)
            parities |= ComputeParityBits(SumWindow(equations, i, words + column, window))
                        << column;
        const uint64_t residual = parities ^ equations.GetField(i, equations.kResultField);
        return (residual & GetColumnMask(column_count) >> (narrow_flags.words[i] >> 63)) == 0;
    }
};

// Evaluates the equations of chunks.
class ChunkEvaluator {
public:
    using Probes = RibbonProbes<kChunkKeys>;

    HWY_INLINE ChunkEvaluator(const bl_storage &storage, bl_ribbon_layout layout)
        : solution_(reinterpret_cast<const uint32_t *>(storage.cells)),
          column_count_(layout.column_count), is_prefetch_enabled_(storage.bytes > kL2Bytes) {}

    // Only Evaluate() prefetches, so with short chunks the memory system is idle less often.
    size_t GetChunkKeyCount() const { return is_prefetch_enabled_ ? kChunkKeys / 2 : kChunkKeys; }

    HWY_INLINE void PrefetchChunk(const Probes &probes, size_t count) const {
        for (size_t i = 0; i < count && is_prefetch_enabled_; i++)
            PrefetchWindow(probes.word_indexes.words[i], column_count_);
    }

    // Returns the hit bits of `count` keys. Prefetches for as many keys of `next`.
    HWY_INLINE uint64_t Evaluate(const Probes &probes, size_t count,
                                 [[maybe_unused]] const Probes &next) {
#if BL_HAVE_SIMD
        if (column_count_ <= kFirstColumnCount)
            return EvaluateColumns<uint8_t, kFirstColumnCount>(probes, count, next);
        if (column_count_ <= 16)
            return EvaluateInStages<uint16_t, 16>(probes, count, next);
        return column_count_ <= 24 ? EvaluateInStages<uint32_t, 24>(probes, count, next)
                                   : EvaluateInStages<uint32_t, 32>(probes, count, next);
#else
        PrefetchChunk(next, count);
        uint64_t hit_bits = 0;
        for (size_t i = 0; i < count; i++)
            hit_bits |= uint64_t{probes.IsHit(i, solution_, column_count_)} << i;
        return hit_bits;
#endif
    }

private:
    HWY_INLINE void PrefetchWindow(uint64_t word_index, size_t column_limit) const {
        const uint32_t *window = solution_ + word_index;
        const size_t last_byte = kWindowBlocks * sizeof *window * column_count_ - 1;
        BL_UNROLL
        for (size_t offset = 0; offset < kWindowBlocks * sizeof *window * column_limit;
             offset += BL_CACHE_LINE_BYTES)
            PrefetchAtOffset(window, HWY_MIN(offset, last_byte));
        PrefetchAtOffset(window, last_byte);
    }

#if BL_HAVE_SIMD
    static constexpr size_t kFirstColumnCount = 8;

    // Redoing a key costs as much as the later columns of about five keys.
    static HWY_INLINE bool AreHitsFrequent(uint64_t hit_bits, size_t count) {
        return hwy::PopCount(hit_bits) > count / 5;
    }

    // Evaluates every column of the keys in `key_bits`, and returns their hit bits.
    HWY_INLINE uint64_t RedoKeys(const Probes &probes, uint64_t key_bits) const {
        uint64_t hit_bits = 0;
        for (; key_bits != 0; key_bits &= key_bits - 1) {
            const size_t i = hwy::Num0BitsBelowLS1Bit_Nonzero64(key_bits);
            hit_bits |= uint64_t{probes.IsHit(i, solution_, column_count_)} << i;
        }
        return hit_bits;
    }

    template <class Parities, size_t kColumnLimit>
    HWY_INLINE uint64_t EvaluateInStages(const Probes &probes, size_t count, const Probes &next) {
        if (!has_frequent_hits_) {
            const uint64_t candidates =
                EvaluateColumns<uint8_t, kFirstColumnCount, kColumnLimit>(probes, count, next);
            if (!AreHitsFrequent(candidates, count))
                return RedoKeys(probes, candidates);
        }
        const uint64_t hit_bits = EvaluateColumns<Parities, kColumnLimit>(probes, count, next);
        has_frequent_hits_ = AreHitsFrequent(hit_bits, count);
        return hit_bits;
    }

    // Parities has a bit for each of kColumnLimit columns. The filter has at most kMaxColumnCount.
    template <class Parities, size_t kColumnLimit, size_t kMaxColumnCount = kColumnLimit>
    BL_NOINLINE uint64_t EvaluateColumns(const Probes &probes, size_t count,
                                         const Probes &next) const {
        constexpr size_t kBitsPerKey = 8 * sizeof(Parities);
        constexpr size_t kBitsPerFold = 4 * kBlockLanes;
        constexpr size_t kKeysPerStep = HWY_MAX(2, kBitsPerFold / kBitsPerKey);
        alignas(32) Parities parities[kChunkKeys];
        for (size_t first = 0; first < count; first += kKeysPerStep) {
            if (is_prefetch_enabled_) {
                BL_UNROLL
                for (size_t i = 0; i < kKeysPerStep; i++)
                    PrefetchWindow(next.word_indexes.words[first + i], kMaxColumnCount);
            }
            // Returns the sums for the bits of `parities` at this offset from those of key `first`.
            const auto sum_at = [&](size_t bit) BL_INLINE_LAMBDA {
                const size_t key_offset = bit / kBitsPerKey;
                const size_t i = first + key_offset;
                if (bit % kBitsPerKey >= kColumnLimit)
                    return hn::Zero(BlockTag());
                const uint32_t *words =
                    OptimizationBarrier(solution_ + probes.word_indexes.words[i]) +
                    bit % kBitsPerKey;
                const size_t stride = column_count_ - size_t{probes.GetNarrowBlockCount(i) != 0};
                return key_offset % 2 == 0
                           ? SumUniformWindow<0>(probes.equations, i, words, stride)
                           : SumUniformWindow<1>(probes.equations, i - 1, words, stride);
            };
            BL_UNROLL
            for (size_t bit = 0; bit < kKeysPerStep * kBitsPerKey; bit += kBitsPerFold) {
                const uint32_t bits =
                    ComputeParityBits(sum_at(bit), sum_at(bit + kBlockLanes),
                                      sum_at(bit + 2 * kBlockLanes), sum_at(bit + 3 * kBlockLanes));
                hwy::CopyBytes<kBitsPerFold / 8>(
                    &bits, reinterpret_cast<uint8_t *>(parities + first) + bit / 8);
            }
        }
        return CompareParities(probes, count, parities);
    }

    // `parities` is wrong for the few keys whose windows have two strides, so they are redone.
    HWY_INLINE uint64_t CompareParities(const Probes &probes, size_t count,
                                        const auto *parities) const {
        const BlockTag d;
        uint64_t hit_bits = 0;
        uint64_t redo_bits = 0;
        const BlockVector column_mask = hn::Set(d, GetColumnMask(column_count_));
        const BlockVector parity_mask = hn::Set(d, GetColumnMask(8 * sizeof *parities));
        for (size_t i = 0; i < count; i += kBlockLanes) {
            BlockVector last_coefficients;
            BlockVector results;
            BlockVector narrow_counts;
            BlockVector flags;
            LoadHalves(&probes.equations.field_pairs[2].words[i], last_coefficients, results);
            LoadHalves(&probes.narrow_flags.words[i], narrow_counts, flags);
            const BlockVector residuals =
                hn::And(hn::And(hn::Xor(LoadParities(parities + i), results), parity_mask),
                        hn::Shr(column_mask, hn::ShiftRight<31>(flags)));
            hit_bits |= uint64_t{GetMaskBits(d, hn::Eq(residuals, hn::Zero(d)))} << i;
            const BlockVector remainders = hn::And(narrow_counts, hn::Set(d, kWindowStrides - 1));
            redo_bits |= uint64_t{GetMaskBits(d, hn::Ne(remainders, hn::Zero(d)))} << i;
        }
        return (hit_bits & ~redo_bits) | RedoKeys(probes, redo_bits);
    }

    template <class Parities>
    static HWY_INLINE BlockVector LoadParities(const Parities *parities) {
        const auto lanes = hn::LoadU(hn::Rebind<Parities, BlockTag>(), parities);
        if constexpr (sizeof(Parities) == sizeof(uint32_t))
            return lanes;
        else
            return hn::PromoteTo(BlockTag(), lanes);
    }
#endif

    const uint32_t *solution_;
    uint32_t column_count_;
    bool is_prefetch_enabled_;
    [[maybe_unused]] bool has_frequent_hits_ = false; // in the previous chunk
};

// A LookupAlgorithm.
template <RibbonLocator Locator>
class RibbonLookup {
public:
    static HWY_INLINE bool LookupHash(const bl_storage &storage, bl_hash hash) {
        const Locator locator(storage);
        RibbonKeys<1> keys;
        keys.low_hashes.words[0] = hash.low;
        keys.high_hashes.words[0] = hash.high;
        RibbonProbes<1> probes;
        probes.Compute(ScalarTag(), locator, keys, 1);
        return probes.IsHit(0, reinterpret_cast<const uint32_t *>(storage.cells),
                            locator.GetLayout().column_count);
    }

    template <KeySource Source>
    static HWY_INLINE size_t LookupGroups(const bl_storage &storage, const uint64_t *words,
                                          size_t count, uint8_t *hit_bits) {
        const size_t end = count - count % kGroupSize;
        if (end == 0)
            return 0;
        const Source source(storage, words);
        const Locator locator(storage);
        ChunkEvaluator evaluator(storage, locator.GetLayout());
        ChunkEvaluator::Probes chunks[2];
        size_t hit_count = 0;
        // Each step computes the probes of one chunk, and evaluates the previous chunk.
        for (size_t first = 0, previous_count = 0, step = 0; first < end || previous_count > 0;
             step++) {
            const size_t chunk_count = HWY_MIN(evaluator.GetChunkKeyCount(), end - first);
            ChunkEvaluator::Probes &chunk = chunks[step % 2];
            const ChunkEvaluator::Probes &previous = chunks[1 - step % 2];
            if (chunk_count > 0)
                ComputeChunk(source, first, chunk_count, locator, chunk);
            const bool has_equal_counts = chunk_count == previous_count;
            if (!has_equal_counts)
                evaluator.PrefetchChunk(chunk, chunk_count);
            if (previous_count > 0) {
                const uint64_t bits = evaluator.Evaluate(previous, previous_count,
                                                         has_equal_counts ? chunk : previous);
                hit_count += hwy::PopCount(bits);
                if (hit_bits != nullptr)
                    StoreHitBits(bits, previous_count, hit_bits + (first - previous_count) / 8);
            }
            first += chunk_count;
            previous_count = chunk_count;
        }
        return hit_count;
    }

private:
    static HWY_INLINE void StoreHitBits(uint64_t bits, size_t count, uint8_t *hit_bits) {
        if (count == kChunkKeys)
            hwy::CopyBytes<sizeof bits>(&bits, hit_bits);
        else if (count == kChunkKeys / 2)
            hwy::CopyBytes<sizeof bits / 2>(&bits, hit_bits);
        else
            memcpy(hit_bits, &bits, count / 8);
    }

    static HWY_INLINE void ComputeChunk(const KeySource auto &source, size_t first, size_t count,
                                        const Locator &locator, ChunkEvaluator::Probes &probes) {
        const KeyTag d;
        RibbonKeys<kChunkKeys> keys;
        ForEachKeyVector(d, count, [&](size_t i) BL_INLINE_LAMBDA {
            auto low = Set(d, 0);
            auto high = low;
            PrefetchAtOffset(source.GetAddress(first + i), kKeyPrefetchBytes);
            source.LoadHashes(d, first + i, low, high);
            StoreU(low, d, &keys.low_hashes.words[i]);
            StoreU(high, d, &keys.high_hashes.words[i]);
        });
        ComputeProbes(locator, keys, count, probes);
    }

    static BL_NOINLINE void ComputeProbes(const Locator locator,
                                          RibbonKeys<kChunkKeys> &HWY_RESTRICT keys, size_t count,
                                          ChunkEvaluator::Probes &HWY_RESTRICT probes) {
        probes.Compute(KeyTag(), locator, keys, count);
    }
};

// Returns the kernel of a Ribbon filter. `Integers` is the KeySource of its 8-byte keys.
template <RibbonLocator Locator, KeySource Integers>
constexpr bl_kernel MakeRibbonKernel() {
    bl_kernel kernel = MakeEmptyKernel();
    LookupOps<RibbonLookup<Locator>, Integers>::InitOps(kernel.integer_ops);
    LookupOps<RibbonLookup<Locator>, HashSource>::InitOps(kernel.hash_ops);
    UnsupportedInsertOps::InitOps(kernel.integer_ops);
    UnsupportedInsertOps::InitOps(kernel.hash_ops);
    return kernel;
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
