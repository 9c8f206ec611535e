/* Writes output files, and decides which existing ones may be replaced. Every file is written by
 * the library, with the guarantees of bl_save(). */
#pragma once

#include <signal.h>

#include "common/options/options.h"

#define FORCE_OPTION {.name = "force", .help = "Replace output files that are otherwise protected"}
extern const option_spec force_options[]; /* the group that holds --force */

/* Creates its parents too. An existing directory is no error. */
[[nodiscard]] bool create_directory(const char *directory, GError **error);

/* Blocks until everything is written. Sets errno on failure. */
[[nodiscard]] bool write_all(int descriptor, const char *text, size_t size_bytes);

/* The same, but an interrupted write fails with EINTR once a signal handler has set *is_cancelled.
 * Returns the number of bytes written. */
size_t write_until_cancelled(int descriptor, const char *text, size_t size_bytes,
                             const volatile sig_atomic_t *is_cancelled);

/* Whether `path` exists and is not a regular file, as a FIFO or a device. */
bool is_special_file(const char *path);

/* Whether replacing `path` would lose anything: it is a regular file, and not empty. */
bool has_file_contents(const char *path);

/* Fails if `output_path` is the same regular file as one of `input_paths`, which ends with nullptr.
 * "-" is standard output or input, and so is an empty list. */
[[nodiscard]] bool check_not_input(const char *output_path, const char *const *input_paths,
                                   GError **error);

/* Fails if save_file() would, short of a full disk. */
[[nodiscard]] bool check_savable(const char *path, GError **error);
[[nodiscard]] bool save_file(const char *path, const GString *contents, GError **error);

/* Sets the error for a file that only --force replaces. `reason` completes "PATH ...". */
bool set_protected_error(GError **error, const char *path, const char *reason);

/* ---- The generated files of a report. Their directory has a manifest of their checksums. ---- */

#define BACKUP_DIRECTORY_NAME ".bloomlab-backup"

typedef enum file_origin {
    ORIGIN_NONE,      /* missing, empty or not a regular file */
    ORIGIN_GENERATED, /* as save_text_file() wrote it */
    ORIGIN_EDITED,    /* written by save_text_file(), and changed since */
    ORIGIN_UNKNOWN,   /* not in the manifest: the user's, or from a release without manifests */
} file_origin;

/* Returns nullptr if the read fails. A file that is missing or not regular is empty. */
GString *read_regular_file(const char *directory, const char *name, GError **error);

/* ORIGIN_UNKNOWN if the file or the manifest cannot be read, so that the file is protected. */
file_origin get_file_origin(const char *directory, const char *name);

/* Whether the file is readable, and starts with a match of the regular expression `pattern`. */
bool has_file_signature(const char *directory, const char *name, const char *pattern);

/* Fails if files cannot be saved in `directory`, which need not exist. */
[[nodiscard]] bool check_generated_directory(const char *directory, GError **error);

/* Fails if the file cannot be saved or, unless `is_forced`, if it is edited, or of unknown origin
 * and without `signature`, which may be nullptr. Creates nothing. */
[[nodiscard]] bool check_generated_file(const char *directory, const char *name,
                                        const char *signature, bool is_forced, GError **error);

/* Both copy a file of unknown origin to BACKUP_DIRECTORY_NAME first, since it may have been edited.
 * The caller has called check_generated_file(). A save creates `directory` if necessary. */
[[nodiscard]] bool save_text_file(const char *directory, const char *name, const GString *contents,
                                  GError **error);
[[nodiscard]] bool remove_generated_file(const char *directory, const char *name, GError **error);
