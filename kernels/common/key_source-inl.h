// Key sources, which turn the input array of a batch into hashes. See the concept KeySource.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {

// The default hash of 8-byte keys, a bijection. With two rounds, or with a byte swap in place of an
// xorshift, structured keys load the blocks unevenly.
struct DefaultHasher {
    static HWY_INLINE uint64_t Hash(ScalarTag, uint64_t key, uint64_t hash_seed) {
        return bl_mix_key(hash_seed, key);
    }

    template <class D, class V>
    static HWY_INLINE V Hash(D d, V key, uint64_t hash_seed) {
        V x = Xor(key, Set(d, hash_seed));
        x = Mul(d, XorShiftRight<32>(x), Factor31(BL_MIX_FACTOR_1));
        x = Mul(d, XorShiftRight<32>(x), Factor31(BL_MIX_FACTOR_2));
        return Mul(d, XorShiftRight<32>(x), Factor31(BL_MIX_FACTOR_3));
    }
};

// Reads 8-byte keys, and hashes them inside the kernel's loop.
template <class Hasher = DefaultHasher>
class IntegerSource {
public:
    using Key = uint64_t;

    IntegerSource(const bl_storage &storage, const uint64_t *keys)
        : keys_(keys), hash_seed_(storage.hash_seed) {}

    static constexpr size_t GetWordsPerKey() { return 1; }
    const uint64_t *GetAddress(size_t index) const { return keys_ + index; }
    Key GetKey(size_t index) const { return keys_[index]; }

    static HWY_INLINE bl_hash HashKey(const bl_storage &storage, Key key) {
        return {Hasher::Hash(ScalarTag(), key, storage.hash_seed), 0};
    }

    template <class D, class V>
    HWY_INLINE void LoadHashes(D d, size_t index, V &low, V &high) const {
        low = Hasher::Hash(d, LoadU(d, keys_ + index), hash_seed_);
        high = Set(d, 0);
    }

private:
    const uint64_t *keys_;
    uint64_t hash_seed_;
};

// Reads precomputed hashes of one or two words.
class HashSource {
public:
    using Key = bl_hash;

    HashSource(const bl_storage &storage, const uint64_t *hashes)
        : hashes_(hashes), words_per_key_(storage.hash_words) {}

    size_t GetWordsPerKey() const { return words_per_key_; }
    const uint64_t *GetAddress(size_t index) const { return hashes_ + index * words_per_key_; }
    static HWY_INLINE bl_hash HashKey(const bl_storage &, Key hash) { return hash; }

    Key GetKey(size_t index) const {
        bl_hash hash;
        LoadHashes(ScalarTag(), index, hash.low, hash.high);
        return hash;
    }

    template <class D, class V>
    HWY_INLINE void LoadHashes(D d, size_t index, V &low, V &high) const {
        if (HWY_UNLIKELY(words_per_key_ == 2)) {
            LoadInterleaved2(d, hashes_ + 2 * index, low, high);
        } else {
            low = LoadU(d, hashes_ + index);
            high = Set(d, 0);
        }
    }

private:
    const uint64_t *hashes_;
    size_t words_per_key_;
};

} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
