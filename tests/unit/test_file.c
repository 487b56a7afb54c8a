#include <fcntl.h>
#include <glob.h>
#include <signal.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <unistd.h>

#include "base/file.h"
#include "support/scratch.h"

static const tg_text PIECES[] = {{"new ", 4}, {NULL, 0}, {"text", 4}};

static void assert_holds(const char *path, const char *expected) {
    size_t size;
    char *text = read_scratch(path, &size);
    assert_string_equal(text, expected);
    free(text);
}

static size_t count_files(void) {
    glob_t found = {0};
    glob("*", 0, NULL, &found);
    size_t count = found.gl_pathc;
    globfree(&found);
    return count;
}

static mode_t permissions(const char *path) {
    struct stat info;
    assert_int_equal(stat(path, &info), 0);
    return info.st_mode & 0777;
}

static void a_new_file_follows_the_umask(void **state) {
    (void)state;
    umask(027);
    assert_ok(tg_file_write("file", PIECES, 3, &test_error));
    assert_holds("file", "new text");
    assert_int_equal(permissions("file"), 0640);
    assert_int_equal(count_files(), 1);
}

static void replacing_keeps_permissions_links_and_mappings(void **state) {
    (void)state;
    write_scratch("file", "old", 3);
    assert_int_equal(chmod("file", 0604), 0);
    assert_int_equal(symlink("file", "link"), 0);
    tg_text old;
    assert_ok(tg_file_map("file", &old, &test_error));

    assert_ok(tg_file_write("link", PIECES, 3, &test_error));
    assert_holds("file", "new text");
    assert_int_equal(permissions("file"), 0604);
    assert_memory_equal(old.data, "old", 3);
    tg_file_unmap(&old);
}

static void a_full_disk_leaves_the_old_file(void **state) {
    (void)state;
    write_scratch("file", "old", 3);
    struct rlimit usual;
    getrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){6, usual.rlim_max});
    tg_status status = tg_file_write("file", PIECES, 3, &test_error);
    setrlimit(RLIMIT_FSIZE, &usual);

    assert_fails(status, TG_ERROR_IO, "cannot write file: File too large");
    assert_holds("file", "old");
    assert_int_equal(count_files(), 1);
}

static void only_abandoned_drafts_of_the_same_file_are_removed(void **state) {
    (void)state;
    static const char *const kept[] = {"out.2-0.tmp", "other.1-0.tmp", "out.1-0.tmp.mine",
                                       "out.tmp", "out.old-1.tmp"};
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        write_scratch(kept[i], "", 0);
    int living_writer = open(kept[0], O_WRONLY);
    assert_int_equal(flock(living_writer, LOCK_EX), 0);
    for (int round = 0; round < 2; round++) { /* a new file, then an existing one */
        write_scratch("out.1-0.tmp", "", 0);
        assert_ok(tg_file_write("out", &(tg_text){"new", 3}, 1, &test_error));
        assert_int_equal(access("out.1-0.tmp", F_OK), -1);
    }
    for (size_t i = 0; i < sizeof kept / sizeof *kept; i++)
        assert_int_equal(access(kept[i], F_OK), 0);
    close(living_writer);
}

static void checking_a_path_changes_nothing(void **state) {
    (void)state;
    write_scratch("file", "old", 3);
    assert_ok(tg_file_check_writable("file", &test_error));
    assert_ok(tg_file_check_writable("other", &test_error));
    assert_fails(tg_file_check_writable("no/file", &test_error), TG_ERROR_IO, "No such file");
    assert_fails(tg_file_check_writable("", &test_error), TG_ERROR_IO, "No such file");
    assert_holds("file", "old");
    assert_int_equal(count_files(), 1);
}

static void only_regular_files_are_mapped_or_replaced(void **state) {
    (void)state;
    tg_text bytes;
    assert_int_equal(mkfifo("pipe", 0600), 0);
    assert_ok(tg_file_make_parents("a/b/file", &test_error));
    assert_fails(tg_file_write("pipe", PIECES, 3, &test_error), TG_ERROR_IO, "a pipe");
    assert_fails(tg_file_write("a/b", PIECES, 3, &test_error), TG_ERROR_IO, "a folder");
    assert_fails(tg_file_map("pipe", &bytes, &test_error), TG_ERROR_IO, "a pipe");
    assert_fails(tg_file_map("a/b", &bytes, &test_error), TG_ERROR_IO, "a folder");
    assert_fails(tg_file_map("none", &bytes, &test_error), TG_ERROR_IO, "cannot open none");
    assert_ok(tg_file_write("empty", NULL, 0, &test_error));
    assert_holds("empty", "");
}

static void a_long_path_is_not_cut_short(void **state) {
    (void)state;
    tg_path path;
    assert_ok(tg_path_format(&path, &test_error, "%*d", PATH_MAX - 1, 0));
    assert_fails(tg_path_format(&path, &test_error, "%*d", PATH_MAX, 0), TG_ERROR_IO, "too long");
}

int main(void) {
    const struct CMUnitTest tests[] = {
        scratch_test(a_new_file_follows_the_umask),
        scratch_test(replacing_keeps_permissions_links_and_mappings),
        scratch_test(a_full_disk_leaves_the_old_file),
        scratch_test(only_abandoned_drafts_of_the_same_file_are_removed),
        scratch_test(checking_a_path_changes_nothing),
        scratch_test(only_regular_files_are_mapped_or_replaced),
        cmocka_unit_test(a_long_path_is_not_cut_short),
    };
    return cmocka_run_group_tests(tests, NULL, NULL);
}
