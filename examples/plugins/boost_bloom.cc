// Boost.Bloom (Boost 1.90 or later) with its default hash, as a bloomlab plugin. The column calls
// inline its bulk operations. -DSUBFILTER='block<uint64_t[8], 7>' selects another layout.
//
//   c++ -std=c++20 -O3 -march=native -DNDEBUG -fvisibility=hidden -shared -fPIC boost_bloom.cc
//       $(pkg-config --cflags bloomlab) -o boost.so
#include <cstring>
#include <exception>
#include <ranges>
#include <string_view>

#include <bloomlab_plugin.h>
#include <boost/bloom.hpp>
#include <boost/version.hpp>

#ifndef SUBFILTER
#define SUBFILTER fast_multiblock32<8>
#endif

namespace {

// One filter type takes both kinds of key. Each is hashed as in a filter of that type alone: Boost
// mixes the hash of an integer once more, and that of a string is already avalanching.
struct DefaultHash {
    using is_transparent = void;
    using is_avalanching = std::true_type;

    size_t operator()(uint64_t key) const {
        return boost::bloom::detail::mulx64(boost::hash<uint64_t>{}(key));
    }
    size_t operator()(bl_key key) const {
        if (key.size_bytes != sizeof(uint64_t))
            return boost::hash<std::string_view>{}(
                {static_cast<const char *>(key.data), key.size_bytes});
        uint64_t integer = 0;
        std::memcpy(&integer, key.data, sizeof integer);
        return (*this)(integer);
    }
};

using Filter = boost::bloom::filter<uint64_t, 1, boost::bloom::SUBFILTER, 0, DefaultHash>;

const Filter &GetFilter(const void *filter) {
    return *static_cast<const Filter *>(filter);
}

bl_status CreateFilter(const bl_spec *spec, void **filter) try {
    *filter = spec->m != 0 ? new Filter(spec->m) : new Filter(spec->n, spec->fpr);
    return BL_OK;
} catch (const std::exception &) {
    return BL_NO_MEMORY;
}

void DestroyFilter(void *filter) {
    delete static_cast<Filter *>(filter);
}

uint64_t GetSizeBytes(const void *filter) {
    return GetFilter(filter).array().size();
}

bl_status AddKey(void *filter, const void *key, size_t size_bytes) {
    static_cast<Filter *>(filter)->insert(bl_key{key, size_bytes});
    return BL_OK;
}

bool MayContainKey(const void *filter, const void *key, size_t size_bytes) {
    return GetFilter(filter).may_contain(bl_key{key, size_bytes});
}

double GetModelFpr(const void *filter, uint64_t key_count) {
    return Filter::fpr_for(key_count, GetFilter(filter).capacity());
}

uint32_t GetProbeCount(const void * /*filter*/) {
    return Filter::k * Filter::subfilter::k;
}

// Calls `visit` with a pair of iterators over the keys.
template <class Visit>
void VisitKeys(const bl_column &column, Visit visit) {
    if (column.kind == BL_COLUMN_FIXED_WIDTH && column.width_bytes == sizeof(uint64_t)) {
        const auto *integers = static_cast<const uint64_t *>(column.data);
        visit(integers, integers + column.count);
        return;
    }
    const auto keys =
        std::views::iota(size_t{0}, column.count) |
        std::views::transform([column](size_t i) { return bl_get_column_key(&column, i); });
    visit(keys.begin(), keys.end());
}

[[gnu::flatten]] bl_status AddColumn(void *filter, const bl_column *keys) {
    VisitKeys(*keys, [filter](auto first, auto last) {
        static_cast<Filter *>(filter)->insert(first, last);
    });
    return BL_OK;
}

[[gnu::flatten]] size_t MayContainColumn(const void *filter, const bl_column *keys,
                                         uint8_t *hit_bits) {
    size_t hit_count = 0;
    size_t index = 0;
    size_t byte = 0;
    VisitKeys(*keys, [&](auto first, auto last) {
        GetFilter(filter).may_contain(first, last, [&](const auto &, bool is_hit) {
            hit_count += size_t{is_hit};
            byte = byte >> 1 | size_t{is_hit} << 7;
            if (++index % 8 == 0 && hit_bits != nullptr)
                hit_bits[index / 8 - 1] = static_cast<uint8_t>(byte);
        });
    });
    if (index % 8 != 0 && hit_bits != nullptr)
        hit_bits[index / 8] = static_cast<uint8_t>(byte >> (8 - index % 8));
    return hit_count;
}

void ResetFilter(void *filter, uint64_t /*seed*/) {
    static_cast<Filter *>(filter)->clear();
}

const void *GetCells(const void *filter) {
    return GetFilter(filter).array().data();
}

} // namespace

BL_DEFINE_PLUGIN(.name = "boost", .create = CreateFilter, .destroy = DestroyFilter,
                 .get_size_bytes = GetSizeBytes, .add = AddKey, .may_contain = MayContainKey,
                 .version = BOOST_LIB_VERSION, .flags = BL_PLUGIN_THREAD_SAFE,
                 .get_model_fpr = GetModelFpr, .get_probe_count = GetProbeCount,
                 .add_column = AddColumn, .may_contain_column = MayContainColumn,
                 .reset = ResetFilter, .get_cells = GetCells)
