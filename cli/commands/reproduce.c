/* bloomlab reproduce: runs the studies, which test well-known claims by measurement. */
#include <inttypes.h>

#include "cli/command.h"
#include "cli/console_reporter.h"
#include "cli/output.h"
#include "cli/report_output.h"
#include "cli/sweep_progress.h"
#include "harness/engine/sizing.h"
#include "harness/results/records_writer.h"
#include "harness/results/result_set.h"
#include "plots/report/columns.h"
#include "plots/report/environment_table.h"
#include "studies/study_list.h"

static constexpr int VERDICT_WIDTH = 12;
static const char QUICK_NOTE[] = "The studies were scaled down by --quick, so their confidence "
                                 "intervals are wide and their times say little.";

static const option_spec reproduce_options[] = {
    {.name = "list", .help = "List the studies without running them"},
    {.name = "quick", .help = "Use small sizes, to finish within seconds"},
    {.name = "seed", .value_name = "SEED", .help = "Seed of the keys and filters (default: 1)"},
    {.name = "output",
     .short_name = 'o',
     .value_name = "DIR",
     .help = "Report directory (default: a new one under runs/)"},
    {},
};

static bool list_studies(const option_set *options, GError **error) {
    json_t *list = json_array();
    g_autoptr(table) properties = create_property_table();
    for (size_t i = 0; studies[i]; i++) {
        json_array_append_new(
            list, json_pack("{ss ss}", "name", studies[i]->name, "summary", studies[i]->summary));
        add_table_property(properties, studies[i]->name, "%s", studies[i]->summary);
    }
    if (has_option(options, "json"))
        return print_json_object(json_pack("{so}", "studies", list), error);
    json_decref(list);
    print_table_rows(properties, stdout);
    return true;
}

static bool check_study_names(const char *const *names, GError **error) {
    g_autoptr(GStrvBuilder) builder = g_strv_builder_new();
    for (size_t i = 0; studies[i]; i++)
        g_strv_builder_add(builder, studies[i]->name);
    g_auto(GStrv) known_names = g_strv_builder_end(builder);
    g_autofree char *name_list = g_strjoinv(", ", known_names);
    for (; *names; names++)
        if (!g_strv_contains((const char *const *)known_names, *names))
            return set_error(error, "unknown study '%s'; expected one of: %s", *names, name_list);
    return true;
}

/* ---- Output ---- */

static void print_study_run(const study_run *run) {
    printf("%s: %s\n", run->descriptor->name, run->descriptor->summary);
    for (guint i = 0; i < run->claims->len; i++) {
        const claim *entry = &g_array_index(run->claims, claim, i);
        g_autofree char *claimed = format_claimed_value(entry);
        g_autofree char *measured = format_claim_estimate(entry->unit, entry->measured);
        g_autofree char *values = g_strdup_printf("claimed: %s; measured: %s", claimed, measured);
        print_wrapped_text(get_claim_verdict(entry), VERDICT_WIDTH, entry->text);
        print_wrapped_text("", VERDICT_WIDTH + 2, values);
    }
    for (guint i = 0; i < run->model_mismatches->len; i++)
        print_wrapped_text("UNEXPECTED", VERDICT_WIDTH, run->model_mismatches->pdata[i]);
    if (run->skip_reason)
        print_wrapped_text("skipped", VERDICT_WIDTH, run->skip_reason);
    printf("\n");
    for (guint i = 1; i < run->tables->len; i++)
        print_titled_table(run->tables->pdata[i]);
    fflush(stdout);
}

static json_t *build_value_json(claim_unit unit, double value) {
    if (unit == AS_BOOL)
        return json_boolean(value > 0);
    return unit == AS_COUNT ? json_integer((json_int_t)value) : build_number_json(value);
}

static json_t *build_claim_json(const claim *entry) {
    /* clang-format off */
    return json_pack("{ss ss ss so so so so so? sb sb}",
                     "claim", entry->text,
                     "unit", claim_unit_names[entry->unit],
                     "relation", claim_relation_names[entry->relation],
                     "expected", build_value_json(entry->unit, entry->claimed),
                     "measured", build_value_json(entry->unit, entry->measured.value),
                     "low", build_value_json(entry->unit, entry->measured.low),
                     "high", build_value_json(entry->unit, entry->measured.high),
                     "predicted", entry->has_prediction ? build_value_json(entry->unit, entry->predicted) : nullptr,
                     "holds", is_claim_true(entry),
                     "unexpected", is_claim_unexpected(entry));
    /* clang-format on */
}

static json_t *build_studies_json(const GPtrArray *runs, bool is_quick) {
    json_t *list = json_array();
    for (guint i = 0; i < runs->len; i++) {
        const study_run *run = runs->pdata[i];
        json_t *claims = json_array();
        json_t *mismatches = json_array();
        for (guint j = 0; j < run->claims->len; j++)
            json_array_append_new(claims, build_claim_json(&g_array_index(run->claims, claim, j)));
        for (guint j = 0; j < run->model_mismatches->len; j++)
            json_array_append_new(mismatches, json_string(run->model_mismatches->pdata[j]));
        json_array_append_new(list,
                              json_pack("{ss ss ss? so so}", "name", run->descriptor->name,
                                        "summary", run->descriptor->summary, "skipped",
                                        run->skip_reason, "faults", mismatches, "claims", claims));
    }
    return json_pack("{sb so}", "quick", is_quick, "studies", list);
}

static void add_study_findings(GArray *findings, const study_run *run) {
    const char *name = run->descriptor->name;
    guint true_count = 0;
    for (guint i = 0; i < run->claims->len; i++)
        true_count += is_claim_true(&g_array_index(run->claims, claim, i));
    if (run->skip_reason)
        add_finding(findings, name, SEVERITY_WARNING, "Skipped: %s.", run->skip_reason);
    else
        add_finding(findings, name, SEVERITY_NONE, "%s: %u of %s hold.", run->descriptor->summary,
                    true_count, format_plural(run->claims->len, "claim").text);
    if (count_unexpected_results(run) > run->model_mismatches->len)
        add_finding(findings, name, SEVERITY_ERROR,
                    "A result contradicts our own exact expectation.");
    for (guint i = 0; i < run->model_mismatches->len; i++)
        add_finding(findings, name, SEVERITY_ERROR, "%s",
                    (const char *)run->model_mismatches->pdata[i]);
}

static bool save_study_report(const GPtrArray *runs, run_record record, const study_config *config,
                              const option_set *options, GError **error) {
    GArray *findings = create_finding_list();
    GArray *sections = g_array_new(false, false, sizeof(report_section));
    GPtrArray *charts = g_ptr_array_new();
    if (config->is_quick)
        add_finding(findings, "Quick", SEVERITY_WARNING, QUICK_NOTE);
    for (guint i = 0; i < runs->len; i++) {
        const study_run *run = runs->pdata[i];
        const report_section section = {run->descriptor->name, run->descriptor->summary,
                                        run->tables, charts->len, run->charts->len};
        g_array_append_val(sections, section);
        g_ptr_array_extend(charts, run->charts, nullptr, nullptr);
        add_study_findings(findings, run);
    }
    g_auto(report_document) report = {g_strdup("Claims about Bloom filters, measured"),
                                      .findings = findings, .charts = charts, .sections = sections};
    set_command_environment(&report, "the studies", &record);
    return check_report_output(options, config->output_directory, charts, no_csv_names, error) &&
           save_report_files(&report, config->output_directory, options, error);
}

/* ---- Running ---- */

/* The studies replace the configuration and the results of each of their earlier sweeps. */
static bool check_sweep_directories(const char *output_directory, bool is_forced, GError **error) {
    g_autofree char *parent = g_build_filename(output_directory, "sweeps", nullptr);
    g_autoptr(GDir) listing = g_dir_open(parent, 0, nullptr);
    for (const char *name; listing && (name = g_dir_read_name(listing));) {
        g_autofree char *directory = g_build_filename(parent, name, nullptr);
        for (size_t i = 0; studies[i]; i++)
            if (g_str_has_prefix(name, studies[i]->name) &&
                !(check_generated_file(directory, "sweep.ini", "seed = [0-9]+\n", is_forced,
                                       error) &&
                  check_generated_file(directory, RECORDS_FILE_NAME, RECORDS_SIGNATURE, is_forced,
                                       error)))
                return false;
    }
    return true;
}

static bool run_studies(const option_set *options, const study_config *config, GPtrArray *runs,
                        GError **error) {
    const char *const *selected_names = get_arguments(options);
    if (config->is_quick)
        print_diagnostic(QUICK_NOTE);
    for (size_t i = 0; studies[i]; i++) {
        if (*selected_names && !g_strv_contains(selected_names, studies[i]->name))
            continue;
        print_diagnostic("running the study %s", studies[i]->name);
        study_run *run = run_study(studies[i], config, error);
        if (!run)
            return false;
        g_ptr_array_add(runs, run);
        if (!has_option(options, "json"))
            print_study_run(run);
    }
    return true;
}

static exit_status run_and_report(const option_set *options, study_config config, GError **error) {
    g_autoptr(GDateTime) now = g_date_time_new_now_utc();
    g_autofree char *start_time = g_date_time_format(now, "%FT%TZ");
    g_autofree char *default_directory = g_date_time_format(now, "runs/studies-%Y%m%d-%H%M%S");
    g_autofree char *names = g_strjoinv(" ", (char **)get_arguments(options));
    g_autofree char *command_line =
        g_strdup_printf("bloomlab reproduce%s --seed %" PRIu64 " %s",
                        config.is_quick ? " --quick" : "", config.seed, names);
    config.output_directory =
        has_option(options, "output") ? get_option_text(options, "output") : default_directory;
    const run_record record = {.command = g_strchomp(command_line),
                               .start_time = start_time,
                               .seed = config.seed,
                               .machine = *get_machine_record(config.topology),
                               .software = get_software_record()};

    g_autoptr(GPtrArray) runs = g_ptr_array_new_with_free_func((GDestroyNotify)free_study_run);
    if (!check_sweep_directories(config.output_directory, has_option(options, "force"), error) ||
        !create_directory(config.output_directory, error) ||
        !run_studies(options, &config, runs, error))
        return has_error_code(*error, ERROR_VERIFICATION) ? EXIT_CHECK_FAILED : EXIT_BAD_INPUT;
    if (!save_study_report(runs, record, &config, options, error) ||
        (has_option(options, "json") &&
         !print_json_object(build_studies_json(runs, config.is_quick), error)))
        return EXIT_BAD_INPUT;
    guint unexpected_count = 0;
    for (guint i = 0; i < runs->len; i++)
        unexpected_count += count_unexpected_results(runs->pdata[i]);
    if (unexpected_count == 0)
        return EXIT_DONE;
    set_error(error, "the exact model is contradicted by %s",
              format_plural(unexpected_count, "measured value").text);
    return EXIT_CHECK_FAILED;
}

static exit_status run_reproduce(option_set *options, GError **error) {
    if (has_option(options, "list"))
        return list_studies(options, error) ? EXIT_DONE : EXIT_BAD_INPUT;
    study_config config = {.seed = BENCH_DEFAULT_SEED,
                           .is_quick = has_option(options, "quick"),
                           .observer = &console_sweep_observer};
    g_auto(GStrv) formats = read_image_formats(options, error);
    if (!formats || !check_study_names(get_arguments(options), error) ||
        !check_report_directory(options, no_csv_names, error) ||
        !get_option_u64(options, "seed", seed_range, &config.seed, error))
        return EXIT_BAD_INPUT;
    g_autoptr(cpu_topology) topology = load_cpu_topology(error);
    config.topology = topology;
    return topology ? run_and_report(options, config, error) : EXIT_BAD_INPUT;
}

const command command_reproduce = {
    .name = "reproduce",
    .summary = "Measure the well-known claims about Bloom filters",
    .details = "Without a STUDY, all of them run. A popular claim that is false is reported as\n"
               "such; the exit status is 1 only if a result contradicts our own exact models.",
    .syntax = {.groups = {reproduce_options, image_format_options, force_options, json_options},
               .arguments = "[STUDY...]",
               .max_arguments = OPTIONS_UNLIMITED},
    .run = run_reproduce,
};
