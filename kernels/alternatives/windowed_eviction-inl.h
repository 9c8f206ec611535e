// Inserts a key whose two windows are full.
//
// The key in a slot can move to either slot of its alternate window, or to the other slot of its
// current window, its neighbor. Both searches for a free slot are breadth-first, and evict nothing
// until they have found one. A shortest path visits no slot twice.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
namespace { // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

// Searches from the key's four slots at once, one in each lane. A move to the neighbor can only end
// a path, so the tree is binary: nodes 2 i + 1 and 2 i + 2 are the alternate windows of node i.
class VectorSearch {
public:
    HWY_INLINE explicit VectorSearch(const WindowedTable &table) : table_(table) {}

    HWY_INLINE bool TryInsert(Entry entry) {
        const uint64_t windows[] = {entry.window, table_.GetAltWindow(entry)};
        const Tag d;
        for (size_t lane = 0; lane < kLaneCount; lane += Lanes(d)) {
            const auto lanes = LoadU(d, kLaneIndexes + lane);
            const auto is_second = Sub(Set(d, 0), ShiftRight<1>(lanes));
            const auto window =
                Xor(Set(d, windows[0]), And(is_second, Set(d, windows[0] ^ windows[1])));
            LoadNode(d, Add(window, And(lanes, Set(d, 1))), nodes_[0], lane);
        }
        for (size_t parent = 0; parent < kNodeCount / 2; parent++) {
            const uint32_t free_mask = ExpandNode(parent);
            if (HWY_UNLIKELY(free_mask != 0)) {
                const size_t index = hwy::Num0BitsBelowLS1Bit_Nonzero32(free_mask);
                EvictAlongPath(parent, index % kLaneCount, index / kLaneCount, entry.fingerprint);
                return true;
            }
        }
        return false;
    }

private:
    static constexpr size_t kLaneCount = 4;
    static constexpr uint64_t kLaneIndexes[kLaneCount] = {0, 1, 2, 3};
    static constexpr size_t kNodeCount = 255;
    static constexpr size_t kNeighborMove = 0; // moves 1 and 2 lead to the node's children
#if BL_HAVE_SIMD
    using Tag = hn::CappedTag<uint64_t, kLaneCount>;
#else
    using Tag = ScalarTag;
#endif

    struct Node {
        WordArray<kLaneCount> slots;
        WordArray<kLaneCount> values;
    };

    // Returns the mask of the lanes whose slots are free.
    template <class V>
    HWY_INLINE uint32_t LoadNode(Tag d, V slots, Node &node, size_t lane) const {
        const V values = table_.GatherSlots(d, slots);
        StoreU(slots, d, &node.slots.words[lane]);
        StoreU(values, d, &node.values.words[lane]);
        return FindZeroLanes(d, values);
    }

    // Returns a mask with bit kLaneCount * move + lane set if that move leads to a free slot.
    HWY_INLINE uint32_t ExpandNode(size_t parent) {
        const Tag d;
        const auto one = Set(d, 1);
        uint32_t free_mask = 0;
        for (size_t lane = 0; lane < kLaneCount; lane += Lanes(d)) {
            const auto values = LoadU(d, &nodes_[parent].values.words[lane]);
            const auto windows = Sub(LoadU(d, &nodes_[parent].slots.words[lane]), And(values, one));
            const auto alt_windows = ComputeAltBucket(d, windows, ShiftRight<1>(values),
                                                      Set(d, table_.GetWindowCount()));
            const uint32_t neighbor_mask =
                FindZeroLanes(d, table_.GatherSlots(d, Add(windows, AndNot(values, one))));
            const uint32_t left_mask = LoadNode(d, alt_windows, nodes_[2 * parent + 1], lane);
            const uint32_t right_mask =
                LoadNode(d, Add(alt_windows, one), nodes_[2 * parent + 2], lane);
            free_mask |= (neighbor_mask | left_mask << kLaneCount | right_mask << 2 * kLaneCount)
                         << lane;
        }
        return free_mask;
    }

    // `move` takes the key in this lane of `node` to a free slot.
    HWY_INLINE void EvictAlongPath(size_t node, size_t lane, size_t move,
                                   uint64_t fingerprint) const {
        const uint64_t value = nodes_[node].values.words[lane];
        if (move == kNeighborMove)
            table_.StoreSlot(nodes_[node].slots.words[lane] + 1 - value % 2 * 2, value ^ 1);
        for (node = move == kNeighborMove ? node : 2 * node + move; node != 0;
             node = (node - 1) / 2) {
            const uint64_t evicted = nodes_[(node - 1) / 2].values.words[lane];
            table_.StoreSlot(nodes_[node].slots.words[lane], evicted / 2 * 2 + (node - 1) % 2);
        }
        table_.StoreSlot(nodes_[0].slots.words[lane], 2 * fingerprint + lane % 2);
    }

    const WindowedTable table_;
    Node nodes_[kNodeCount];
};

// Follows every kind of move, and expands no slot twice. It is exhaustive in a small table.
class FullSearch {
public:
    explicit FullSearch(const WindowedTable &table) : table_(table) {}

    bool TryInsert(Entry entry) {
        AppendWindow(entry.window, kNoParent);
        AppendWindow(table_.GetAltWindow(entry), kNoParent);
        for (size_t i = 0; i < node_count_; i++) {
            const uint64_t slot = nodes_[i].slot;
            if (table_.LoadSlot(slot) == 0) {
                EvictAlongPath(nodes_[i], entry.fingerprint);
                return true;
            }
            if (node_count_ + 4 <= kMaxNodeCount) {
                const Entry evicted = table_.LoadEntry(slot);
                AppendWindow(evicted.window, i);
                AppendWindow(table_.GetAltWindow(evicted), i);
            }
        }
        return false;
    }

    // After TryInsert() has failed, frees a slot by moving a redundant copy to the stash.
    bool TryInsertByStashing(uint64_t fingerprint, const Stash &stash) const {
        for (size_t i = 0; i < node_count_; i++) {
            const Entry entry = table_.LoadEntry(nodes_[i].slot);
            if (entry.fingerprint != 0 && table_.CountCopies(entry) > 1) {
                stash.Insert(table_.EncodeStashRecord(entry));
                EvictAlongPath(nodes_[i], fingerprint);
                return true;
            }
        }
        return false;
    }

private:
    static constexpr size_t kMaxNodeCount = 6144;
    static constexpr size_t kNoParent = UINT16_MAX;
    // Slots that collide in this bitmap prune the search of a large table by a few percent.
    static constexpr size_t kVisitedBitCount = 1 << 16;

    // The key in the parent's slot, or the new key, would move to `slot` and have `offset` there.
    struct Node {
        uint32_t slot;
        uint16_t offset;
        uint16_t parent;
    };

    HWY_INLINE void AppendWindow(uint64_t window, size_t parent) {
        for (uint16_t offset = 0; offset < 2; offset++) {
            const uint64_t slot = window + offset;
            uint64_t &word = visited_[slot % kVisitedBitCount / 64];
            nodes_[node_count_] = {static_cast<uint32_t>(slot), offset,
                                   static_cast<uint16_t>(parent)};
            node_count_ += ~word >> slot % 64 & 1;
            word |= uint64_t{1} << slot % 64;
        }
        table_.PrefetchSlot(window);
    }

    // Overwrites the slot of `node`.
    void EvictAlongPath(Node node, uint64_t fingerprint) const {
        for (; node.parent != kNoParent; node = nodes_[node.parent]) {
            const Entry evicted = table_.LoadEntry(nodes_[node.parent].slot);
            table_.StoreSlot(node.slot, 2 * evicted.fingerprint + node.offset);
        }
        table_.StoreSlot(node.slot, 2 * fingerprint + node.offset);
    }

    const WindowedTable table_;
    size_t node_count_ = 0;
    uint64_t visited_[kVisitedBitCount / 64] = {};
    Node nodes_[kMaxNodeCount];
};

BL_NOINLINE bool InsertWithFullSearch(const bl_storage &storage, uint64_t table_index,
                                      Entry entry) {
    const WindowedTable table(storage, table_index);
    FullSearch search(table);
    if (search.TryInsert(entry))
        return true;
    const Stash stash(storage);
    if (stash.IsFull())
        return false;
    if (table.CountCopies(entry) == 0)
        return search.TryInsertByStashing(entry.fingerprint, stash);
    stash.Insert(table.EncodeStashRecord(entry));
    return true;
}

BL_NOINLINE bool InsertWithEviction(const bl_storage &storage, uint64_t table_index, Entry entry) {
    return VectorSearch(WindowedTable(storage, table_index)).TryInsert(entry) ||
           InsertWithFullSearch(storage, table_index, entry);
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
