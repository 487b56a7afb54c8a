#include "base/threads.h"

#include <limits.h>
#include <omp.h>
#include <stdatomic.h>
#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

/* The first two numbers in a group's file. One that is missing, or is "max", reads as 0. */
static void read_numbers(const char *folder, const char *name, long long numbers[2]) {
    tg_path path;
    char line[64] = "", *rest;
    FILE *file = tg_path_format(&path, NULL, "%s/%s", folder, name) ? NULL : fopen(path.text, "re");
    if (file && !fgets(line, sizeof line, file))
        *line = '\0';
    if (file)
        fclose(file);
    numbers[0] = strtoll(line, &rest, 10);
    numbers[1] = strtoll(rest, NULL, 10);
}

/* Version 2 keeps the quota and its period in one file, and version 1 in two, with -1 for none. */
static int quota_of_group(const char *folder, bool version_2) {
    long long limit[2], period[2];
    read_numbers(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", limit);
    if (!version_2) {
        read_numbers(folder, "cpu.cfs_period_us", period);
        limit[1] = period[0];
    }
    if (limit[0] <= 0 || limit[1] <= 0)
        return INT_MAX;
    return (int)TG_MIN((limit[0] - 1) / limit[1] + 1, INT_MAX);
}

/* A group is bound by those above it. In a container only the top of the path may exist. */
static int quota_along(const char *mount, const char *group, bool version_2) {
    tg_path path;
    if (tg_path_format(&path, NULL, "%s%s%s/", mount, version_2 ? "" : "/cpu", group) != TG_OK)
        return INT_MAX;
    int quota = INT_MAX;
    for (char *end; (end = strrchr(path.text + strlen(mount), '/'));) {
        *end = '\0';
        int own = quota_of_group(path.text, version_2);
        quota = TG_MIN(quota, own);
    }
    return quota;
}

static bool names_cpu(char *controllers) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, "cpu") == 0)
            return true;
    return false;
}

int tg_cpu_quota(const char *membership, const char *mount) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return INT_MAX;
    int quota = INT_MAX;
    /* A line is ID:CONTROLLERS:GROUP. Version 2 names no controllers. */
    for (tg_path line; fgets(line.text, sizeof line.text, file);) {
        char *rest = line.text;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        bool version_2 = group && !*controllers;
        int own = version_2 || (group && names_cpu(controllers))
                      ? quota_along(mount, group, version_2)
                      : INT_MAX;
        quota = TG_MIN(quota, own);
    }
    fclose(file);
    return quota;
}

int tg_thread_count(int requested) {
    static atomic_int quota; /* read once, since that takes longer than a prediction */
    if (requested > 0)
        return requested;
    if (!quota)
        quota = getenv("OMP_NUM_THREADS") ? INT_MAX
                                          : tg_cpu_quota("/proc/self/cgroup", "/sys/fs/cgroup");
    int available = omp_get_max_threads(), allowed = quota;
    return TG_MIN(available, allowed);
}
