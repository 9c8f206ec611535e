/* Any results file that the reader accepts must also yield a report. */
#include "tests/fuzz/fuzz.h"

#include "plots/report/result_report.h"

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size_bytes) {
    g_log_set_always_fatal(G_LOG_LEVEL_CRITICAL | G_LOG_LEVEL_WARNING);
    g_autoptr(GError) error = nullptr;
    g_autoptr(result_set) results =
        read_result_set((const char *[]){write_memory_file(data, size_bytes), nullptr}, &error);
    g_assert((results == nullptr) == (error != nullptr));
    if (results) {
        g_auto(report_document) report = build_result_report(results, results, 0);
        json_decref(build_results_json(results, report.findings));
    }
    return 0;
}
