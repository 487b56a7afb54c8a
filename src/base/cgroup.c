#include "base/cgroup.h"

#include <stdio.h>
#include <string.h>

#include "base/file.h"
#include "base/memory.h"

/* One group's limit, or LLONG_MAX. */
typedef long long limit_reader(const char *folder, bool version_2);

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
static long long cpus_of_group(const char *folder, bool version_2) {
    long long limit[2], period[2];
    read_numbers(folder, version_2 ? "cpu.max" : "cpu.cfs_quota_us", limit);
    if (!version_2) {
        read_numbers(folder, "cpu.cfs_period_us", period);
        limit[1] = period[0];
    }
    if (limit[0] <= 0 || limit[1] <= 0)
        return LLONG_MAX;
    return (limit[0] - 1) / limit[1] + 1;
}

static long long bytes_of_group(const char *folder, bool version_2) {
    long long limit[2];
    read_numbers(folder, version_2 ? "memory.max" : "memory.limit_in_bytes", limit);
    return limit[0] > 0 ? limit[0] : LLONG_MAX;
}

/* A group is bound by those above it. In a container only the top of the path may exist.
 * `controller` is empty for version 2. */
static long long limit_along(const char *mount, const char *controller, const char *group,
                             limit_reader *read_limit) {
    tg_path path;
    if (tg_path_format(&path, NULL, "%s/%s%s/", mount, controller, group) != TG_OK)
        return LLONG_MAX;
    long long least = LLONG_MAX;
    for (char *end; (end = strrchr(path.text + strlen(mount) + 1, '/'));) {
        *end = '\0';
        long long own = read_limit(path.text, !*controller);
        least = TG_MIN(least, own);
    }
    return least;
}

static bool names(char *controllers, const char *wanted) {
    for (const char *name; (name = strsep(&controllers, ","));)
        if (strcmp(name, wanted) == 0)
            return true;
    return false;
}

static long long least_limit(const char *membership, const char *mount, const char *controller,
                             limit_reader *read_limit) {
    FILE *file = fopen(membership, "re");
    if (!file)
        return LLONG_MAX;
    long long least = LLONG_MAX;
    /* A line is ID:CONTROLLERS:GROUP. Version 2 names no controllers. */
    for (tg_path line; fgets(line.text, sizeof line.text, file);) {
        char *rest = line.text;
        strsep(&rest, ":");
        char *controllers = strsep(&rest, ":");
        const char *group = strsep(&rest, "\n");
        bool version_2 = group && !*controllers;
        if (!version_2 && !(group && names(controllers, controller)))
            continue;
        long long own = limit_along(mount, version_2 ? "" : controller, group, read_limit);
        least = TG_MIN(least, own);
    }
    fclose(file);
    return least;
}

int tg_cpu_quota(const char *membership, const char *mount) {
    long long cpus = least_limit(membership, mount, "cpu", cpus_of_group);
    return (int)TG_MIN(cpus, INT_MAX);
}

long long tg_memory_quota(const char *membership, const char *mount) {
    return least_limit(membership, mount, "memory", bytes_of_group);
}
