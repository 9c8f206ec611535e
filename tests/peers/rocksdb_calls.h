// Builds and queries Ribbon filter blocks with RocksDB and with bloomlab.
#pragma once

#include <cstdlib>
#include <memory>
#include <span>
#include <string>
#include <string_view>

#include <bloomlab.h>
#include <rocksdb/filter_policy.h>
#include <rocksdb/slice.h>
#include <rocksdb/table.h>

#include "fatal_error.h"

// FilterPolicy returns this interface, but no installed header defines it.
class rocksdb::FilterBitsReader {
public:
    virtual ~FilterBitsReader() = default;
    virtual bool MayMatch(const Slice &key) = 0;
    virtual void MayMatch(int key_count, Slice **keys, bool *results) = 0;
};

using FilterPtr = std::unique_ptr<bl_filter, decltype(&bl_free)>;

inline rocksdb::Slice ToSlice(bl_key key) {
    return {static_cast<const char *>(key.data), key.size_bytes};
}

inline rocksdb::BlockBasedTableOptions MakeRibbonTableOptions(double bits_per_key) {
    rocksdb::BlockBasedTableOptions options;
    options.filter_policy.reset(rocksdb::NewRibbonFilterPolicy(bits_per_key, -1));
    options.optimize_filters_for_memory = false;
    return options;
}

// `block` must outlive the reader.
inline std::unique_ptr<rocksdb::FilterBitsReader> OpenPeerReader(std::string_view block) {
    return std::unique_ptr<rocksdb::FilterBitsReader>(
        MakeRibbonTableOptions(10).filter_policy->GetFilterBitsReader(block));
}

inline FilterPtr BuildRibbonFilter(bl_spec spec, std::span<const bl_key> keys) {
    spec.variant = "rocksdb-ribbon";
    spec.isa = std::getenv("BENCH_ISA");
    bl_filter *filter = nullptr;
    bl_error error;
    if (bl_create(&spec, &filter, &error) != BL_OK)
        ExitWithError(error.message);
    if (const bl_status status = bl_build(filter, keys.data(), keys.size()); status != BL_OK)
        ExitWithError(bl_status_text(status));
    return {filter, bl_free};
}

inline std::string ExportBlock(const FilterPtr &filter) {
    std::string block(bl_exported_bytes(filter.get()), '\0');
    bl_error error;
    if (bl_export_memory(filter.get(), block.data(), block.size(), &error) != BL_OK)
        ExitWithError(error.message);
    return block;
}
