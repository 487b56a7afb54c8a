#include "store/hub.h"

#include <errno.h>
#include <fcntl.h>
#include <openssl/evp.h>
#include <stdio.h>
#include <string.h>
#include <sys/file.h>
#include <time.h>
#include <unistd.h>

#include "base/memory.h"
#include "base/monitor.h"
#include "store/hub_settings.h"

enum { SHA1_DIGITS = 40, SHA256_DIGITS = 64, MAX_ID = 200 };
static const struct timespec LOCK_POLL = {.tv_nsec = 100000000};

struct tg_hub {
    tg_hub_settings settings;
    char id[MAX_ID + 1];
    char folder_name[MAX_ID + 16]; /* models--OWNER--NAME */
    tg_path folder;
    char commit[SHA1_DIGITS + 1]; /* empty until the first fetch */
    tg_error unreachable;         /* once its status is set, only the cache is used */
    bool in_doubt;
};

/* A file on its way into the cache. */
typedef struct {
    const char *file;
    const tg_monitor *monitor;
    tg_path url, blob;
    tg_http_facts facts;
} download;

bool tg_is_hub_id(const char *text) {
    static const char letters[] =
        "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ0123456789_-.";
    if (strlen(text) > MAX_ID || strstr(text, "..") || strstr(text, "--"))
        return false;
    for (int part = 0; part < 2; part++) {
        size_t size = strspn(text, letters);
        if (!size || *text == '.' || *text == '-')
            return false;
        if (text[size] != '/')
            return !text[size];
        text += size + 1;
    }
    return false;
}

tg_status tg_hub_new(const char *id, tg_hub **out, tg_error *error) {
    tg_hub *hub;
    TG_CHECK(TG_NEW(hub, 1, error));
    const char *slash = strchr(id, '/');
    snprintf(hub->id, sizeof hub->id, "%s", id);
    snprintf(hub->folder_name, sizeof hub->folder_name, "models--%.*s%s%s", (int)strcspn(id, "/"),
             id, slash ? "--" : "", slash ? slash + 1 : "");
    tg_status status = tg_hub_settings_read(&hub->settings, error);
    if (status == TG_OK)
        status = tg_path_format(&hub->folder, error, "%s/%s", hub->settings.cache.text,
                                hub->folder_name);
    if (status != TG_OK) {
        free(hub);
        return status;
    }
    if (hub->settings.offline)
        tg_describe_error(&hub->unreachable, TG_ERROR_IO, "HF_HUB_OFFLINE is set");
    *out = hub;
    return TG_OK;
}

void tg_hub_free(tg_hub *hub) {
    free(hub);
}

const char *tg_hub_doubt(const tg_hub *hub) {
    return hub->in_doubt ? hub->unreachable.message : NULL;
}

/* ---- The cache ---- */

/* Commits and etags become file names, so nothing else is accepted as one. */
static bool is_hash(const char *text, size_t digits) {
    return strspn(text, "0123456789abcdef") == digits && !text[digits];
}

static bool exists(const tg_path *path) {
    return access(path->text, F_OK) == 0;
}

/* `area` is "snapshots" or ".no_exist". */
static tg_status commit_path(const tg_hub *hub, const char *area, const char *file, tg_path *path,
                             tg_error *error) {
    return tg_path_format(path, error, "%s/%s/%s/%s", hub->folder.text, area, hub->commit, file);
}

/* For refs and absences, whose failure is ignored: a read-only cache works without them. */
static void try_to_record(const tg_path *path, const char *text) {
    if (tg_file_make_parents(path->text, NULL) == TG_OK)
        (void)!tg_file_write(path->text, &(tg_text){text, strlen(text)}, 1, NULL);
}

/* Fixes the commit: `newest`, which is then recorded, or with NULL the one recorded before. */
static tg_status choose_commit(tg_hub *hub, const char *newest, tg_error *error) {
    tg_path ref;
    tg_text recorded = {0};
    TG_CHECK(tg_path_format(&ref, error, "%s/refs/main", hub->folder.text));
    if (tg_file_map(ref.text, &recorded, NULL) == TG_OK && recorded.size >= SHA1_DIGITS)
        memcpy(hub->commit, recorded.data, SHA1_DIGITS);
    tg_file_unmap(&recorded);
    if (newest && strcmp(newest, hub->commit) != 0) {
        memcpy(hub->commit, newest, SHA1_DIGITS);
        try_to_record(&ref, newest);
    }
    if (!is_hash(hub->commit, SHA1_DIGITS))
        *hub->commit = '\0';
    return TG_OK;
}

/* Sets `settled` if the cache has the file, at `path`, or knows that there is none. */
static tg_status consult_cache(const tg_hub *hub, const char *file, tg_path *path, bool *settled,
                               tg_error *error) {
    *path->text = '\0';
    *settled = false;
    if (!*hub->commit)
        return TG_OK;
    tg_path link, absence;
    TG_CHECK(commit_path(hub, "snapshots", file, &link, error));
    TG_CHECK(commit_path(hub, ".no_exist", file, &absence, error));
    if (exists(&link))
        *path = link;
    *settled = *path->text || exists(&absence);
    return TG_OK;
}

/* Links the blob into the snapshot. Where links are impossible, moves it there. */
static tg_status publish(const tg_hub *hub, const download *d, tg_path *link, tg_error *error) {
    TG_CHECK(commit_path(hub, "snapshots", d->file, link, error));
    TG_CHECK(tg_file_make_parents(link->text, error));
    int depth = 2;
    for (const char *letter = d->file; *letter; letter++)
        depth += *letter == '/';
    tg_path target;
    TG_CHECK(tg_path_format(&target, error, "%.*sblobs/%s", 3 * depth, "../../../../../../",
                            d->facts.etag));
    unlink(link->text); /* a link whose blob was deleted */
    if (symlink(target.text, link->text) != 0 && rename(d->blob.text, link->text) != 0)
        return tg_fail_errno(error, "write", link->text);
    return TG_OK;
}

/* ---- Downloading ---- */

/* The etag is the SHA-256 of a large file, and git's SHA-1 of "blob SIZE\0BYTES" for a small one.
 */
static tg_status check_etag(tg_text bytes, const char *etag, bool *matches, tg_error *error) {
    bool is_git = strlen(etag) == SHA1_DIGITS;
    char prefix[32];
    size_t prefix_size = (size_t)snprintf(prefix, sizeof prefix, "blob %zu", bytes.size) + 1;
    unsigned char digest[EVP_MAX_MD_SIZE];
    unsigned digest_size = 0;
    EVP_MD_CTX *hash = EVP_MD_CTX_new();
    bool hashed = hash && EVP_DigestInit_ex(hash, is_git ? EVP_sha1() : EVP_sha256(), NULL) &&
                  EVP_DigestUpdate(hash, prefix, is_git ? prefix_size : 0) &&
                  EVP_DigestUpdate(hash, bytes.data, bytes.size) &&
                  EVP_DigestFinal_ex(hash, digest, &digest_size);
    EVP_MD_CTX_free(hash);
    if (!hashed)
        return tg_out_of_memory(error);
    char digits[2 * EVP_MAX_MD_SIZE + 1] = "";
    for (size_t i = 0; i < digest_size; i++)
        snprintf(digits + 2 * i, 3, "%02x", digest[i]);
    *matches = strcmp(digits, etag) == 0;
    return TG_OK;
}

/* A blob gets its name only once it is verified. */
static tg_status download_blob(const tg_hub *hub, const download *d, tg_error *error) {
    tg_path partial, stage;
    TG_CHECK(tg_path_format(&partial, error, "%s.incomplete", d->blob.text));
    TG_CHECK(tg_path_format(&stage, error, "downloading %s", d->file));
    TG_CHECK(tg_file_make_parents(partial.text, error));
    /* Bytes left by an earlier run may be the bad ones, so they earn a second try from the start.
     */
    for (int tries = exists(&partial) ? 2 : 1; tries > 0; tries--) {
        tg_text bytes;
        TG_CHECK(tg_http_download(&hub->settings.http, d->url.text, partial.text, d->monitor,
                                  stage.text, error));
        TG_CHECK(tg_file_map(partial.text, &bytes, error));
        bool intact;
        tg_status status = check_etag(bytes, d->facts.etag, &intact, error);
        tg_file_unmap(&bytes);
        TG_CHECK(status);
        if (intact)
            return rename(partial.text, d->blob.text) == 0
                       ? TG_OK
                       : tg_fail_errno(error, "write", d->blob.text);
        unlink(partial.text);
    }
    return tg_fail(error, TG_ERROR_IO,
                   "%s of %s arrived damaged: its checksum is not the hub's; run again", d->file,
                   hub->id);
}

/* Polls, so that the monitor can cancel the wait. A file system without locks fails with another
 * errno; the checksum still guards the blob there. */
static tg_status await_lock(int lock, const download *d, tg_error *error) {
    for (bool told = false; flock(lock, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK;) {
        if (!told)
            tg_note(d->monitor, "waiting for another process to download %s", d->file);
        told = true;
        TG_CHECK(tg_progress(d->monitor, "waiting", 0, 1, error));
        nanosleep(&LOCK_POLL, NULL);
    }
    return TG_OK;
}

static tg_status store_file(const tg_hub *hub, download *d, tg_path *path, tg_error *error) {
    tg_status status;
    tg_path lock_path;
    bool settled;
    TG_CHECK(tg_path_format(&d->blob, error, "%s/blobs/%s", hub->folder.text, d->facts.etag));
    TG_CHECK(tg_path_format(&lock_path, error, "%s/.locks/%s/%s.lock", hub->settings.cache.text,
                            hub->folder_name, d->facts.etag));
    TG_CHECK(tg_file_make_parents(lock_path.text, error));
    int lock = open(lock_path.text, O_RDWR | O_CREAT | O_CLOEXEC, 0664);
    if (lock < 0)
        return tg_fail_errno(error, "write", lock_path.text);
    TG_TRY(await_lock(lock, d, error));
    TG_TRY(consult_cache(hub, d->file, path, &settled, error)); /* the lock's last holder's work */
    if (settled)
        goto done;
    if (!exists(&d->blob))
        TG_TRY(download_blob(hub, d, error));
    TG_TRY(publish(hub, d, path, error));
done:
    close(lock);
    return status;
}

/* ---- Asking the hub ---- */

static tg_status file_url(const tg_hub *hub, download *d, tg_error *error) {
    return tg_path_format(&d->url, error, "%s/%s/resolve/%s/%s", hub->settings.endpoint.text,
                          hub->id, *hub->commit ? hub->commit : "main", d->file);
}

/* Some mirrors answer 403, not 404, for a file that is absent from a model they have just served.
 */
static bool says_absent(const tg_hub *hub, const tg_http_facts *facts) {
    if (strcmp(facts->error_code, "EntryNotFound") == 0)
        return true;
    return *hub->commit && !*facts->error_code && (facts->status == 404 || facts->status == 403);
}

/* Only an answer that names the commit is sure enough to keep. */
static tg_status record_absence(const tg_hub *hub, const download *d, tg_error *error) {
    if (!*hub->commit || strcmp(d->facts.commit, hub->commit) != 0)
        return TG_OK;
    tg_path absence;
    TG_CHECK(commit_path(hub, ".no_exist", d->file, &absence, error));
    try_to_record(&absence, "");
    return TG_OK;
}

static tg_status accept_answer(tg_hub *hub, download *d, tg_path *path, tg_error *error) {
    const tg_http_facts *facts = &d->facts;
    if (!is_hash(facts->commit, SHA1_DIGITS) ||
        !(is_hash(facts->etag, SHA1_DIGITS) || is_hash(facts->etag, SHA256_DIGITS)))
        return tg_fail(error, TG_ERROR_IO,
                       "the server gave no commit or checksum for %s of %s; check HF_ENDPOINT and "
                       "any proxy",
                       d->file, hub->id);
    if (!*hub->commit)
        TG_CHECK(choose_commit(hub, facts->commit, error));
    if (strcmp(facts->commit, hub->commit) != 0)
        return tg_fail(error, TG_ERROR_IO, "%s changed on the hub during the download; run again",
                       hub->id);
    bool settled;
    TG_CHECK(consult_cache(hub, d->file, path, &settled, error));
    TG_CHECK(file_url(hub, d, error));
    return settled ? TG_OK : store_file(hub, d, path, error);
}

/* Makes do with the cache once the hub is known to be of no help. */
static tg_status use_cache_only(tg_hub *hub, const char *file, const tg_monitor *monitor,
                                tg_path *path, tg_error *error) {
    bool first = !*hub->commit;
    bool settled;
    if (first)
        TG_CHECK(choose_commit(hub, NULL, error));
    TG_CHECK(consult_cache(hub, file, path, &settled, error));
    if (first && *path->text && !hub->settings.offline)
        tg_note(monitor, "using the cached copy of %s: %s", hub->id, hub->unreachable.message);
    hub->in_doubt = !settled;
    return TG_OK;
}

tg_status tg_hub_fetch(tg_hub *hub, const char *file, const tg_monitor *monitor, tg_path *path,
                       tg_error *error) {
    bool settled;
    hub->in_doubt = false;
    TG_CHECK(consult_cache(hub, file, path, &settled, error));
    if (settled)
        return TG_OK;

    download d = {file, monitor};
    TG_CHECK(file_url(hub, &d, error));
    tg_status status = hub->unreachable.status;
    if (status == TG_OK)
        status = tg_http_head(&hub->settings.http, d.url.text, &d.facts, &hub->unreachable);
    if (status == TG_ERROR_MEMORY)
        return tg_out_of_memory(error);
    if (status != TG_OK)
        return use_cache_only(hub, file, monitor, path, error);
    if (d.facts.status < 400)
        return accept_answer(hub, &d, path, error);
    if (says_absent(hub, &d.facts))
        return record_absence(hub, &d, error);
    tg_describe_error(&hub->unreachable, TG_ERROR_IO,
                      "the hub answers HTTP %ld; check the name, and for a private or gated model "
                      "set HF_TOKEN",
                      d.facts.status);
    return use_cache_only(hub, file, monitor, path, error);
}
