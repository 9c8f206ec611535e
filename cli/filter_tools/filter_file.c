#include "cli/filter_tools/filter_file.h"

#include <errno.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>
#include <unistd.h>

#include "cli/output.h"
#include "cli/stop_signals.h"
#include "common/arithmetic.h"
#include "harness/system/memory.h"

static constexpr uint64_t MIN_CHECKED_BYTES = 16 * MIB; /* reading the limits slows start-up */
static constexpr int MAX_SYMLINKS = 40;
static const char FILTER_MAGIC[] = "\211BLOOM\r\n";

const option_spec filter_output_options[] = {
    {.name = "output", .short_name = 'o', .value_name = "FILE", .help = "The filter file to write"},
    FORCE_OPTION,
    {},
};

/* Over a cgroup's limit, an allocation succeeds, and the process is killed later. */
static bool check_filter_memory(uint64_t size_bytes, GError **error) {
    return size_bytes < MIN_CHECKED_BYTES ||
           check_memory_limit(get_available_memory("/"), size_bytes, error);
}

bl_filter *create_empty_filter(const bl_spec *spec, GError **error) {
    bl_shape shape;
    if (bl_size(spec, &shape, nullptr) == BL_OK && !check_filter_memory(shape.bytes, error))
        return nullptr;
    bl_filter *filter = nullptr;
    bl_error detail;
    if (bl_create(spec, &filter, &detail) != BL_OK)
        set_error(error, "%s", detail.message);
    return filter;
}

typedef bl_status load_function(const char *path, bl_filter **filter, bl_error *detail);
typedef bl_status save_function(const bl_filter *filter, const char *path, bl_error *detail);

static bl_filter *read_filter_file(load_function *load, const char *path, GError **error) {
    bl_filter *filter = nullptr;
    bl_error detail;
    if (load(path, &filter, &detail) != BL_OK)
        set_error(error, "%s: %s", path, detail.message);
    return filter;
}

bool check_file_fits_memory(const char *path, GError **error) {
    struct stat status;
    if (stat(path, &status) != 0 || check_filter_memory((uint64_t)status.st_size, error))
        return true;
    g_prefix_error(error, "%s: ", path);
    return false;
}

bl_filter *load_filter_file(const char *path, GError **error) {
    return check_file_fits_memory(path, error) ? read_filter_file(bl_load, path, error) : nullptr;
}

bl_filter *map_filter_file(const char *path, GError **error) {
    return read_filter_file(bl_map, path, error);
}

static bool is_exact_filter(const bl_filter *filter) {
    return filter && (bl_shape_of(filter)->capabilities & BL_IS_EXACT);
}

/* A save keeps the mode of `path`. Unless that file was an exact filter too, its mode was not
 * chosen for contents that reveal the keys, so group and other access is removed first. */
static bool restrict_file_mode(const bl_filter *filter, const char *path, GError **error) {
    struct stat status;
    if (!is_exact_filter(filter) || stat(path, &status) != 0 || !S_ISREG(status.st_mode) ||
        !(status.st_mode & (S_IRWXG | S_IRWXO)))
        return true;
    g_autoptr(bl_filter) old_filter = map_filter_file(path, nullptr);
    return is_exact_filter(old_filter) || chmod(path, status.st_mode & S_IRWXU) == 0 ||
           set_errno_error(error, "remove group and other access from", path);
}

static bool write_filter_file(save_function *save, const bl_filter *filter, const char *path,
                              GError **error) {
    if (!restrict_file_mode(filter, path, error))
        return false;
    bl_error detail;
    /* A write to a pipe may block forever and needs no temporary file, so it is interruptible. */
    const bool is_regular_file = !is_special_file(path);
    const stop_signals saved_signals = is_regular_file ? defer_stop_signals() : (stop_signals){};
    const bl_status status = save(filter, path, &detail);
    if (is_regular_file)
        restore_stop_signals(&saved_signals);
    return status == BL_OK || set_error(error, "%s: %s", path, detail.message);
}

bool save_filter_file(const bl_filter *filter, const char *path, GError **error) {
    return write_filter_file(bl_save, filter, path, error);
}

bool export_filter_file(const bl_filter *filter, const char *path, GError **error) {
    return write_filter_file(bl_export, filter, path, error);
}

/* Accepts UTF-8, and any 8-bit encoding without ASCII control characters other than whitespace. */
static bool is_text(const char *bytes, size_t size_bytes) {
    for (size_t i = 0; i < size_bytes; i++)
        if (g_ascii_iscntrl(bytes[i]) && !g_ascii_isspace(bytes[i]))
            return g_utf8_validate_len(bytes, size_bytes, nullptr);
    return true;
}

/* Returns nullptr if the file is no filter in any form of `format`. Text is never one, though it
 * may pass the checks of a format that has no header. */
static bl_filter *import_existing_filter(const bl_variant_info *format, const char *path) {
    g_autoptr(GMappedFile) file = format ? g_mapped_file_new(path, false, nullptr) : nullptr;
    const char *bytes = file ? g_mapped_file_get_contents(file) : nullptr;
    bl_filter *filter = nullptr;
    if (!bytes || is_text(bytes, g_mapped_file_get_length(file)))
        return nullptr;
    for (const char *const *form = format->forms; *form && !filter; form++)
        (void)bl_import(&(bl_spec){.variant = *form}, path, &filter, nullptr);
    return filter;
}

/* A damaged filter, or one of a later version, is still a filter. */
static bool is_filter_file(const bl_variant_info *format, const char *path) {
    g_autoptr(GMappedFile) file = g_mapped_file_new(path, false, nullptr);
    if (file && g_mapped_file_get_length(file) >= strlen(FILTER_MAGIC) &&
        memcmp(g_mapped_file_get_contents(file), FILTER_MAGIC, strlen(FILTER_MAGIC)) == 0)
        return true;
    g_autoptr(bl_filter) filter = import_existing_filter(format, path);
    return filter != nullptr;
}

static const char *get_output_path(const option_set *options, GError **error) {
    if (!require_option(options, "output", error))
        return nullptr;
    const char *path = get_option_text(options, "output");
    if (!g_str_equal(path, "-") && *path && !g_file_test(path, G_FILE_TEST_IS_DIR))
        return check_savable(path, error) ? path : nullptr;
    set_option_error(options, "output", error, "expected the name of a file");
    return nullptr;
}

const char *prepare_filter_output(const option_set *options, const bl_variant_info *format,
                                  const char *const *input_paths, GError **error) {
    const char *path = get_output_path(options, error);
    if (!path || (input_paths && !check_not_input(path, input_paths, error)))
        return nullptr;
    if (has_option(options, "force") || !has_file_contents(path) || is_filter_file(format, path))
        return path;
    g_autofree char *reason =
        g_strdup_printf("is not a %s filter file", format ? format->name : "bloomlab");
    set_protected_error(error, path, reason);
    return nullptr;
}

bool check_empty_replacement(const option_set *options, const bl_variant_info *format,
                             const char *path, GError **error) {
    if (has_option(options, "force") || !has_file_contents(path))
        return true;
    g_autoptr(bl_filter) filter = map_filter_file(path, nullptr);
    if (!filter)
        filter = import_existing_filter(format, path);
    bl_stats stats = {};
    if (filter)
        bl_stats_of(filter, &stats);
    return (filter && stats.cells_set == 0) ||
           set_protected_error(error, path, "has keys, and the new filter has none");
}

static bool lock_file(int descriptor, const char *path) {
    if (flock(descriptor, LOCK_EX | LOCK_NB) == 0)
        return true;
    if (errno != EWOULDBLOCK)
        return false;
    print_diagnostic("waiting for the lock on %s", path);
    return flock(descriptor, LOCK_EX) == 0;
}

/* The directory in which a save creates `path`, which may be a dangling symbolic link. */
static char *resolve_parent_directory(const char *path) {
    g_autofree char *target = g_strdup(path);
    for (int link_count = 0; link_count < MAX_SYMLINKS; link_count++) {
        g_autofree char *link_text = g_file_read_link(target, nullptr);
        if (!link_text)
            break;
        g_autofree char *directory = g_path_get_dirname(target);
        g_free(target);
        target = g_path_is_absolute(link_text) ? g_steal_pointer(&link_text)
                                               : g_build_filename(directory, link_text, nullptr);
    }
    return g_path_get_dirname(target);
}

static bool try_lock(filter_lock *lock, const char *path) {
    lock->descriptor = open(path, O_RDWR | O_CLOEXEC | O_NONBLOCK); /* NFS locks need O_RDWR */
    lock->file_exists = lock->descriptor >= 0;
    if (lock->file_exists)
        return lock_file(lock->descriptor, path);
    if (errno != ENOENT)
        return false;
    g_autofree char *directory = resolve_parent_directory(path);
    lock->descriptor = open(directory, O_RDONLY | O_CLOEXEC | O_DIRECTORY);
    /* NFS may fail to lock a directory (EBADF), which must not prevent creating the file. */
    return lock->descriptor >= 0 && (flock(lock->descriptor, LOCK_EX) == 0 || errno == EBADF);
}

/* The previous lock holder may have created or replaced the file. */
static bool is_lock_current(const filter_lock *lock, const char *path) {
    struct stat path_status;
    struct stat lock_status;
    if (stat(path, &path_status) != 0)
        return !lock->file_exists;
    return fstat(lock->descriptor, &lock_status) == 0 && lock_status.st_dev == path_status.st_dev &&
           lock_status.st_ino == path_status.st_ino;
}

filter_lock *acquire_filter_lock(const char *path, GError **error) {
    if (!check_savable(path, error))
        return nullptr;
    /* Opening a FIFO would stand in for its reader, and the filter would be discarded at exit. */
    if (is_special_file(path))
        return g_memdup2(&(filter_lock){.descriptor = -1, .file_exists = true},
                         sizeof(filter_lock));
    for (;;) {
        g_autoptr(filter_lock) lock = g_new(filter_lock, 1);
        if (!try_lock(lock, path)) {
            set_error(error, "%s: cannot open it for writing: %s", path, g_strerror(errno));
            return nullptr;
        }
        if (is_lock_current(lock, path))
            return g_steal_pointer(&lock);
    }
}

void release_filter_lock(filter_lock *lock) {
    if (lock->descriptor >= 0)
        close(lock->descriptor);
    g_free(lock);
}
