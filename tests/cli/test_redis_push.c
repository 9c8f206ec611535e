/* bloomlab redis push: what it stores, and what it protects. */
#include "tests/support/redis_server.h"

/* The expected bit indexes are those that Redisson sets for "hello". */
static void test_push_matches_redisson(void **) {
    assert_succeeds(
        "echo hello | bloomlab build --variant redisson:codec=string -n 1000 --fpr 1%% -o one; "
        "bloomlab redis push one seen" URL);
    assert_prints(CLI
                  "hmget '{seen}:config' size hashIterations expectedInsertions falseProbability",
                  "9585\n7\n1000\n0.01\n");
    assert_prints("for bit in 8060 4649 776 6950 3077 9251 5378; do " CLI
                  "getbit seen $bit; done | uniq",
                  "1\n");
    assert_prints(CLI "bitcount seen; " CLI "ttl seen; " CLI "dbsize", "7\n-1\n2\n");
    assert_succeeds("bloomlab redis push one 'a {b}'" URL);
    assert_prints(CLI "exists 'a {b}:config'", "1\n");
}

static void test_push_and_pull_round_trip(void **) {
    assert_succeeds("bloomlab redis push filter seen" URL " && " PULL URL);
    assert_same_files("filter", "pulled");
    assert_succeeds("bloomlab build --variant redisson --key-type i64 -n 8M -o large keys && "
                    "bloomlab redis push large seen --force" URL " && "
                    "bloomlab redis pull seen -o pulled --codec kryo5 --key-type i64" URL);
    assert_same_files("large", "pulled");
}

static void test_push_requires_replace_to_overwrite(void **) {
    assert_succeeds("bloomlab redis push filter seen" URL);
    assert_rejected("bloomlab redis push other seen" URL, "--replace");
    assert_succeeds(CLI "del seen");
    assert_rejected("bloomlab redis push other seen" URL, "--replace");
    assert_succeeds("bloomlab redis push other seen --replace" URL " && " PULL URL);
    assert_same_files("other", "pulled");
}

static void test_push_denied_by_acl_keeps_old_filter(void **) {
    assert_succeeds("bloomlab redis push filter seen" URL "; " CLI "acl setuser default -hset");
    assert_rejected("bloomlab redis push other seen --replace" URL, "NOPERM");
    assert_succeeds(PULL URL);
    assert_same_files("filter", "pulled");
    assert_prints(CLI "dbsize", "2\n");
}

static void test_push_is_atomic_on_disconnect(void **) {
    assert_succeeds("bloomlab redis push filter seen" URL);
    guint disconnect_count = 0;
    for (size_t bytes = 1;; bytes += bytes < 1800 ? 450 : 71, disconnect_count++) {
        g_autoptr(shell_result) result =
            run_through_proxy((proxy_state){.remaining_bytes = bytes},
                              "bloomlab redis push other seen --replace" PROXY_URL);
        assert_succeeds(PULL URL);
        if (result->status == 0)
            break;
        assert_int_equal(result->status, 2);
        /* The push has succeeded if only the last reply was lost. */
        assert_succeeds("cmp pulled filter || cmp pulled other");
    }
    assert_true(disconnect_count > 10);
    assert_same_files("other", "pulled");
    assert_prints(CLI "keys '*upload*' | while read -r key; do " CLI
                      "ttl \"$key\"; done | grep -c -e -1; true",
                  "0\n");
}

static void test_push_keeps_size_of_running_clients(void **) {
    assert_succeeds(PUSH "; " BUILD "-n 2000 --fpr 1%% -o other keys");
    assert_rejected(REPLACE URL, "m = 9585", "-n 1000 --fpr 0.01,", "--force");
    assert_succeeds(BUILD "-m 9585 -k 6 -o other keys");
    assert_rejected(REPLACE URL, "k = 6", "--force");
    assert_server_has("filter");
    assert_succeeds(REPLACE " --force" URL);
    assert_rejected(PUSH " --replace", "-m 9585 -k 6,"); /* no n and FPR give these */
    assert_succeeds(BUILD "-n 1000 --fpr 0.01 -o other keys; " PUSH " --force; " REPLACE URL);
}

static void test_push_keeps_encoding_of_running_clients(void **) {
    assert_succeeds(PUSH "; bloomlab build --variant redisson --key-type i32 -o other keys");
    assert_rejected(REPLACE URL, "redisson:codec=string --key-type text", "--force");
    assert_succeeds(REPLACE " --force" URL
                            "; bloomlab build --variant redisson --key-type i64 -o other keys");
    assert_rejected(REPLACE URL, "redisson:codec=kryo5 --key-type i32");
    /* The string codec gives an integer and its digits the same bits. */
    assert_succeeds(PUSH " --force; " BUILD "--key-type i64 -o other keys; " REPLACE URL);
}

static void test_push_protects_other_data(void **) {
    assert_succeeds(CLI "rpush seen a b");
    assert_rejected(PUSH " --replace", "list", "--force");
    assert_prints(CLI "llen seen; " CLI "set seen text", "2\nOK\n");
    assert_rejected(PUSH " --replace", "{seen}:config", "--force");
    assert_prints(CLI "get seen; " CLI "sadd '{seen}:config' a", "text\n1\n");
    assert_rejected(PUSH " --replace", "config key", "set");
    assert_succeeds(PUSH " --force; " CLI "hset '{seen}:config' owner ann; " REPLACE URL);
    assert_prints(CLI "hget '{seen}:config' owner", "ann\n");
    assert_succeeds(BUILD "-n 1000 -o empty");
    assert_rejected("bloomlab redis push empty seen --replace" URL, "no keys", "--force");
    assert_server_has("other");
    assert_succeeds("bloomlab redis push empty seen --force" URL);
    assert_server_has("empty");
}

static void test_push_keeps_ttls(void **) {
    assert_succeeds(PUSH "; " CLI "expire seen 50000; " CLI
                         "expire '{seen}:config' 90000; " REPLACE URL);
    assert_in_range(capture_integer(CLI "ttl seen"), 40'000, 50'000);
    assert_in_range(capture_integer(CLI "ttl '{seen}:config'"), 80'000, 90'000);
    assert_succeeds(CLI "del seen; " REPLACE URL);
    assert_in_range(capture_integer(CLI "ttl seen"), 80'000, 90'000);
    assert_succeeds(CLI "persist seen; " CLI "persist '{seen}:config'; " REPLACE URL);
    assert_prints(CLI "ttl seen; " CLI "ttl '{seen}:config'", "-1\n-1\n");
}

static void test_push_evicts_no_key(void **) {
    assert_succeeds(BUILD "-n 9700k --fpr 1%% -o filter keys");
    limit_server_memory(9 << 20);
    assert_rejected(PUSH, "maxmemory");
    assert_rejected(PUSH " --force --allow-eviction", "maxmemory"); /* it can never fit */
    assert_prints(CLI "dbsize", "200\n");
    /* The lowest limit that is accepted must suffice, for each size. */
    for (int64_t key_count = 100'000; key_count < 10'000'000; key_count *= 4) {
        assert_succeeds(CLI "del seen '{seen}:config'; " BUILD "-n %lld --fpr 1%% -o filter keys",
                        (long long)key_count);
        const int64_t size_bytes = key_count * 6 / 5;
        int status = 2;
        for (int64_t free_bytes = size_bytes; status != 0; free_bytes += size_bytes / 4) {
            assert_true(free_bytes < 8 * size_bytes);
            limit_server_memory(free_bytes);
            g_autoptr(shell_result) result = run_shell(PUSH);
            status = result->status;
        }
        assert_prints(EVICTED_COUNT "; " CLI "dbsize", "0\n202\n");
    }
}

static void test_push_evicts_only_with_allow_eviction(void **) {
    assert_succeeds(BUILD "-n 1M --fpr 1%% -o filter keys; " CLI "setrange cached 8000000 x; " CLI
                          "expire cached 60");
    limit_server_memory(512 << 10);
    assert_succeeds(CLI "config set maxmemory-policy volatile-ttl");
    assert_rejected(PUSH " --force", "--allow-eviction");
    assert_prints(EVICTED_COUNT, "0\n");
    assert_succeeds(PUSH " --allow-eviction");
    assert_prints(CLI "exists cached", "0\n");
    assert_server_has("filter");

    assert_succeeds(CLI "config set maxmemory 0; " CLI "acl setuser default -info");
    assert_rejected(PUSH " --replace", "INFO", "--allow-eviction");
    assert_succeeds(PUSH " --replace --allow-eviction && " PULL URL);
}

#define DELETE_UPLOAD CLI "del \"$(" CLI "keys '*upload*')\""

static void test_push_detects_changes_during_upload(void **) {
    assert_succeeds(BUILD "-n 1M -o filter keys; seq 5001 6000 | " BUILD "-n 1M -o other");
    assert_race_result(REPLACE PROXY_URL, "SETRANGE", CLI "rpush seen a", "list");
    assert_succeeds(CLI "del seen");
    assert_race_result(REPLACE PROXY_URL, "MULTI", CLI "rpush seen a", "concurrently");
    assert_prints(CLI "lpop seen; " CLI "dbsize", "a\n0\n");

    assert_succeeds(PUSH);
    assert_race_result(REPLACE PROXY_URL, "EXPIRE", DELETE_UPLOAD, "evicted");
    assert_race_result(REPLACE PROXY_URL, "WATCH", DELETE_UPLOAD, "evicted");
    assert_race_result(REPLACE PROXY_URL, "MULTI", DELETE_UPLOAD, "concurrently");
    assert_race_result(REPLACE PROXY_URL, "MULTI", CLI "expire '{seen}:config' 9000",
                       "concurrently");
    limit_server_memory(16 << 20);
    assert_race_result(REPLACE PROXY_URL, "EXPIRE",
                       CLI "config set maxmemory-policy noeviction maxmemory 1", "0 B free");
    assert_succeeds(CLI "config set maxmemory 0");
    assert_server_has("filter");
    assert_prints(CLI "dbsize", "202\n");

    assert_race_result(REPLACE PROXY_URL, "MULTI", CLI "setbit seen 1 1",
                       nullptr); /* a client's add */
    assert_server_has("other");
    assert_race_result(REPLACE PROXY_URL, "WATCH", CLI "hset '{seen}:config' hashIterations 3",
                       "k = 3");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        server_test(test_push_matches_redisson),
        server_test(test_push_and_pull_round_trip),
        server_test(test_push_requires_replace_to_overwrite),
        server_test(test_push_denied_by_acl_keeps_old_filter),
        server_test(test_push_is_atomic_on_disconnect),
        server_test(test_push_keeps_size_of_running_clients),
        server_test(test_push_keeps_encoding_of_running_clients),
        server_test(test_push_protects_other_data),
        server_test(test_push_keeps_ttls),
        server_test(test_push_evicts_no_key),
        server_test(test_push_evicts_only_with_allow_eviction),
        server_test(test_push_detects_changes_during_upload),
    };
    return cmocka_run_group_tests(tests, nullptr, nullptr);
}
