/* libmicrohttpd, loaded only to serve. It brings GnuTLS, which would slow the start of every other
 * command if it were linked. */
#pragma once

#include <microhttpd.h>

#include "../command.h"

#define MICROHTTPD_FUNCTIONS(EACH_FUNCTION) \
    EACH_FUNCTION(start_daemon) \
    EACH_FUNCTION(stop_daemon) \
    EACH_FUNCTION(add_connection) \
    EACH_FUNCTION(suspend_connection) \
    EACH_FUNCTION(resume_connection) \
    EACH_FUNCTION(lookup_connection_value) \
    EACH_FUNCTION(create_response_from_buffer) \
    EACH_FUNCTION(add_response_header) \
    EACH_FUNCTION(queue_response) \
    EACH_FUNCTION(destroy_response)

/* Each member is the function MHD_NAME. */
typedef struct {
#define MEMBER(name) __typeof__(MHD_##name) *name;
    MICROHTTPD_FUNCTIONS(MEMBER)
#undef MEMBER
} microhttpd;

tg_status load_microhttpd(microhttpd *out, tg_error *error);
