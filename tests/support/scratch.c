#include "support/scratch.h"

#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "base/file.h"

int enter_scratch(void **state) {
    char *folder = strdup(P_tmpdir "/textgraft-XXXXXX");
    *state = folder;
    return folder && mkdtemp(folder) ? chdir(folder) : -1;
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *place) {
    (void)info, (void)kind, (void)place;
    return remove(path);
}

int leave_scratch(void **state) {
    int result = nftw(*state, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
    free(*state);
    return result;
}

void write_scratch(const char *path, const void *bytes, size_t size) {
    unlink(path); /* truncating instead makes some file systems wait for the disk */
    FILE *file = fopen(path, "wb");
    assert_non_null(file);
    assert_int_equal(fwrite(bytes, 1, size, file), size);
    assert_int_equal(fclose(file), 0);
}

char *read_scratch(const char *path, size_t *size) {
    tg_text bytes;
    assert_ok(tg_file_map(path, &bytes, &test_error));
    char *copy = calloc(bytes.size + 1, 1);
    assert_non_null(copy);
    memcpy(copy, bytes.data, bytes.size);
    *size = bytes.size;
    tg_file_unmap(&bytes);
    return copy;
}
