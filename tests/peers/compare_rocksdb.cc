// Compares rocksdb-ribbon with RocksDB's own builder and reader, on the same bytes.
#include <algorithm>
#include <cstdint>
#include <format>
#include <vector>

#include <rocksdb/version.h>

#include "rocksdb_calls.h"
#include "sections.h"
#include "workload.h"

// The first virtual functions of an interface that no installed header defines.
static_assert(ROCKSDB_MAJOR < 9, "compare FilterBitsBuilder with filter_policy_internal.h");
class rocksdb::FilterBitsBuilder {
public:
    virtual ~FilterBitsBuilder() = default;
    virtual void AddKey(const Slice &key) = 0;
    virtual size_t EstimateEntriesAdded() = 0;
    virtual Slice Finish(std::unique_ptr<const char[]> *buffer) = 0;
};

namespace {

constexpr double kBitsPerKey = 10;
constexpr size_t kPeerBatchSize = 32; // the most that MultiGet passes, and that the reader takes
constexpr size_t kStringKeyBytes = 16;

// With one "bit per key", a FilterSize gives the key count in eighths.
constexpr FilterSize kKeyCounts[] = {{"2k keys", 2'000 / 8, 9},
                                     {"100k keys", 100'000 / 8, 9},
                                     {"1M keys", 1'000'000 / 8, 5},
                                     {"10M keys", 10'000'000 / 8, 3}};

// Keys of 8 or 16 bytes, made of one or two copies of each integer.
struct KeyColumn {
    HugePageVector<uint64_t> words;
    HugePageVector<bl_key> keys;

    KeyColumn(std::span<const uint64_t> integers, size_t key_bytes) {
        const size_t word_count = key_bytes / sizeof(uint64_t);
        words.resize(integers.size() * word_count);
        keys.resize(integers.size());
        for (size_t i = 0; i < integers.size(); i++) {
            std::fill_n(&words[i * word_count], word_count, integers[i]);
            keys[i] = {&words[i * word_count], key_bytes};
        }
    }
};

std::string BuildPeerBlock(const rocksdb::BlockBasedTableOptions &options,
                           std::span<const bl_key> keys) {
    const std::unique_ptr<rocksdb::FilterBitsBuilder> builder(
        options.filter_policy->GetBuilderWithContext(rocksdb::FilterBuildingContext(options)));
    for (const bl_key key : keys)
        builder->AddKey(ToSlice(key));
    std::unique_ptr<const char[]> buffer;
    return builder->Finish(&buffer).ToString();
}

size_t CountPeerBatchHits(rocksdb::FilterBitsReader &reader, std::span<rocksdb::Slice *> keys) {
    size_t hit_count = 0;
    for (size_t first = 0; first < keys.size(); first += kPeerBatchSize) {
        bool results[kPeerBatchSize];
        reader.MayMatch(kPeerBatchSize, &keys[first], results);
        hit_count += static_cast<size_t>(std::ranges::count(results, true));
    }
    return hit_count;
}

void CompareLookups(const Workload &workload, size_t key_bytes, const bl_filter *filter,
                    std::string_view block) {
    const KeyColumn queries(workload.queries, key_bytes);
    const size_t count = queries.keys.size();
    HugePageVector<rocksdb::Slice> slices(count);
    HugePageVector<rocksdb::Slice *> slice_pointers(count);
    for (size_t i = 0; i < count; i++) {
        slices[i] = ToSlice(queries.keys[i]);
        slice_pointers[i] = &slices[i];
    }
    const HugePageVector<char> peer_block(block.begin(), block.end());
    const auto reader = OpenPeerReader({peer_block.data(), peer_block.size()});
    HugePageVector<uint8_t> hit_bits(count / 8);
    const auto make_batch_lookup = [&](size_t batch_size) {
        return Candidate{{[&, batch_size] {
            size_t hit_count = 0;
            for (size_t first = 0; first < count; first += batch_size)
                hit_count += key_bytes == sizeof(uint64_t)
                                 ? bl_may_contain_u64_many(filter, &queries.words[first],
                                                           batch_size, hit_bits.data())
                                 : bl_may_contain_many(filter, &queries.keys[first], batch_size,
                                                       hit_bits.data());
            return hit_count;
        }}};
    };
    const auto make_single_lookup = [&](auto may_contain) {
        return Candidate{{[&, may_contain] {
            return static_cast<size_t>(std::ranges::count_if(queries.keys, may_contain));
        }}};
    };
    const std::vector<Timing> timings = RunInterleaved(
        {make_batch_lookup(count),
         make_batch_lookup(kPeerBatchSize),
         {{[&] { return CountPeerBatchHits(*reader, slice_pointers); }}},
         make_single_lookup(
             [&](bl_key key) { return bl_may_contain(filter, key.data, key.size_bytes); }),
         make_single_lookup([&](bl_key key) { return reader->MayMatch(ToSlice(key)); })},
        count, std::max(workload.size.round_count, 7));
    const auto print_row = [&](const char *call, double target_ratio, size_t index,
                               size_t peer_index) {
        if (timings[index].hit_count != timings[peer_index].hit_count)
            ExitWithError("the hit counts of rocksdb-ribbon and RocksDB differ");
        PrintRow({"rocksdb", workload.FormatLabel(std::format("{} B, {}", key_bytes, call)),
                  "RocksDB", target_ratio,
                  workload.FormatFprs(timings[index], timings[peer_index])},
                 timings[index], timings[peer_index]);
    };
    print_row("batch lookup", 5, 0, 2);
    print_row("batches of 32", 2, 1, 2);
    print_row("single lookup", 1, 3, 4);
}

void CompareKeySize(const Workload &workload, size_t key_bytes) {
    const KeyColumn positives(workload.positive_keys, key_bytes);
    const rocksdb::BlockBasedTableOptions options = MakeRibbonTableOptions(kBitsPerKey);
    bl_spec spec{};
    spec.n = positives.keys.size();
    spec.bits_per_key = kBitsPerKey;
    // Each pass has other keys, so that a small build cannot train the branch predictor.
    const KeyColumn other_keys(workload.queries, key_bytes);
    const auto make_build = [&](auto build) {
        return Candidate{{[&, build] {
            for (size_t pass = 1; pass < workload.pass_count; pass++)
                build(std::span(other_keys.keys).subspan(pass * spec.n, spec.n));
            build(std::span(positives.keys));
            return size_t{0};
        }}};
    };
    FilterPtr filter(nullptr, bl_free);
    std::string block;
    std::string peer_block;
    const std::vector<Timing> timings =
        RunInterleaved({make_build([&](auto keys) {
                            block = ExportBlock(filter = BuildRibbonFilter(spec, keys));
                        }),
                        make_build([&](auto keys) { peer_block = BuildPeerBlock(options, keys); })},
                       workload.pass_count * spec.n, workload.size.round_count);
    if (block != peer_block)
        ExitWithError("the blocks of rocksdb-ribbon and RocksDB differ");
    PrintRow(
        {"rocksdb", workload.FormatLabel(std::format("{} B, build", key_bytes)), "RocksDB", 2, ""},
        timings[0], timings[1]);
    CompareLookups(workload, key_bytes, filter.get(), block);
}

} // namespace

void CompareRocksdbRibbon() {
    for (const FilterSize size : kKeyCounts) {
        const Workload workload(size, 1);
        for (const size_t key_bytes : {sizeof(uint64_t), kStringKeyBytes})
            CompareKeySize(workload, key_bytes);
    }
}
