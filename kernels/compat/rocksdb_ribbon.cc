// RocksDB's Standard128Ribbon: maps a hash to a start and an equation.
#define HWY_TARGET_INCLUDE "kernels/compat/rocksdb_ribbon.cc"
#include "kernels/common/foreach_target-inl.h"

#include <iterator>

#include "kernels/compat/rocksdb_ribbon.h"

// clang-format off
#include "kernels/alternatives/ribbon_equation-inl.h"
#include "kernels/alternatives/ribbon_banding-inl.h"
#include "kernels/alternatives/ribbon_lookup-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

// Reverses the bytes of the upper 32 bits. The lower 32 are unspecified.
HWY_INLINE uint64_t ReverseUpperBytes(ScalarTag, uint64_t value) {
    return std::byteswap(value) << 32;
}
#if BL_HAVE_SIMD
HWY_INLINE KeyVector ReverseUpperBytes(KeyTag d, KeyVector value) {
    return hn::TableLookupBytes(value,
                                LoadConstant<0x0405'0607'0000'0000, 0x0c0d'0e0f'0000'0000>(d));
}
#endif

class RocksdbLocator {
public:
    HWY_INLINE explicit RocksdbLocator(const bl_storage &storage)
        : RocksdbLocator(bl_get_rocksdb_contents(&storage.state)) {}

    template <class D, class V>
    static HWY_INLINE void ExpandWord(D d, V word, V &low, V &high, V &result) {
        high = Mul(d, word, UINT64_C(0xc28f82822b650bed));
        low = Or(Xor(high, Set(d, UINT64_C(0xc367844a6e52731d))), Set(d, 1));
        result = ReverseUpperBytes(d, high);
    }

    bl_ribbon_layout GetLayout() const { return layout_; }

    template <class D, size_t kKeyCount>
    HWY_INLINE void Locate(D d, RibbonKeys<kKeyCount> &keys, size_t count) const {
        for (size_t i = 0; i < count; i += Lanes(d)) {
            const auto word = Mul(d, Xor(LoadU(d, &keys.low_hashes.words[i]), Set(d, seed_)),
                                  BL_ROCKSDB_WORD_FACTOR);
            const auto start = MulHigh(d, word, start_count_);
            StoreU(word, d, &keys.words.words[i]);
            StoreU(start, d, &keys.starts.words[i]);
            StoreU(start, d, &keys.column_slots.words[i]);
        }
    }

private:
    HWY_INLINE explicit RocksdbLocator(const bl_rocksdb_contents &contents)
        : layout_(contents.layout), seed_(bl_expand_rocksdb_seed(contents.seed)),
          start_count_(static_cast<uint32_t>(bl_get_rocksdb_start_count(contents.slot_count))) {}

    bl_ribbon_layout layout_;
    uint32_t seed_;
    uint32_t start_count_;
};

// XXPH3 of an 8-byte key.
struct Xxph3Hasher {
    template <class D, class V>
    static HWY_INLINE V Hash(D d, V key, uint64_t /*hash_seed*/) {
        V x = XorShiftRight<51>(Xor(key, Set(d, UINT64_C(0xbe4ba423396cfeb8))));
        x = Add(Mul(d, x, UINT64_C(0x9e3779b1)), Set(d, sizeof(uint64_t)));
        x = Mul(d, XorShiftRight<47>(x), UINT64_C(0xc2b2ae3d27d4eb4f));
        return XorShiftRight<32>(Mul(d, XorShiftRight<37>(x), UINT64_C(0x165667b19e3779f9)));
    }
};

// A LookupAlgorithm. A build may replace a solution with a Bloom filter, so each call tests what
// the cells hold.
class BlockLookup {
public:
    static HWY_INLINE bool LookupHash(const bl_storage &storage, bl_hash hash) {
        const bl_rocksdb_contents contents = bl_get_rocksdb_contents(&storage.state);
        if (HWY_UNLIKELY(contents.slot_count == 0))
            return LookupInBloom(storage, hash);
        return contents.has_keys && RibbonLookup<RocksdbLocator>::LookupHash(storage, hash);
    }

    template <KeySource Source>
    static HWY_INLINE size_t LookupGroups(const bl_storage &storage, const uint64_t *words,
                                          size_t count, uint8_t *hit_bits) {
        const bl_rocksdb_contents contents = bl_get_rocksdb_contents(&storage.state);
        if (contents.slot_count == 0)
            return LookupInBloom(storage, Source(storage, words), count - count % kGroupSize,
                                 hit_bits);
        if (contents.has_keys)
            return RibbonLookup<RocksdbLocator>::LookupGroups<Source>(storage, words, count,
                                                                      hit_bits);
        if (hit_bits != nullptr)
            memset(hit_bits, 0, count / 8);
        return 0;
    }

private:
    static BL_NOINLINE bool LookupInBloom(const bl_storage &storage, bl_hash hash) {
        return bl_get_rocksdb_state(&storage.state).bloom_ops->may_contain(&storage, hash);
    }

    static BL_NOINLINE size_t LookupInBloom(const bl_storage &storage, const KeySource auto &source,
                                            size_t count, uint8_t *hit_bits) {
        const bl_hash_ops *bloom_ops = bl_get_rocksdb_state(&storage.state).bloom_ops;
        const KeyTag d;
        uint64_t hashes[1024];
        size_t hit_count = 0;
        for (size_t first = 0; first < count; first += std::size(hashes)) {
            const size_t chunk_count = HWY_MIN(std::size(hashes), count - first);
            for (size_t i = 0; i < chunk_count; i += Lanes(d)) {
                auto low = Set(d, 0);
                auto high = low;
                source.LoadHashes(d, first + i, low, high);
                StoreU(low, d, hashes + i);
            }
            hit_count +=
                bloom_ops->batch.may_contain(&storage, hashes, chunk_count,
                                             hit_bits != nullptr ? hit_bits + first / 8 : nullptr);
        }
        return hit_count;
    }
};

constexpr bl_kernel MakeKernel() {
    bl_kernel kernel = MakeEmptyKernel();
    LookupOps<BlockLookup, IntegerSource<Xxph3Hasher>>::InitOps(kernel.integer_ops);
    LookupOps<BlockLookup, HashSource>::InitOps(kernel.hash_ops);
    UnsupportedInsertOps::InitOps(kernel.integer_ops);
    UnsupportedInsertOps::InitOps(kernel.hash_ops);
    return kernel;
}

const bl_kernel *SelectKernel(bl_layout, const bl_storage &) {
    static constexpr bl_kernel kKernel = MakeKernel();
    return &kKernel;
}

bl_band_ribbon_fn *GetBandingKernel() {
    return BandEquations<RocksdbLocator>;
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_DEFINE_DISPATCH(GetBandingKernel)

BL_EXPORT_KERNEL(bl_select_rocksdb_ribbon_kernel, SelectKernel)

bl_band_ribbon_fn *bl_select_rocksdb_banding_kernel(const bl_isa *isa) {
    return BL_DISPATCH(GetBandingKernel, isa)();
}
#endif
