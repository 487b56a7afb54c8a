#include "method/findings.h"

#include <unistd.h>

#include "base/memory.h"

static const char KEY[] = "findings";

json_t *tg_findings(const tg_archive *archive) {
    const char *text = tg_archive_text(archive, KEY);
    return text ? json_loads(text, 0, NULL) : json_object();
}

/* Takes `more`. */
static tg_status extend(tg_archive *archive, json_t *more, tg_error *error) {
    json_t *findings = tg_findings(archive);
    char *text = json_object_update_new(findings, more)
                     ? NULL
                     : json_dumps(findings, JSON_COMPACT | JSON_REAL_PRECISION(4));
    json_decref(findings);
    tg_status status =
        text ? tg_archive_set_text(archive, KEY, text, error) : tg_out_of_memory(error);
    free(text);
    return status;
}

tg_status tg_record_finding(tg_archive *archive, const char *key, json_t *value, tg_error *error) {
    return extend(archive, json_pack("{s:O}", key, value), error);
}

tg_status tg_inherit_findings(tg_archive *archive, const tg_archive *from, tg_error *error) {
    return extend(archive, tg_findings(from), error);
}

const char *tg_without_path(const char *name) {
    return access(name, F_OK) == 0 ? "(local)" : name;
}
