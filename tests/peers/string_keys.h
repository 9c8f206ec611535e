// String keys, in the form that each library takes.
#pragma once

#include <string>
#include <string_view>
#include <type_traits>
#include <vector>

#define XXH_INLINE_ALL
#include <xxhash.h>

#include <bloomlab.h>

#include "huge_page_allocator.h"

// The hash that Boost.Bloom gets for strings.
struct Xxh3 {
    using is_avalanching = std::true_type;
    uint64_t operator()(const auto &key) const { return XXH3_64bits(key.data(), key.size()); }
};

struct LengthRange {
    size_t min_bytes;
    size_t max_bytes;

    std::string FormatLabel() const {
        return (min_bytes == max_bytes ? "" : std::to_string(min_bytes) + "-") +
               std::to_string(max_bytes) + " bytes";
    }
};

// One string for each integer. Equal integers give equal strings.
struct StringKeys {
    HugePageVector<char> bytes;
    HugePageVector<int32_t> offsets{0};
    HugePageVector<std::string_view> views;
    HugePageVector<bl_key> keys;
    size_t width_bytes = 0; // 0 for mixed lengths

    StringKeys(const HugePageVector<uint64_t> &integers, LengthRange lengths)
        : width_bytes(lengths.min_bytes == lengths.max_bytes ? lengths.max_bytes : 0) {
        for (const uint64_t integer : integers) {
            const size_t length =
                lengths.min_bytes + (integer >> 8) % (lengths.max_bytes - lengths.min_bytes + 1);
            for (size_t i = 0; i < length; i++)
                bytes.push_back(static_cast<char>(integer >> (i % 8 * 8)));
            offsets.push_back(static_cast<int32_t>(bytes.size()));
        }
        IndexBytes();
    }

    // Each integer selects a word.
    StringKeys(const HugePageVector<uint64_t> &integers, const std::vector<std::string> &words) {
        for (const uint64_t integer : integers) {
            bytes.append_range(words[integer % words.size()]);
            offsets.push_back(static_cast<int32_t>(bytes.size()));
        }
        IndexBytes();
    }

    bl_column GetColumn(size_t first, size_t count) const {
        if (width_bytes != 0)
            return {
                BL_COLUMN_FIXED_WIDTH, count, &bytes[first * width_bytes], {}, width_bytes, {}, {}};
        return {BL_COLUMN_OFFSETS32, count, bytes.data(), &offsets[first], {}, {}, {}};
    }

private:
    void IndexBytes() {
        for (size_t i = 0; i + 1 < offsets.size(); i++) {
            views.emplace_back(bytes.data() + offsets[i], bytes.data() + offsets[i + 1]);
            keys.push_back({views[i].data(), views[i].size()});
        }
    }
};
