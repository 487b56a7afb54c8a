#include "store/http.h"

#include <fcntl.h>
#include <stdio.h>
#include <string.h>
#include <time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/memory.h"
#include "base/monitor.h"
#include "store/libcurl.h"

enum {
    MAX_FRUITLESS_ATTEMPTS = 3,
    FIRST_PAUSE_MS = 200,
    CONNECT_TIMEOUT_SECONDS = 10,
    MAX_REDIRECTS = 10
};

typedef struct {
    tg_libcurl curl;
    CURL *handle;
    struct curl_slist *headers;
    char reason[CURL_ERROR_SIZE]; /* why the last attempt failed */
    long status;                  /* of the last response */
} request;

static void request_close(request *r) {
    r->curl.easy_cleanup(r->handle);
    r->curl.slist_free_all(r->headers);
}

static tg_status request_open(request *r, const tg_http_settings *settings, const char *url,
                              long timeout, tg_error *error) {
    *r = (request){0};
    TG_CHECK(tg_libcurl_load(&r->curl, error));
    r->handle = r->curl.easy_init();
    if (*settings->token) {
        /* libcurl drops this header when a redirect leaves the first scheme, host and port. */
        char header[TG_HTTP_MAX_TOKEN + 32];
        snprintf(header, sizeof header, "Authorization: Bearer %s", settings->token);
        r->headers = r->curl.slist_append(NULL, header);
    }
    /* libcurl copies the strings, so setting one can fail. */
    if (!r->handle || (*settings->token && !r->headers) ||
        r->curl.easy_setopt(r->handle, CURLOPT_URL, url) == CURLE_OUT_OF_MEMORY ||
        (settings->certificates &&
         r->curl.easy_setopt(r->handle, CURLOPT_CAINFO, settings->certificates) ==
             CURLE_OUT_OF_MEMORY)) {
        request_close(r);
        return tg_out_of_memory(error);
    }
    r->curl.easy_setopt(r->handle, CURLOPT_HTTPHEADER, r->headers);
    r->curl.easy_setopt(r->handle, CURLOPT_USERAGENT, "textgraft/" TG_VERSION);
    r->curl.easy_setopt(r->handle, CURLOPT_FOLLOWLOCATION, 1L);
    r->curl.easy_setopt(r->handle, CURLOPT_MAXREDIRS, (long)MAX_REDIRECTS);
    r->curl.easy_setopt(r->handle, CURLOPT_FAILONERROR, 1L);
    r->curl.easy_setopt(r->handle, CURLOPT_ERRORBUFFER, r->reason);
    r->curl.easy_setopt(r->handle, CURLOPT_NOSIGNAL, 1L);
    r->curl.easy_setopt(r->handle, CURLOPT_CONNECTTIMEOUT, (long)CONNECT_TIMEOUT_SECONDS);
    r->curl.easy_setopt(r->handle, CURLOPT_LOW_SPEED_LIMIT, 1L);
    r->curl.easy_setopt(r->handle, CURLOPT_LOW_SPEED_TIME, timeout);
    return TG_OK;
}

static CURLcode request_send(request *r) {
    CURLcode result = r->curl.easy_perform(r->handle);
    r->curl.easy_getinfo(r->handle, CURLINFO_RESPONSE_CODE, &r->status);
    if (!*r->reason)
        snprintf(r->reason, sizeof r->reason, "%s", r->curl.easy_strerror(result));
    return result;
}

/* An answer that asking again will not change. */
static bool is_refusal(long status) {
    return status >= 400 && status < 500 && status != 408 && status != 429;
}

/* Counts a fruitless attempt; waits and returns true if another is due. */
static bool pause_to_retry(int *failures) {
    if (++*failures >= MAX_FRUITLESS_ATTEMPTS)
        return false;
    long milliseconds = (long)FIRST_PAUSE_MS << (*failures - 1);
    nanosleep(&(struct timespec){milliseconds / 1000, milliseconds % 1000 * 1000000}, NULL);
    return true;
}

/* ---- HEAD ---- */

typedef struct {
    const tg_libcurl *curl;
    tg_http_facts *facts;
    char linked_etag[sizeof((tg_http_facts){0}.etag)];
    bool complete;
} inquiry;

/* If `line` is the header `name`, copies its value without the W/ and quotes of an etag. */
static void copy_header(const tg_libcurl *curl, tg_text line, const char *name, char *value,
                        size_t capacity) {
    size_t start = strlen(name);
    size_t end = line.size;
    if (end < start || !curl->strnequal(line.data, name, start))
        return;
    const char *quote = memchr(line.data, '"', end);
    start = quote ? (size_t)(quote - line.data) : start;
    while (start < end && strchr(" \t\"", line.data[start]))
        start++;
    while (start < end && strchr(" \t\"\r\n", line.data[end - 1]))
        end--;
    snprintf(value, capacity, "%.*s", end - start < capacity ? (int)(end - start) : 0,
             line.data + start);
}

/* The hub's own redirect describes a large file, so the storage server is not asked about it. */
static size_t on_header(char *bytes, size_t one, size_t size, void *context) {
    inquiry *q = context;
    tg_text line = {bytes, one * size};
    copy_header(q->curl, line, "X-Repo-Commit:", q->facts->commit, sizeof q->facts->commit);
    copy_header(q->curl, line, "X-Error-Code:", q->facts->error_code, sizeof q->facts->error_code);
    copy_header(q->curl, line, "ETag:", q->facts->etag, sizeof q->facts->etag);
    copy_header(q->curl, line, "X-Linked-Etag:", q->linked_etag, sizeof q->linked_etag);
    bool ends_response = line.size <= strlen("\r\n");
    q->complete = ends_response && *q->linked_etag && *q->facts->commit;
    return q->complete ? 0 : line.size;
}

tg_status tg_http_head(const tg_http_settings *settings, const char *url, tg_http_facts *facts,
                       tg_error *error) {
    request r;
    inquiry q;
    TG_CHECK(request_open(&r, settings, url, settings->head_timeout, error));
    r.curl.easy_setopt(r.handle, CURLOPT_NOBODY, 1L);
    r.curl.easy_setopt(r.handle, CURLOPT_FAILONERROR, 0L); /* a refusal's headers matter too */
    r.curl.easy_setopt(r.handle, CURLOPT_HEADERFUNCTION, on_header);
    r.curl.easy_setopt(r.handle, CURLOPT_HEADERDATA, &q);
    CURLcode result;
    bool answered;
    int failures = 0;
    do {
        *facts = (tg_http_facts){0};
        q = (inquiry){&r.curl, facts};
        result = request_send(&r);
        answered = (result == CURLE_OK || q.complete) && (r.status < 400 || is_refusal(r.status));
    } while (!answered && result != CURLE_OPERATION_TIMEDOUT && pause_to_retry(&failures));
    request_close(&r);

    facts->status = r.status;
    if (*q.linked_etag)
        memcpy(facts->etag, q.linked_etag, sizeof facts->etag);
    if (answered)
        return TG_OK;
    if (r.status >= 400)
        return tg_fail(error, TG_ERROR_IO, "the hub answers HTTP %ld", r.status);
    return tg_fail(error, TG_ERROR_IO, "the hub is out of reach: %s", r.reason);
}

/* ---- GET ---- */

typedef struct {
    const char *path, *stage;
    const tg_monitor *monitor;
    tg_error *error;
    int descriptor;
    curl_off_t start;  /* the file's size when this attempt began */
    curl_off_t shown;  /* the size last reported */
    tg_status stopped; /* why a callback ended the transfer */
    const request *request;
} transfer;

static size_t on_body(char *bytes, size_t one, size_t size, void *context) {
    transfer *t = context;
    if (tg_write_all(t->descriptor, (tg_text){bytes, one * size}))
        return one * size;
    t->stopped = tg_fail_errno(t->error, "write", t->path);
    return 0;
}

/* libcurl calls this about once a second even when nothing arrives, so a stall can be cancelled. */
static int on_progress(void *context, curl_off_t expected, curl_off_t received, curl_off_t to_send,
                       curl_off_t sent) {
    (void)to_send, (void)sent;
    transfer *t = context;
    long status = 0;
    t->request->curl.easy_getinfo(t->request->handle, CURLINFO_RESPONSE_CODE, &status);
    bool is_the_file = status / 100 == 2 && expected > 0; /* not the body of a redirect */
    bool already_finished = received == expected && t->shown == t->start + received;
    if (t->stopped == TG_OK && is_the_file && !already_finished) {
        t->shown = t->start + received;
        t->stopped = tg_progress(t->monitor, t->stage, (uint64_t)t->shown,
                                 (uint64_t)(t->start + expected), t->error);
    }
    return t->stopped != TG_OK;
}

/* Tries for as long as attempts take the file further than it has been. */
static tg_status complete_file(request *r, transfer *t) {
    curl_off_t furthest = lseek(t->descriptor, 0, SEEK_END);
    for (int failures = 0;;) {
        t->start = lseek(t->descriptor, 0, SEEK_END);
        r->curl.easy_setopt(r->handle, CURLOPT_RESUME_FROM_LARGE, t->start);
        CURLcode result = request_send(r);
        TG_CHECK(t->stopped);
        /* 416: there is nothing after the bytes that are already here. */
        if (result == CURLE_OK || (r->status == 416 && t->start > 0))
            return fsync(t->descriptor) == 0 ? TG_OK : tg_fail_errno(t->error, "write", t->path);
        curl_off_t size = lseek(t->descriptor, 0, SEEK_END);
        if (result == CURLE_RANGE_ERROR && size > 0) { /* the server cannot resume */
            if (ftruncate(t->descriptor, 0) != 0)
                return tg_fail_errno(t->error, "write", t->path);
        } else if (size > furthest) {
            furthest = size;
            failures = 0;
        } else if (is_refusal(r->status) || !pause_to_retry(&failures)) {
            return tg_fail(t->error, TG_ERROR_IO, "%s failed: %s; run again to resume", t->stage,
                           r->reason);
        }
    }
}

tg_status tg_http_download(const tg_http_settings *settings, const char *url, const char *path,
                           const tg_monitor *monitor, const char *stage, tg_error *error) {
    request r;
    TG_CHECK(request_open(&r, settings, url, settings->download_timeout, error));
    transfer t = {path, stage, monitor, error, .request = &r};
    r.curl.easy_setopt(r.handle, CURLOPT_BUFFERSIZE, (long)CURL_MAX_READ_SIZE);
    r.curl.easy_setopt(r.handle, CURLOPT_WRITEFUNCTION, on_body);
    r.curl.easy_setopt(r.handle, CURLOPT_WRITEDATA, &t);
    r.curl.easy_setopt(r.handle, CURLOPT_XFERINFOFUNCTION, on_progress);
    r.curl.easy_setopt(r.handle, CURLOPT_XFERINFODATA, &t);
    r.curl.easy_setopt(r.handle, CURLOPT_NOPROGRESS, 0L);
    t.descriptor = open(path, O_WRONLY | O_CREAT | O_APPEND | O_CLOEXEC, 0666);
    tg_status status =
        t.descriptor >= 0 ? complete_file(&r, &t) : tg_fail_errno(error, "write", path);
    if (t.descriptor >= 0)
        close(t.descriptor);
    request_close(&r);
    return status;
}
