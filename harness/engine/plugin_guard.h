/* Ends the process with exit status 1, and a message that names the plugin, if a plugin crashes,
 * calls exit() or hangs. Its memory may be corrupt by then, so the process cannot continue. */
#pragma once

#include <glib.h>
#include <stdatomic.h>
#include <stdint.h>

/* In plugin_watch.record, stands for a phrase such as "crashed with SIGSEGV". */
#define PLUGIN_FAULT_PLACEHOLDER "@FAULT@"

/* The strings are copied. */
typedef struct plugin_watch {
    const char *name;
    const char *activity;     /* completes "the plugin NAME crashed ..." */
    uint64_t build_key_count; /* of one long call, which extends the timeout */
    const char *record;       /* optional: a fault appends this text to record_descriptor */
    int record_descriptor;
} plugin_watch;

/* A plugin hangs if no call to it starts for this long. Call it before the first watch_plugin(). */
void set_plugin_timeout(double timeout_seconds);

/* Attributes every fault of the process to one plugin, until the next call of either function.
 * Only the main thread calls them. */
void watch_plugin(const plugin_watch *watch);
void unwatch_plugin(void);

/* `cause` completes "the plugin NAME ...", and needs no escaping in JSON. */
[[noreturn]] void report_plugin_fault(const char *cause);

extern atomic_bool has_plugin_progress;
extern thread_local bool has_signal_stack;
void install_signal_stack(void);

/* Precedes each call to a plugin, or loop of calls. It rarely stores, so threads do not contend. */
static inline void note_plugin_call(void) {
    if (!has_signal_stack)
        install_signal_stack();
    if (!atomic_load_explicit(&has_plugin_progress, memory_order_relaxed))
        atomic_store_explicit(&has_plugin_progress, true, memory_order_relaxed);
}
