/* Keeps out the pages of other sites, which a browser lets send requests even to loopback. */
#pragma once

#include <stdbool.h>

/* `names` joins host names with commas. */

/* A site can point its own name at this machine and then read the replies (DNS rebinding), but the
 * Host header still bears that name. Addresses, localhost and `names` are trusted. */
bool is_trusted_host(const char *host, const char *names);

/* A browser names the sending page in the Origin header. It must be this server, as `host` spells
 * it, or be at one of `names`. `host` may be NULL. */
bool is_trusted_origin(const char *origin, const char *host, const char *names);
