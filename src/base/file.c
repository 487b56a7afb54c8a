#include "base/file.h"

#include <dirent.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

/* A file being written beside the one that it will replace. Its writer keeps it locked. */
typedef struct {
    tg_path target, temporary;
    int descriptor;
} draft;

tg_status tg_path_format(tg_path *path, tg_error *error, const char *format, ...) {
    va_list arguments;
    va_start(arguments, format);
    int size = vsnprintf(path->text, sizeof path->text, format, arguments);
    va_end(arguments);
    if (size < 0 || (size_t)size >= sizeof path->text)
        return tg_fail(error, TG_ERROR_IO, "the path %.100s... is too long", path->text);
    return TG_OK;
}

void tg_describe_errno(tg_error *error, const char *action, const char *path) {
    char reason[128];
    tg_describe_error(error, TG_ERROR_IO, "cannot %s %s: %s", action, path,
                      strerror_r(errno, reason, sizeof reason));
}

static tg_status require_regular(const struct stat *info, const char *action, const char *path,
                                 tg_error *error) {
    if (S_ISREG(info->st_mode))
        return TG_OK;
    return tg_fail(error, TG_ERROR_IO, "cannot %s %s: it is %s; name a file", action, path,
                   S_ISDIR(info->st_mode) ? "a folder" : "a pipe or a device");
}

static tg_status map_descriptor(int descriptor, const char *path, tg_text *bytes, tg_error *error) {
    struct stat info;
    if (fstat(descriptor, &info) != 0)
        return tg_fail_errno(error, "read", path);
    TG_CHECK(require_regular(&info, "read", path, error));
    size_t size = (size_t)info.st_size;
    const char *data = size ? mmap(NULL, size, PROT_READ, MAP_PRIVATE, descriptor, 0) : "";
    if (data == MAP_FAILED)
        return tg_fail_errno(error, "map", path);
    *bytes = (tg_text){data, size};
    return TG_OK;
}

tg_status tg_file_map(const char *path, tg_text *bytes, tg_error *error) {
    /* Without O_NONBLOCK, opening a named pipe would wait for a writer. */
    int descriptor = open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK);
    if (descriptor < 0)
        return tg_fail_errno(error, "open", path);
    tg_status status = map_descriptor(descriptor, path, bytes, error);
    close(descriptor);
    return status;
}

void tg_file_unmap(tg_text *bytes) {
    if (bytes->size)
        munmap((void *)bytes->data, bytes->size);
    *bytes = (tg_text){0};
}

bool tg_write_all(int descriptor, tg_text bytes) {
    for (size_t done = 0; done < bytes.size;) {
        ssize_t written = write(descriptor, bytes.data + done, bytes.size - done);
        if (written > 0)
            done += (size_t)written;
        else if (written == 0 || errno != EINTR)
            return false;
    }
    return true;
}

/* Whether `path` is still the name of the open file. */
static bool is_named(int descriptor, int folder, const char *path) {
    struct stat opened, named;
    return fstat(descriptor, &opened) == 0 &&
           fstatat(folder, path, &named, AT_SYMLINK_NOFOLLOW) == 0 &&
           opened.st_dev == named.st_dev && opened.st_ino == named.st_ino;
}

static bool is_draft_name(const char *name, const char *target) {
    size_t size = strlen(target);
    int end = 0;
    if (strncmp(name, target, size) == 0)
        sscanf(name + size, ".%*[0-9]-%*[0-9].tmp%n", &end);
    return end && !name[size + (size_t)end];
}

/* A writer that was killed leaves its draft behind, but no lock on it. */
void tg_file_remove_drafts(const char *path) {
    tg_path target;
    if (!realpath(path, target.text) && tg_path_format(&target, NULL, "%s", path) != TG_OK)
        return;
    char *slash = strrchr(target.text, '/');
    const char *name = slash ? slash + 1 : target.text;
    if (slash)
        *slash = '\0';
    DIR *folder = opendir(!slash ? "." : *target.text ? target.text : "/");
    if (!folder)
        return;
    for (const struct dirent *entry; (entry = readdir(folder));) {
        int flags = O_WRONLY | O_CLOEXEC | O_NOFOLLOW | O_NONBLOCK;
        int old =
            is_draft_name(entry->d_name, name) ? openat(dirfd(folder), entry->d_name, flags) : -1;
        if (old < 0)
            continue;
        if (flock(old, LOCK_EX | LOCK_NB) == 0 && is_named(old, dirfd(folder), entry->d_name))
            unlinkat(dirfd(folder), entry->d_name, 0);
        close(old);
    }
    closedir(folder);
}

/* False if another writer took the new draft for an abandoned one. Where a file system has no
 * locks, none does. */
static bool claim(const draft *file) {
    if (flock(file->descriptor, LOCK_EX | LOCK_NB) != 0)
        return errno != EWOULDBLOCK;
    return access(file->temporary.text, F_OK) == 0;
}

/* Unlike mkstemp, this lets the umask decide a new file's permissions. */
static tg_status create_temporary(draft *file, mode_t mode, const char *path, tg_error *error) {
    for (unsigned attempt = 0;; attempt++) {
        TG_CHECK(tg_path_format(&file->temporary, error, "%s.%d-%u.tmp", file->target.text,
                                (int)getpid(), attempt));
        file->descriptor =
            open(file->temporary.text, O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, mode);
        if (file->descriptor < 0 && errno != EEXIST)
            return tg_fail_errno(error, "write", path);
        if (file->descriptor < 0)
            continue;
        if (claim(file))
            return TG_OK;
        close(file->descriptor);
    }
}

static tg_status draft_open(draft *file, const char *path, tg_error *error) {
    struct stat old;
    if (stat(path, &old) != 0) {
        if (errno != ENOENT || !*path)
            return tg_fail_errno(error, "write", path);
        TG_CHECK(tg_path_format(&file->target, error, "%s", path));
        return create_temporary(file, 0666, path, error);
    }
    TG_CHECK(require_regular(&old, "write", path, error));
    if (access(path, W_OK) != 0 || !realpath(path, file->target.text))
        return tg_fail_errno(error, "write", path);
    TG_CHECK(create_temporary(file, 0600, path, error));
    /* Only root can give a file away, and some file systems keep neither owners nor modes. */
    if (fchown(file->descriptor, old.st_uid, old.st_gid) != 0)
        (void)!fchown(file->descriptor, (uid_t)-1, old.st_gid);
    fchmod(file->descriptor, old.st_mode & 0777);
    return TG_OK;
}

tg_status tg_file_write(const char *path, const tg_text *pieces, size_t count, tg_error *error) {
    draft file;
    TG_CHECK(draft_open(&file, path, error));
    tg_file_remove_drafts(path);
    bool written = true;
    for (size_t i = 0; written && i < count; i++)
        written = tg_write_all(file.descriptor, pieces[i]);
    tg_status status = TG_OK;
    if (!written || fsync(file.descriptor) != 0 ||
        rename(file.temporary.text, file.target.text) != 0) {
        status = tg_fail_errno(error, "write", path);
        unlink(file.temporary.text);
    }
    close(file.descriptor); /* last, for the lock; fsync has reported what this could */
    return status;
}

tg_status tg_file_check_writable(const char *path, tg_error *error) {
    draft file;
    TG_CHECK(draft_open(&file, path, error));
    unlink(file.temporary.text);
    close(file.descriptor);
    return TG_OK;
}

tg_status tg_file_make_parents(const char *path, tg_error *error) {
    tg_path folder;
    TG_CHECK(tg_path_format(&folder, error, "%s", path));
    for (char *slash = folder.text; *slash && (slash = strchr(slash + 1, '/'));) {
        *slash = '\0';
        if (mkdir(folder.text, 0777) != 0 && errno != EEXIST)
            return tg_fail_errno(error, "create the folder", folder.text);
        *slash = '/';
    }
    return TG_OK;
}
