/* The socket that clients connect to. */
#pragma once

#include "../command.h"

typedef struct {
    int descriptor; /* non-blocking */
    bool loopback;  /* only this machine can reach it */
    char url[128];
} listener;

/* `host` is a name or an address. Port "0" takes any that is free. */
tg_status listener_open(const char *host, const char *port, listener *out, tg_error *error);
