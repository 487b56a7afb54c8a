#include "translate/journal.h"

#include <errno.h>
#include <fcntl.h>
#include <inttypes.h>
#include <stdio.h>
#include <sys/file.h>
#include <unistd.h>

#include "base/file.h"
#include "base/json.h"

/* A part: the text that it starts at, the run's tally after it, and its paraphrases. */
#define PART "{sI sI sI so}"

static tg_status append_line(const tg_journal *journal, const char *line, tg_error *error) {
    int file = journal->descriptor;
    if (tg_write_all(file, tg_span(line)) && tg_write_all(file, (tg_text){"\n", 1}) &&
        fdatasync(file) == 0)
        return TG_OK;
    return tg_fail_errno(error, "write", journal->path);
}

/* Sets `taken` if the part is sound and is the one that the run needs next. */
static tg_status take_part(json_t *part, tg_augmentation *run, bool *taken, tg_error *error) {
    json_int_t first, trips, failures;
    json_t *list;
    *taken = false;
    if (json_unpack(part, PART, "first", &first, "trips", &trips, "failures", &failures,
                    "paraphrases", &list) != 0)
        return TG_OK;
    size_t texts = json_array_size(list) / TG_PARAPHRASES;
    if ((size_t)first != run->done || texts > run->texts - run->done)
        return TG_OK;
    for (size_t i = 0; i < texts * TG_PARAPHRASES; i++) {
        const json_t *string = json_array_get(list, i);
        size_t size = json_string_length(string);
        const char *copy = tg_arena_copy(run->arena, json_string_value(string), size);
        if (!copy)
            return tg_out_of_memory(error);
        run->paraphrases[run->done * TG_PARAPHRASES + i] = (tg_text){copy, size};
    }
    run->done += texts;
    run->tally = (tg_trip_count){(size_t)trips, (size_t)failures};
    *taken = true;
    return TG_OK;
}

/* Moves `sound` past every whole part that follows it. */
static tg_status take_parts(tg_text file, size_t *sound, tg_augmentation *run, tg_error *error) {
    for (const char *end; (end = memchr(file.data + *sound, '\n', file.size - *sound));) {
        size_t size = (size_t)(end - file.data) - *sound;
        json_t *part;
        TG_CHECK(
            tg_json_parse((tg_text){file.data + *sound, size}, JSON_ALLOW_NUL, &part, NULL, error));
        bool taken;
        tg_status status = take_part(part, run, &taken, error);
        json_decref(part);
        if (status != TG_OK || !taken)
            return status;
        *sound += size + 1;
    }
    return TG_OK;
}

/* Gives the size of the file's sound beginning: 0 if even the heading is unfinished. */
static tg_status read_back(const char *path, const char *heading, tg_augmentation *run,
                           size_t *sound, tg_error *error) {
    tg_status status = TG_OK;
    tg_text file;
    size_t size = strlen(heading);
    TG_CHECK(tg_file_map(path, &file, error));
    *sound = file.size > size ? size + 1 : 0;
    if (memcmp(file.data, heading, TG_MIN(size, file.size)) != 0)
        status =
            tg_fail(error, TG_ERROR_FORMAT,
                    "%s is not from a run with these texts, this translator and these "
                    "settings; repeat that run to finish it, or delete the file to start again",
                    path);
    else if (*sound)
        status = take_parts(file, sound, run, error);
    tg_file_unmap(&file);
    return status;
}

tg_status tg_journal_open(tg_journal *journal, const char *path, uint64_t fingerprint,
                          tg_augmentation *run, tg_error *error) {
    int file = open(path, O_RDWR | O_CREAT | O_APPEND | O_CLOEXEC, 0600);
    if (file < 0)
        return tg_fail_errno(error, "write", path);
    *journal = (tg_journal){path, file};
    /* A file system that has no locks is no reason to refuse the work. */
    if (flock(file, LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK)
        return tg_fail(error, TG_ERROR_IO,
                       "another run is writing %s; wait for it, or choose another output", path);
    char heading[64];
    snprintf(heading, sizeof heading, "{\"textgraft augment\":\"%016" PRIx64 "\"}", fingerprint);
    size_t sound;
    TG_CHECK(read_back(path, heading, run, &sound, error));
    if (ftruncate(file, (off_t)sound) != 0)
        return tg_fail_errno(error, "write", path);
    return sound ? TG_OK : append_line(journal, heading, error);
}

/* NULL if memory runs out. */
static json_t *list_paraphrases(const tg_augmentation *run, size_t first) {
    json_t *list = json_array();
    for (size_t i = first * TG_PARAPHRASES; list && i < run->done * TG_PARAPHRASES; i++) {
        tg_text text = run->paraphrases[i];
        if (json_array_append_new(list, json_stringn(text.data, text.size)) != 0) {
            json_decref(list);
            list = NULL;
        }
    }
    return list;
}

tg_status tg_journal_append(const tg_journal *journal, const tg_augmentation *run, size_t first,
                            tg_error *error) {
    if (!journal->path)
        return TG_OK;
    json_t *part = json_pack(
        PART, "first", (json_int_t)first, "trips", (json_int_t)run->tally.trips, "failures",
        (json_int_t)run->tally.failures, "paraphrases", list_paraphrases(run, first));
    char *line = part ? json_dumps(part, JSON_COMPACT) : NULL;
    tg_status status = line ? append_line(journal, line, error) : tg_out_of_memory(error);
    free(line);
    json_decref(part);
    return status;
}

void tg_journal_close(tg_journal *journal) {
    if (journal->path)
        close(journal->descriptor);
    *journal = (tg_journal){0};
}
