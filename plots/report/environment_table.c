#include "plots/report/environment_table.h"

#include <inttypes.h>
#include <math.h>

#include "common/format.h"
#include "harness/results/result_set.h"

static formatted_text format_cache_size(uint64_t bytes) {
    return bytes ? format_bytes(bytes) : (formatted_text){"unknown"};
}

static char *describe_keys(const keys_record *keys) {
    if (keys->positive_count == 0)
        return g_strdup_printf("%s (%s)", keys->source, keys->type);
    return g_strdup_printf("%s (%s; %s to insert, %s absent)", keys->source, keys->type,
                           format_count(keys->positive_count).text,
                           format_count(keys->negative_count).text);
}

static void add_environment_row(table *target, const char *label, const run_record *run) {
    const machine_record *machine = &run->machine;
    const software_record *software = &run->software;

    add_table_cell(target, "Run", NAN, "%s", label);
    add_table_cell(target, "Started", NAN, "%s", run->start_time);
    add_table_cell(target, "CPU", NAN, "%s", machine->cpu);
    add_table_cell(target, "Cores", NAN, "%u, with %s; best ISA %s", machine->core_count,
                   format_plural(machine->hardware_thread_count, "hardware thread").text,
                   machine->best_isa);
    add_table_cell(
        target, "Caches", NAN, "L1 %s, L2 %s, L3 %s", format_cache_size(machine->l1_bytes).text,
        format_cache_size(machine->l2_bytes).text, format_cache_size(machine->l3_bytes).text);
    add_table_cell(target, "Memory", NAN, "%s", format_bytes(machine->memory_bytes).text);
    add_table_cell(target, "System", NAN, "%s", machine->system);
    add_table_cell(target, "Software", NAN, "bloomlab %s, %s, Highway %s, xxHash %s",
                   software->bloomlab, software->compiler, software->highway, software->xxhash);
    add_table_cell(target, "Seed", NAN, "%" PRIu64, run->seed);
    if (!run->keys.source) /* not a sweep */
        return;
    g_autofree char *keys = describe_keys(&run->keys);
    add_table_cell(target, "Keys", NAN, "%s", keys);
    add_table_cell(target, "Absent keys", NAN, "%s", run->keys.negative_origin);
    add_table_cell(target, "Repetitions", NAN, "%u of each timing", run->repetition_count);
}

static void init_environment(report_document *report, const run_record *only_run) {
    if (only_run)
        report->subtitle = g_strconcat(only_run->machine.cpu, " · ", only_run->start_time, nullptr);
    report->environment = create_table("Machine and keys");
    report->commands = g_array_new(false, false, sizeof(report_command));
}

void set_command_environment(report_document *report, const char *label, const run_record *record) {
    init_environment(report, record);
    g_array_append_vals(report->commands, &(report_command){label, record->command}, 1);
    add_environment_row(report->environment, label, record);
}

void set_report_environment(report_document *report, const GPtrArray *runs) {
    init_environment(report, runs->len == 1 ? get_run_record(runs->pdata[0]) : nullptr);
    for (guint i = 0; i < runs->len; i++) {
        const merged_run *run = runs->pdata[i];
        const report_command command = {run->label, get_run_record(run)->command};
        g_array_append_val(report->commands, command);
        g_autoptr(GHashTable) cpus = g_hash_table_new(g_str_hash, g_str_equal);
        for (guint j = 0; j < run->shards->len; j++) {
            const run_results *shard = run->shards->pdata[j];
            if (g_hash_table_add(cpus, (void *)shard->run.machine.cpu))
                add_environment_row(report->environment, run->label, &shard->run);
        }
    }
}
