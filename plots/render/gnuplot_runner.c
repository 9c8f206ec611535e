#include "plots/render/gnuplot_runner.h"

#include <glib/gstdio.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <unistd.h>

#include "common/error.h"
#include "common/file_output.h"
#include "common/parallel_for.h"
#include "harness/system/cpu_count.h"
#include "plots/render/csv.h"
#include "plots/render/gnuplot_script.h"

const char *const image_formats[] = {"svg", "png", "pdf", nullptr};

/* gnuplot ignores write errors, so the last TAIL_BYTES of each image must contain its trailer. */
static const char *const image_trailers[] = {"</svg>", "IEND", "%%EOF"};
static constexpr size_t TAIL_BYTES = 32;

static constexpr uint32_t MAX_JOB_COUNT = 8;

bool has_gnuplot(void) {
    g_autofree char *program = g_find_program_in_path("gnuplot");
    return program != nullptr;
}

/* ---- Existing files ---- */

static const char *const figure_extensions[] = {"svg", "png", "pdf", "dat", "gp", "csv", nullptr};

static bool is_extension_written(const char *extension, const char *const *formats) {
    if (!g_strv_contains(image_formats, extension))
        return true;
    return (g_str_equal(extension, "svg") || g_strv_contains(formats, extension)) && has_gnuplot();
}

typedef struct figure_file {
    char *name;
    bool is_generated; /* in the manifest, or beside a generated script */
    bool is_replaced;  /* by the current report */
} figure_file;

static void clear_figure_file(void *file) {
    g_free(((figure_file *)file)->name);
}

/* A script that the user copied to another name is not generated: its header has the original name.
 */
static GArray *list_figure_files(const char *directory, const GPtrArray *charts,
                                 const char *const *formats) {
    GArray *files = g_array_new(false, false, sizeof(figure_file));
    g_array_set_clear_func(files, clear_figure_file);
    g_autoptr(GDir) listing = g_dir_open(directory, 0, nullptr);
    for (const char *file_name; listing && (file_name = g_dir_read_name(listing));) {
        const char *dot = strrchr(file_name, '.');
        if (!dot || !g_strv_contains(figure_extensions, dot + 1))
            continue;
        g_autofree char *name = g_strndup(file_name, (size_t)(dot - file_name));
        g_autofree char *script_name = g_strconcat(name, ".gp", nullptr);
        g_autofree char *header = g_strdup_printf(SCRIPT_HEADER_FORMAT, name);
        g_autofree char *valid_header = g_utf8_make_valid(header, -1);
        g_autofree char *pattern = g_regex_escape_string(valid_header, -1);
        const file_origin origin = get_file_origin(directory, file_name);
        const bool has_signature =
            !g_str_equal(dot, ".csv") || has_file_signature(directory, file_name, CHART_CSV_PREFIX);
        const figure_file file = {
            g_strdup(file_name),
            origin == ORIGIN_UNKNOWN
                ? has_signature && has_file_signature(directory, script_name, pattern)
                : origin != ORIGIN_NONE,
            charts && find_chart(charts, name) && is_extension_written(dot + 1, formats)};
        g_array_append_val(files, file);
    }
    return files;
}

bool check_figure_files(const GPtrArray *charts, const char *run_directory,
                        const char *const *formats, bool is_forced, GError **error) {
    g_autofree char *directory = g_build_filename(run_directory, PLOTS_DIRECTORY_NAME, nullptr);
    g_autoptr(GArray) files = list_figure_files(directory, charts, formats);
    for (guint i = 0; i < files->len; i++) {
        const figure_file *file = &g_array_index(files, figure_file, i);
        if ((file->is_generated || file->is_replaced) &&
            !check_generated_file(directory, file->name, file->is_generated ? "" : nullptr,
                                  is_forced, error))
            return false;
    }
    return check_generated_directory(directory, error);
}

bool remove_stale_figures(const GPtrArray *charts, const char *run_directory,
                          const char *const *formats, GError **error) {
    g_autofree char *directory = g_build_filename(run_directory, PLOTS_DIRECTORY_NAME, nullptr);
    g_autoptr(GArray) files = list_figure_files(directory, charts, formats);
    for (guint i = 0; i < files->len; i++) {
        const figure_file *file = &g_array_index(files, figure_file, i);
        if (file->is_generated && !file->is_replaced &&
            !remove_generated_file(directory, file->name, error))
            return false;
    }
    return true;
}

/* ---- Rendering ---- */

typedef struct render_task {
    const char *directory;
    const chart *figure;
    size_t format_index; /* into image_formats and image_trailers */
    char *image_name;
    GString *image; /* nullptr after an error */
    GError *error;
} render_task;

typedef bool file_writer(const char *directory, const char *name, const GString *contents,
                         GError **error);

static bool write_draft_file(const char *directory, const char *name, const GString *contents,
                             GError **error) {
    g_autofree char *path = g_build_filename(directory, name, nullptr);
    return g_file_set_contents_full(path, contents->str, (gssize)contents->len,
                                    G_FILE_SET_CONTENTS_NONE, 0600, error);
}

static bool write_script_and_data(file_writer *write_file, const chart *figure,
                                  const char *directory, GError **error) {
    g_autoptr(GString) script = g_string_new("");
    g_autoptr(GString) data = g_string_new("");
    write_gnuplot_script(figure, script, data);
    g_autofree char *script_name = g_strconcat(figure->name, ".gp", nullptr);
    g_autofree char *data_name = g_strconcat(figure->name, ".dat", nullptr);
    return write_file(directory, script_name, script, error) &&
           write_file(directory, data_name, data, error);
}

static void remove_draft_directory(const char *directory) {
    g_autoptr(GDir) listing = g_dir_open(directory, 0, nullptr);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *path = g_build_filename(directory, name, nullptr);
        g_unlink(path);
    }
    g_rmdir(directory);
}

/* The terminal's SIGINT then reaches only bloomlab, and gnuplot is killed when bloomlab exits. */
static void leave_process_group(void *) {
    setpgid(0, 0);
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

/* gnuplot runs in `draft_directory`, so it overwrites nothing and never sees a user's path: it
 * would pass one that starts with < or | to a shell. It crashes if GNUTERM names a terminal that it
 * lacks. */
static GString *run_gnuplot(const render_task *task, const char *draft_directory, GError **error) {
    g_autofree char *assignment = g_strdup_printf("format='%s'", image_formats[task->format_index]);
    g_autofree char *script_name = g_strconcat(task->figure->name, ".gp", nullptr);
    g_autofree char *stderr_text = nullptr;
    char *argv[] = {"gnuplot", "-d", "-e", assignment, script_name, nullptr};
    g_auto(GStrv) environment = g_environ_unsetenv(g_get_environ(), "GNUTERM");
    int status = 0;
    if (!write_script_and_data(write_draft_file, task->figure, draft_directory, error) ||
        !g_spawn_sync(draft_directory, argv, environment,
                      G_SPAWN_SEARCH_PATH | G_SPAWN_STDOUT_TO_DEV_NULL, leave_process_group,
                      nullptr, nullptr, &stderr_text, &status, error))
        return nullptr;
    g_autoptr(GString) image = read_regular_file(draft_directory, task->image_name, error);
    if (!image)
        return nullptr;
    const char *trailer = image_trailers[task->format_index];
    if (status == 0 && image->len >= TAIL_BYTES &&
        memmem(image->str + image->len - TAIL_BYTES, TAIL_BYTES, trailer, strlen(trailer)))
        return g_steal_pointer(&image);
    const char *last_newline = strrchr(g_strstrip(stderr_text), '\n');
    const char *last_line = last_newline ? last_newline + 1 : stderr_text;
    set_error(error, "gnuplot could not draw %s/" PLOTS_DIRECTORY_NAME "/%s: %s", task->directory,
              task->image_name,
              status == 0  ? "the file is truncated; is the disk full?"
              : *last_line ? last_line
                           : "it crashed");
    return nullptr;
}

static void render_image(void *tasks, uint32_t, uint64_t task_index) {
    render_task *task = (render_task *)tasks + task_index;
    g_autofree char *draft_directory = g_build_filename(task->directory, ".draft-XXXXXX", nullptr);
    if (!g_mkdtemp(draft_directory)) {
        set_errno_error(&task->error, "create a temporary directory in", task->directory);
        return;
    }
    task->image = run_gnuplot(task, draft_directory, &task->error);
    remove_draft_directory(draft_directory);
}

/* Saves the formats whose index is set in `format_mask`, and reports the first failure. The earlier
 * version of an image that failed is removed. */
static bool render_formats(const GPtrArray *charts, const char *run_directory, unsigned format_mask,
                           GPtrArray *images, GError **error) {
    if (!has_gnuplot())
        return true;
    g_autofree render_task *tasks = g_new(render_task, charts->len * G_N_ELEMENTS(image_trailers));
    size_t task_count = 0;
    for (guint i = 0; i < charts->len; i++) {
        const chart *figure = charts->pdata[i];
        for (size_t index = 0; image_formats[index]; index++)
            if (format_mask >> index & 1)
                tasks[task_count++] = (render_task){
                    run_directory, figure, index,
                    .image_name = g_strconcat(figure->name, ".", image_formats[index], nullptr)};
    }
    parallel_for(MIN(get_usable_cpu_count(), MAX_JOB_COUNT), task_count, render_image, tasks);
    g_autofree char *directory = g_build_filename(run_directory, PLOTS_DIRECTORY_NAME, nullptr);
    bool is_ok = true;
    for (size_t i = 0; i < task_count; i++) {
        g_autofree char *name = tasks[i].image_name;
        g_autoptr(GString) image = tasks[i].image;
        if (!image) {
            (void)remove_generated_file(directory, name, nullptr);
        } else if (save_text_file(directory, name, image, &tasks[i].error)) {
            if (images)
                g_ptr_array_add(images, g_strdup(image->str));
            continue;
        }
        g_propagate_error(is_ok ? error : nullptr, tasks[i].error);
        is_ok = false;
    }
    return is_ok;
}

bool save_figures(const GPtrArray *charts, const char *run_directory, GPtrArray *images,
                  GError **error) {
    g_autofree char *directory = g_build_filename(run_directory, PLOTS_DIRECTORY_NAME, nullptr);
    if (!create_directory(directory, error))
        return false;
    for (guint i = 0; i < charts->len; i++) {
        const chart *figure = charts->pdata[i];
        g_autofree char *csv_name = g_strconcat(figure->name, ".csv", nullptr);
        g_autoptr(GString) csv = format_chart_csv(figure);
        if (!write_script_and_data(save_text_file, figure, directory, error) ||
            !save_text_file(directory, csv_name, csv, error))
            return false;
    }
    return render_formats(charts, run_directory, 1, images, error);
}

bool render_other_formats(const GPtrArray *charts, const char *run_directory,
                          const char *const *formats, GError **error) {
    unsigned format_mask = 0;
    for (size_t i = 1; image_formats[i]; i++)
        format_mask |= g_strv_contains(formats, image_formats[i]) ? 1U << i : 0;
    return render_formats(charts, run_directory, format_mask, nullptr, error);
}
