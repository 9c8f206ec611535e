// Banding: the Gaussian elimination of a Ribbon system. Include ribbon_equation-inl.h first.
//
// The published algorithm inserts one equation at a time, and each of its steps waits for a load
// that depends on the previous step. Here a vector holds one equation in each lane. All of them
// start in one block, so one sweep over the rows from that block on reduces them together.

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {
// Internal linkage, so that the static library exports nothing from here.
namespace { // NOLINT(cert-dcl59-cpp,misc-anonymous-namespace-in-header)

// Eliminates the pivots of `row_count` rows. `first` is the first row of a block, and `c0` has the
// coefficients of that block.
HWY_INLINE void SweepRows(const bl_ribbon_row *first, ptrdiff_t row_count, BlockVector &result,
                          BlockVector &c0, auto &...later_coefficients) {
    const BlockTag d;
    BlockVector pivot_bit = hn::Set(d, 1);
    const bl_ribbon_row *const end = first + HWY_MIN(row_count, ptrdiff_t{kBlockSlots});
    for (const bl_ribbon_row *row = first; row < end; row++) {
        const BlockVector mask = hn::VecFromMask(d, hn::TestBit(c0, pivot_bit));
        pivot_bit = hn::Add(pivot_bit, pivot_bit);
        c0 = XorMasked(c0, row->coefficients[0], mask);
        [[maybe_unused]] const uint32_t *word = row->coefficients;
        ((later_coefficients = XorMasked(later_coefficients, *++word, mask)), ...);
        result = XorMasked(result, row->result, mask);
    }
    if constexpr (sizeof...(later_coefficients) > 0) {
        if (row_count > ptrdiff_t{kBlockSlots})
            SweepRows(end, row_count - ptrdiff_t{kBlockSlots}, result, later_coefficients...);
    }
}

class Bander {
public:
    explicit Bander(bl_ribbon_row *rows) : rows_(rows) {}

    // Adds the first `count` equations, at most one vector of them, which start in `block`. Blocks
    // must not decrease. Returns false if an equation is inconsistent.
    HWY_INLINE bool AddEquations(const AlignedEquations<kMaxBlockLanes> &equations, size_t count,
                                 size_t block) {
        const BlockTag d;
        BlockVector c0;
        BlockVector c1;
        BlockVector c2;
        BlockVector c3;
        BlockVector c4;
        BlockVector result;
        LoadHalves(equations.field_pairs[0].words, c0, c1);
        LoadHalves(equations.field_pairs[1].words, c2, c3);
        LoadHalves(equations.field_pairs[2].words, c4, result);
        const size_t first_slot = block * kBlockSlots;
        if (end_slot_ > first_slot)
            SweepRows(rows_ + first_slot, static_cast<ptrdiff_t>(end_slot_ - first_slot), result,
                      c0, c1, c2, c3, c4);

        // Only free slots have coefficients now. Each equation takes its lowest one as its pivot,
        // and is then eliminated from the other lanes.
        for (size_t lane = 0; lane < count; lane++) {
            hn::Store(c0, d, coefficients_[0]);
            hn::Store(c1, d, coefficients_[1]);
            hn::Store(c2, d, coefficients_[2]);
            hn::Store(c3, d, coefficients_[3]);
            hn::Store(c4, d, coefficients_[4]);
            hn::Store(result, d, results_);
            size_t pivot_block = 0;
            while (pivot_block < kWindowBlocks && coefficients_[pivot_block][lane] == 0)
                pivot_block++;
            if (HWY_UNLIKELY(pivot_block == kWindowBlocks)) {
                if (results_[lane] != 0)
                    return false;
                continue;
            }
            // Otherwise the compiler broadcasts from general registers, which takes longer.
            pivot_block = OptimizationBarrier(pivot_block);
            const size_t pivot_lane = OptimizationBarrier(lane);
            const BlockVector pivot_word = hn::Set(d, coefficients_[pivot_block][pivot_lane]);
            const BlockVector mask = hn::VecFromMask(
                d, hn::TestBit(hn::Load(d, coefficients_[pivot_block]),
                               hn::And(pivot_word, hn::Sub(hn::Zero(d), pivot_word))));
            c0 = XorMasked(c0, coefficients_[0][pivot_lane], mask);
            c1 = XorMasked(c1, coefficients_[1][pivot_lane], mask);
            c2 = XorMasked(c2, coefficients_[2][pivot_lane], mask);
            c3 = XorMasked(c3, coefficients_[3][pivot_lane], mask);
            c4 = XorMasked(c4, coefficients_[4][pivot_lane], mask);
            result = XorMasked(result, results_[pivot_lane], mask);
            StoreRow(OptimizationBarrier(pivot_lane), pivot_block, first_slot);
        }
        return true;
    }

private:
    HWY_INLINE void StoreRow(size_t lane, size_t pivot_block, size_t first_slot) {
        const size_t slot = first_slot + pivot_block * kBlockSlots +
                            hwy::Num0BitsBelowLS1Bit_Nonzero32(coefficients_[pivot_block][lane]);
        BL_UNROLL
        for (size_t i = 0; i < kWindowBlocks; i++)
            rows_[slot].coefficients[i] = OptimizationBarrier(coefficients_[pivot_block + i][lane]);
        rows_[slot].result = results_[lane];
        end_slot_ = HWY_MAX(end_slot_, slot + 1);
    }

    // The arrays from kWindowBlocks on stay zero, for rows that are shifted by whole blocks.
    alignas(32) uint32_t coefficients_[2 * kWindowBlocks - 1][kMaxBlockLanes] = {};
    alignas(32) uint32_t results_[kMaxBlockLanes] = {};
    bl_ribbon_row *rows_;
    size_t end_slot_ = 0; // after the last row that is not free
};

// A bl_band_ribbon_fn.
template <EquationPolicy Policy>
bool BandEquations(const bl_ribbon_system *system) {
    static_assert(kMaxBlockLanes <= BL_RIBBON_PADDING_WORDS);
    const KeyTag d;
    const auto start_count = static_cast<uint32_t>(system->start_count);
    memset(system->rows, 0, system->block_count * kBlockSlots * sizeof *system->rows);
    Bander bander(system->rows);
    AlignedEquations<kMaxBlockLanes> equations{};
    size_t index = 0;
    for (size_t block = 0; block < system->block_count; block++) {
        while (index < system->block_ends[block]) {
            for (size_t i = 0; i < kBlockLanes; i += Lanes(d)) {
                const KeyVector word = LoadU(d, system->words + index + i);
                equations.Compute<Policy>(d, word, MulHigh(d, word, start_count), i);
            }
            const size_t count = HWY_MIN(kBlockLanes, system->block_ends[block] - index);
            if (!bander.AddEquations(equations, count, block))
                return false;
            index += count;
        }
    }
    return true;
}

} // namespace
} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
