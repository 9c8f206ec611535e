/* What both redis commands share: arguments, URLs, passwords, timeouts and replicas. */
#include <unistd.h>

#include "tests/support/redis_server.h"

static void assert_fails_without_leaking_password(const char *command_line,
                                                  const char *expected_message) {
    g_autoptr(shell_result) result = run_shell("%s", command_line);
    assert_int_equal(result->status, 2);
    assert_contains(result->err, expected_message);
    assert_not_contains(result->err, "s3cr");
}

static void test_redis_rejects_invalid_input(void **) {
    assert_rejected("bloomlab redis pull seen -o pulled --codec fst --key-type text" URL, "fst",
                    "kryo5");
    assert_rejected(PULL URL, "{seen}:config");
    assert_succeeds("bloomlab redis push filter seen" URL "; " CLI "hset '{seen}:config' size 80");
    assert_rejected(PULL URL, "seen");
    assert_succeeds(CLI "hset '{seen}:config' size 1e99");
    assert_rejected(PULL URL, "size");
    assert_succeeds(CLI "set '{seen}:config' text");
    assert_rejected(PULL URL, "wrong type");
    assert_succeeds("test ! -e pulled; bloomlab build -o own keys");
    assert_rejected("bloomlab redis push own name" URL, "--variant redisson");
    assert_rejected("bloomlab redis push filter name", "--url");
    assert_rejected(PULL " --allow-eviction" URL, "--allow-eviction", "push");
    assert_rejected("bloomlab redis pull seen --codec string -o keys" URL, "keys", "--force");
    assert_rejected("bloomlab redis push filter name --url \"unix://$PWD/none\"", "cannot connect");
    assert_rejected("bloomlab redis push filter name --url \"unix://$PWD/$(seq -s '' 70)\"",
                    "too long");
}

static void test_password_is_used_and_never_printed(void **) {
    assert_succeeds(CLI "acl setuser ann on '>s3cret@2' '~*' +@all; " CLI
                        "config set requirepass s3cret");
    assert_rejected("bloomlab redis push filter a" URL, "REDIS_PASSWORD");
    assert_fails_without_leaking_password("bloomlab redis push filter c --password=s3cret",
                                          "--password");
    assert_succeeds("REDIS_PASSWORD=s3cret bloomlab redis push filter a" URL);
    assert_succeeds(
        "REDIS_PASSWORD= REDISCLI_AUTH=s3cret REDIS_URL=\"unix://$PWD/redis\" bloomlab redis "
        "push filter b");
    assert_succeeds(
        "bloomlab redis push filter a --url \"unix://ann:s3cret%%402@$PWD/redis?db=3\"");
    assert_prints("REDISCLI_AUTH=s3cret " CLI "-n 3 dbsize", "2\n");
    assert_fails_without_leaking_password(
        "bloomlab redis push filter c --url \"unix://:s3crux@$PWD/redis\"", "WRONGPASS");
    assert_fails_without_leaking_password(
        "bloomlab redis push filter c --url \"unix://:s3cret@$PWD/none\"", "cannot connect");
    assert_fails_without_leaking_password(
        "bloomlab redis push filter c --url \"unix://:s3cr%zz@$PWD/redis\"", "the URL");
    assert_fails_without_leaking_password(
        "bloomlab redis push filter c \"--ulr=unix://:s3cret@$PWD/redis\"", "--url");
    assert_fails_without_leaking_password(
        "bloomlab redis push filter c \"unix://:s3cret@$PWD/redis\"", "unexpected");
}

static void test_authentication_is_never_skipped(void **) {
    assert_fails_without_leaking_password("REDIS_PASSWORD=s3cret bloomlab redis push filter a" URL,
                                          "no password");
    assert_fails_without_leaking_password(
        "bloomlab redis push filter a --url \"unix://s3cret@$PWD/redis\"", "WRONGPASS");
    assert_succeeds(CLI "acl setuser ann on nopass '~ann*' '~{ann*' +@all; "
                        "bloomlab redis push filter anns --url \"unix://ann@$PWD/redis\"");
    assert_rejected("bloomlab redis push filter a --url \"unix://ann@$PWD/redis\"", "NOPERM");
}

static void test_tcp_connection_works_and_times_out(void **) {
    int descriptor = -1;
    const unsigned port = reserve_port(&descriptor);
    g_autofree char *push = g_strdup_printf(
        "bloomlab redis push filter seen --url redis://:s3cret@127.0.0.1:%u/5", port);
    assert_fails_without_leaking_password(push, "Connection refused");
    close(descriptor);
    assert_succeeds(CLI "config set port %u; " CLI "config set requirepass s3cret; %s", port, push);
    assert_succeeds(PULL " --url 'unix://:s3cret@'\"$PWD/redis?db=5\"");
    assert_same_files("filter", "pulled");

    suspend_server();
    g_autofree char *short_timeout_push = g_strconcat(push, " --timeout 100ms", nullptr);
    assert_fails_without_leaking_password(short_timeout_push, "timed out after 0.1 s");
    assert_rejected(PULL URL " --timeout 0", "--timeout");
}

static void test_replica_is_not_written_or_read_stale(void **) {
    int descriptor = -1;
    const unsigned port = reserve_port(&descriptor);
    assert_succeeds(PUSH "; " CLI "config set replica-read-only no; " CLI "replicaof 127.0.0.1 %u",
                    port);
    assert_rejected(REPLACE URL, "replica", "primary");
    assert_rejected(PULL URL, "replica", "--force");
    assert_server_has("filter");
    close(descriptor);
}

static void test_password_is_erased_from_argv(void **) {
    assert_succeeds(CLI "config set requirepass s3cret");
    assert_race_result("sh -c 'echo $$ >pid; exec \"$BLOOMLAB\" \"$@\"' sh redis push filter seen "
                       "--url=\"unix://:s3cret@$PWD/proxy\"",
                       "AUTH", "tr '\\0' ' ' <\"/proc/$(cat pid)/cmdline\" >argv", nullptr);
    g_autofree char *argv = read_text("argv");
    assert_contains(argv, "redis push filter seen");
    assert_not_contains(argv, "s3cr");
    assert_fails_without_leaking_password(PUSH " --url redis+unix://:s3cret@/none",
                                          "more than once");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        server_test(test_redis_rejects_invalid_input),
        server_test(test_password_is_used_and_never_printed),
        server_test(test_authentication_is_never_skipped),
        server_test(test_tcp_connection_works_and_times_out),
        server_test(test_replica_is_not_written_or_read_stale),
        server_test(test_password_is_erased_from_argv),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
