// XXH3 of a batch. Keys of mixed sizes are grouped by size class, so that the lanes of a vector
// share one formula, no branch depends on a key, and each load is inside its key.
#include "kernels/hash/xxh3.h"

#include <algorithm>
#include <numeric>

#define XXH_INLINE_ALL
#include <xxhash.h>

#define HWY_TARGET_INCLUDE "kernels/hash/xxh3.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/columns/selection-inl.h"
#include "kernels/hash/xxh3-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

// Sizes are grouped as bytes, which saturate at this value.
constexpr size_t kSaturatedSize = UINT8_MAX;

BL_NOINLINE uint64_t HashLongKey(const uint8_t *data, size_t size_bytes, uint64_t seed) {
    if (size_bytes <= 128)
        __builtin_unreachable();
    return XXH3_64bits_withSeed(data, size_bytes, seed);
}

// These have enough independent multiplies in one key.
struct LongKeys : SizeRange<129, kSaturatedSize> {
    static HWY_INLINE uint64_t Hash(ScalarTag, const auto &keys, uint64_t seed) {
        return HashLongKey(keys.GetData(0), keys.GetSize(0), seed);
    }
};

template <class Class>
using TagFor = std::conditional_t<std::is_same_v<Class, LongKeys>, ScalarTag, Xxh3Tag>;

// Calls visit(size_class) for each class that has a size from min_bytes to max_bytes.
HWY_INLINE void ForEachSizeClass(size_t min_bytes, size_t max_bytes, bl_word_hash word_hash,
                                 const auto &visit) {
    const auto visit_in_range = [&](auto... classes) BL_INLINE_LAMBDA {
        ((classes.kMinBytes <= max_bytes && classes.kMaxBytes >= min_bytes ? visit(classes)
                                                                           : void()),
         ...);
    };
    visit_in_range(LongKeys(), KeysInRounds<4>(), KeysInRounds<3>(), KeysInRounds<2>(),
                   KeysInRounds<1>(), KeysUpTo16());
    if (word_hash == BL_WORD_HASH_MIXER)
        visit_in_range(IntegerKeys<DefaultHasher>());
    if (word_hash == BL_WORD_HASH_MULFOLD)
        visit_in_range(IntegerKeys<MulfoldHasher>());
    if (word_hash == BL_WORD_HASH_XXH3)
        visit_in_range(KeysFrom4<8>());
    else
        visit_in_range(KeysFrom4<7>());
    visit_in_range(KeysUpTo3(), EmptyKeys());
}

// ---- Fixed width ----

// Keys of one width, at equal distances.
struct FixedWidthLanes {
    const uint8_t *data;
    size_t width_bytes;
    size_t stride_bytes;

    HWY_INLINE const uint8_t *GetData(size_t lane) const { return data + lane * stride_bytes; }
    HWY_INLINE size_t GetSize(size_t) const { return width_bytes; }
    HWY_INLINE auto LoadSizes(auto d) const { return Set(d, width_bytes); }
};

// The two most common widths load a vector of keys at once.
struct PackedKeys4 : SizeRange<4, 4> {
    static HWY_INLINE uint64_t Hash(ScalarTag d, FixedWidthLanes keys, uint64_t seed) {
        return KeysFrom4<4>::Hash(d, FixedWidthLanes{keys.data, 4, 4}, seed);
    }
#if BL_HAVE_XXH3_LANES
    static HWY_INLINE KeyVector Hash(KeyTag d, FixedWidthLanes keys, uint64_t seed) {
        const hn::Rebind<uint32_t, KeyTag> half;
        const hn::Repartition<uint8_t, decltype(half)> bytes;
        const KeyVector word = hn::PromoteTo(d, hn::BitCast(half, LoadU(bytes, keys.data)));
        const auto repeated = hn::DupEven(hn::BitCast(hn::Repartition<uint32_t, KeyTag>(), word));
        return HashUpTo8(d, hn::BitCast(d, repeated), Set(d, 4), seed);
    }
#endif
};

struct PackedKeys16 : SizeRange<16, 16> {
    template <class D>
    static HWY_INLINE auto Hash(D d, FixedWidthLanes keys, uint64_t seed) {
        auto low = Set(d, 0);
        auto high = low;
        // AVX-512 permutes two whole vectors in one instruction; AVX2 does not.
        if constexpr (sizeof low > 32) {
            const hn::Repartition<uint8_t, D> bytes;
            const auto front = hn::BitCast(d, hn::LoadU(bytes, keys.data));
            const auto back = hn::BitCast(d, hn::LoadU(bytes, keys.data + sizeof low));
            low = hn::ConcatEven(d, back, front);
            high = hn::ConcatOdd(d, back, front);
        } else {
            LoadWordPairs(
                d, [&](size_t lane) BL_INLINE_LAMBDA { return keys.data + 16 * lane; }, low, high);
        }
        return HashUpTo16(d, low, high, Set(d, 16), seed);
    }
};

// The last vector may overlap the one before it.
template <class Class>
BL_NOINLINE void HashStridedClass(uint64_t seed, const uint8_t *data, size_t width_bytes,
                                  size_t stride_bytes, size_t count,
                                  uint64_t *HWY_RESTRICT hashes) {
    const TagFor<Class> d;
    const size_t last = std::is_same_v<TagFor<Class>, ScalarTag> ? SIZE_MAX : count - Lanes(d);
    for (size_t next = 0; next < count; next += Lanes(d)) {
        const size_t first = HWY_MIN(next, last);
        const FixedWidthLanes keys{data + first * stride_bytes, width_bytes, stride_bytes};
        for (size_t offset = 0; offset < Lanes(d) * Class::kMaxBytes; offset += BL_CACHE_LINE_BYTES)
            PrefetchAtOffset(keys.data, kKeyPrefetchBytes + offset);
        StoreU(Class::Hash(d, keys, seed), d, hashes + first);
    }
}

HWY_INLINE void HashStrided(uint64_t seed, bl_word_hash word_hash, FixedWidthLanes keys,
                            size_t count, uint64_t *hashes) {
    const auto hash_class = [&]<class Class>(Class) BL_INLINE_LAMBDA {
        HashStridedClass<Class>(seed, keys.data, keys.width_bytes, keys.stride_bytes, count,
                                hashes);
    };
    const size_t size = HWY_MIN(keys.width_bytes, kSaturatedSize);
    if (size == 4 && keys.stride_bytes == 4)
        hash_class(PackedKeys4());
    else if (size == 16 && keys.stride_bytes == 16)
        hash_class(PackedKeys16());
    else
        ForEachSizeClass(size, size, word_hash, hash_class);
}

void HashFixedWidth(uint64_t seed, bl_word_hash word_hash, const uint8_t *data, size_t width_bytes,
                    size_t count, uint64_t *hashes) {
    HashStrided(seed, word_hash, {data, width_bytes, width_bytes}, count, hashes);
}

// ---- Mixed sizes ----

// Keys are grouped in blocks of this many, which stay in L1 while each class is hashed.
constexpr size_t kBlockKeys = 512;

// The two forms of a block. WriteSizes() saturates them at kSaturatedSize.
struct KeyArrayBlock {
    const bl_key *keys;

    HWY_INLINE const uint8_t *GetData(size_t index) const {
        return static_cast<const uint8_t *>(keys[index].data);
    }
    HWY_INLINE size_t GetSize(size_t index) const { return keys[index].size_bytes; }
    HWY_INLINE const bl_key *GetEntry(size_t index) const { return keys + index; }

    HWY_INLINE auto LoadSizes(auto d, const uint32_t *indexes) const {
        auto addresses = Set(d, 0);
        auto sizes = addresses;
        const auto get_address = [&](size_t lane) BL_INLINE_LAMBDA {
            return reinterpret_cast<const uint8_t *>(&keys[indexes[lane]]);
        };
        LoadWordPairs(d, get_address, addresses, sizes);
        return sizes;
    }

    HWY_INLINE void WriteSizes(size_t count, uint8_t *HWY_RESTRICT sizes) const {
        size_t size_bits = 0;
#pragma GCC unroll 4
        for (size_t i = 0; i < count; i++) {
            size_bits |= GetSize(i);
            sizes[i] = static_cast<uint8_t>(GetSize(i));
        }
        for (size_t i = 0; size_bits > kSaturatedSize && i < count; i++)
            sizes[i] = static_cast<uint8_t>(HWY_MIN(GetSize(i), kSaturatedSize));
    }
};

struct OffsetBlock {
    const uint8_t *data;
    const uint32_t *offsets;

    HWY_INLINE const uint8_t *GetData(size_t index) const { return data + offsets[index]; }
    HWY_INLINE size_t GetSize(size_t index) const {
        return size_t{offsets[index + 1]} - offsets[index];
    }
    HWY_INLINE const uint32_t *GetEntry(size_t index) const { return offsets + index; }

    HWY_INLINE auto LoadSizes(auto d, const uint32_t *indexes) const {
        const auto bounds = LoadLanes(d, [&](size_t lane) BL_INLINE_LAMBDA {
            return LoadUnaligned<uint64_t>(
                reinterpret_cast<const uint8_t *>(&offsets[indexes[lane]]));
        });
        return Sub(ShiftRight<32>(bounds), And(bounds, LoadConstant<UINT32_MAX>(d)));
    }

    HWY_INLINE void WriteSizes(size_t count, uint8_t *HWY_RESTRICT sizes) const {
        for (size_t i = 0; i < count; i++)
            sizes[i] = static_cast<uint8_t>(
                HWY_MIN(offsets[i + 1] - offsets[i], uint32_t{kSaturatedSize}));
    }
};

template <class Block>
struct SelectedLanes {
    Block block;
    const uint32_t *indexes;

    HWY_INLINE const uint8_t *GetData(size_t lane) const { return block.GetData(indexes[lane]); }
    HWY_INLINE size_t GetSize(size_t lane) const { return block.GetSize(indexes[lane]); }
    HWY_INLINE auto LoadSizes(auto d) const { return block.LoadSizes(d, indexes); }
};

// Prefetches the next block in address order, at the pace of hashing. The hardware prefetcher does
// not follow a class, which skips the keys of the others.
class BlockPrefetcher {
public:
    template <class Block>
    HWY_INLINE BlockPrefetcher(const Block &block, size_t count)
        : next_entry_(reinterpret_cast<uintptr_t>(block.GetEntry(count))),
          next_data_(reinterpret_cast<uintptr_t>(block.GetData(count - 1)) +
                     block.GetSize(count - 1)),
          entry_bytes_(sizeof *block.GetEntry(0)),
          mean_bytes_((next_data_ - reinterpret_cast<uintptr_t>(block.GetData(0))) / count + 1) {
        // The keys are scattered or long, so their addresses do not predict the next block.
        if (mean_bytes_ > kSaturatedSize) {
            mean_bytes_ = 0;
            for (size_t i = 0; i < count; i++)
                __builtin_prefetch(block.GetData(i));
        }
    }

    HWY_INLINE void Advance(size_t key_count) {
        PrefetchAtOffset(nullptr, next_entry_);
        size_t offset = 0;
        do {
            PrefetchAtOffset(nullptr, next_data_ + offset);
            offset += BL_CACHE_LINE_BYTES;
        } while (offset < key_count * mean_bytes_);
        Skip(key_count);
    }

    HWY_INLINE void Skip(size_t key_count) {
        next_entry_ += key_count * entry_bytes_;
        next_data_ += key_count * mean_bytes_;
    }

private:
    uintptr_t next_entry_;
    uintptr_t next_data_;
    size_t entry_bytes_;
    size_t mean_bytes_;
};

// `indexes` has capacity for a vector after its `count` entries.
template <class Class, class Block>
BL_NOINLINE void HashSelectedKeys(uint64_t seed, const Block block, BlockPrefetcher prefetcher,
                                  uint32_t *indexes, size_t count, uint64_t *HWY_RESTRICT hashes) {
    const TagFor<Class> d;
    const uint32_t first_index = indexes[0];
    std::fill_n(indexes + count, kGroupSize, first_index);
    for (const uint32_t *end = indexes + count; indexes < end; indexes += Lanes(d)) {
        uint64_t lanes[kGroupSize];
        prefetcher.Advance(Lanes(d));
        StoreU(Class::Hash(d, SelectedLanes<Block>{block, indexes}, seed), d, lanes);
        BL_UNROLL
        for (size_t lane = 0; lane < Lanes(d); lane++)
            hashes[indexes[lane]] = lanes[lane];
    }
}

// The saturated key sizes of a block.
struct BlockSizes {
    static constexpr size_t kPaddingBytes = 64;

    alignas(kPaddingBytes) uint8_t sizes[kBlockKeys + kPaddingBytes];
    size_t count;
    uint8_t min_bytes = UINT8_MAX;
    uint8_t max_bytes = 0;

    HWY_INLINE BlockSizes(const auto &block, size_t key_count) : count(key_count) {
        block.WriteSizes(count, sizes);
        const uint8_t first_size = sizes[0];
        std::fill_n(sizes + count, kPaddingBytes, first_size);
        for (size_t i = 0; i < hwy::RoundUpTo(count, kPaddingBytes); i++) {
            min_bytes = HWY_MIN(min_bytes, sizes[i]);
            max_bytes = HWY_MAX(max_bytes, sizes[i]);
        }
    }

    // Writes the indexes of the keys whose size is from `low` to `high`, and returns their count.
    BL_NOINLINE size_t Select(size_t low, size_t high, uint32_t *HWY_RESTRICT indexes) const {
        if (low <= min_bytes && max_bytes <= high) {
            std::iota(indexes, indexes + count, uint32_t{0});
            return count;
        }
#if BL_HAVE_SIMD
        const hn::CappedTag<uint8_t, kPaddingBytes> d;
        uint8_t bits[kBlockKeys / 8 + 8];
        for (size_t i = 0; i < count; i += Lanes(d)) {
            const auto excess = Sub(LoadU(d, sizes + i), Set(d, static_cast<uint8_t>(low)));
            const auto clamped = Min(excess, Set(d, static_cast<uint8_t>(high - low)));
            hn::StoreMaskBits(d, hn::Eq(clamped, excess), bits + i / 8);
        }
        return SelectSetBits<false>(bits, count, 0, indexes);
#else
        size_t selected_count = 0;
        for (uint32_t i = 0; i < count; i++) {
            indexes[selected_count] = i;
            selected_count += sizes[i] - low <= high - low;
        }
        return selected_count;
#endif
    }
};

HWY_INLINE void HashBlock(uint64_t seed, bl_word_hash word_hash, const auto &block, size_t count,
                          uint64_t *hashes) {
    const BlockSizes sizes(block, count);
    uint32_t indexes[kBlockKeys + kGroupSize];
    BlockPrefetcher prefetcher(block, count);
    const auto hash_class = [&]<class Class>(Class) BL_INLINE_LAMBDA {
        const size_t selected_count = sizes.Select(Class::kMinBytes, Class::kMaxBytes, indexes);
        if (selected_count > 0)
            HashSelectedKeys<Class>(seed, block, prefetcher, indexes, selected_count, hashes);
        prefetcher.Skip(selected_count);
    };
    ForEachSizeClass(sizes.min_bytes, sizes.max_bytes, word_hash, hash_class);
}

// Keys of one size often come from an array, or from lines of a file. The last key rules most
// other batches out without a scan.
HWY_INLINE bool IsStrided(const bl_key *keys, size_t count, size_t &stride_bytes) {
    if (count < BL_XXH3_MIN_KEYS)
        return false;
    const auto get_address = [&](size_t i) BL_INLINE_LAMBDA {
        return reinterpret_cast<uintptr_t>(keys[i].data);
    };
    stride_bytes = get_address(1) - get_address(0);
    if (stride_bytes > kSaturatedSize ||
        get_address(count - 1) - get_address(0) != (count - 1) * stride_bytes)
        return false;
    size_t differences = 0;
    for (size_t i = 1; i < count; i++)
        differences |= ((get_address(i) - get_address(i - 1)) ^ stride_bytes) |
                       (keys[i].size_bytes ^ keys[0].size_bytes);
    return differences == 0;
}

void HashKeys(uint64_t seed, bl_word_hash word_hash, const bl_key *keys, size_t count,
              uint64_t *hashes) {
    for (size_t first = 0; first < count; first += kBlockKeys) {
        const KeyArrayBlock block{keys + first};
        const size_t block_count = HWY_MIN(count - first, kBlockKeys);
        if (size_t stride_bytes = 0; IsStrided(block.keys, block_count, stride_bytes))
            HashStrided(seed, word_hash, {block.GetData(0), block.GetSize(0), stride_bytes},
                        block_count, hashes + first);
        else
            HashBlock(seed, word_hash, block, block_count, hashes + first);
    }
}

void HashOffsets(uint64_t seed, bl_word_hash word_hash, const uint8_t *data,
                 const uint32_t *offsets, size_t count, uint64_t *hashes) {
    for (size_t first = 0; first < count; first += kBlockKeys) {
        HashBlock(seed, word_hash, OffsetBlock{data, offsets + first},
                  HWY_MIN(count - first, kBlockKeys), hashes + first);
    }
}

const bl_xxh3_ops *GetXxh3Ops() {
    static constexpr bl_xxh3_ops kOps = {HashKeys, HashFixedWidth, HashOffsets};
    return &kOps;
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_DEFINE_DISPATCH(GetXxh3Ops)

const bl_xxh3_ops *bl_select_xxh3_kernel(const bl_isa *isa) {
    return BL_DISPATCH(GetXxh3Ops, isa)();
}
#endif
