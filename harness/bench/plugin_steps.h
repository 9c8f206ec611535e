/* Runs cases under plugin_guard.h, so that a fault names its plugin and case. */
#pragma once

#include "harness/bench/runner.h"
#include "harness/results/records_writer.h"

/* Called before each step, and followed by unwatch_plugin() after the last. If `writer` is not
 * null, a fault writes the step's case to it as skipped. */
void watch_step_plugin(const runner_step *step, records_writer *writer);

/* Skips the cases of each plugin that has a fault in `stored`, so that the resumed run finishes. */
void skip_faulty_plugins(const GPtrArray *cases, const run_results *stored);
