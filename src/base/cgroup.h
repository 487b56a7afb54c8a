/* The limits that control groups, and so containers, put on a process. `membership` is a file like
 * /proc/self/cgroup, and `mount` a folder like /sys/fs/cgroup. */
#pragma once

#define TG_OWN_CGROUPS "/proc/self/cgroup", "/sys/fs/cgroup"

/* CPUs, rounded up; INT_MAX if there is no quota. */
int tg_cpu_quota(const char *membership, const char *mount);

/* Bytes; LLONG_MAX if there is no limit. */
long long tg_memory_quota(const char *membership, const char *mount);
