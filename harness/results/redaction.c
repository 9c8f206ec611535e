#include "harness/results/redaction.h"

#include <string.h>

#include "common/text.h"
#include "harness/engine/plugin_loader.h"

static const char *get_file_name(const char *path) {
    const char *slash = strrchr(path, '/');
    return slash ? slash + 1 : path;
}

/* The name of a generator may contain slashes too, as in strings:https://example.com/. */
static bool has_key_file(const run_record *run) {
    return run->keys.positive_count > 0;
}

static const char *redact_label(const char *label) {
    if (!g_path_is_absolute(label))
        return label;
    g_autofree char *name = g_path_get_basename(label);
    return g_intern_string(name);
}

static const char *redact_option_value(const run_record *run, const char *option,
                                       const char *value) {
    static const char *const path_options[] = {"--absent", "--config", "--query-trace", nullptr};
    if (g_strv_contains(path_options, option) ||
        (g_str_equal(option, "--keys") && has_key_file(run)))
        return get_file_name(value);
    if (g_str_equal(option, "--plugin")) {
        const char *path = get_plugin_path(value);
        const char *name = get_file_name(path);
        g_autofree char *redacted = g_strdup_printf("%.*s%s%s", (int)(path - value), value,
                                                    strchr(name, '=') ? "./" : "", name);
        return g_intern_string(redacted);
    }
    return g_str_equal(option, "--label") ? redact_label(value) : value;
}

static const char *redact_command(const run_record *run) {
    g_auto(GStrv) words = nullptr;
    if (!strchr(run->command, '/') || !g_shell_parse_argv(run->command, nullptr, &words, nullptr))
        return run->command;
    g_autoptr(GString) command = g_string_new(words[0]);
    for (size_t i = 1; words[i]; i++)
        append_shell_word(command, redact_option_value(run, words[i - 1], words[i]));
    return g_intern_string(command->str);
}

/* The path of --absent is stored only inside this phrase. */
static const char *redact_negative_origin(const char *phrase) {
    static const char path_prefix[] = " distinct keys of ";
    const char *prefix = strstr(phrase, path_prefix);
    if (!prefix || !strchr(prefix, '/'))
        return phrase;
    g_autofree char *redacted = g_strdup_printf("%.*s%s%s", (int)(prefix - phrase), phrase,
                                                path_prefix, get_file_name(prefix));
    return g_intern_string(redacted);
}

void redact_run_record(run_record *run) {
    run->machine.host = "";
    run->command = redact_command(run);
    run->label = redact_label(run->label);
    run->keys.negative_origin = redact_negative_origin(run->keys.negative_origin);
    if (has_key_file(run))
        run->keys.source = get_file_name(run->keys.source);
}

void redact_case_record(case_record *record, const run_record *run) {
    if (!record->skip_reason || !has_key_file(run) || !strchr(run->keys.source, '/'))
        return;
    g_autoptr(GString) reason = g_string_new(record->skip_reason);
    g_string_replace(reason, run->keys.source, get_file_name(run->keys.source), 0);
    record->skip_reason = g_intern_string(reason->str);
}

void redact_run_results(run_results *results) {
    for (guint i = 0; i < results->cases->len; i++)
        redact_case_record(results->cases->pdata[i], &results->run);
    redact_run_record(&results->run);
}
