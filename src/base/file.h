/* Whole files: mapped for reading, and replaced in one step. */
#pragma once

#include <limits.h>

#include "base/error.h"

typedef struct {
    char text[PATH_MAX];
} tg_path;

/* Fails rather than cut a path short. */
TG_MUST_USE tg_status tg_path_format(tg_path *path, tg_error *error, const char *format, ...)
    TG_PRINTF(3);

/* Fails with "cannot <action> <path>: <what errno says>". */
#define tg_fail_errno(error, action, path) (tg_describe_errno(error, action, path), TG_ERROR_IO)
void tg_describe_errno(tg_error *error, const char *action, const char *path);

/* Maps a regular file read-only, at a page boundary. */
TG_MUST_USE tg_status tg_file_map(const char *path, tg_text *bytes, tg_error *error);
/* Accepts a zeroed text, and leaves one. */
void tg_file_unmap(tg_text *bytes);

/* Writes all of `bytes`; false, with errno set, if it cannot. */
bool tg_write_all(int descriptor, tg_text bytes);

/* Makes the file hold the pieces, one after another, or fails and leaves it as it was. An existing
 * file keeps its permissions, a link to it is followed, and readers never see half a file. */
TG_MUST_USE tg_status tg_file_write(const char *path, const tg_text *pieces, size_t count,
                                    tg_error *error);
/* Removes what killed writers of this file left beside it, as tg_file_write also does. */
void tg_file_remove_drafts(const char *path);
/* Whether tg_file_write could start: for use before long work. Changes nothing. */
TG_MUST_USE tg_status tg_file_check_writable(const char *path, tg_error *error);

/* Creates the folders above a file. */
TG_MUST_USE tg_status tg_file_make_parents(const char *path, tg_error *error);
