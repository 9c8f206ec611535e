// The ribbon variant: maps a hash to a shard, a start and an equation.
#define HWY_TARGET_INCLUDE "kernels/alternatives/ribbon.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/alternatives/ribbon.h"

// clang-format off
#include "kernels/alternatives/ribbon_equation-inl.h"
#include "kernels/alternatives/ribbon_banding-inl.h"
#include "kernels/alternatives/ribbon_lookup-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

// Maps a hash to a shard and a digest. With a 128-bit hash the two are independent, so a key takes
// only 8 bytes during a build, and can still collide only with the keys of its shard.
class ShardMapper {
public:
    ShardMapper(uint64_t partition_seed, uint32_t shard_count)
        : factor_((2 * partition_seed + 1) * kGoldenRatio64), shard_count_(shard_count) {}

    template <class D, class V>
    HWY_INLINE void Map(D d, V low, V high, V &shard, V &digest) const {
        const V product = Mul(d, low, factor_);
        shard = ShiftRight<32>(WidenMul32(d, ShiftRight<32>(product), shard_count_));
        digest = Xor(Xor(product, ShiftLeft<32>(product)), high);
    }

private:
    uint64_t factor_;
    uint64_t shard_count_;
};

template <class D, class V>
HWY_INLINE V ComputeWord(D d, V digest, V shard_seed) {
    return Mul(d, Xor(digest, WidenMul32(d, shard_seed, 0x9e3779b1)), kStreamFactor);
}

struct RibbonEquations {
    template <class D, class V>
    static HWY_INLINE void ExpandWord(D d, V word, V &low, V &high, V &result) {
        const V first = Mul(d, XorShiftRight<32>(word), Factor31(0x4cf5ad43));
        high = Mul(d, XorShiftRight<32>(first), Factor31(0x7feb352d));
        result = high;
        low = Or(first, Set(d, 1));
    }
};

// Locates keys in the seeded layer.
class SeededLocator : public RibbonEquations {
public:
    HWY_INLINE explicit SeededLocator(const bl_storage &storage)
        : SeededLocator(bl_get_ribbon_geometry(&storage.state), storage.cells) {}

    HWY_INLINE SeededLocator(const bl_ribbon_geometry &geometry, const uint8_t *cells)
        : mapper_(bl_read_ribbon_trailer(&geometry, cells).partition_seed,
                  geometry.seeded_layer.shard_count),
          seeds_(cells + bl_get_shard_seeds_offset(&geometry)), layout_(geometry.layout),
          layer_(geometry.seeded_layer) {}

    bl_ribbon_layout GetLayout() const { return layout_; }

    // The starts are relative to the layer.
    template <class D, size_t kKeyCount>
    HWY_INLINE void Locate(D d, RibbonKeys<kKeyCount> &keys, size_t count) const {
        WordArray<kKeyCount> shards;
        WordArray<kKeyCount> seeds;
        const auto first_seed = Set(d, seeds_[0]);
        ForEachKeyVector(d, count, [&](size_t i) BL_INLINE_LAMBDA {
            auto shard = Set(d, 0);
            auto digest = shard;
            mapper_.Map(d, LoadU(d, &keys.low_hashes.words[i]),
                        LoadU(d, &keys.high_hashes.words[i]), shard, digest);
            StoreU(shard, d, &shards.words[i]);
            StoreU(digest, d, &keys.words.words[i]);
            StoreU(first_seed, d, &seeds.words[i]);
        });
        // Scalar loads are faster than a gather on most CPUs.
        constexpr size_t kStepKeys = HWY_MIN(kKeyCount, kGroupSize);
        for (size_t first = 0; first < count && (kKeyCount == 1 || layer_.shard_count > 1);
             first += kStepKeys) {
            BL_UNROLL
            for (size_t i = 0; i < kStepKeys; i++)
                seeds.words[first + i] =
                    OptimizationBarrier(uint64_t{seeds_[shards.words[first + i]]});
        }
        ForEachKeyVector(d, count, [&](size_t i) BL_INLINE_LAMBDA {
            const auto word =
                ComputeWord(d, LoadU(d, &keys.words.words[i]), LoadU(d, &seeds.words[i]));
            const auto start =
                Add(WidenMul32(d, LoadU(d, &shards.words[i]), bl_get_shard_slot_count(layer_)),
                    MulHigh(d, word, static_cast<uint32_t>(bl_get_shard_start_count(layer_))));
            StoreU(word, d, &keys.words.words[i]);
            StoreU(start, d, &keys.starts.words[i]);
            StoreU(start, d, &keys.column_slots.words[i]);
        });
    }

private:
    ShardMapper mapper_;
    const uint8_t *seeds_;
    bl_ribbon_layout layout_;
    bl_ribbon_layer layer_;
};

// Locates keys in the bumping layer, and then moves the few bumped ones to the seeded layer, so
// each key has one equation evaluated. A bumped key keeps its column count, and so its FPR.
class BumpingLocator : public RibbonEquations {
public:
    HWY_INLINE explicit BumpingLocator(const bl_storage &storage)
        : BumpingLocator(bl_get_ribbon_geometry(&storage.state), storage.cells) {}

    bl_ribbon_layout GetLayout() const { return seeded_locator_.GetLayout(); }

    template <class D, size_t kKeyCount>
    HWY_INLINE void Locate(D d, RibbonKeys<kKeyCount> &keys, size_t count) const {
        const uint64_t code_blocks_per_shard =
            bl_get_shard_code_bytes(layer_) * BL_BUMP_CODES_PER_BYTE * BL_BUCKET_BLOCKS;
        WordArray<kKeyCount> code_blocks;
        ForEachKeyVector(d, count, [&](size_t i) BL_INLINE_LAMBDA {
            auto shard = Set(d, 0);
            auto digest = shard;
            mapper_.Map(d, LoadU(d, &keys.low_hashes.words[i]),
                        LoadU(d, &keys.high_hashes.words[i]), shard, digest);
            const auto word = Mul(d, digest, kStreamFactor); // ComputeWord() with seed 0
            const auto shard_start =
                MulHigh(d, word, static_cast<uint32_t>(bl_get_shard_start_count(layer_)));
            const auto start =
                Add(WidenMul32(d, shard, bl_get_shard_slot_count(layer_)), shard_start);
            StoreU(word, d, &keys.words.words[i]);
            StoreU(start, d, &keys.starts.words[i]);
            StoreU(start, d, &keys.column_slots.words[i]);
            StoreU(Add(WidenMul32(d, shard, code_blocks_per_shard), ShiftRight<5>(shard_start)), d,
                   &code_blocks.words[i]);
        });
        uint64_t bumped_bits = 0;
        for (size_t i = count; i-- > 0;) {
            const uint64_t block = code_blocks.words[i];
            bumped_bits =
                2 * bumped_bits + bl_is_block_bumped(bl_get_bump_code(codes_, block), block);
        }
        for (; bumped_bits != 0; bumped_bits &= bumped_bits - 1)
            MoveToSeededLayer(keys,
                              kKeyCount == 1 ? 0 : hwy::Num0BitsBelowLS1Bit_Nonzero64(bumped_bits));
    }

private:
    HWY_INLINE BumpingLocator(const bl_ribbon_geometry &geometry, const uint8_t *cells)
        : seeded_locator_(geometry, cells),
          mapper_(bl_read_ribbon_trailer(&geometry, cells).partition_seed,
                  geometry.bumping_layer.shard_count),
          codes_(cells + bl_get_bump_codes_offset(&geometry)), layer_(geometry.bumping_layer) {}

    // The word of a bumped key is its 64-bit hash in the seeded layer.
    HWY_INLINE void MoveToSeededLayer(auto &keys, size_t key_index) const {
        RibbonKeys<1> key{};
        key.low_hashes.words[0] = keys.words.words[key_index];
        seeded_locator_.Locate(ScalarTag(), key, 1);
        keys.words.words[key_index] = key.words.words[0];
        keys.starts.words[key_index] =
            bl_get_layer_block_count(layer_) * kBlockSlots + key.starts.words[0];
    }

    SeededLocator seeded_locator_;
    ShardMapper mapper_;
    const uint8_t *codes_;
    bl_ribbon_layer layer_;
};

template <RibbonLocator Locator>
const bl_kernel *GetKernel() {
    static constexpr bl_kernel kKernel = MakeRibbonKernel<Locator, IntegerSource<>>();
    return &kKernel;
}

const bl_kernel *SelectKernel(bl_layout, const bl_storage &) {
    return GetKernel<SeededLocator>();
}

const bl_kernel *SelectBumpedKernel(bl_layout, const bl_storage &) {
    return GetKernel<BumpingLocator>();
}

void AssignShards(uint64_t partition_seed, uint32_t shard_count, const uint64_t *hashes,
                  uint32_t hash_words, size_t count, uint64_t *shards, uint64_t *digests) {
    const ShardMapper mapper(partition_seed, shard_count);
    bl_storage storage{};
    storage.hash_words = hash_words;
    const HashSource source(storage, hashes);
    ForEachVector(count, [&](auto d, size_t i) BL_INLINE_LAMBDA {
        auto low = Set(d, 0);
        auto high = low;
        auto shard = low;
        auto digest = low;
        source.LoadHashes(d, i, low, high);
        mapper.Map(d, low, high, shard, digest);
        StoreU(shard, d, shards + i);
        StoreU(digest, d, digests + i);
    });
}

void SeedDigests(uint8_t shard_seed, const uint64_t *digests, size_t count, uint64_t *words) {
    ForEachVector(count, [&](auto d, size_t i) BL_INLINE_LAMBDA {
        StoreU(ComputeWord(d, LoadU(d, digests + i), Set(d, shard_seed)), d, words + i);
    });
}

const bl_ribbon_builder *GetBuilder() {
    static constexpr bl_ribbon_builder kBuilder = {AssignShards, SeedDigests,
                                                   BandEquations<RibbonEquations>};
    return &kBuilder;
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_DEFINE_DISPATCH(GetBuilder)

BL_EXPORT_KERNEL(bl_select_ribbon_kernel, SelectKernel)
BL_EXPORT_KERNEL(bl_select_bumped_ribbon_kernel, SelectBumpedKernel)

const bl_ribbon_builder *bl_select_ribbon_builder(const bl_isa *isa) {
    return BL_DISPATCH(GetBuilder, isa)();
}
#endif
