/* A Redis server on a Unix socket in a test's temporary directory, and a proxy for it. */
#pragma once

#include "tests/support/sweeps.h"

#define URL " --url \"unix://$PWD/redis\""
#define PROXY_URL " --url \"unix://$PWD/proxy\""
#define CLI "redis-cli -s redis "
#define BUILD "bloomlab build --variant redisson:codec=string "
#define PUSH "bloomlab redis push filter seen" URL
#define REPLACE "bloomlab redis push other seen --replace"
#define PULL "bloomlab redis pull seen -o pulled --codec string"
#define EVICTED_COUNT CLI "info stats | sed -n 's/^evicted_keys:\\([0-9]*\\).*/\\1/p'"

/* Runs `test` with its own server, and with the files `keys`, `filter` (of those keys) and `other`.
 */
#define server_test(test) cmocka_unit_test_setup_teardown(test, start_server, stop_server)

int start_server(void **state);

int stop_server(void **state);

/* The server keeps its sockets open, and answers nothing. */
void suspend_server(void);

/* Returns a loopback port that refuses connections until `*descriptor` is closed. */
unsigned reserve_port(int *descriptor);

typedef struct proxy_state {
    int listener;
    size_t remaining_bytes; /* forwarded from the client before the proxy disconnects */
    const char *trigger;    /* if not nullptr, `action` runs before this text is first forwarded */
    const char *action;     /* a shell command */
} proxy_state;

/* `command_line` must connect to PROXY_URL. */
shell_result *run_through_proxy(proxy_state proxy, const char *command_line);

/* Runs `action` when the command sends `trigger`. A null `expected_error` means success. */
void assert_race_result(const char *command_line, const char *trigger, const char *action,
                        const char *expected_error);

void assert_server_has(const char *path);

int64_t capture_integer(const char *command_line);

/* Stores 200 keys, which the server evicts once it is `free_bytes` fuller. */
void limit_server_memory(int64_t free_bytes);
