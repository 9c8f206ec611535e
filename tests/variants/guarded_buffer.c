#include "tests/variants/guarded_buffer.h"

#include <sys/mman.h>
#include <unistd.h>

#include "tests/variants/fixtures.h"

guarded_buffer map_guarded_buffer(size_t size_bytes, uint64_t *rng_state) {
    const size_t page_bytes = (size_t)sysconf(_SC_PAGESIZE);
    size_bytes = (size_bytes / page_bytes + 1) * page_bytes;
    uint8_t *pages =
        mmap(nullptr, size_bytes + 2 * page_bytes, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    fail_unless(pages != MAP_FAILED, "cannot map %zu bytes", size_bytes);
    uint8_t *begin = pages + page_bytes;
    assert_int_equal(mprotect(begin, size_bytes, PROT_READ | PROT_WRITE), 0);
    for (size_t i = 0; i < size_bytes; i++)
        begin[i] = (uint8_t)get_random_u64(rng_state);
    return (guarded_buffer){begin, begin + size_bytes};
}
