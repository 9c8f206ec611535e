#include "cli/filter_tools/delivery_log.h"

#include <errno.h>
#include <fcntl.h>
#include <linux/sockios.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/filter_tools/filter_keys.h"
#include "common/bit_iterator.h"
#include "common/error.h"

#define LOG_DESCRIPTION "the temporary file beside the state"

static constexpr size_t CHUNK_KEY_COUNT = 4096;
static constexpr int MAX_POLL_INTERVAL_MS = 32;

struct delivery_log {
    int descriptor;
    bool is_socket;
    uint64_t delivered_count;
    GArray *end_offsets; /* of uint64_t: where in the output the line of each later key ends */
};

static mode_t get_stdout_mode(void) {
    struct stat status;
    return fstat(STDOUT_FILENO, &status) == 0 ? status.st_mode : 0;
}

bool is_stdout_queued(void) {
    const mode_t mode = get_stdout_mode();
    return S_ISFIFO(mode) || S_ISSOCK(mode);
}

delivery_log *open_delivery_log(const char *neighbor_path, GError **error) {
    g_autofree char *real_path = realpath(neighbor_path, nullptr);
    g_autofree char *directory = g_path_get_dirname(real_path ? real_path : neighbor_path);
    g_autofree char *path = g_build_filename(directory, ".bloomlab-XXXXXX.tmp", nullptr);
    const int descriptor = g_mkstemp_full(path, O_RDWR | O_CLOEXEC, S_IRUSR | S_IWUSR);
    if (descriptor < 0) {
        set_errno_error(error, "create", LOG_DESCRIPTION);
        return nullptr;
    }
    unlink(path);
    delivery_log *log = g_new(delivery_log, 1);
    *log = (delivery_log){descriptor, S_ISSOCK(get_stdout_mode()),
                          .end_offsets = g_array_new(false, false, sizeof(uint64_t))};
    return log;
}

void close_delivery_log(delivery_log *log) {
    close(log->descriptor);
    g_array_unref(log->end_offsets);
    g_free(log);
}

/* Returns false if the reader has closed its end. The unread bytes include those of other writers,
 * and a socket's overhead, which can only make a delivered key count as undelivered. */
static bool update_delivered_count(delivery_log *log, const line_output *output) {
    struct pollfd state = {.fd = STDOUT_FILENO};
    /* A closed pipe keeps its unread bytes, so they are counted after the poll. A closed socket
     * discards them and reports an error, so they are counted before it. */
    int unread_bytes = INT_MAX;
    if (log->is_socket)
        (void)ioctl(STDOUT_FILENO, SIOCOUTQ, &unread_bytes);
    (void)poll(&state, 1, 0);
    if (!log->is_socket)
        (void)ioctl(STDOUT_FILENO, FIONREAD, &unread_bytes);
    else if ((state.revents & POLLERR) ||
             (output->error_number != 0 && output->error_number != EINTR))
        return false;

    const uint64_t taken_bytes =
        output->written_bytes - MIN(output->written_bytes, (uint64_t)unread_bytes);
    guint count = log->end_offsets->len;
    while (count > 0 && g_array_index(log->end_offsets, uint64_t, count - 1) > taken_bytes)
        count--;
    g_array_remove_range(log->end_offsets, 0, count);
    log->delivered_count += count;
    return state.revents == 0;
}

static size_t get_line_bytes(bl_key record) {
    return (size_t)(get_record_end(record) - (const char *)record.data);
}

bool log_selected_keys(delivery_log *log, const uint64_t *batch_hashes, size_t hash_words,
                       const record_batch *batch, const line_output *output, GError **error) {
    update_delivered_count(log, output);
    uint64_t offset =
        output->written_bytes + (batch->header.data ? get_line_bytes(batch->header) : 0);
    size_t keyless_index = 0;
    bit_iterator iterator = {output->selection_bits, .bit_count = batch->count};
    for (size_t count = CHUNK_KEY_COUNT; count == CHUNK_KEY_COUNT;) {
        uint64_t end_offsets[CHUNK_KEY_COUNT];
        uint64_t hashes[2 * CHUNK_KEY_COUNT];
        size_t index = 0;
        for (count = 0; count < CHUNK_KEY_COUNT && find_next_bit(&iterator, &index); count++) {
            const bl_key record = batch->records[index];
            while (keyless_index < batch->keyless_count &&
                   batch->keyless_records[keyless_index].data < record.data)
                offset += get_line_bytes(batch->keyless_records[keyless_index++]);
            offset += get_line_bytes(record);
            end_offsets[count] = offset;
            for (size_t word = 0; word < hash_words; word++)
                hashes[count * hash_words + word] = batch_hashes[index * hash_words + word];
        }
        if (count == 0)
            break;
        g_array_append_vals(log->end_offsets, end_offsets, (guint)count);
        if (!write_all(log->descriptor, (const char *)hashes, count * hash_words * sizeof *hashes))
            return set_errno_error(error, "write", LOG_DESCRIPTION);
    }
    return true;
}

/* No event signals an empty pipe, so this polls. */
uint64_t wait_for_delivery(delivery_log *log, const line_output *output) {
    for (int interval_ms = 1;
         update_delivered_count(log, output) && log->end_offsets->len > 0 && !*output->is_cancelled;
         interval_ms = MIN(2 * interval_ms, MAX_POLL_INTERVAL_MS))
        (void)poll(&(struct pollfd){.fd = STDOUT_FILENO}, 1, interval_ms);
    return log->end_offsets->len;
}

bool add_delivered_keys(const delivery_log *log, bl_filter *filter, GError **error) {
    const size_t hash_bytes = bl_shape_of(filter)->hash_words * sizeof(uint64_t);
    for (uint64_t start = 0; start < log->delivered_count; start += CHUNK_KEY_COUNT) {
        const size_t count = MIN(log->delivered_count - start, CHUNK_KEY_COUNT);
        uint64_t hashes[2 * CHUNK_KEY_COUNT];
        if (pread(log->descriptor, hashes, count * hash_bytes, (off_t)(start * hash_bytes)) !=
            (ssize_t)(count * hash_bytes))
            return set_errno_error(error, "read", LOG_DESCRIPTION);
        if (!check_insert_status(filter, bl_add_hash_many(filter, hashes, count), error))
            return false;
    }
    return true;
}
