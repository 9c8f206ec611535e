// Access to the tables and the stash of a windowed cuckoo filter.
//
// Window w is the slots w and w + 1. A used slot holds 2 * fingerprint + its index in the key's
// window. An entry is a fingerprint with its two windows; the keys of one entry are
// indistinguishable, and each has a copy of it.
#include <string.h>

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
// Internal linkage, so that the static library does not export the members of these classes.
namespace { // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

HWY_INLINE bl_windowed_geometry GetGeometry(const bl_storage &storage) {
    bl_windowed_geometry geometry;
    hwy::CopyBytes<sizeof geometry>(&storage.state, &geometry);
    return geometry;
}

struct Entry {
    uint64_t window; // either of the two
    uint64_t fingerprint;
};

class WindowedTable {
public:
    HWY_INLINE WindowedTable(const bl_storage &storage, uint64_t table_index)
        : cells_(storage.cells) {
        const bl_windowed_geometry geometry = GetGeometry(storage);
        first_bit_ = bl_get_windowed_table_offset(geometry, table_index);
        first_window_ = table_index * geometry.window_counts[0];
        window_count_ = geometry.window_counts[table_index];
        slot_bits_ = geometry.slot_bits + table_index;
        slot_mask_ = (uint64_t{1} << slot_bits_) - 1;
    }

    HWY_INLINE uint64_t GetWindowCount() const { return window_count_; }
    HWY_INLINE uint64_t GetSlotBits() const { return slot_bits_; }
    HWY_INLINE uint64_t GetBitIndex(uint64_t slot) const { return first_bit_ + slot * slot_bits_; }

    HWY_INLINE uint64_t LoadSlot(uint64_t slot) const {
        return LoadBits(cells_, GetBitIndex(slot)) & slot_mask_;
    }

    template <class D, class V>
    HWY_INLINE V GatherSlots(D d, V slots) const {
        const V bit_indexes = Add(Set(d, first_bit_), WidenMul32(d, slots, Set(d, slot_bits_)));
        WordArray<kGroupSize> byte_indexes;
        StoreU(ShiftRight<3>(bit_indexes), d, byte_indexes.words);
        asm("" : "+m"(byte_indexes)); // extracting the lanes from a register is slower
        return And(GatherBits(d, cells_, bit_indexes, byte_indexes.words), Set(d, slot_mask_));
    }

    HWY_INLINE void StoreSlot(uint64_t slot, uint64_t value) const {
        XorBits(cells_, GetBitIndex(slot), LoadSlot(slot) ^ value);
    }

    HWY_INLINE void PrefetchSlot(uint64_t slot) const {
        __builtin_prefetch(cells_ + GetBitIndex(slot) / 8);
    }

    // Returns the entry in a slot, with the window that it occupies. The slot must be used.
    HWY_INLINE Entry LoadEntry(uint64_t slot) const {
        const uint64_t value = LoadSlot(slot);
        return {slot - value % 2, value / 2};
    }

    HWY_INLINE uint64_t GetAltWindow(Entry entry) const {
        return ComputeAltBucket(ScalarTag(), entry.window, entry.fingerprint, window_count_);
    }

    // Counts the copies in entry.window only.
    HWY_INLINE uint32_t CountCopiesInWindow(Entry entry) const {
        return uint32_t{LoadSlot(entry.window) == 2 * entry.fingerprint} +
               uint32_t{LoadSlot(entry.window + 1) == 2 * entry.fingerprint + 1};
    }

    HWY_INLINE uint32_t CountCopies(Entry entry) const {
        return CountCopiesInWindow(entry) +
               CountCopiesInWindow({GetAltWindow(entry), entry.fingerprint});
    }

    HWY_INLINE uint64_t EncodeStashRecord(Entry entry) const {
        return (first_window_ + Min(entry.window, GetAltWindow(entry))) << 32 | entry.fingerprint;
    }

private:
    uint8_t *cells_;
    uint64_t first_bit_;
    uint64_t first_window_; // counted over both tables
    uint64_t window_count_;
    uint64_t slot_bits_;
    uint64_t slot_mask_;
};

// Holds the copies of entries for which the tables have no slot, in descending order and followed
// by zeros. Five keys with one entry are common with short fingerprints: about 2 in a million keys
// at an FPR of 10%. A stashed entry always has another copy in its table, so lookups skip the
// stash.
class Stash {
public:
    HWY_INLINE explicit Stash(const bl_storage &storage)
        : end_(reinterpret_cast<uint64_t *>(storage.cells + storage.bytes)),
          begin_(end_ - GetGeometry(storage).stash_capacity) {}

    HWY_INLINE bool IsEmpty() const { return *begin_ == 0; }
    HWY_INLINE bool IsFull() const { return end_[-1] != 0; }

    // The stash must not be full.
    void Insert(uint64_t record) const {
        uint64_t *position = FindPosition(record);
        memmove(position + 1, position, GetBytesAfter(position));
        *position = record;
    }

    bool TryRemove(uint64_t record) const {
        uint64_t *position = FindPosition(record);
        if (*position != record)
            return false;
        memmove(position, position + 1, GetBytesAfter(position));
        end_[-1] = 0;
        return true;
    }

private:
    // Returns the first record that is at most `record`, or else the last one.
    uint64_t *FindPosition(uint64_t record) const {
        uint64_t *position = begin_;
        for (auto count = static_cast<size_t>(end_ - begin_); count > 1; count -= count / 2)
            position += position[count / 2 - 1] > record ? count / 2 : 0;
        return position;
    }

    size_t GetBytesAfter(const uint64_t *position) const {
        return static_cast<size_t>(end_ - position - 1) * sizeof *position;
    }

    uint64_t *end_;
    uint64_t *begin_;
};

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
