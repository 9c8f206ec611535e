#pragma once

#include "harness/results/result_set.h"

/* Reports each plugin that crashed or hung. */
void add_plugin_fault_findings(GArray *findings, const result_set *results);

/* Reports what makes a plugin's figures unreliable, and the plugins that have no model. */
void add_plugin_findings(GArray *findings, const result_set *results);
