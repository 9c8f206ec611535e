#include "variants/core/threads.h"

#include <pthread.h>
#include <stdatomic.h>

#include "bloomlab.h"

typedef struct thread_group {
    bl_thread_fn *thread_main;
    void *context;
    atomic_uint next_thread_index;
} thread_group;

static void *run_worker_thread(void *argument) {
    thread_group *group = argument;
    group->thread_main(group->context, atomic_fetch_add(&group->next_thread_index, 1));
    return nullptr;
}

void bl_run_on_threads(uint32_t thread_count, bl_thread_fn *thread_main, void *context) {
    thread_group group = {.thread_main = thread_main, .context = context, .next_thread_index = 1};
    pthread_t workers[BL_MAX_THREADS];
    uint32_t worker_count = 0;
    while (worker_count + 1 < thread_count &&
           pthread_create(&workers[worker_count], nullptr, run_worker_thread, &group) == 0)
        worker_count++;
    thread_main(context, 0);
    while (worker_count > 0)
        pthread_join(workers[--worker_count], nullptr);
}
