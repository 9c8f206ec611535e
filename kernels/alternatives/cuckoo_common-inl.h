// What the bucketed and the windowed cuckoo filter share. A "bucket" here is also a window.
#include "kernels/alternatives/fallible_ops-inl.h"

HWY_BEFORE_NAMESPACE();
namespace bloomlab::HWY_NAMESPACE {

#if BL_HAVE_SIMD
// With a different factor in each lane, and for any lane count.
template <class D>
HWY_INLINE hn::Vec<D> WidenMul32(D, hn::Vec<D> a, hn::Vec<D> factor) {
    const hn::Repartition<uint32_t, D> d32;
    return hn::MulEven(hn::BitCast(d32, a), hn::BitCast(d32, factor));
}
#endif

// Returns a fingerprint in [1, max_fingerprint]; 0 marks a free slot.
template <class D, class V>
HWY_INLINE V ComputeFingerprint(D d, V low, V high, V max_fingerprint) {
    return Add(ShiftRight<32>(WidenMul32(d, Xor(low, high), max_fingerprint)), Set(d, 1));
}

// The two bucket indexes sum, modulo bucket_count, to an odd hash of the fingerprint. They always
// differ because bucket_count is even; it need not be a power of two, but is below 2^32.
template <class D, class V>
HWY_INLINE V ComputeAltBucket(D d, V bucket, V fingerprint, V bucket_count) {
    const V mixed = XorShiftRight<23>(WidenMul32(d, fingerprint, Set(d, 0x9e3779b1)));
    const V hash = WidenMul32(d, mixed, Set(d, 0x85ebca77));
    const V sum = Or(ShiftRight<32>(WidenMul32(d, hash, bucket_count)), Set(d, 1));
    const V difference = Sub(sum, bucket);
    return Add(difference, And(ShiftRight<32>(difference), bucket_count));
}

// Returns a mask with the highest bit of each slot of `word` that is zero. `low_bits` and
// `high_bits` have the lowest and the highest bit of each slot.
HWY_INLINE uint64_t FindZeroFields(uint64_t word, uint64_t low_bits, uint64_t high_bits) {
    const uint64_t other_bits = high_bits - low_bits;
    return ~(((word & other_bits) + other_bits) | word) & high_bits;
}

// In main memory an eviction search would stall on each bucket in turn. So this prefetches the
// eviction paths of a group, and inserts the group kDelayGroups later.
template <FallibleUpdatePass Pass, KeySource Source>
bl_status InsertWithPrefetch(bl_storage *storage, const uint64_t *words, size_t count) {
    constexpr size_t kDelayGroups = 3;
    struct {
        ProbeGroup<Pass> pending_groups[kDelayGroups];
        UpdateSink<UpdateKind::kInsert, Pass> insert_sink;
        size_t group_count;

        HWY_INLINE bool Consume(const Pass &pass, const ProbeGroup<Pass> &group) {
            pass.PrefetchEvictionPath(group);
            ProbeGroup<Pass> &oldest = pending_groups[group_count % kDelayGroups];
            if (group_count++ >= kDelayGroups && !insert_sink.Consume(pass, oldest))
                return false;
            oldest = group;
            return true;
        }
    } sink{};
    if (storage->bytes > kL3Bytes)
        RunPipeline<Source>(*storage, Pass(*storage), words, count, sink);
    const size_t inserted_count = sink.insert_sink.updated_count;
    return FallibleOps<Pass, Source>::InsertBatch(
        storage, Source(*storage, words).GetAddress(inserted_count), count - inserted_count);
}

template <FallibleUpdatePass Pass>
constexpr bl_kernel MakeCuckooKernel() {
    bl_kernel kernel = MakeEmptyKernel();
    FallibleOps<Pass, IntegerSource<>>::InitOps(kernel.integer_ops);
    FallibleOps<Pass, HashSource>::InitOps(kernel.hash_ops);
    kernel.integer_ops.batch.add = InsertWithPrefetch<Pass, IntegerSource<>>;
    kernel.hash_ops.batch.add = InsertWithPrefetch<Pass, HashSource>;
    return kernel;
}

} // namespace bloomlab::HWY_NAMESPACE
HWY_AFTER_NAMESPACE();
