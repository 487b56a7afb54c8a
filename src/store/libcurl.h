/* libcurl, loaded only when there is something to download. With the thirty libraries that it
 * brings, linking it would more than double the start-up time of every command. */
#pragma once

#include <curl/curl.h>

#include "base/error.h"

#define TG_CURL_FUNCTIONS(EACH_FUNCTION) \
    EACH_FUNCTION(easy_init) \
    EACH_FUNCTION(easy_setopt) \
    EACH_FUNCTION(easy_perform) \
    EACH_FUNCTION(easy_getinfo) \
    EACH_FUNCTION(easy_strerror) \
    EACH_FUNCTION(easy_cleanup) \
    EACH_FUNCTION(slist_append) \
    EACH_FUNCTION(slist_free_all) \
    EACH_FUNCTION(strnequal)

/* Each member is the function curl_NAME. */
typedef struct {
#define MEMBER(name) __typeof__(curl_##name) *name;
    TG_CURL_FUNCTIONS(MEMBER)
#undef MEMBER
} tg_libcurl;

/* The library stays loaded, so later calls are quick and there is nothing to release. */
TG_MUST_USE tg_status tg_libcurl_load(tg_libcurl *out, tg_error *error);
