#include "cli/help.h"

#include <stdio.h>

#include "common/text.h"

static constexpr int LINE_WIDTH = 80;
static constexpr int HELP_COLUMN = 28;

void print_help_overview(const command *const *commands) {
    puts("Usage: bloomlab COMMAND [OPTION...]\n\n"
         "Compares Bloom filters on this machine, and runs them on your own keys.\n\n"
         "Commands:");
    for (; *commands; commands++)
        printf("  %-10s %s\n", (*commands)->name, (*commands)->summary);
    puts("\nNumbers may be written 1000000, 1e6, 1M, 1_000_000, 2^20, 0.1% or 64MiB.\n"
         "A LIST is comma-separated values and ranges: 1..12, 4..32:4, 1e3..1e8:x10.\n"
         "Key files may be compressed with gzip, zstd, xz, bzip2 or lz4.\n"
         "Exit status: 0 done, 1 a check failed, 2 bad usage or input,\n"
         "3 a check could not be decided.\n\n"
         "'bloomlab COMMAND --help' describes a command; --version prints the version.");
}

static void print_option(const option_spec *spec) {
    int column = spec->short_name ? printf("  -%c", spec->short_name) : printf("    ");
    if (spec->name[1] || !spec->short_name)
        column += printf("%c --%s", spec->short_name ? ',' : ' ', spec->name);
    if (spec->value_name)
        column += printf(" %s", spec->value_name);
    if (column >= HELP_COLUMN - 1) {
        putchar('\n');
        column = 0;
    }
    g_autoptr(GPtrArray) lines = wrap_text(spec->help, LINE_WIDTH - HELP_COLUMN, nullptr, nullptr);
    for (guint i = 0; i < lines->len; i++, column = 0)
        printf("%*s%s\n", HELP_COLUMN - column, "", (const char *)lines->pdata[i]);
}

void print_command_help(const command *descriptor, const option_set *options) {
    const char *arguments = descriptor->syntax.arguments;
    printf("Usage: bloomlab %s [OPTION...]%s%s\n\n%s.\n\nOptions:\n", descriptor->name,
           arguments ? " " : "", arguments ? arguments : "", descriptor->summary);
    for (size_t i = 0; get_option_spec(options, i); i++)
        print_option(get_option_spec(options, i));
    if (descriptor->details)
        printf("\n%s%s", descriptor->details,
               g_str_has_suffix(descriptor->details, "\n") ? "" : "\n");
}
