// Compares the columnar calls of split-block with Boost.Bloom, under the conditions of
// compare_boost.cc. Both hash with XXH3.
#include <array>
#include <cmath>
#include <cstring>
#include <fstream>

#include <boost/bloom.hpp>

#include "bloomlab_calls.h"
#include "boost_calls.h"
#include "sections.h"
#include "string_keys.h"

namespace {

template <class Key>
using Peer = boost::bloom::filter<Key, 1, boost::bloom::fast_multiblock32<8>, 0, Xxh3,
                                  HugePageAllocator<unsigned char>>;

struct StringWorkload {
    const Workload &workload;
    StringKeys positive_keys;
    StringKeys queries;

    StringWorkload(const Workload &integers, const auto &strings)
        : workload(integers), positive_keys(integers.positive_keys, strings),
          queries(integers.queries, strings) {}
};

// Makes calls of at most batch_size rows. Returns the product of the two ratios.
template <class Key>
double CompareColumn(const ReportRow &row, const StringWorkload &strings,
                     const HugePageVector<Key> &peer_keys, const HugePageVector<Key> &peer_queries,
                     size_t batch_size = SIZE_MAX) {
    const Workload &workload = strings.workload;
    const FilterPtr filter = CreateFilter(kSplitBlock.variant, workload.size.bytes, kSplitBlock.k);
    Peer<Key> peer(workload.size.bytes * 8);
    const auto insert_rows = [&](size_t count) {
        for (size_t first = 0; first < count; first += batch_size) {
            const bl_column column =
                strings.positive_keys.GetColumn(first, std::min(batch_size, count - first));
            bl_add_column(filter.get(), &column);
        }
    };
    insert_rows(peer_keys.size());
    InsertInBulk(peer, peer_keys.data(), peer_keys.size());
    HugePageVector<uint8_t> hit_bits(peer_queries.size() / 8);
    const Implementation lookup{[&] {
        size_t hit_count = 0;
        for (size_t first = 0; first < peer_queries.size(); first += batch_size) {
            const bl_column column =
                strings.queries.GetColumn(first, std::min(batch_size, peer_queries.size() - first));
            hit_count += bl_may_contain_column(filter.get(), &column, hit_bits.data());
        }
        return hit_count;
    }};
    return CompareInsertAndLookup(
        row, workload,
        {{workload.RepeatInsert([&] { insert_rows(workload.keys_per_pass); })},
         MakePeerInserts(peer, peer_keys, workload)},
        {{lookup}, MakePeerLookups(peer, peer_queries)});
}

double CompareWithViews(const char *section, const std::string &label,
                        const StringWorkload &strings, size_t batch_size = SIZE_MAX) {
    return CompareColumn({section, label, "Boost", 1.5}, strings, strings.positive_keys.views,
                         strings.queries.views, batch_size);
}

// With arrays as keys, Boost's XXH3 is compiled for the one width.
template <size_t kWidthBytes>
void CompareWithArrays(const Workload &workload) {
    const LengthRange lengths{kWidthBytes, kWidthBytes};
    const StringWorkload strings(workload, lengths);
    const auto copy_keys = [](const StringKeys &keys) {
        HugePageVector<std::array<char, kWidthBytes>> arrays(keys.views.size());
        std::memcpy(arrays.data(), keys.bytes.data(), keys.bytes.size());
        return arrays;
    };
    CompareColumn({"columns", lengths.FormatLabel(), "Boost, constant width", 1}, strings,
                  copy_keys(strings.positive_keys), copy_keys(strings.queries));
}

} // namespace

void CompareColumns() {
    const Workload workload(kL2);
    constexpr LengthRange kLengths[] = {{4, 4}, {16, 16}, {32, 32}, {64, 64}, {1, 64}};
    double ratio_product = 1;
    for (const LengthRange lengths : kLengths)
        ratio_product *= CompareWithViews("columns", lengths.FormatLabel(), {workload, lengths});
    PrintRow({"columns", "geometric mean", "Boost", 2, "times are relative"}, {{1}},
             {{std::pow(ratio_product, 0.5 / std::size(kLengths))}});
    CompareWithArrays<4>(workload);
    CompareWithArrays<16>(workload);
    CompareWithArrays<32>(workload);
    CompareWithArrays<64>(workload);
}

void ScanColumns() {
    const Workload workload({kL2.name, kL2.bytes, 5});
    for (const LengthRange lengths : {LengthRange{6, 6},
                                      {12, 12},
                                      {20, 20},
                                      {36, 36},
                                      {100, 100},
                                      {200, 200},
                                      {9, 24},
                                      {40, 120},
                                      {1, 300}})
        CompareWithViews("column-scan", lengths.FormatLabel(), {workload, lengths});

    std::vector<std::string> words;
    std::ifstream dictionary("/usr/share/dict/words");
    for (std::string word; std::getline(dictionary, word);)
        words.push_back(word);
    if (words.empty())
        ExitWithError("cannot read /usr/share/dict/words");
    CompareWithViews("column-scan", "English words", {workload, words});

    for (const LengthRange lengths : {LengthRange{16, 16}, {9, 24}}) {
        const StringWorkload strings(workload, lengths);
        for (const size_t batch_size : {8, 32, 100, 1000})
            CompareWithViews("column-scan",
                             std::format("{} in batches of {}", lengths.FormatLabel(), batch_size),
                             strings, batch_size);
        for (const FilterSize size : {kL1, kL3})
            CompareWithViews("column-scan", lengths.FormatLabel(), {Workload(size), lengths});
    }
}

// The fastest lookup, that of integers in L1, is where a selection vector adds the most.
void CompareSelectionVectors() {
    for (const FilterSize size : {kL1, kL2}) {
        Workload workload(size);
        const FilterPtr filter = CreateFilledFilter(kSplitBlock.variant, kSplitBlock.k, workload);
        HugePageVector<uint64_t> &queries = workload.queries;
        const bl_column column{
            BL_COLUMN_FIXED_WIDTH, queries.size(), queries.data(), {}, 8, {}, {}};
        HugePageVector<uint8_t> hit_bits(queries.size() / 8);
        HugePageVector<uint32_t> hit_indexes(queries.size());
        std::mt19937_64 rng(size.bytes + 1);
        for (const uint64_t hit_percent : {0, 10, 50, 100}) {
            for (uint64_t &query : queries)
                query = rng() % 100 < hit_percent
                            ? workload.positive_keys[rng() % workload.positive_keys.size()]
                            : rng();
            const auto timings = RunInterleaved(
                {{{[&] { return bl_select_column(filter.get(), &column, hit_indexes.data()); }}},
                 {{[&] { return bl_may_contain_column(filter.get(), &column, hit_bits.data()); }}}},
                queries.size(), size.round_count);
            PrintRow({"select", workload.FormatLabel(std::format("{}% positive", hit_percent)),
                      "bitmap", 1 / 1.15},
                     timings[0], timings[1]);
        }
    }
}
