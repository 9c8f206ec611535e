#include "harness/engine/plugin_guard.h"

#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/uio.h>
#include <unistd.h>

#include "common/format.h"

static constexpr size_t SIGNAL_STACK_BYTES = 64 << 10;
static constexpr double BUILD_SECONDS_PER_KEY = 10e-6;

/* The watchdog counts ticks, not time, so that a stopped process or machine is no hang. */
static constexpr double TICKS_PER_TIMEOUT = 8;

static const struct {
    int number;
    const char *cause;
} fatal_signals[] = {
    {SIGSEGV, "crashed with SIGSEGV"}, {SIGBUS, "crashed with SIGBUS"},
    {SIGILL, "crashed with SIGILL"},   {SIGFPE, "crashed with SIGFPE"},
    {SIGABRT, "crashed with SIGABRT"}, {SIGTRAP, "crashed with SIGTRAP"},
};

/* A fault is reported without allocating, so its texts are formatted in advance. */
static struct {
    GMutex lock;   /* between the main thread and the watchdog */
    char *message; /* null unless a plugin is watched; it contains the placeholder too */
    char *record;
    int record_descriptor;
    double timeout_seconds;
    double extra_seconds;
    struct sigaction previous_actions[G_N_ELEMENTS(fatal_signals)];
} guard = {.timeout_seconds = 60};

atomic_bool has_plugin_progress;
thread_local bool has_signal_stack;

/* Only the last placeholder is certain to be ours, since a user's text may precede it. */
static void write_with_cause(int descriptor, char *text, const char *cause) {
    char *placeholder = g_strrstr(text, PLUGIN_FAULT_PLACEHOLDER);
    char *suffix = placeholder + strlen(PLUGIN_FAULT_PLACEHOLDER);
    const struct iovec parts[] = {{text, (size_t)(placeholder - text)},
                                  {(char *)cause, strlen(cause)},
                                  {suffix, strlen(suffix)}};
    [[maybe_unused]] const ssize_t result = writev(descriptor, parts, G_N_ELEMENTS(parts));
}

void report_plugin_fault(const char *cause) {
    static atomic_flag is_reporting = ATOMIC_FLAG_INIT;
    while (atomic_flag_test_and_set(&is_reporting)) /* another thread has faulted too */
        pause();
    if (guard.record)
        write_with_cause(guard.record_descriptor, guard.record, cause);
    if (guard.message)
        write_with_cause(STDERR_FILENO, guard.message, cause);
    _exit(EXIT_FAILURE);
}

static void handle_fatal_signal(int signal_number) {
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        if (fatal_signals[i].number == signal_number)
            report_plugin_fault(fatal_signals[i].cause);
}

static void handle_exit(void) {
    if (guard.message)
        report_plugin_fault("called exit()");
}

static void *run_watchdog(void *timeout_cause) {
    const double tick_seconds = guard.timeout_seconds / TICKS_PER_TIMEOUT;
    for (double idle_seconds = 0;;) {
        g_usleep((gulong)(tick_seconds * G_USEC_PER_SEC));
        g_mutex_lock(&guard.lock);
        const bool is_idle = !atomic_exchange(&has_plugin_progress, false) && guard.message;
        idle_seconds = is_idle ? idle_seconds + tick_seconds : 0;
        if (idle_seconds >= guard.timeout_seconds + guard.extra_seconds)
            report_plugin_fault(timeout_cause);
        g_mutex_unlock(&guard.lock);
    }
    return nullptr;
}

/* Without a thread, as under a low `ulimit -u`, crashes are still reported. */
static void start_watchdog(void) {
    static char timeout_cause[128];
    if (*timeout_cause)
        return;
    g_snprintf(timeout_cause, sizeof timeout_cause, "did not return within --plugin-timeout (%s)",
               format_duration(guard.timeout_seconds).text);
    (void)atexit(handle_exit);
    GThread *thread = g_thread_try_new("watchdog", run_watchdog, timeout_cause, nullptr);
    if (thread)
        g_thread_unref(thread);
}

void set_plugin_timeout(double timeout_seconds) {
    guard.timeout_seconds = timeout_seconds;
}

void unwatch_plugin(void) {
    g_mutex_lock(&guard.lock);
    for (size_t i = 0; guard.message && i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i].number, &guard.previous_actions[i], nullptr);
    g_clear_pointer(&guard.message, g_free);
    g_clear_pointer(&guard.record, g_free);
    g_mutex_unlock(&guard.lock);
}

void watch_plugin(const plugin_watch *watch) {
    unwatch_plugin();
    start_watchdog();
    g_mutex_lock(&guard.lock);
    g_autoptr(GString) activity = g_string_new(watch->activity);
    g_string_replace(activity, PLUGIN_FAULT_PLACEHOLDER, "?", 0);
    guard.message = g_strdup_printf("%sbloomlab: the plugin %s " PLUGIN_FAULT_PLACEHOLDER " %s\n",
                                    isatty(STDERR_FILENO) ? "\n" : "", watch->name, activity->str);
    guard.record = g_strdup(watch->record);
    guard.record_descriptor = watch->record_descriptor;
    guard.extra_seconds = (double)watch->build_key_count * BUILD_SECONDS_PER_KEY;
    const struct sigaction action = {.sa_handler = handle_fatal_signal, .sa_flags = SA_ONSTACK};
    for (size_t i = 0; i < G_N_ELEMENTS(fatal_signals); i++)
        sigaction(fatal_signals[i].number, &action, &guard.previous_actions[i]);
    note_plugin_call();
    g_mutex_unlock(&guard.lock);
}

static void free_signal_stack(void *stack) {
    sigaltstack(&(stack_t){.ss_flags = SS_DISABLE}, nullptr);
    g_free(stack);
}

/* The handler of a stack overflow needs another stack. A sanitizer gives each thread one itself. */
void install_signal_stack(void) {
    static GPrivate thread_stack = G_PRIVATE_INIT(free_signal_stack);
    has_signal_stack = true;
    stack_t current;
    if (sigaltstack(nullptr, &current) != 0 || !(current.ss_flags & SS_DISABLE))
        return;
    const stack_t stack = {.ss_sp = g_malloc(SIGNAL_STACK_BYTES), .ss_size = SIGNAL_STACK_BYTES};
    g_private_set(&thread_stack, stack.ss_sp);
    sigaltstack(&stack, nullptr);
}
