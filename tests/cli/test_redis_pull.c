/* bloomlab redis pull: what it checks before it replaces a file. */
#include "tests/support/redis_server.h"

static void test_pull_checks_recorded_encoding(void **) {
    assert_succeeds("bloomlab build --variant redisson --key-type i32 -o filter keys; " PUSH);
    assert_rejected(PULL URL, "--codec kryo5 --key-type i32", "--force");
    assert_rejected("bloomlab redis pull seen -o pulled --codec kryo5 --key-type i64" URL, "i32");
    assert_rejected("bloomlab redis pull seen -o pulled --key-type text" URL, "i32");
    assert_succeeds("test ! -e pulled && bloomlab redis pull seen -o pulled" URL);
    assert_same_files("filter", "pulled");
    assert_succeeds(PULL " --force" URL "; bloomlab inspect pulled | grep codec=string");

    assert_succeeds(CLI "hdel '{seen}:config' bloomlabCodec bloomlabKeyType bloomlabBitCount");
    assert_rejected("bloomlab redis pull seen -o pulled" URL, "--codec");
    assert_rejected("bloomlab redis pull seen -o pulled --codec kryo5" URL, "--key-type");
    assert_succeeds("bloomlab redis pull seen -o pulled --codec kryo5 --key-type i32" URL);
    assert_same_files("filter", "pulled");

    /* Java writes the Double 1 as "1.0", so the text "1" would be a false negative. */
    assert_succeeds(BUILD "--key-type f64 -o filter keys && " PUSH " --force && " PULL URL);
    assert_same_files("filter", "pulled");
    assert_rejected(PULL " --key-type text" URL, "f64");
}

static void test_pull_rejects_evicted_filter(void **) {
    assert_succeeds(PUSH " && " PULL URL " && " CLI "del seen");
    assert_rejected(PULL URL, "evicted", "--force");
    assert_succeeds(CLI "setbit seen 100 1"); /* a client's next add */
    assert_rejected(PULL URL, "1 bit set", "--force");
    assert_succeeds(CLI "hdel '{seen}:config' bloomlabCodec bloomlabKeyType bloomlabBitCount");
    assert_rejected(PULL URL, "pulled has keys", "--force");
    assert_same_files("filter", "pulled");
    assert_succeeds(CLI "del seen; " PULL " --force" URL);
    assert_prints("bloomlab query -c pulled keys", "0\n");
}

static void test_pull_keeps_keys_of_clients_and_of_file(void **) {
    assert_succeeds(PUSH " && " PULL URL "; bloomlab redis push other more" URL "; " CLI
                         "bitop or seen seen more");
    assert_succeeds(PULL URL);
    assert_prints("seq 5001 6000 | cat keys - | bloomlab query -c pulled", "2000\n");
    assert_succeeds("seq 9001 9100 | bloomlab add --overfill pulled");
    assert_rejected(PULL URL, "pulled has keys");
}

static void test_pull_detects_changes_during_download(void **) {
    assert_succeeds(PUSH);
    assert_race_result(PULL PROXY_URL, "GETRANGE",
                       "\"$BLOOMLAB\" redis push other seen --replace 2>&1" URL, nullptr);
    assert_same_files("other", "pulled");
    assert_succeeds("rm pulled; " CLI "hdel '{seen}:config' bloomlabCodec");
    assert_race_result(PULL PROXY_URL, "GETRANGE", CLI "del seen; " CLI "setbit seen 9584 1",
                       "evicted");
}

/* Redis evicts before each command, so another client is active meanwhile. */
static void test_pull_evicts_no_key(void **) {
    assert_succeeds(BUILD "-n 8M --fpr 1%% -o filter keys; " PUSH);
    limit_server_memory(2 << 20);
    g_autoptr(shell_result) result =
        run_through_proxy((proxy_state){.remaining_bytes = SIZE_MAX},
                          CLI "-r -1 -i 0.001 ping >pings & " PULL PROXY_URL "; kill $!");
    assert_same_files("filter", "pulled");
    assert_prints(EVICTED_COUNT, "0\n");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        server_test(test_pull_checks_recorded_encoding),
        server_test(test_pull_rejects_evicted_filter),
        server_test(test_pull_keeps_keys_of_clients_and_of_file),
        server_test(test_pull_detects_changes_during_download),
        server_test(test_pull_evicts_no_key),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
