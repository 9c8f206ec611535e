#include "harness/bench/plugin_steps.h"

#include "common/format.h"
#include "harness/engine/plugin_guard.h"

void watch_step_plugin(const runner_step *step, records_writer *writer) {
    const bench_case *benchmark = step->benchmark;
    case_record record = benchmark->record;
    if (!benchmark->traits.is_plugin || record.skip_reason) {
        unwatch_plugin();
        return;
    }
    record.skip_reason = "the plugin " PLUGIN_FAULT_PLACEHOLDER;
    record.is_plugin_fault = true;
    const int descriptor = writer ? get_records_descriptor(writer) : -1;
    g_autofree char *line = descriptor >= 0 ? format_case_line(&record) : nullptr;
    g_autofree char *activity = g_strdup_printf(
        "in the %s case of %s in %s%s", benchmark->measurement->name,
        format_plural(record.shape.n, "key").text, format_bytes(record.shape.size_bytes).text,
        writer ? "; the results so far are kept, and the same command finishes the run without "
                 "this plugin"
               : "");
    const bool is_static = benchmark->traits.insert_mode == INSERT_STATIC;
    watch_plugin(&(plugin_watch){record.shape.variant, activity, is_static ? record.shape.n : 0,
                                 line, descriptor});
}

void skip_faulty_plugins(const GPtrArray *cases, const run_results *stored) {
    g_autoptr(GHashTable) faulty_names = g_hash_table_new(g_str_hash, g_str_equal);
    for (guint i = 0; i < stored->cases->len; i++) {
        const case_record *record = stored->cases->pdata[i];
        if (record->is_plugin_fault)
            g_hash_table_add(faulty_names, (void *)record->request.variant);
    }
    for (guint i = 0; i < cases->len; i++) {
        case_record *record = &((bench_case *)cases->pdata[i])->record;
        if (!record->skip_reason && g_hash_table_contains(faulty_names, record->request.variant))
            record->skip_reason = "the plugin crashed or hung in an earlier case";
    }
}
