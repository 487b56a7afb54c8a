#include "origin.h"

#include <arpa/inet.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>

/* Whether "name" or "name:port" has one of the names. */
static bool is_listed(const char *authority, const char *names) {
    size_t size = strcspn(authority, ":");
    for (const char *name = names; *name; name += strspn(name, ", ")) {
        size_t name_size = strcspn(name, ", ");
        if (size && name_size == size && strncasecmp(name, authority, size) == 0)
            return true;
        name += name_size;
    }
    return false;
}

static bool is_address(const char *authority) {
    bool bracketed = *authority == '['; /* as IPv6 is */
    const char *start = authority + bracketed;
    char text[INET6_ADDRSTRLEN + 1];
    snprintf(text, sizeof text, "%.*s", (int)strcspn(start, bracketed ? "]" : ":"), start);
    return inet_pton(bracketed ? AF_INET6 : AF_INET, text, &(struct in6_addr){0}) == 1;
}

bool is_trusted_host(const char *host, const char *names) {
    return is_listed(host, "localhost") || is_listed(host, names) || is_address(host);
}

bool is_trusted_origin(const char *origin, const char *host, const char *names) {
    const char *scheme_end = strstr(origin, "://"); /* a sandboxed page sends "null" */
    if (!scheme_end)
        return false;
    const char *authority = scheme_end + strlen("://");
    return (host && strcasecmp(authority, host) == 0) || is_listed(authority, names);
}
