#pragma once

/* `requested` if it is positive, else OMP_NUM_THREADS, else the CPUs that this process may use: its
 * affinity, within its container's quota. Pass the result to each parallel region's num_threads, so
 * that the host program's OpenMP settings stay as they are. */
int tg_thread_count(int requested);

/* The CPUs' worth of time, rounded up, that the tightest quota on a process's control groups
 * allows; INT_MAX if there is none. `membership` is its /proc/PID/cgroup, and `mount` is
 * /sys/fs/cgroup. */
int tg_cpu_quota(const char *membership, const char *mount);
