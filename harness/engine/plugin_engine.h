#pragma once

#include "harness/engine/filter_engine.h"

/* The filters of plugin_loader.h. Its handles are plugin_filter pointers. */
extern const filter_engine plugin_engine;
