#include "tests/support/redis_server.h"

#include <arpa/inet.h>
#include <inttypes.h>
#include <poll.h>
#include <signal.h>
#include <string.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>
#include <unistd.h>

static GPid server_pid;

static void set_parent_death_signal(void *) {
    prctl(PR_SET_PDEATHSIG, SIGKILL);
}

int start_server(void **state) {
    static const char *const variables[] = {"REDIS_URL", "REDIS_PASSWORD", "REDISCLI_AUTH"};
    for (size_t i = 0; i < G_N_ELEMENTS(variables); i++)
        g_unsetenv(variables[i]);
    char *argv[] = {"redis-server", "--port", "0", "--bind",    "127.0.0.1", "--unixsocket",
                    "redis",        "--save", "",  "--logfile", "redis.log", nullptr};
    const GSpawnFlags flags = G_SPAWN_SEARCH_PATH | G_SPAWN_DO_NOT_REAP_CHILD;
    if (enter_temp_dir(state) != 0 ||
        !g_spawn_async(nullptr, argv, nullptr, flags, set_parent_death_signal, nullptr, &server_pid,
                       nullptr))
        return -1;
    assert_succeeds("timeout 30 sh -c 'until " CLI "ping; do sleep 0.01; done'; seq 1000 >keys; "
                    "bloomlab build --variant redisson:codec=string -o filter keys; "
                    "seq 5001 6000 | bloomlab build --variant redisson:codec=string -o other");
    return 0;
}

int stop_server(void **state) {
    kill(server_pid, SIGKILL);
    waitpid(server_pid, nullptr, 0);
    return remove_temp_dir(state);
}

void suspend_server(void) {
    kill(server_pid, SIGSTOP);
}

static int create_socket(int domain) {
    const int descriptor = socket(domain, SOCK_STREAM | SOCK_CLOEXEC, 0);
    g_assert(descriptor >= 0);
    return descriptor;
}

unsigned reserve_port(int *descriptor) {
    struct sockaddr_in address = {.sin_family = AF_INET, .sin_addr = {htonl(INADDR_LOOPBACK)}};
    socklen_t size_bytes = sizeof address;
    *descriptor = create_socket(AF_INET);
    assert_int_equal(bind(*descriptor, (struct sockaddr *)&address, size_bytes), 0);
    assert_int_equal(getsockname(*descriptor, (struct sockaddr *)&address, &size_bytes), 0);
    return ntohs(address.sin_port);
}

static int open_socket(const char *name, bool is_server) {
    struct sockaddr_un address = {.sun_family = AF_UNIX};
    g_strlcpy(address.sun_path, name, sizeof address.sun_path);
    const int descriptor = create_socket(AF_UNIX);
    const int status =
        (is_server ? bind : connect)(descriptor, (struct sockaddr *)&address, sizeof address);
    g_assert(status == 0);
    return descriptor;
}

static void *run_proxy(void *argument) {
    proxy_state *proxy = argument;
    struct pollfd sockets[2] = {{accept(proxy->listener, nullptr, nullptr), POLLIN, 0},
                                {open_socket("redis", false), POLLIN, 0}};
    while (sockets[0].fd >= 0 && proxy->remaining_bytes > 0 && poll(sockets, 2, -1) > 0) {
        char bytes[4096];
        const int source = sockets[0].revents ? 0 : 1;
        const ssize_t count =
            read(sockets[source].fd, bytes,
                 source ? sizeof bytes : MIN(sizeof bytes, proxy->remaining_bytes));
        if (count > 0 && source == 0 && proxy->trigger &&
            memmem(bytes, count, proxy->trigger, strlen(proxy->trigger))) {
            char *argv[] = {"/bin/sh", "-c", (char *)proxy->action, nullptr};
            g_autofree char *output = nullptr;
            g_spawn_sync(nullptr, argv, nullptr, G_SPAWN_DEFAULT, nullptr, nullptr, &output,
                         nullptr, nullptr, nullptr);
            proxy->trigger = nullptr;
        }
        if (count <= 0 || send(sockets[!source].fd, bytes, count, MSG_NOSIGNAL) != count)
            break;
        proxy->remaining_bytes -= source ? 0 : count;
    }
    close(sockets[0].fd);
    close(sockets[1].fd);
    return nullptr;
}

shell_result *run_through_proxy(proxy_state proxy, const char *command_line) {
    proxy.listener = open_socket("proxy", true);
    assert_int_equal(listen(proxy.listener, 1), 0);
    GThread *thread = g_thread_new("proxy", run_proxy, &proxy);
    shell_result *result = run_shell("%s", command_line);
    shutdown(proxy.listener, SHUT_RDWR); /* ends accept() if the command did not connect */
    g_thread_join(thread);
    close(proxy.listener);
    unlink("proxy");
    assert_null(proxy.trigger);
    return result;
}

void assert_race_result(const char *command_line, const char *trigger, const char *action,
                        const char *expected_error) {
    g_autoptr(shell_result) result = run_through_proxy(
        (proxy_state){.remaining_bytes = SIZE_MAX, .trigger = trigger, .action = action},
        command_line);
    assert_contains(result->err, expected_error ? expected_error : "false positives");
    assert_int_equal(result->status, expected_error ? 2 : 0);
}

void assert_server_has(const char *path) {
    assert_succeeds("bloomlab redis pull seen -o current --force" URL);
    assert_same_files(path, "current");
}

int64_t capture_integer(const char *command_line) {
    g_autofree char *output = capture_output("%s", command_line);
    return g_ascii_strtoll(output, nullptr, 10);
}

void limit_server_memory(int64_t free_bytes) {
    assert_succeeds("seq -f 'set key%%g value' 200 | " CLI "; " CLI
                    "config set maxmemory-policy allkeys-lru");
    const int64_t used_bytes = capture_integer(CLI "info memory | sed -n 's/^used_memory://p'");
    assert_succeeds(CLI "config set maxmemory %" PRId64, used_bytes + free_bytes);
}
