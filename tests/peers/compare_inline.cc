// Compares loops over the inline calls with loops over Boost.Bloom's, at the same layout, m and k.
// Both are inlined and compiled with the same options. Boost's k is a constant, and ours is not.
#include <cmath>

#include <boost/bloom.hpp>

#include <bloomlab_inline.h>

#include "bloomlab_calls.h"
#include "boost_calls.h"
#include "sections.h"
#include "workload.h"

namespace {

namespace bloom = boost::bloom;

template <size_t kBlockCount, class Block>
using Peer = bloom::filter<uint64_t, kBlockCount, Block, 0, boost::hash<uint64_t>,
                           HugePageAllocator<unsigned char>>;

template <auto kAdd>
[[gnu::noinline]] void InsertInline(const bl_view &view, const uint64_t *keys, size_t count) {
    for (const uint64_t key : std::span(keys, count))
        kAdd(&view, key);
}

template <auto kMayContain>
[[gnu::noinline]] size_t CountHitsInline(const bl_view &view,
                                         const HugePageVector<uint64_t> &keys) {
    size_t hit_count = 0;
    for (const uint64_t key : keys)
        hit_count += kMayContain(&view, key) ? 1 : 0;
    return hit_count;
}

// Returns the product of the ratios of the inserts and of the lookups.
template <auto kAdd, auto kMayContain, class PeerFilter>
double CompareLayout(Layout layout, bool is_mulfold, const Workload &workload,
                     const std::string &note) {
    const auto &keys = workload.positive_keys;
    const char *hash = is_mulfold ? "mulfold" : "default";
    const FilterPtr filter = CreateFilter(layout.variant, workload.size.bytes, layout.k, hash);
    bl_add_u64_many(filter.get(), keys.data(), keys.size());
    bl_view view;
    if (bl_get_view(filter.get(), &view) != BL_OK)
        ExitWithError(std::format("{} has no inline calls", layout.variant));
    PeerFilter peer(workload.size.bytes * 8);
    InsertInBulk(peer, keys.data(), keys.size());
    const size_t count = workload.keys_per_pass;
    return CompareInsertAndLookup(
        {"inline", std::format("{} k={} {}{}", layout.variant, layout.k, hash, note), "Boost",
         is_mulfold ? 0.9 : 0.6, ""},
        workload,
        {{workload.RepeatInsert([&] { InsertInline<kAdd>(view, keys.data(), count); })},
         {workload.RepeatInsert([&] { InsertInLoop(peer, keys.data(), count); })}},
        {{{[&] { return CountHitsInline<kMayContain>(view, workload.queries); }}},
         {{[&] { return CountHitsInLoop(peer, workload.queries); }}}});
}

// Returns the product of eight ratios. split-block has k = 8, since above that Boost widens the
// block.
template <bool kIsMulfold, uint32_t kClassicK, uint32_t kBlockedK, uint32_t kRegisterK>
double CompareLayouts(const Workload &workload, const std::string &note = "") {
    using ClassicPeer = Peer<kClassicK, bloom::block<unsigned char, 1>>;
    using BlockedPeer = Peer<1, bloom::block<uint64_t[8], kBlockedK>>;
    using RegisterPeer = Peer<1, bloom::block<uint64_t, kRegisterK>>;
    using SplitBlockPeer = Peer<1, bloom::fast_multiblock32<8>>;
    double product =
        CompareLayout<kIsMulfold ? bl_classic_add_u64_mulfold : bl_classic_add_u64,
                      kIsMulfold ? bl_classic_may_contain_u64_mulfold : bl_classic_may_contain_u64,
                      ClassicPeer>({kClassic.variant, kClassicK}, kIsMulfold, workload, note);
    product *=
        CompareLayout<kIsMulfold ? bl_blocked_add_u64_mulfold : bl_blocked_add_u64,
                      kIsMulfold ? bl_blocked_may_contain_u64_mulfold : bl_blocked_may_contain_u64,
                      BlockedPeer>({kBlocked.variant, kBlockedK}, kIsMulfold, workload, note);
    product *=
        CompareLayout<kIsMulfold ? bl_register_add_u64_mulfold : bl_register_add_u64,
                      kIsMulfold ? bl_register_may_contain_u64_mulfold
                                 : bl_register_may_contain_u64,
                      RegisterPeer>({kRegister.variant, kRegisterK}, kIsMulfold, workload, note);
    product *= CompareLayout<kIsMulfold ? bl_split_block_add_u64_mulfold : bl_split_block_add_u64,
                             kIsMulfold ? bl_split_block_may_contain_u64_mulfold
                                        : bl_split_block_may_contain_u64,
                             SplitBlockPeer>(kSplitBlock, kIsMulfold, workload, note);
    return product;
}

void PrintMean(const char *label, double ratio_product, int ratio_count) {
    PrintRow({"inline", label, "Boost", 1, "times are relative"}, {{1}},
             {{std::pow(ratio_product, 1.0 / ratio_count)}});
}

// Replaces the queries with ones of which `hit_percent` are positive.
Workload SetHitRate(Workload workload, uint64_t hit_percent) {
    std::mt19937_64 rng(hit_percent);
    workload.positive_query_count = 0;
    for (uint64_t &query : workload.queries) {
        const bool is_hit = rng() % 100 < hit_percent;
        query = is_hit ? workload.positive_keys[rng() % workload.positive_keys.size()] : rng();
        workload.positive_query_count += is_hit ? 1 : 0;
    }
    return workload;
}

template <bool kIsMulfold>
void CompareAllSizes() {
    double product = 1;
    for (const FilterSize size : {kL1, kL2, kL3})
        product *= CompareLayouts<kIsMulfold, kClassic.k, kBlocked.k, kRegister.k>(Workload(size));
    PrintMean("geometric mean", product, 24);

    product = CompareLayouts<kIsMulfold, 4, 4, 3>(
        SetHitRate(Workload({"8 KiB", 8 << 10, 9}, 6), 50), ", 50% hits");
    product *= CompareLayouts<kIsMulfold, 14, 11, 7>(
        SetHitRate(Workload({"1 MB", 1'000'000, 9}, 20), 99), ", 99% hits");
    product *= CompareLayouts<kIsMulfold, kClassic.k, kBlocked.k, kRegister.k>(
        SetHitRate(Workload({"40 MB", 40'000'000, 3}), 0), ", no hits");
    PrintMean("geometric mean of other sizes, k and hit rates", product, 24);
}

} // namespace

void CompareInlineCalls() {
    CompareAllSizes<false>();
}

void CompareInlineMulfoldCalls() {
    CompareAllSizes<true>();
}
