// Compares with Boost.Bloom at the same layout, m, k and keys. The conditions favor Boost: it is
// inlined and compiled for this CPU, uses huge pages at every size, counts hits without storing
// them, and is timed with the faster of its bulk call and its loop.
#include <cmath>
#include <span>
#include <string_view>

#include <boost/bloom.hpp>

#include "bloomlab_calls.h"
#include "boost_calls.h"
#include "sections.h"
#include "string_keys.h"
#include "workload.h"

namespace {

namespace bloom = boost::bloom;

// Calls visit(layout, an empty Boost filter of that layout) for each of the four layouts.
template <class Key = uint64_t, class Hash = boost::hash<Key>, class Visit>
void ForEachLayout(size_t size_bytes, Visit visit) {
    using Allocator = HugePageAllocator<unsigned char>;
    const size_t m = size_bytes * 8;
    visit(kClassic, bloom::filter<Key, 8, bloom::block<unsigned char, 1>, 0, Hash, Allocator>(m));
    visit(kBlocked, bloom::filter<Key, 1, bloom::block<uint64_t[8], 7>, 0, Hash, Allocator>(m));
    visit(kRegister, bloom::filter<Key, 1, bloom::block<uint64_t, 5>, 0, Hash, Allocator>(m));
    visit(kSplitBlock, bloom::filter<Key, 1, bloom::fast_multiblock32<8>, 0, Hash, Allocator>(m));
}

template <class Peer>
[[gnu::flatten, gnu::noipa]] void InsertKey(Peer &peer, uint64_t key) {
    peer.insert(key);
}

template <class Peer>
[[gnu::flatten, gnu::noipa]] bool LookupKey(const Peer &peer, uint64_t key) {
    return peer.may_contain(key);
}

} // namespace

void CompareCachedBatches() {
    double ratio_product = 1;
    int ratio_count = 0;
    for (const FilterSize size : {kL1, kL2, kL3}) {
        const Workload workload(size);
        ForEachLayout(size.bytes, [&](Layout layout, auto peer) {
            const FilterPtr filter = CreateFilledFilter(layout.variant, layout.k, workload);
            InsertInBulk(peer, workload.positive_keys.data(), workload.positive_keys.size());
            ratio_product *= CompareInsertAndLookup(
                {"batch", layout.variant, "Boost", 1.25}, workload,
                {{MakeBatchInsert(filter, workload)},
                 MakePeerInserts(peer, workload.positive_keys, workload)},
                {{MakeBatchLookup(filter, workload)}, MakePeerLookups(peer, workload.queries)});
            ratio_count += 2;
        });
    }
    PrintRow({"batch", "geometric mean", "Boost", 2, "times are relative"}, {{1}},
             {{std::pow(ratio_product, 1.0 / ratio_count)}});
}

void CompareDramLookups() {
    const Workload workload(kDram);
    ForEachLayout(kDram.bytes, [&](Layout layout, auto peer) {
        const FilterPtr filter = CreateFilledFilter(layout.variant, layout.k, workload);
        InsertInBulk(peer, workload.positive_keys.data(), workload.positive_keys.size());
        const auto timings =
            RunInterleaved({{MakeBatchLookup(filter, workload)},
                            MakePeerLookups(peer, workload.queries),
                            {MakeRandomReadBaseline(filter, workload, 0, workload.queries.size())}},
                           workload.queries.size(), kDram.round_count);
        const std::string label = workload.FormatLabel(std::string(layout.variant) + " lookup");
        PrintRow({"dram", label, "Boost", 1.1, workload.FormatFprs(timings[0], timings[1])},
                 timings[0], timings[1]);
        if (bl_shape_of(filter.get())->block_bits != 0)
            PrintRow({"dram", label, "random line", 1 / 1.15}, timings[0], timings[2]);
    });
}

void CompareLargeBuilds() {
    Workload workload(kDram);
    workload.keys_per_pass = workload.positive_keys.size();
    ForEachLayout(kDram.bytes, [&](Layout layout, auto peer) {
        const FilterPtr filter = CreateFilter(layout.variant, kDram.bytes, layout.k);
        // Only Boost's bulk call is timed: its loop cannot prefetch, and would take minutes.
        const auto timings =
            RunInterleaved({{MakeBatchInsert(filter, workload)},
                            {MakePeerInserts(peer, workload.positive_keys, workload)[0]}},
                           workload.keys_per_pass, 3);
        const Timing lookup_result{{}, MakeBatchLookup(filter, workload).run()};
        const Timing peer_lookup_result{{}, CountHitsInBulk(peer, workload.queries)};
        PrintRow({"build", workload.FormatLabel(std::string(layout.variant) + " from 200M keys"),
                  "Boost", 2, workload.FormatFprs(lookup_result, peer_lookup_result)},
                 timings[0], timings[1]);
    });
}

void CompareSingleKeyCalls() {
    for (const FilterSize size : {kL1, kL2, kL3}) {
        const Workload workload(size);
        ForEachLayout(size.bytes, [&](Layout layout, auto peer) {
            const FilterPtr filter = CreateFilledFilter(layout.variant, layout.k, workload);
            InsertInBulk(peer, workload.positive_keys.data(), workload.positive_keys.size());
            bl_filter *raw_filter = filter.get();
            CompareInsertAndLookup(
                {"single", layout.variant, "Boost", 1}, workload,
                {{workload.MakeSingleKeyInsert(
                     [raw_filter](uint64_t key) { bl_add_u64(raw_filter, key); })},
                 {workload.MakeSingleKeyInsert([&peer](uint64_t key) { InsertKey(peer, key); })}},
                {{workload.MakeSingleKeyLookup(
                     [raw_filter](uint64_t key) { return bl_may_contain_u64(raw_filter, key); })},
                 {workload.MakeSingleKeyLookup(
                     [&peer](uint64_t key) { return LookupKey(peer, key); })}});
        });
    }
}

void CompareStringKeys() {
    const Workload workload(kL2);
    for (const LengthRange lengths : {LengthRange{8, 64}, {8, 8}, {16, 16}, {32, 32}, {64, 64}}) {
        const StringKeys positive_keys(workload.positive_keys, lengths);
        const StringKeys queries(workload.queries, lengths);
        HugePageVector<uint8_t> hit_bits(queries.keys.size() / 8);
        ForEachLayout<std::string_view, Xxh3>(kL2.bytes, [&](Layout layout, auto peer) {
            const FilterPtr filter = CreateFilter(layout.variant, kL2.bytes, layout.k, "xxh3");
            const Implementation insert = workload.RepeatInsert([&] {
                bl_add_many(filter.get(), positive_keys.keys.data(), workload.keys_per_pass);
            });
            const Implementation lookup{[&] {
                return bl_may_contain_many(filter.get(), queries.keys.data(), queries.keys.size(),
                                           hit_bits.data());
            }};
            CompareInsertAndLookup(
                {"strings", lengths.FormatLabel() + " " + layout.variant, "Boost", 1.5}, workload,
                {{insert}, MakePeerInserts(peer, positive_keys.views, workload)},
                {{lookup}, MakePeerLookups(peer, queries.views)});
        });
    }
}
