// The windowed cuckoo filter: a key's fingerprint is stored in one of two windows of two slots.
// Windows overlap, which raises the load threshold from 89.7% to 96.5%.
#define HWY_TARGET_INCLUDE "kernels/alternatives/windowed_cuckoo.cc"
#include "kernels/common/foreach_target-inl.h"

#include "kernels/alternatives/windowed_cuckoo.h"

// Each header depends on those before it.
// clang-format off
#include "kernels/alternatives/cuckoo_common-inl.h"
#include "kernels/alternatives/packed_bits-inl.h"
#include "kernels/alternatives/windowed_table-inl.h"
#include "kernels/alternatives/windowed_eviction-inl.h"
#include "kernels/alternatives/windowed_scan-inl.h"
// clang-format on

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace {

// kHasLongWindows is for slots of over 28 bits, whose window may span nine bytes.
template <bool kHasLongWindows>
class WindowedCuckooPass {
public:
    static constexpr size_t kPrefetchDistanceGroups = 12;
    static constexpr uint64_t kPrefetchThresholdBytes = kL2Bytes;
    static constexpr auto kPipelineMode = PipelineMode::kGeneral;
    static constexpr bl_status kInsertError = BL_FULL;

    HWY_INLINE explicit WindowedCuckooPass(const bl_storage &storage)
        : storage_(storage), cells_(storage.cells), geometry_(GetGeometry(storage)) {}

    template <size_t kKeyCount>
    struct Group {
        WordArray<kKeyCount> bit_indexes[2]; // of the two windows
        WordArray<kKeyCount> byte_indexes[2];
        WordArray<kKeyCount> patterns;      // a window with the key in both slots
        WordArray<kKeyCount> slot_bits;     // of the key's table
        WordArray<kKeyCount> first_windows; // within that table
    };

    template <class D, class V>
    HWY_INLINE void ComputeProbes(D d, V low, V high, auto &group, size_t key_index) const {
        const uint64_t narrow_count = geometry_.window_counts[0];
        const uint64_t wide_count = geometry_.window_counts[1];
        const V window = FastRange<false>(narrow_count + wide_count).Reduce(d, low);
        const V table_index = ShiftRight<63>(Sub(Set(d, narrow_count - 1), window));
        const V is_wide = Sub(Set(d, 0), table_index);
        const auto select = [&](uint64_t if_narrow, uint64_t if_wide) BL_INLINE_LAMBDA {
            return Xor(Set(d, if_narrow), And(is_wide, Set(d, if_narrow ^ if_wide)));
        };
        const uint64_t fingerprint_end = uint64_t{1} << (geometry_.slot_bits - 1);
        const V fingerprint =
            ComputeFingerprint(d, low, high, select(fingerprint_end - 1, 2 * fingerprint_end - 1));
        const V first = Sub(window, select(0, narrow_count));
        const V second = ComputeAltBucket(d, first, fingerprint, select(narrow_count, wide_count));
        const V slot_bits = Add(Set(d, geometry_.slot_bits), table_index);
        const V first_bit = select(0, bl_get_windowed_table_offset(geometry_, 1));
        const auto store_window = [&](size_t choice, V index) BL_INLINE_LAMBDA {
            const V bit_index = Add(first_bit, WidenMul32(d, index, slot_bits));
            StoreU(bit_index, d, &group.bit_indexes[choice].words[key_index]);
            StoreU(ShiftRight<3>(bit_index), d, &group.byte_indexes[choice].words[key_index]);
        };
        store_window(0, first);
        store_window(1, second);
        const V value = Add(fingerprint, fingerprint);
        StoreU(Or(value, Shl(Or(value, Set(d, 1)), slot_bits)), d,
               &group.patterns.words[key_index]);
        StoreU(slot_bits, d, &group.slot_bits.words[key_index]);
        StoreU(first, d, &group.first_windows.words[key_index]);
    }

    static HWY_INLINE void FinalizeProbes(auto /*d*/, auto & /*group*/) {}

    HWY_INLINE void Prefetch(const Group<kGroupSize> &group) const {
        BL_UNROLL
        for (size_t key_index = 0; key_index < kGroupSize; key_index++) {
            for (const auto &byte_indexes : group.byte_indexes) {
                const uint8_t *window = cells_ + byte_indexes.words[key_index];
                __builtin_prefetch(window);
                __builtin_prefetch(window + (kHasLongWindows ? 8 : 7)); // may be in the next line
            }
        }
    }

    template <size_t kKeyCount>
    HWY_INLINE uint32_t Lookup(const Group<kKeyCount> &group) const {
        using D = std::conditional_t<kKeyCount == 1, ScalarTag, KeyTag>;
        const D d;
        uint32_t miss_mask = 0;
        BL_UNROLL
        for (size_t i = 0; i < kKeyCount; i += Lanes(d)) {
            const auto pattern = LoadU(d, &group.patterns.words[i]);
            const auto slot_bits = LoadU(d, &group.slot_bits.words[i]);
            const auto low_bits = Or(Shl(Set(d, 1), slot_bits), Set(d, 1));
            const auto high_bits = Shl(low_bits, Sub(slot_bits, Set(d, 1)));
            const auto a = Xor(LoadWindows(d, group, 0, i), pattern);
            const auto b = Xor(LoadWindows(d, group, 1, i), pattern);
            const auto borrows = Or(AndNot(a, Sub(a, low_bits)), AndNot(b, Sub(b, low_bits)));
            miss_mask |= FindZeroLanes(d, And(borrows, high_bits)) << i;
        }
        return miss_mask ^ ((1U << kKeyCount) - 1);
    }

    // For each key whose windows are both full, prefetches the alternate windows of their keys.
    HWY_INLINE void PrefetchEvictionPath(const Group<kGroupSize> &group) const {
        uint32_t full_mask = 0;
        for (size_t i = kGroupSize - 1; i < kGroupSize; i--)
            full_mask =
                AppendIsZero(full_mask, FindSlots(group, 0, i, 0) | FindSlots(group, 1, i, 0));
        for (; full_mask != 0; full_mask &= full_mask - 1) {
            const size_t i = hwy::Num0BitsBelowLS1Bit_Nonzero32(full_mask);
            const WindowedTable table(storage_, GetTableIndex(group, i));
            const Entry entry = GetEntry(group, i);
            for (const uint64_t window : {entry.window, table.GetAltWindow(entry)}) {
                table.PrefetchSlot(table.GetAltWindow(table.LoadEntry(window)));
                table.PrefetchSlot(table.GetAltWindow(table.LoadEntry(window + 1)));
            }
        }
    }

    HWY_INLINE bool TryInsert(const auto &group, size_t key_index) const {
        return HWY_LIKELY(TryToggleSlot(group, key_index, 0)) ||
               InsertWithEviction(storage_, GetTableIndex(group, key_index),
                                  GetEntry(group, key_index));
    }

    // A stashed copy goes first, so that the table keeps one for as long as the stash does.
    HWY_INLINE bool TryRemove(const auto &group, size_t key_index) const {
        return (HWY_UNLIKELY(!Stash(storage_).IsEmpty()) &&
                TryRemoveFromStash(storage_, GetTableIndex(group, key_index),
                                   GetEntry(group, key_index))) ||
               TryToggleSlot(group, key_index, group.patterns.words[key_index]);
    }

private:
    // Returns the window `choice` of each key, followed by arbitrary bits.
    HWY_INLINE auto LoadWindows(auto d, const auto &group, size_t choice, size_t i) const {
        const auto bit_indexes = LoadU(d, &group.bit_indexes[choice].words[i]);
        const uint64_t *byte_indexes = &group.byte_indexes[choice].words[i];
        const auto words = GatherBits(d, cells_, bit_indexes, byte_indexes);
        if constexpr (kHasLongWindows)
            return Or(words, ShiftLeft<8>(GatherBits(d, cells_ + 1, bit_indexes, byte_indexes)));
        return words;
    }

    HWY_INLINE uint64_t GetTableIndex(const auto &group, size_t i) const {
        return group.slot_bits.words[i] - geometry_.slot_bits;
    }

    static HWY_INLINE Entry GetEntry(const auto &group, size_t i) {
        return {group.first_windows.words[i],
                group.patterns.words[i] >> (group.slot_bits.words[i] + 1)};
    }

    // Returns a mask with the highest bit of each slot of a window that equals that of `expected`.
    HWY_INLINE uint64_t FindSlots(const auto &group, size_t choice, size_t i,
                                  uint64_t expected) const {
        const uint64_t slot_bits = group.slot_bits.words[i];
        const uint64_t low_bits = uint64_t{1} << slot_bits | 1;
        return FindZeroFields(LoadWindows(ScalarTag(), group, choice, i) ^ expected, low_bits,
                              low_bits << (slot_bits - 1));
    }

    // Xors the key into one of its slots that equals that of `expected`, if there is one. Prefers
    // a window with two such slots.
    HWY_INLINE bool TryToggleSlot(const auto &group, size_t i, uint64_t expected) const {
        const uint64_t first_matches = FindSlots(group, 0, i, expected);
        const uint64_t second_matches = FindSlots(group, 1, i, expected);
        if ((first_matches | second_matches) == 0)
            return false;
        const uint64_t slot_bits = group.slot_bits.words[i];
        const uint64_t shift =
            hwy::Num0BitsBelowLS1Bit_Nonzero64(HWY_MAX(first_matches, second_matches)) + 1 -
            slot_bits;
        XorBits(cells_, group.bit_indexes[second_matches > first_matches].words[i] + shift,
                group.patterns.words[i] >> shift & ((uint64_t{1} << slot_bits) - 1));
        return true;
    }

    static BL_NOINLINE bool TryRemoveFromStash(const bl_storage &storage, uint64_t table_index,
                                               Entry entry) {
        return Stash(storage).TryRemove(
            WindowedTable(storage, table_index).EncodeStashRecord(entry));
    }

    const bl_storage &storage_;
    uint8_t *cells_;
    bl_windowed_geometry geometry_;
};

const bl_kernel *SelectKernel(bl_layout, const bl_storage &storage) {
    static constexpr bl_kernel kKernels[] = {MakeCuckooKernel<WindowedCuckooPass<false>>(),
                                             MakeCuckooKernel<WindowedCuckooPass<true>>()};
    const bl_windowed_geometry geometry = GetGeometry(storage);
    return &kKernels[geometry.slot_bits + (geometry.window_counts[1] != 0) > 28];
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();

#if HWY_ONCE
BL_EXPORT_KERNEL(bl_select_windowed_cuckoo_kernel, SelectKernel)

BL_DEFINE_DISPATCH(SelectTableOps)

const bl_windowed_table_ops *bl_select_windowed_table_ops(const bl_isa *isa) {
    return BL_DISPATCH(SelectTableOps, isa)();
}
#endif
