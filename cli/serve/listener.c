#include "listener.h"

#include <arpa/inet.h>
#include <errno.h>
#include <netdb.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int listen_at(const struct addrinfo *address) {
    int descriptor = socket(address->ai_family, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
    if (descriptor < 0)
        return -1;
    setsockopt(descriptor, SOL_SOCKET, SO_REUSEADDR, &(int){1}, sizeof(int));
    if (bind(descriptor, address->ai_addr, address->ai_addrlen) == 0 &&
        listen(descriptor, SOMAXCONN) == 0)
        return descriptor;
    int cause = errno;
    close(descriptor);
    errno = cause;
    return -1;
}

static void describe(listener *opened) {
    struct sockaddr_storage address;
    socklen_t size = sizeof address;
    char host[INET6_ADDRSTRLEN + 16] = "", port[8] = "";
    if (getsockname(opened->descriptor, (struct sockaddr *)&address, &size) == 0)
        getnameinfo((struct sockaddr *)&address, size, host, sizeof host, port, sizeof port,
                    NI_NUMERICHOST | NI_NUMERICSERV);
    opened->loopback = strncmp(host, "127.", 4) == 0 || strcmp(host, "::1") == 0;
    snprintf(opened->url, sizeof opened->url,
             strchr(host, ':') ? "http://[%s]:%s/" : "http://%s:%s/", host, port);
}

tg_status listener_open(const char *host, const char *port, listener *out, tg_error *error) {
    if (!*port || port[strspn(port, "0123456789")] || strtoul(port, NULL, 10) > UINT16_MAX)
        return fail(error, TG_ERROR_ARGUMENT, "--port must be an integer from 0 to 65535, not '%s'",
                    port);
    struct addrinfo *addresses, hints = {.ai_flags = AI_NUMERICSERV, .ai_socktype = SOCK_STREAM};
    int code = getaddrinfo(host, port, &hints, &addresses);
    if (code != 0)
        return fail(error, TG_ERROR_ARGUMENT,
                    "cannot find the address '%s' (%s); give --host one of this machine's", host,
                    gai_strerror(code));
    out->descriptor = -1;
    for (const struct addrinfo *next = addresses; next && out->descriptor < 0; next = next->ai_next)
        out->descriptor = listen_at(next);
    int cause = errno;
    freeaddrinfo(addresses);
    if (out->descriptor < 0)
        return fail(error, TG_ERROR_IO,
                    "cannot listen on %s, port %s: %s; choose another --port or --host", host, port,
                    strerror(cause));
    describe(out);
    return TG_OK;
}
