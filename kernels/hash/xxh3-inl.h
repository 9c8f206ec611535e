// XXH3 (64 bits) for keys of up to 128 bytes, with one key in each lane. The algorithm has a
// formula for each range of key sizes; each is a size class here. See doc/xxhash_spec.md of xxHash.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace { // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

// With two lanes, a 128-bit product from four 32-bit ones is slower than scalar code. SVE has no
// cheap way to load 16 bytes from each of several addresses.
#undef BL_HAVE_XXH3_LANES
#define BL_HAVE_XXH3_LANES (HWY_ARCH_X86 && HWY_TARGET <= HWY_AVX2)

// ---- Operations on one key ----

template <class T>
HWY_INLINE uint64_t LoadUnaligned(const uint8_t *bytes) {
    T value;
    hwy::CopyBytes<sizeof value>(bytes, &value);
    return value;
}

// Returns get_word(lane) in each lane.
HWY_INLINE uint64_t LoadLanes(ScalarTag, const auto &get_word) {
    return get_word(0);
}

// Loads the two words at get_address(lane) in each lane.
HWY_INLINE void LoadWordPairs(ScalarTag, const auto &get_address, uint64_t &low, uint64_t &high) {
    low = LoadUnaligned<uint64_t>(get_address(0));
    high = LoadUnaligned<uint64_t>(get_address(0) + 8);
}

HWY_INLINE uint64_t SwapBytes(ScalarTag, uint64_t a) {
    return std::byteswap(a);
}

// Returns the XOR of the halves of the 128-bit product.
HWY_INLINE uint64_t MulFold(ScalarTag, uint64_t a, uint64_t b) {
    const __uint128_t product = static_cast<__uint128_t>(a) * b;
    return static_cast<uint64_t>(product) ^ static_cast<uint64_t>(product >> 64);
}

// ---- The same on a vector of keys ----

#if BL_HAVE_XXH3_LANES
using Xxh3Tag = KeyTag;

// Returns get_block(first_lane + 2 * i) in each 128-bit block i.
template <class D>
HWY_INLINE hn::Vec<D> CombineBlocks(D d, size_t first_lane, const auto &get_block) {
    if constexpr (hn::MaxLanes(D()) == 2) {
        return get_block(d, first_lane);
    } else {
        const hn::Half<D> half;
        return hn::Combine(d, CombineBlocks(half, first_lane + Lanes(half), get_block),
                           CombineBlocks(half, first_lane, get_block));
    }
}

HWY_INLINE KeyVector LoadLanes(KeyTag d, const auto &get_word) {
    return CombineBlocks(d, 0, [&](auto block, size_t lane) BL_INLINE_LAMBDA {
        return hn::InsertLane(Set(block, get_word(lane)), 1, get_word(lane + 1));
    });
}

HWY_INLINE void LoadWordPairs(KeyTag d, const auto &get_address, KeyVector &low, KeyVector &high) {
    const auto load_block = [&](auto block, size_t lane) BL_INLINE_LAMBDA {
        return hn::BitCast(block,
                           LoadU(hn::Repartition<uint8_t, decltype(block)>(), get_address(lane)));
    };
    const KeyVector even_keys = CombineBlocks(d, 0, load_block);
    const KeyVector odd_keys = CombineBlocks(d, 1, load_block);
    low = hn::InterleaveLower(d, even_keys, odd_keys);
    high = hn::InterleaveUpper(d, even_keys, odd_keys);
}

HWY_INLINE KeyVector SwapBytes(KeyTag d, KeyVector a) {
    return hn::TableLookupBytes(a, LoadConstant<0x0001020304050607, 0x08090a0b0c0d0e0f>(d));
}

HWY_INLINE KeyVector MulFold(KeyTag d, KeyVector a, KeyVector b) {
    const hn::Repartition<uint32_t, KeyTag> d32;
    const auto a_low = hn::BitCast(d32, a);
    const auto b_low = hn::BitCast(d32, b);
    const auto a_high = hn::Shuffle2301(a_low);
    const auto b_high = hn::Shuffle2301(b_low);
    const KeyVector low = hn::MulEven(a_low, b_low);
    const KeyVector cross = Add(hn::MulEven(a_high, b_low), ShiftRight<32>(low));
    const KeyVector middle =
        Add(hn::MulEven(a_low, b_high), And(cross, LoadConstant<UINT32_MAX>(d)));
    const KeyVector high =
        Add(Add(hn::MulEven(a_high, b_high), ShiftRight<32>(cross)), ShiftRight<32>(middle));
    return Xor(high, hn::BitCast(d, hn::OddEven(hn::BitCast(d32, ShiftLeft<32>(middle)),
                                                hn::BitCast(d32, low))));
}
#else
using Xxh3Tag = ScalarTag;
#endif

// ---- The formulas ----

// The first 128 bytes of the default secret, as little-endian words.
constexpr uint64_t kSecret[16] = {
    0xbe4ba423396cfeb8, 0x1cad21f72c81017c, 0xdb979083e96dd4de, 0x1f67b3b7a4a44072,
    0x78e5c0cc4ee679cb, 0x2172ffcc7dd05a82, 0x8e2443f7744608b8, 0x4c263a81e69035e0,
    0xcb00c391bb52283c, 0xa32e531b8b65d088, 0x4ef90da297486471, 0xd8acdea946ef1938,
    0x3f349ce33f76faa8, 0x1d4f0bc7c7bbdcf9, 0x3159b4cd4be0518a, 0x647378d9c97e9fc8,
};

constexpr uint64_t kPrime1 = 0x9e3779b185ebca87;

template <class D, class V>
HWY_INLINE V Avalanche(D d, V x) {
    return XorShiftRight<32>(Mul(d, XorShiftRight<37>(x), 0x165667919e3779f9));
}

template <class D, class V>
HWY_INLINE V AvalancheXxh64(D d, V x) {
    x = Mul(d, XorShiftRight<33>(x), 0xc2b2ae3d27d4eb4f);
    return XorShiftRight<32>(Mul(d, XorShiftRight<29>(x), 0x165667b19e3779f9));
}

// A size class has a range of sizes, and Hash(d, keys, seed). `keys` gives the first byte of each
// lane's key with GetData(lane), its size with GetSize(lane), and all sizes with LoadSizes(d).
template <size_t kMin, size_t kMax>
struct SizeRange {
    static constexpr size_t kMinBytes = kMin;
    static constexpr size_t kMaxBytes = kMax;
};

struct EmptyKeys : SizeRange<0, 0> {
    static HWY_INLINE auto Hash(auto d, const auto &, uint64_t seed) {
        return Set(d, AvalancheXxh64(ScalarTag(), seed ^ kSecret[7] ^ kSecret[8]));
    }
};

struct KeysUpTo3 : SizeRange<1, 3> {
    static HWY_INLINE auto Hash(auto d, const auto &keys, uint64_t seed) {
        const auto word = LoadLanes(d, [&](size_t lane) BL_INLINE_LAMBDA {
            const uint8_t *data = keys.GetData(lane);
            const uint64_t size = keys.GetSize(lane);
            return data[size - 1] | size << 8 | uint64_t{data[0]} << 16 |
                   uint64_t{data[size / 2]} << 24;
        });
        return AvalancheXxh64(
            d, Xor(word, Set(d, (XorShiftRight<32>(kSecret[0]) & UINT32_MAX) + seed)));
    }
};

// `word` has the first 4 bytes of the key in its high half, and the last 4 in its low half.
template <class D, class V>
HWY_INLINE V HashUpTo8(D d, V word, V sizes, uint64_t seed) {
    constexpr uint64_t kFactor = 0x9fb21c651e98df25;
    seed ^= uint64_t{std::byteswap(static_cast<uint32_t>(seed))} << 32;
    V x = Xor(word, Set(d, (kSecret[1] ^ kSecret[2]) - seed));
    x = Mul(d, Xor(x, Xor(RotateLeft<49>(x), RotateLeft<24>(x))), kFactor);
    return XorShiftRight<28>(Mul(d, Xor(x, Add(ShiftRight<35>(x), sizes)), kFactor));
}

template <size_t kMax>
struct KeysFrom4 : SizeRange<4, kMax> {
    static HWY_INLINE auto Hash(auto d, const auto &keys, uint64_t seed) {
        const auto word = LoadLanes(d, [&](size_t lane) BL_INLINE_LAMBDA {
            const uint8_t *data = keys.GetData(lane);
            return LoadUnaligned<uint32_t>(data) << 32 |
                   LoadUnaligned<uint32_t>(data + keys.GetSize(lane) - 4);
        });
        return HashUpTo8(d, word, keys.LoadSizes(d), seed);
    }
};

struct MulfoldHasher {
    static HWY_INLINE auto Hash(auto d, auto key, uint64_t hash_seed) {
        const auto word = MulFold(d, Xor(key, Set(d, hash_seed)), Set(d, BL_MULFOLD_FACTOR_1));
        return MulFold(d, word, Set(d, BL_MULFOLD_FACTOR_2));
    }
};

// Not XXH3: the hashes default and mulfold of 8-byte keys.
template <class Hasher>
struct IntegerKeys : SizeRange<8, 8> {
    static HWY_INLINE auto Hash(auto d, const auto &keys, uint64_t seed) {
        const auto word = LoadLanes(d, [&](size_t lane) BL_INLINE_LAMBDA {
            return LoadUnaligned<uint64_t>(keys.GetData(lane));
        });
        return Hasher::Hash(d, word, seed);
    }
};

template <class D, class V>
HWY_INLINE V HashUpTo16(D d, V first_word, V last_word, V sizes, uint64_t seed) {
    const V low = Xor(first_word, Set(d, (kSecret[3] ^ kSecret[4]) + seed));
    const V high = Xor(last_word, Set(d, (kSecret[5] ^ kSecret[6]) - seed));
    return Avalanche(d, Add(Add(Add(sizes, SwapBytes(d, low)), high), MulFold(d, low, high)));
}

struct KeysUpTo16 : SizeRange<9, 16> {
    static HWY_INLINE auto Hash(auto d, const auto &keys, uint64_t seed) {
        const auto first_word = LoadLanes(d, [&](size_t lane) BL_INLINE_LAMBDA {
            return LoadUnaligned<uint64_t>(keys.GetData(lane));
        });
        const auto last_word = LoadLanes(d, [&](size_t lane) BL_INLINE_LAMBDA {
            return LoadUnaligned<uint64_t>(keys.GetData(lane) + keys.GetSize(lane) - 8);
        });
        return HashUpTo16(d, first_word, last_word, keys.LoadSizes(d), seed);
    }
};

// Each round takes 16 more bytes from the front of the key, and 16 from its back.
template <size_t kRoundCount>
struct KeysInRounds : SizeRange<HWY_MAX(17, 32 * (kRoundCount - 1) + 1), 32 * kRoundCount> {
    static HWY_INLINE auto Hash(auto d, const auto &keys, uint64_t seed) {
        const auto sizes = keys.LoadSizes(d);
        auto sum =
            Add(WidenMul32(d, sizes, kPrime1), ShiftLeft<32>(WidenMul32(d, sizes, kPrime1 >> 32)));
        BL_UNROLL
        for (size_t i = 0; i < 2 * kRoundCount; i++) {
            const auto get_address = [&](size_t lane) BL_INLINE_LAMBDA {
                return keys.GetData(lane) + (i % 2 == 0 ? 8 * i : keys.GetSize(lane) - 8 * (i + 1));
            };
            auto low = sum;
            auto high = sum;
            LoadWordPairs(d, get_address, low, high);
            sum = Add(sum, MulFold(d, Xor(low, Set(d, kSecret[2 * i] + seed)),
                                   Xor(high, Set(d, kSecret[2 * i + 1] - seed))));
        }
        return Avalanche(d, sum);
    }
};

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
