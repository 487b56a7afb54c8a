/* CPU quotas, read from a made-up tree of control groups. */
#include <string.h>

#include "base/cgroup.h"
#include "base/file.h"
#include "base/threads.h"
#include "support/scratch.h"

static void put(const char *path, const char *text) {
    assert_ok(tg_file_make_parents(path, &test_error));
    write_scratch(path, text, strlen(text));
}

static int quota(void) {
    return tg_cpu_quota("membership", "groups");
}

static void version_2_takes_the_tightest_group_above(void **state) {
    (void)state;
    assert_int_equal(quota(), INT_MAX);
    put("membership", "0::/slice/job\n");
    put("groups/slice/job/cpu.max", "max 100000\n");
    put("groups/slice/other/cpu.max", "100000 100000\n");
    assert_int_equal(quota(), INT_MAX);
    put("groups/slice/job/cpu.max", "400000 100000\n");
    assert_int_equal(quota(), 4);
    put("groups/slice/cpu.max", "125000 50000\n");
    assert_int_equal(quota(), 3);
}

static void a_container_sees_its_group_at_the_top(void **state) {
    (void)state;
    put("groups/cpu.max", "20000 100000\n");
    put("membership", "0::/\n");
    assert_int_equal(quota(), 1);
    put("groups/cpu/cpu.cfs_quota_us", "600000\n");
    put("groups/cpu/cpu.cfs_period_us", "100000\n");
    put("membership", "4:cpu,cpuacct:/docker/5e1f\n");
    assert_int_equal(quota(), 6);
}

static void the_tightest_memory_limit_counts(void **state) {
    (void)state;
    put("membership", "0::/slice/job\n");
    put("groups/slice/job/memory.max", "max\n");
    assert_true(tg_memory_quota("membership", "groups") == LLONG_MAX);
    put("groups/slice/memory.max", "8589934592\n");
    assert_int_equal(tg_memory_quota("membership", "groups"), 8589934592);
    put("membership", "5:memory:/docker/5e1f\n");
    put("groups/memory/memory.limit_in_bytes", "1048576\n");
    assert_int_equal(tg_memory_quota("membership", "groups"), 1048576);
}

static void version_1_follows_the_cpu_controller_alone(void **state) {
    (void)state;
    put("groups/cpu/cpu.cfs_quota_us", "-1\n");
    put("groups/cpu/cpu.cfs_period_us", "100000\n");
    put("groups/cpu/job/cpu.cfs_quota_us", "200000\n");
    put("groups/cpu/job/cpu.cfs_period_us", "100000\n");
    put("membership", "3:cpuset:/job\n2:cpuacct:/job\n1:cpu:/\nnonsense\n0::/job\n");
    assert_int_equal(quota(), INT_MAX);
    put("membership", "3:cpuset:/\n1:cpuacct,cpu:/job\n0::/\n");
    assert_int_equal(quota(), 2);
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(version_2_takes_the_tightest_group_above),
        scratch_test(a_container_sees_its_group_at_the_top),
        scratch_test(the_tightest_memory_limit_counts),
        scratch_test(version_1_follows_the_cpu_controller_alone),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
