#include "datasets/parquet/parquet_file.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"

static constexpr size_t MAGIC_BYTES = 4;
static constexpr size_t MAX_FILTER_HEADER_BYTES = 256;
static constexpr int16_t HEADER_NUM_BYTES = 1; /* a field ID of BloomFilterHeader */
static const char PLAIN_MAGIC[] = "PAR1";
static const char ENCRYPTED_MAGIC[] = "PARE";

typedef struct file_trailer {
    uint32_t footer_bytes; /* little-endian */
    char magic[MAGIC_BYTES];
} file_trailer;

static bool read_bytes(int descriptor, uint64_t offset, void *buffer, size_t size_bytes,
                       GError **error) {
    for (size_t done_bytes = 0; done_bytes < size_bytes;) {
        const ssize_t result = pread(descriptor, (char *)buffer + done_bytes,
                                     size_bytes - done_bytes, (off_t)(offset + done_bytes));
        if (result <= 0)
            return set_error_with_code(error, ERROR_IO, "%s",
                                       result < 0 ? g_strerror(errno) : "unexpected end of file");
        done_bytes += (size_t)result;
    }
    return true;
}

/* Returns -1 after an error. Does not open a FIFO, whose writer would take that for its reader. */
static int open_with_magic(const char *path, GError **error) {
    struct stat status;
    if (stat(path, &status) == 0 && !S_ISREG(status.st_mode)) {
        set_error(error, "a Parquet file must be a regular file, since its footer is read first");
        return -1;
    }
    const int descriptor = open(path, O_RDONLY | O_CLOEXEC);
    if (descriptor < 0) {
        set_error_with_code(error, ERROR_IO, "%s", g_strerror(errno));
        return -1;
    }
    char magic[MAGIC_BYTES];
    if (read_bytes(descriptor, 0, magic, sizeof magic, nullptr) &&
        (memcmp(magic, PLAIN_MAGIC, sizeof magic) == 0 ||
         memcmp(magic, ENCRYPTED_MAGIC, sizeof magic) == 0))
        return descriptor;
    close(descriptor);
    set_error(error, "not a Parquet file: it does not start with %s", PLAIN_MAGIC);
    return -1;
}

bool is_parquet_file(const char *path) {
    const int descriptor = open_with_magic(path, nullptr);
    if (descriptor >= 0)
        close(descriptor);
    return descriptor >= 0;
}

static gint compare_offsets(gconstpointer a, gconstpointer b) {
    return (*(const uint64_t *)a > *(const uint64_t *)b) -
           (*(const uint64_t *)a < *(const uint64_t *)b);
}

/* A filter ends at or before the next offset, so no two share a byte. */
static bool sort_section_offsets(parquet_file *file, GError **error) {
    GArray *offsets = file->section_offsets = g_array_new(false, false, sizeof(uint64_t));
    for (guint i = 0; i < file->footer.chunks->len; i++) {
        const uint64_t offset =
            (uint64_t)g_array_index(file->footer.chunks, parquet_chunk, i).filter_offset;
        if (offset >= MAGIC_BYTES && offset < file->footer_offset)
            g_array_append_val(offsets, offset);
    }
    g_array_append_val(offsets, file->footer_offset);
    g_array_sort(offsets, compare_offsets);
    for (guint i = 1; i < offsets->len; i++)
        if (g_array_index(offsets, uint64_t, i - 1) == g_array_index(offsets, uint64_t, i))
            return set_error(error,
                             "damaged Parquet footer: two filters overlap at offset %" PRIu64,
                             g_array_index(offsets, uint64_t, i));
    return true;
}

static bool read_footer(parquet_file *file, GError **error) {
    const off_t file_bytes = lseek(file->descriptor, 0, SEEK_END);
    file_trailer trailer = {};
    const uint64_t trailer_offset = (uint64_t)file_bytes - sizeof trailer;
    if (file_bytes >= (off_t)(MAGIC_BYTES + sizeof trailer) &&
        !read_bytes(file->descriptor, trailer_offset, &trailer, sizeof trailer, error))
        return false;
    if (memcmp(trailer.magic, ENCRYPTED_MAGIC, MAGIC_BYTES) == 0)
        return set_error(error, PARQUET_ENCRYPTED_ERROR ": it has an encrypted footer");
    if (memcmp(trailer.magic, PLAIN_MAGIC, MAGIC_BYTES) != 0)
        return set_error(error,
                         "damaged Parquet footer: the file does not end with %s, so it is "
                         "truncated or still being written",
                         PLAIN_MAGIC);
    const uint32_t footer_bytes = GUINT32_FROM_LE(trailer.footer_bytes);
    if (footer_bytes == 0 || footer_bytes > trailer_offset - MAGIC_BYTES)
        return set_error(
            error, "damaged Parquet footer: its length is %" PRIu32 " bytes in a file of %jd bytes",
            footer_bytes, (intmax_t)file_bytes);
    if (footer_bytes > PARQUET_MAX_FOOTER_BYTES)
        return set_error(error, "the Parquet footer of %" PRIu32 " bytes exceeds the limit of %s",
                         footer_bytes, format_bytes(PARQUET_MAX_FOOTER_BYTES).text);
    file->footer_offset = trailer_offset - footer_bytes;
    g_autofree uint8_t *bytes = g_malloc(footer_bytes);
    return read_bytes(file->descriptor, file->footer_offset, bytes, footer_bytes, error) &&
           parse_parquet_footer(bytes, footer_bytes, &file->footer, error) &&
           sort_section_offsets(file, error);
}

parquet_file *open_parquet_file(const char *path, GError **error) {
    g_autoptr(parquet_file) file = g_new0(parquet_file, 1);
    file->path = path;
    file->descriptor = open_with_magic(path, error);
    if (file->descriptor >= 0 && read_footer(file, error))
        return g_steal_pointer(&file);
    g_prefix_error(error, "%s: ", path);
    return nullptr;
}

void close_parquet_file(parquet_file *file) {
    if (file->descriptor >= 0)
        close(file->descriptor);
    clear_parquet_footer(&file->footer);
    g_clear_pointer(&file->section_offsets, g_array_unref);
    g_free(file);
}

/* Takes the length from the filter's header, since older writers omit it from the footer. */
static bool read_filter_length(const parquet_file *file, const parquet_chunk *chunk,
                               uint64_t *length_bytes, GError **error) {
    const uint64_t offset = (uint64_t)chunk->filter_offset;
    guint index = 0;
    if (offset >= file->footer_offset ||
        !g_array_binary_search(file->section_offsets, &offset, compare_offsets, &index))
        return set_error(error,
                         "damaged Parquet footer: filter offset %" PRId64 " is outside the data",
                         chunk->filter_offset);
    const uint64_t available_bytes =
        g_array_index(file->section_offsets, uint64_t, index + 1) - offset;
    uint8_t header[MAX_FILTER_HEADER_BYTES];
    const size_t header_bytes = MIN(available_bytes, sizeof header);
    if (!read_bytes(file->descriptor, offset, header, header_bytes, error))
        return false;
    g_autoptr(thrift_reader) reader = create_thrift_reader(header, header_bytes);
    int32_t bitset_bytes = 0;
    for (thrift_struct fields = begin_thrift_struct(reader); find_thrift_field(reader, &fields);)
        if (fields.field_id == HEADER_NUM_BYTES)
            bitset_bytes = read_thrift_i32(reader);
    *length_bytes = get_thrift_offset(reader) + (uint32_t)bitset_bytes;
    if (bitset_bytes <= 0 || *length_bytes > available_bytes)
        set_thrift_error(reader,
                         "numBytes is %" PRId32 ", with %" PRIu64
                         " bytes before the next filter or the footer",
                         bitset_bytes, available_bytes);
    if (chunk->filter_length_bytes != 0 && (uint64_t)chunk->filter_length_bytes != *length_bytes)
        set_thrift_error(reader, "it gives a length of %" PRIu64 " bytes, and the footer %" PRId32,
                         *length_bytes, chunk->filter_length_bytes);
    return !get_thrift_error(reader) ||
           set_error(error, "damaged filter header: %s", get_thrift_error(reader));
}

static bool import_filter(parquet_file *file, const parquet_chunk *chunk, bl_filter **filter,
                          GError **error) {
    uint64_t length_bytes = 0;
    if (!read_filter_length(file, chunk, &length_bytes, error))
        return false;
    file->loaded_bytes += length_bytes;
    g_autofree uint8_t *bytes = g_malloc(length_bytes);
    if (!read_bytes(file->descriptor, (uint64_t)chunk->filter_offset, bytes, length_bytes, error))
        return false;
    bl_error detail;
    return bl_import_memory(&(bl_spec){.variant = PARQUET_VARIANT}, bytes, length_bytes, filter,
                            &detail) == BL_OK ||
           set_error(error, "%s", detail.message);
}

bool read_parquet_filter(parquet_file *file, size_t row_group_index, size_t column_index,
                         bl_filter **filter, GError **error) {
    const parquet_chunk *chunk = get_parquet_chunk(&file->footer, row_group_index, column_index);
    *filter = nullptr;
    if (chunk->filter_offset == 0 || import_filter(file, chunk, filter, error))
        return true;
    g_prefix_error(error, "%s: row group %zu, column '%s': ", file->path, row_group_index,
                   get_parquet_column(&file->footer, column_index)->path);
    return false;
}
