#include "common/error.h"
#include "studies/support/study_figures.h"

#ifdef HAVE_HIREDIS_AND_SQLITE

#include <inttypes.h>
#include <math.h>
#include <pthread.h>

#include "common/clock.h"
#include "harness/redis/push.h"
#include "studies/support/cache_aside_store.h"
#include "studies/support/filter_fixture.h"

#define ID_PREFIX "item:"
#define FILTER_NAME "ids"
#define HOT_KEY "total"
static constexpr double TARGET_FPR = 0.01;
static constexpr size_t REPETITION_COUNT = 9;

typedef enum filter_mode { NO_FILTER, IN_PROCESS, IN_REDIS, MODE_COUNT } filter_mode;
static const char *const mode_names[MODE_COUNT] = {"no filter", "a filter in the process",
                                                   "a filter in Redis"};

typedef struct cache_service {
    store_client *clients;
    const filter_fixture *local;
    const filter_fixture *remote; /* only hashes the ids; lookups read its copy in Redis */
} cache_service;

/* As a Redisson client does: computes the bit indexes locally, and reads them in one round trip. */
static bool query_redis_filter(cache_service *service, bl_key id, bool *may_exist, GError **error) {
    const bl_shape *shape = service->remote->shape;
    uint64_t hash[2];
    bl_hash_many(service->remote->filter, &id, 1, hash);
    g_autoptr(GString) command = g_string_new("BITFIELD " FILTER_NAME);
    uint64_t probe_hash = hash[0];
    for (uint32_t i = 0; i < shape->k; probe_hash += hash[++i % 2])
        g_string_append_printf(command, " GET u1 %" PRIu64, (probe_hash & INT64_MAX) % shape->m);
    g_autoptr(redisReply) bits = send_redis_command(service->clients->cache, error, command->str);
    *may_exist = true;
    for (size_t i = 0; bits && i < bits->elements; i++)
        *may_exist &= bits->element[i]->integer == 1;
    return bits != nullptr;
}

static bool serve_lookups(cache_service *service, filter_mode mode, const key_buffer *ids,
                          GError **error) {
    for (const bl_key *id = ids->strings; id < ids->strings + ids->count; id++) {
        bool may_exist =
            mode != IN_PROCESS || bl_may_contain(service->local->filter, id->data, id->size_bytes);
        if ((mode == IN_REDIS && !query_redis_filter(service, *id, &may_exist, error)) ||
            (may_exist && !fetch_item(service->clients, *id, error)))
            return false;
    }
    return true;
}

static void add_penetration_claims(study_run *run, const cache_service *service,
                                   uint64_t lookup_count, const uint64_t *query_counts,
                                   const GPtrArray *lookup_ns) {
    const uint64_t hit_count =
        count_fixture_hits(service->remote, service->remote->shape->n, lookup_count);
    add_claim(run, make_equality_claim(AS_COUNT, lookup_count, query_counts[NO_FILTER]),
              "A cache alone passes every lookup of a missing id to the database");
    for (filter_mode mode = IN_PROCESS; mode < MODE_COUNT; mode++) {
        const double predicted = mode == IN_REDIS ? (double)hit_count / (double)lookup_count
                                                  : get_expected_fpr(service->local->shape);
        const interval_estimate fpr = estimate_proportion(query_counts[mode], lookup_count);
        const interval_estimate speedup =
            estimate_paired_ratio(lookup_ns->pdata[NO_FILTER], lookup_ns->pdata[mode]);
        add_claim(run, (claim){AS_RATE, AT_MOST, 2 * TARGET_FPR, fpr, PREDICTED(predicted)},
                  "With %s, sized for 1%%, only its false positives get there", mode_names[mode]);
        add_claim(run, (claim){AS_FACTOR, AT_LEAST, 2, .measured = speedup},
                  "With %s, the flood is served at least twice as fast", mode_names[mode]);
    }
}

/* Looks up ids that do not exist. The modes are interleaved, so drift affects them equally. */
static bool measure_penetration(study_run *run, cache_service *service, GError **error) {
    const uint64_t batch_size = scale_count(run, 20'000, 1000);
    g_auto(key_buffer) ids = create_key_buffer(service->local->keys, batch_size);
    store_client *client = service->clients;
    uint64_t query_counts[MODE_COUNT] = {};
    g_autoptr(GPtrArray) lookup_ns = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (filter_mode mode = NO_FILTER; mode < MODE_COUNT; mode++)
        g_ptr_array_add(lookup_ns, g_array_new(false, false, sizeof(double)));
    for (size_t i = 0; i < REPETITION_COUNT; i++) {
        load_key_buffer(&ids, get_negative_key_range(ids.source, service->local->shape->n),
                        i * batch_size, batch_size);
        for (filter_mode mode = NO_FILTER; mode < MODE_COUNT; mode++) {
            client->database_query_count = 0;
            const uint64_t start_ns = get_monotonic_ns();
            if (!serve_lookups(service, mode, &ids, error))
                return false;
            const double ns = (double)(get_monotonic_ns() - start_ns) / (double)batch_size;
            g_array_append_val(lookup_ns->pdata[mode], ns);
            query_counts[mode] += client->database_query_count;
        }
    }
    table *summary = add_study_table(run, "A flood of lookups for ids that do not exist");
    add_table_footnote(summary,
                       "One client. The database is local and in the page cache, so a query "
                       "costs less than a trip to Redis.");
    chart *figure = add_bar_chart(run, "queries", "Lookups of missing ids that reach the database",
                                  "Database queries");
    g_string_assign(figure->subtitle, "Redis in front of SQLite; filters sized for an FPR of 1%");
    for (filter_mode mode = NO_FILTER; mode < MODE_COUNT; mode++) {
        const double median_ns = estimate_array_median(lookup_ns->pdata[mode]).value;
        add_table_cell(summary, "guard", NAN, "%s", mode_names[mode]);
        add_estimate_cell(summary, "database queries", EXACT(query_counts[mode]), AS_COUNT);
        add_estimate_cell(summary, "lookups a second", EXACT(NS_PER_SECOND / median_ns), AS_COUNT);
        add_bar(figure, mode_names[mode], EXACT(query_counts[mode]), AS_COUNT);
    }
    add_penetration_claims(run, service, REPETITION_COUNT * batch_size, query_counts, lookup_ns);
    return true;
}

typedef struct stampede {
    const cache_service *service;
    bool uses_lock;
    pthread_barrier_t barrier;
    _Atomic size_t next_client_index;
} stampede;

/* Returns a GError, or nullptr. */
static void *run_client_thread(void *argument) {
    stampede *shared = argument;
    store_client *client = &shared->service->clients[shared->next_client_index++];
    GError *error = nullptr;
    client->database_query_count = 0;
    pthread_barrier_wait(&shared->barrier);
    if (bl_may_contain(shared->service->local->filter, HOT_KEY, sizeof HOT_KEY - 1))
        fetch_aggregate(client, HOT_KEY, shared->uses_lock, &error);
    return error;
}

/* A cache stampede: the hot key expires, and then all clients request it at once. */
static bool run_stampede(cache_service *service, bool uses_lock, double *query_count,
                         GError **error) {
    if (!execute_redis_command(service->clients->cache, error, "SET " HOT_KEY " stale PX 1"))
        return false;
    g_usleep(5 * G_TIME_SPAN_MILLISECOND);
    stampede shared = {service, .uses_lock = uses_lock};
    pthread_barrier_init(&shared.barrier, nullptr, STORE_CLIENT_COUNT);
    GThread *threads[STORE_CLIENT_COUNT];
    for (size_t i = 0; i < STORE_CLIENT_COUNT; i++)
        threads[i] = g_thread_new("client", run_client_thread, &shared);
    bool is_ok = true;
    for (size_t i = 0; i < STORE_CLIENT_COUNT; i++) {
        GError *failure = g_thread_join(threads[i]);
        if (failure)
            g_propagate_error(is_ok ? error : nullptr, failure);
        is_ok &= !failure;
    }
    pthread_barrier_destroy(&shared.barrier);
    for (size_t i = 0; i < STORE_CLIENT_COUNT; i++)
        *query_count += (double)service->clients[i].database_query_count;
    return is_ok;
}

static bool measure_stampede(study_run *run, cache_service *service, GError **error) {
    double unlocked_counts[REPETITION_COUNT] = {};
    double locked_counts[REPETITION_COUNT] = {};
    bl_add(service->local->filter, HOT_KEY, sizeof HOT_KEY - 1);
    for (size_t i = 0; i < REPETITION_COUNT; i++)
        if (!run_stampede(service, false, &unlocked_counts[i], error) ||
            !run_stampede(service, true, &locked_counts[i], error))
            return false;
    const interval_estimate unlocked = estimate_median(unlocked_counts, REPETITION_COUNT);
    const interval_estimate locked = estimate_mean(locked_counts, REPETITION_COUNT);
    add_claim(
        run, (claim){AS_NUMBER, AT_MOST, 1, .measured = unlocked},
        "The filter also protects the database when a hot key expires under %d clients: queries",
        STORE_CLIENT_COUNT);
    add_claim(run, (claim){AS_NUMBER, EQUAL_TO, 1, locked, PREDICTED(1)}, "A SET NX lock does");
    return true;
}

static bool run_cache(study_run *run, GError **error) {
    const uint64_t n = scale_count(run, 1'000'000, 50'000);
    const bl_spec local_spec = {.variant = "split-block", .n = n, .fpr = TARGET_FPR};
    const bl_spec remote_spec = {.variant = "redisson:codec=string", .n = n, .fpr = TARGET_FPR};
    g_auto(filter_fixture) local = {};
    g_auto(filter_fixture) remote = {};
    g_auto(cache_aside_store) store = {};
    cache_service service = {store.clients, &local, &remote};
    return build_fixture(&local, run, local_spec, "strings:" ID_PREFIX, error) &&
           build_fixture(&remote, run, remote_spec, "strings:" ID_PREFIX, error) &&
           open_cache_aside_store(&store, ID_PREFIX, n, error) &&
           push_redis_filter(store.clients->cache, remote.filter, FILTER_NAME, (push_options){},
                             error) &&
           measure_penetration(run, &service, error) && measure_stampede(run, &service, error);
}

#else

static bool run_cache(study_run *, GError **error) {
    return set_error_with_code(error, ERROR_UNSUPPORTED,
                               "bloomlab was built without hiredis or SQLite; on Debian, install "
                               "libhiredis-dev, libsqlite3-dev and redis-server, and build again");
}

#endif

const study study_cache = {
    "cache", "Cache penetration and a hot key's expiry, with Redis in front of SQLite", run_cache};
