#include "store/hub_settings.h"

#include <pwd.h>
#include <stdio.h>
#include <string.h>
#include <strings.h>
#include <unistd.h>

#include "base/memory.h"

enum { HEAD_TIMEOUT_SECONDS = 15, DOWNLOAD_TIMEOUT_SECONDS = 60, LONGEST_TIMEOUT_SECONDS = 86400 };

/* An empty variable counts as unset. */
static const char *variable(const char *name, const char *fallback) {
    const char *value = getenv(name);
    return value && *value ? value : fallback;
}

static bool is_true(const char *value) {
    return !strcasecmp(value, "1") || !strcasecmp(value, "on") || !strcasecmp(value, "yes") ||
           !strcasecmp(value, "true");
}

static long seconds(const char *name, long fallback) {
    long value = strtol(variable(name, ""), NULL, 10);
    return value > 0 ? TG_MIN(value, LONGEST_TIMEOUT_SECONDS) : fallback;
}

/* Joins `start` and `rest`, with a leading ~ replaced by the home folder. */
static tg_status expand(tg_path *path, const char *start, const char *rest, tg_error *error) {
    if (start[0] != '~' || (start[1] && start[1] != '/'))
        return tg_path_format(path, error, "%s%s", start, rest);
    struct passwd account, *found = NULL;
    char strings[4096];
    getpwuid_r(getuid(), &account, strings, sizeof strings, &found);
    const char *home = variable("HOME", found ? found->pw_dir : NULL);
    if (!home)
        return tg_fail(error, TG_ERROR_IO, "there is no home folder for downloads; set HF_HOME");
    return tg_path_format(path, error, "%s%s%s", home, start + 1, rest);
}

/* The path `chosen` if there is one, else `child` inside HF_HOME. */
static tg_status locate(tg_path *path, const char *chosen, const char *child, tg_error *error) {
    if (chosen)
        return expand(path, chosen, "", error);
    const char *home = variable("HF_HOME", NULL);
    if (home)
        return expand(path, home, child, error);
    tg_path usual;
    TG_CHECK(expand(&usual, variable("XDG_CACHE_HOME", "~/.cache"), "/huggingface", error));
    return expand(path, usual.text, child, error);
}

/* Keeps the first word, so that a stray line break cannot reach a request's headers. */
static void copy_token(char token[TG_HTTP_MAX_TOKEN], const char *text) {
    static const char spaces[] = " \t\r\n";
    text += strspn(text, spaces);
    snprintf(token, TG_HTTP_MAX_TOKEN, "%.*s", (int)strcspn(text, spaces), text);
}

static tg_status read_token(char token[TG_HTTP_MAX_TOKEN], tg_error *error) {
    if (is_true(variable("HF_HUB_DISABLE_IMPLICIT_TOKEN", "")))
        return TG_OK;
    copy_token(token, variable("HF_TOKEN", ""));
    if (*token)
        return TG_OK;
    tg_path path;
    TG_CHECK(locate(&path, variable("HF_TOKEN_PATH", NULL), "/token", error));
    FILE *file = fopen(path.text, "re");
    if (!file)
        return TG_OK;
    char line[TG_HTTP_MAX_TOKEN];
    if (fgets(line, sizeof line, file))
        copy_token(token, line);
    fclose(file);
    return TG_OK;
}

tg_status tg_hub_settings_read(tg_hub_settings *settings, tg_error *error) {
    *settings = (tg_hub_settings){
        .offline = is_true(variable("HF_HUB_OFFLINE", variable("TRANSFORMERS_OFFLINE", ""))),
        .http.certificates = variable("SSL_CERT_FILE", NULL),
        .http.head_timeout = seconds("HF_HUB_ETAG_TIMEOUT", HEAD_TIMEOUT_SECONDS),
        .http.download_timeout = seconds("HF_HUB_DOWNLOAD_TIMEOUT", DOWNLOAD_TIMEOUT_SECONDS)};

    const char *endpoint = variable("HF_ENDPOINT", "https://huggingface.co");
    if (strstr(endpoint, "https://") != endpoint && strstr(endpoint, "http://") != endpoint)
        return tg_fail(error, TG_ERROR_ARGUMENT, "HF_ENDPOINT must start with https:// or http://");
    size_t size = strlen(endpoint);
    while (endpoint[size - 1] == '/')
        size--;
    TG_CHECK(tg_path_format(&settings->endpoint, error, "%.*s", (int)size, endpoint));

    const char *cache = variable("HF_HUB_CACHE", variable("HUGGINGFACE_HUB_CACHE", NULL));
    TG_CHECK(locate(&settings->cache, cache, "/hub", error));
    return read_token(settings->http.token, error);
}
