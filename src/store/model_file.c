#include "store/model_file.h"

#include <inttypes.h>
#include <stdio.h>
#include <xxhash.h>
#ifdef TG_HAVE_XXH_DISPATCH
#include <xxh_x86dispatch.h> /* redirects the XXH3 calls to the widest instructions of this CPU */
#endif

#include "base/file.h"
#include "store/archive_private.h"
#include "store/safetensors.h"

enum { DIGITS = 16 };
static const char FORMAT[] = "textgraft";

/* Where the checksum's digits start, or 0. Quotes inside a JSON string are escaped, so no stored
 * text can match the key. */
static size_t find_digits(tg_text bytes) {
    static const char key[] = "\"checksum\":\"";
    const char *found = memmem(bytes.data, bytes.size, key, strlen(key));
    size_t start = found ? (size_t)(found - bytes.data) + strlen(key) : 0;
    return start + DIGITS <= bytes.size ? start : 0;
}

/* Hashes the pieces, leaving out the digits, which lie in the first. */
static tg_status compute_checksum(const tg_text *pieces, size_t count, size_t digits_start,
                                  char checksum[DIGITS + 1], tg_error *error) {
    XXH3_state_t *state = XXH3_createState();
    if (!state)
        return tg_out_of_memory(error);
    size_t digits_end = digits_start + DIGITS;
    XXH3_64bits_reset(state);
    XXH3_64bits_update(state, pieces[0].data, digits_start);
    XXH3_64bits_update(state, pieces[0].data + digits_end, pieces[0].size - digits_end);
    for (size_t i = 1; i < count; i++)
        XXH3_64bits_update(state, pieces[i].data, pieces[i].size);
    snprintf(checksum, DIGITS + 1, "%016" PRIx64, (uint64_t)XXH3_64bits_digest(state));
    XXH3_freeState(state);
    return TG_OK;
}

tg_status tg_model_file_save(const tg_archive *archive, const char *path, tg_error *error) {
    char checksum[DIGITS + 1] = "0000000000000000";
    json_t *identity = json_pack("{s:s, s:o, s:s}", "format", FORMAT, "format_version",
                                 json_sprintf("%d", TG_MODEL_FORMAT_VERSION), "checksum", checksum);
    if (!identity)
        return tg_out_of_memory(error);
    tg_status status;
    tg_safetensors_image image;
    TG_TRY(tg_safetensors_lay_out(archive, identity, &image, error));
    size_t digits_start = find_digits(image.pieces[0]);
    TG_TRY(compute_checksum(image.pieces, image.count, digits_start, checksum, error));
    memcpy(image.header + digits_start, checksum, DIGITS);
    TG_TRY(tg_file_write(path, image.pieces, image.count, error));
done:
    tg_safetensors_image_free(&image);
    json_decref(identity);
    return status;
}

static tg_status refuse_foreign(const tg_archive *archive, tg_error *error) {
    return tg_fail(error, TG_ERROR_FORMAT,
                   "%s is not a textgraft model; name a file that `textgraft train` wrote",
                   archive->source);
}

static tg_status check_format(const tg_archive *archive, tg_error *error) {
    const char *format = tg_archive_text(archive, "format");
    if (!format || strcmp(format, FORMAT) != 0)
        return refuse_foreign(archive, error);
    const char *text = tg_archive_text(archive, "format_version");
    long version = text ? strtol(text, NULL, 10) : 0;
    if (version < 1)
        return tg_archive_damaged(archive, error, "it has no format version");
    if (version > TG_MODEL_FORMAT_VERSION)
        return tg_fail(error, TG_ERROR_UNSUPPORTED,
                       "%s has format version %ld, newer than the %d that textgraft %s reads; "
                       "upgrade textgraft",
                       archive->source, version, TG_MODEL_FORMAT_VERSION, TG_VERSION);
    return TG_OK;
}

static tg_status read_model(tg_archive *archive, tg_error *error) {
    if (!tg_looks_like_safetensors(archive->file))
        return refuse_foreign(archive, error);
    TG_CHECK(tg_safetensors_parse(archive, error));
    TG_CHECK(check_format(archive, error));
    size_t digits_start = find_digits(archive->file);
    if (!digits_start)
        return tg_archive_damaged(archive, error, "it has no checksum");
    char checksum[DIGITS + 1];
    TG_CHECK(compute_checksum(&archive->file, 1, digits_start, checksum, error));
    if (memcmp(archive->file.data + digits_start, checksum, DIGITS) != 0)
        return tg_archive_damaged(archive, error, "its checksum does not match its contents");
    return TG_OK;
}

tg_status tg_model_file_open(const char *path, tg_archive **out, tg_error *error) {
    return tg_archive_read(path, read_model, out, error);
}
