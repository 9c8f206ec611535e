// Implements bl_windowed_table_ops: the operations on a whole table.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace { // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

// An entry is counted at its first copy: in the lower window, and there in the lower slot.
bl_cuckoo_occupancy ComputeOccupancy(const bl_storage *storage, uint32_t table_index) {
    constexpr size_t kChunkSize = 128; // slots whose alternate windows are prefetched together
    const WindowedTable table(*storage, table_index);
    bl_cuckoo_occupancy occupancy{};
    for (uint64_t first = 0; first <= table.GetWindowCount(); first += kChunkSize) {
        const size_t count = HWY_MIN(kChunkSize, table.GetWindowCount() + 1 - first);
        Entry lower_entries[kChunkSize];
        size_t lower_count = 0;
        for (uint64_t slot = first; slot < first + count; slot++) {
            const Entry entry = table.LoadEntry(slot);
            const uint64_t alt_window = table.GetAltWindow(entry);
            const size_t is_used = entry.fingerprint != 0;
            const size_t is_first_in_window =
                size_t{slot == entry.window} |
                size_t{table.LoadSlot(entry.window) != 2 * entry.fingerprint};
            occupancy.used_slot_count += is_used;
            occupancy.distinct_entry_count += is_used & is_first_in_window;
            lower_entries[lower_count] = {alt_window, entry.fingerprint};
            lower_count += is_used & is_first_in_window & size_t{alt_window < entry.window};
        }
        for (size_t i = 0; i < lower_count; i++)
            table.PrefetchSlot(lower_entries[i].window);
        for (size_t i = 0; i < lower_count; i++)
            occupancy.distinct_entry_count -= table.CountCopiesInWindow(lower_entries[i]) != 0;
    }
    return occupancy;
}

bool HasValidEnds(const bl_storage *storage, uint32_t table_index) {
    const WindowedTable table(*storage, table_index);
    const uint64_t last_value = table.LoadSlot(table.GetWindowCount());
    return table.LoadSlot(0) % 2 == 0 && (last_value == 0 || last_value % 2 == 1);
}

// Converts one period of the tile slot by slot, and copies the rest by bytes.
void FillByTiling(bl_storage *storage, uint32_t table_index, const bl_storage *tile) {
    constexpr uint64_t kPeriodAlignment = 8; // slots, which make whole bytes at any width
    const WindowedTable table(*storage, table_index);
    const WindowedTable source(*tile, 0);
    const uint64_t period = source.GetWindowCount() / kPeriodAlignment * kPeriodAlignment;
    const uint64_t max_fingerprint = (uint64_t{1} << (table.GetSlotBits() - 1)) - 1;
    const uint64_t converted_count = Min(period + kPeriodAlignment, table.GetWindowCount());
    for (uint64_t slot = 0; period != 0 && slot < converted_count; slot++) {
        const uint64_t source_slot = slot < period ? slot : slot % period;
        const uint64_t value = source.LoadSlot(source_slot);
        const uint64_t hash = DefaultHasher::Hash(ScalarTag(), source_slot, kGoldenRatio64);
        const uint64_t fingerprint =
            ComputeFingerprint(ScalarTag(), hash, uint64_t{0}, max_fingerprint);
        table.StoreSlot(slot, value == 0 ? 0 : 2 * fingerprint + value % 2);
    }
    const uint64_t period_bytes = period * table.GetSlotBits() / 8;
    const uint64_t end = table.GetBitIndex(table.GetWindowCount()) / 8;
    for (uint64_t offset = table.GetBitIndex(converted_count) / 8; period != 0 && offset < end;
         offset += period_bytes)
        memcpy(storage->cells + offset, storage->cells + offset - period_bytes,
               Min(period_bytes, end - offset));
}

const bl_windowed_table_ops *SelectTableOps() {
    static constexpr bl_windowed_table_ops kOps = {ComputeOccupancy, HasValidEnds, FillByTiling};
    return &kOps;
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
