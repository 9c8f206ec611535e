#include "common/file_output.h"

#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <sys/stat.h>
#include <unistd.h>

#include "common/error.h"

/* Lines as sha256sum prints them. It is only appended to, before a file is replaced, so that it
 * covers both versions if the process is killed in between. */
#define MANIFEST_NAME ".bloomlab-checksums"

const option_spec force_options[] = {FORCE_OPTION, {}};

bool create_directory(const char *directory, GError **error) {
    return g_mkdir_with_parents(directory, 0777) == 0 ||
           set_errno_error(error, "create the directory", directory);
}

size_t write_until_cancelled(int descriptor, const char *text, size_t size_bytes,
                             const volatile sig_atomic_t *is_cancelled) {
    size_t total_bytes = 0;
    while (total_bytes < size_bytes) {
        const ssize_t written_bytes =
            write(descriptor, text + total_bytes, size_bytes - total_bytes);
        if (written_bytes >= 0)
            total_bytes += (size_t)written_bytes;
        else if (errno == EAGAIN)
            poll(&(struct pollfd){.fd = descriptor, .events = POLLOUT}, 1, -1);
        else if (errno != EINTR)
            break;
        if (total_bytes < size_bytes && is_cancelled && *is_cancelled) {
            errno = EINTR;
            break;
        }
    }
    return total_bytes;
}

bool write_all(int descriptor, const char *text, size_t size_bytes) {
    return write_until_cancelled(descriptor, text, size_bytes, nullptr) == size_bytes;
}

bool is_special_file(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && !S_ISREG(status.st_mode);
}

bool has_file_contents(const char *path) {
    struct stat status;
    return stat(path, &status) == 0 && S_ISREG(status.st_mode) && status.st_size > 0;
}

static bool stat_regular_file(const char *path, int standard_descriptor, struct stat *status) {
    return (g_str_equal(path, "-") ? fstat(standard_descriptor, status) : stat(path, status)) ==
               0 &&
           S_ISREG(status->st_mode);
}

bool check_not_input(const char *output_path, const char *const *input_paths, GError **error) {
    static const char *const only_stdin[] = {"-", nullptr};
    struct stat output;
    struct stat input;
    if (!stat_regular_file(output_path, STDOUT_FILENO, &output))
        return true;
    for (const char *const *path = *input_paths ? input_paths : only_stdin; *path; path++)
        if (stat_regular_file(*path, STDIN_FILENO, &input) && input.st_dev == output.st_dev &&
            input.st_ino == output.st_ino)
            return set_error(error, "%s is both an input and the output; write to another file",
                             g_str_equal(*path, "-") ? "standard input" : *path);
    return true;
}

bool check_savable(const char *path, GError **error) {
    bl_error detail;
    return bl_check_save_path(path, &detail) == BL_OK ||
           set_error_with_code(error, ERROR_IO, "%s is not writable: %s", path, detail.message);
}

bool save_file(const char *path, const GString *contents, GError **error) {
    bl_error detail;
    return bl_save_bytes(contents->str, contents->len, path, &detail) == BL_OK ||
           set_error_with_code(error, ERROR_IO, "%s: %s", path, detail.message);
}

bool set_protected_error(GError **error, const char *path, const char *reason) {
    return set_error(error, "%s %s; write to another path, or set --force to replace it", path,
                     reason);
}

/* ---- Generated files ---- */

GString *read_regular_file(const char *directory, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    g_autofree char *bytes = nullptr;
    size_t size_bytes = 0;
    if (has_file_contents(path) && !g_file_get_contents(path, &bytes, &size_bytes, error))
        return nullptr;
    return g_string_new_len(bytes, (gssize)size_bytes);
}

static char *format_manifest_line(const char *name, const GString *contents) {
    g_autofree char *checksum = g_compute_checksum_for_data(
        G_CHECKSUM_SHA256, (const guchar *)contents->str, contents->len);
    return g_strdup_printf("%s  %s\n", checksum, name);
}

/* Sets *origin to ORIGIN_UNKNOWN if the file or the manifest cannot be read. */
static bool read_file_origin(const char *directory, const char *name, file_origin *origin,
                             GError **error) {
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    *origin = has_file_contents(path) ? ORIGIN_UNKNOWN : ORIGIN_NONE;
    if (*origin == ORIGIN_NONE)
        return true;
    g_autoptr(GString) manifest = read_regular_file(directory, MANIFEST_NAME, error);
    g_autofree char *line_end = g_strdup_printf("  %s\n", name);
    if (!manifest || !strstr(manifest->str, line_end))
        return manifest != nullptr;
    g_autoptr(GString) contents = read_regular_file(directory, name, error);
    if (!contents)
        return false;
    g_autofree char *line = format_manifest_line(name, contents);
    *origin = strstr(manifest->str, line) ? ORIGIN_GENERATED : ORIGIN_EDITED;
    return true;
}

file_origin get_file_origin(const char *directory, const char *name) {
    file_origin origin = ORIGIN_UNKNOWN;
    read_file_origin(directory, name, &origin, nullptr);
    return origin;
}

bool has_file_signature(const char *directory, const char *name, const char *pattern) {
    g_autoptr(GString) contents = read_regular_file(directory, name, nullptr);
    return contents &&
           g_regex_match_simple(pattern, contents->str, G_REGEX_RAW | G_REGEX_ANCHORED, 0);
}

/* Missing parents can be created if a file can be created instead of the outermost one. */
static bool check_creatable(const char *path, GError **error) {
    g_autofree char *parent = g_path_get_dirname(path);
    return g_file_test(parent, G_FILE_TEST_EXISTS) || g_str_equal(parent, path)
               ? check_savable(path, error)
               : check_creatable(parent, error);
}

bool check_generated_directory(const char *directory, GError **error) {
    g_autofree char *path = g_build_filename(directory, MANIFEST_NAME, nullptr);
    return check_creatable(path, error);
}

bool check_generated_file(const char *directory, const char *name, const char *signature,
                          bool is_forced, GError **error) {
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    file_origin origin = ORIGIN_NONE;
    if (!is_forced && !read_file_origin(directory, name, &origin, error))
        return false;
    if (origin == ORIGIN_EDITED)
        return set_protected_error(error, path, "was edited after bloomlab wrote it");
    if (origin == ORIGIN_UNKNOWN && !(signature && has_file_signature(directory, name, signature)))
        return set_protected_error(error, path, "was not written by bloomlab");
    return check_creatable(path, error);
}

/* The name starts with a checksum, so that no backup replaces another. */
static bool back_up_unknown_file(const char *directory, const char *name,
                                 const GString *new_contents, GError **error) {
    if (get_file_origin(directory, name) != ORIGIN_UNKNOWN)
        return true;
    g_autoptr(GString) contents = read_regular_file(directory, name, error);
    if (!contents) {
        g_prefix_error(error, "cannot back up %s: ", name);
        return false;
    }
    if (new_contents && g_string_equal(contents, new_contents))
        return true;
    g_autofree char *line = format_manifest_line(name, contents);
    g_autofree char *backups = g_build_filename(directory, BACKUP_DIRECTORY_NAME, nullptr);
    g_autofree char *path = g_strdup_printf("%s/%.8s-%s", backups, line, name);
    (void)mkdir(backups, S_IRWXU);
    return save_file(path, contents, error);
}

static bool add_to_manifest(const char *directory, const char *line, GError **error) {
    g_autoptr(GString) manifest = read_regular_file(directory, MANIFEST_NAME, error);
    if (!manifest || strstr(manifest->str, line))
        return manifest != nullptr;
    g_autofree char *path = g_build_filename(directory, MANIFEST_NAME, nullptr);
    const int descriptor =
        open(path, O_WRONLY | O_APPEND | O_CREAT | O_NOFOLLOW | O_CLOEXEC, DEFFILEMODE);
    const bool is_added = (descriptor >= 0 && write_all(descriptor, line, strlen(line))) ||
                          set_errno_error(error, "write", path);
    if (descriptor >= 0)
        close(descriptor);
    return is_added;
}

bool save_text_file(const char *directory, const char *name, const GString *contents,
                    GError **error) {
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    g_autofree char *line = format_manifest_line(name, contents);
    return create_directory(directory, error) &&
           back_up_unknown_file(directory, name, contents, error) &&
           add_to_manifest(directory, line, error) && save_file(path, contents, error);
}

bool remove_generated_file(const char *directory, const char *name, GError **error) {
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    return back_up_unknown_file(directory, name, nullptr, error) &&
           (unlink(path) == 0 || errno == ENOENT || set_errno_error(error, "remove", path));
}
