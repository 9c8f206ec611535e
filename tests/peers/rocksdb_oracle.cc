// For scripts/test-rocksdb: exchanges filter blocks with RocksDB, in both directions. Leaves the
// files `keys` and `block` of one case in the directory argv[1].
#include <algorithm>
#include <cstdint>
#include <exception>
#include <format>
#include <fstream>
#include <print>
#include <random>
#include <ranges>
#include <vector>

#include <rocksdb/env.h>
#include <rocksdb/sst_file_reader.h>
#include <rocksdb/sst_file_writer.h>
#include <rocksdb/version.h>

#include "rocksdb_calls.h"

namespace {

constexpr size_t kNegativeKeyCount = 2000;
constexpr size_t kTrailerBytes = 5;
constexpr double kMaxSlotBits = 32; // such a block may have unused words

struct KeySet {
    std::vector<std::string> texts;
    std::vector<bl_key> keys; // the positive keys in sorted order, then the negative keys
    size_t positive_count;

    KeySet(size_t key_count, std::mt19937_64 &rng) : positive_count(key_count) {
        for (size_t i = 0; i < key_count + kNegativeKeyCount; i++)
            texts.push_back(std::format("{:x}/{:0{}}", rng() >> rng() % 64, i,
                                        1 + rng() % (i % 16 == 0 ? 300 : 8)));
        std::ranges::sort(std::span(texts).first(key_count));
        for (const std::string &text : texts)
            keys.push_back({text.data(), text.size()});
    }

    std::span<const bl_key> GetPositives() const { return std::span(keys).first(positive_count); }
};

void CheckStatus(const rocksdb::Status &status) {
    if (!status.ok())
        ExitWithError(status.ToString());
}

// Writes a table file in memory, and returns its filter block, which follows the data blocks.
std::string WritePeerBlock(const rocksdb::BlockBasedTableOptions &table_options,
                           const KeySet &set) {
    const std::unique_ptr<rocksdb::Env> env(rocksdb::NewMemEnv(rocksdb::Env::Default()));
    rocksdb::Options options;
    options.env = env.get();
    options.compression = rocksdb::kNoCompression;
    options.table_factory.reset(rocksdb::NewBlockBasedTableFactory(table_options));
    const std::string path = "/table.sst";
    rocksdb::SstFileWriter writer(rocksdb::EnvOptions(), options);
    CheckStatus(writer.Open(path));
    for (const bl_key key : set.GetPositives())
        CheckStatus(writer.Put(ToSlice(key), ""));
    CheckStatus(writer.Finish());
    rocksdb::SstFileReader reader(options);
    CheckStatus(reader.Open(path));
    std::string contents;
    CheckStatus(rocksdb::ReadFileToString(env.get(), path, &contents));
    const auto properties = reader.GetTableProperties();
    return contents.substr(properties->data_size, properties->filter_size);
}

FilterPtr ImportBlock(std::string_view block) {
    bl_spec spec{};
    spec.variant = "rocksdb";
    bl_filter *filter = nullptr;
    bl_error error;
    if (bl_import_memory(&spec, block.data(), block.size(), &filter, &error) != BL_OK)
        ExitWithError(error.message);
    return {filter, bl_free};
}

void CheckLookups(const FilterPtr &filter, std::string_view block, const KeySet &set,
                  const std::string &label) {
    const auto reader = OpenPeerReader(block);
    std::vector<uint8_t> hit_bits(set.keys.size() / 8 + 1);
    bl_may_contain_many(filter.get(), set.keys.data(), set.keys.size(), hit_bits.data());
    for (size_t i = 0; i < set.keys.size(); i++) {
        const bl_key key = set.keys[i];
        const bool expected = reader->MayMatch(ToSlice(key));
        if ((i < set.positive_count && !expected) ||
            ((hit_bits[i / 8] >> i % 8 & 1) != 0) != expected ||
            bl_may_contain(filter.get(), key.data, key.size_bytes) != expected)
            ExitWithError(std::format("{}: wrong lookup result for key {}", label, i));
    }
}

// Returns the block, which both libraries wrote.
std::string CheckCase(const KeySet &set, double bits_per_key) {
    bl_spec spec{};
    spec.n = set.positive_count;
    spec.bits_per_key = bits_per_key;
    const std::string label = std::format("n = {}, {} bits per key", spec.n, bits_per_key);
    rocksdb::BlockBasedTableOptions options = MakeRibbonTableOptions(bits_per_key);
    const std::string block = WritePeerBlock(options, set);
    const FilterPtr filter = BuildRibbonFilter(spec, set.GetPositives());
    if (ExportBlock(filter) != block)
        ExitWithError(label + ": the blocks differ");
    CheckLookups(filter, block, set, label);

    // The allocator chooses the size of this block, which then has other column counts.
    options.optimize_filters_for_memory = true;
    const std::string resized_block = WritePeerBlock(options, set);
    const FilterPtr imported = ImportBlock(resized_block);
    CheckLookups(imported, resized_block, set, label + ", imported");
    const bl_shape *shape = bl_shape_of(imported.get());
    if ((shape->capabilities & BL_IS_STATIC) != 0 && shape->slot_bits < kMaxSlotBits) {
        spec.bits_per_key = 0;
        spec.bytes = shape->bytes;
        if (ExportBlock(BuildRibbonFilter(spec, set.GetPositives())) != resized_block)
            ExitWithError(std::format("{}: the blocks of {} bytes differ", label, spec.bytes));
    }
    return block;
}

struct CaseCounts {
    size_t total = 0;
    size_t bloom = 0;
    size_t retried = 0;
};

void CheckRandomCase(size_t key_count, std::mt19937_64 &rng, CaseCounts &counts) {
    constexpr double kCommonBitsPerKey[] = {0.5, 1, 1.5, 6.5, 10, 10, 10, 16, 50, 100, 200};
    const KeySet set(key_count, rng);
    const double bits_per_key = rng() % 2 == 0
                                    ? kCommonBitsPerKey[rng() % std::size(kCommonBitsPerKey)]
                                    : 1 + static_cast<double>(rng() % 400'000) / 10'000;
    const std::string block = CheckCase(set, bits_per_key);
    const std::string_view trailer = std::string_view(block).substr(block.size() - kTrailerBytes);
    uint64_t first_hash = 0;
    bl_hash_many(ImportBlock(block).get(), set.keys.data(), 1, &first_hash);
    counts.total++;
    counts.bloom += trailer[0] == '\xff' ? 1 : 0;
    counts.retried += trailer[0] == '\xfe' && trailer[1] != static_cast<char>(first_hash) ? 1 : 0;
}

} // namespace

int main(int argc, char **argv) try {
    if (argc != 2)
        ExitWithError("usage: rocksdb_oracle DIRECTORY");
    std::mt19937_64 rng(1); // NOLINT(bugprone-random-generator-seed,cert-msc*): reproducible
    CaseCounts counts;
    for (size_t key_count = 1; key_count < 1100; key_count += 1 + rng() % 4)
        CheckRandomCase(key_count, rng, counts);
    for (size_t key_count = 1100; key_count < 500'000; key_count += key_count / 4)
        CheckRandomCase(key_count, rng, counts);
    // The most keys that a power of two of slots holds, where a seed often fails, and one more.
    for (const size_t capacity : {248, 499, 1001, 2003, 4005, 8000, 15966, 31828, 63447, 126506}) {
        for (size_t i = 0; i < 2 + 20'000 / capacity; i++)
            CheckRandomCase(capacity + i % 2, rng, counts);
    }
    const KeySet negatives(0, rng);
    for (const std::string &block : {std::string(), std::string(6, '\0')})
        CheckLookups(ImportBlock(block), block, negatives, "a block with a constant result");
    if (counts.bloom == 0 || counts.retried == 0)
        ExitWithError("no case fell back to Bloom, or none needed a second seed");

    const KeySet set(200'000, rng);
    std::ofstream(std::string(argv[1]) + "/block") << CheckCase(set, 10);
    std::ofstream key_file(std::string(argv[1]) + "/keys");
    for (const std::string &text : set.texts | std::views::take(set.positive_count))
        key_file << text << '\n';
    std::println("RocksDB {} and bloomlab agree in {} cases: {} fell back to Bloom, and {} needed "
                 "another seed.",
                 rocksdb::GetRocksVersionAsString(), counts.total, counts.bloom, counts.retried);
} catch (const std::exception &exception) {
    ExitWithError(exception.what());
}
