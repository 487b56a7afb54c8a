/* Linked into a copy of the command, to fail one of its allocations and to find its leaks.
 *
 * TEXTGRAFT_FAULTS names a folder. While that holds a file `armed`, the first allocation whose call
 * stack is not in its file `stacks` fails: the stack is added, and `armed` is removed. So repeating
 * a command or a request until `armed` stays fails each in turn. The linker diverts the project's
 * own calls here, and those of Jansson, libcurl and libcrypto come through their hooks. */
#include <curl/curl.h>
#include <dlfcn.h>
#include <errno.h>
#include <execinfo.h>
#include <fcntl.h>
#include <jansson.h>
#include <limits.h>
#include <openssl/crypto.h>
#include <pthread.h>
#include <search.h>
#include <stdbool.h>
#include <stdint.h>
#include <stdio.h>
#include <string.h>
#include <sys/mman.h>
#include <unistd.h>
#include <xxhash.h>

enum { FRAMES = 32, OWN_FRAMES = 6, MOST_STACKS = 1 << 15, LEAKED = 99 };

#define WRAPPED(type, name, ...) \
    type __real_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__); \
    type __wrap_##name(__VA_ARGS__)

extern const char __executable_start[], etext[];

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static char armed[PATH_MAX];
static int stack_file;
static uint64_t stacks[MOST_STACKS];
static size_t stack_count;
static void *live; /* a tsearch tree of the blocks that have not been freed */

/* The innermost calls in this program, as offsets, which are the same in every run. */
static uint64_t hash_stack(void) {
    void *frames[FRAMES];
    uintptr_t own[OWN_FRAMES] = {0}, start = (uintptr_t)__executable_start;
    int count = backtrace(frames, FRAMES);
    for (int i = 0, kept = 0; i < count && kept < OWN_FRAMES; i++)
        if ((uintptr_t)frames[i] - start < (uintptr_t)etext - start)
            own[kept++] = (uintptr_t)frames[i] - start;
    return XXH3_64bits(own, sizeof own);
}

static bool is_new(uint64_t stack) {
    for (size_t i = 0; i < stack_count; i++)
        if (stacks[i] == stack)
            return false;
    return true;
}

static __attribute__((noinline)) bool fails(void) {
    int cause = errno;
    pthread_mutex_lock(&lock);
    bool failing = access(armed, F_OK) == 0;
    uint64_t stack = failing ? hash_stack() : 0;
    failing = failing && is_new(stack) && stack_count < MOST_STACKS;
    if (failing && write(stack_file, &stack, sizeof stack) > 0) {
        stacks[stack_count++] = stack;
        unlink(armed);
    }
    pthread_mutex_unlock(&lock);
    errno = failing ? ENOMEM : cause;
    return failing;
}

static int compare_addresses(const void *a, const void *b) {
    return ((uintptr_t)a > (uintptr_t)b) - ((uintptr_t)a < (uintptr_t)b);
}

static void *remember(void *block) {
    pthread_mutex_lock(&lock);
    if (block)
        tsearch(block, &live, compare_addresses);
    pthread_mutex_unlock(&lock);
    return block;
}

static void *forget(void *block) {
    pthread_mutex_lock(&lock);
    tdelete(block, &live, compare_addresses);
    pthread_mutex_unlock(&lock);
    return block;
}

WRAPPED(void *, calloc, size_t count, size_t size) {
    return fails() ? NULL : remember(__real_calloc(count, size));
}

WRAPPED(void *, aligned_alloc, size_t alignment, size_t size) {
    return fails() ? NULL : remember(__real_aligned_alloc(alignment, size));
}

WRAPPED(void *, realloc, void *block, size_t size) {
    return fails() ? NULL : remember(__real_realloc(forget(block), size));
}

WRAPPED(void *, reallocarray, void *block, size_t count, size_t size) {
    return fails() ? NULL : remember(__real_reallocarray(forget(block), count, size));
}

WRAPPED(void, free, void *block) {
    __real_free(forget(block));
}

WRAPPED(void *, mmap, void *place, size_t size, int protection, int flags, int file, off_t offset) {
    return fails() ? MAP_FAILED
                   : remember(__real_mmap(place, size, protection, flags, file, offset));
}

WRAPPED(int, munmap, void *block, size_t size) {
    return __real_munmap(forget(block), size);
}

/* Jansson's lexer doubles a buffer from 32 bytes, and does not check that it could. The server
 * guards against that, and its header on each block takes those sizes past this test. */
static void *allocate_for_jansson(size_t size) {
    bool unchecked = size >= 32 && (size & (size - 1)) == 0;
    return !unchecked && fails() ? NULL : remember(malloc(size));
}

/* libcurl and libcrypto keep some blocks to the end, so theirs are not counted as leaks. */
static void *uncounted_malloc(size_t size) {
    return fails() ? NULL : malloc(size);
}

static char *uncounted_strdup(const char *string) {
    return fails() ? NULL : strdup(string);
}

static void *uncounted_calloc(size_t count, size_t size) {
    return fails() ? NULL : __real_calloc(count, size);
}

static void *allocate_for_libcrypto(size_t size, const char *file, int line) {
    (void)file, (void)line;
    return uncounted_malloc(size);
}

static void divert_downloads(void) {
    CRYPTO_set_mem_functions(allocate_for_libcrypto, NULL, NULL);
    __typeof__(curl_global_init_mem) *start =
        (__typeof__(start))dlsym(dlopen("libcurl.so.4", RTLD_LAZY), "curl_global_init_mem");
    start(CURL_GLOBAL_DEFAULT, uncounted_malloc, __real_free, __real_realloc, uncounted_strdup,
          uncounted_calloc);
}

static void read_stacks(const char *folder) {
    char path[PATH_MAX];
    snprintf(path, sizeof path, "%s/stacks", folder);
    stack_file = open(path, O_RDWR | O_CREAT | O_CLOEXEC, 0600);
    if (stack_file < 0)
        abort();
    stack_count = (size_t)read(stack_file, stacks, sizeof stacks) / sizeof *stacks;
    snprintf(armed, sizeof armed, "%s/armed", folder);
}

/* A command that ends by calling exit frees nothing, and is not checked. */
WRAPPED(int, main, int count, char **words) {
    json_set_alloc_funcs(allocate_for_jansson, __wrap_free);
    if (getenv("HF_ENDPOINT")) /* loading libcurl would slow every other run */
        divert_downloads();
    const char *folder = getenv("TEXTGRAFT_FAULTS");
    if (folder)
        read_stacks(folder);
    int status = __real_main(count, words);
    return live ? LEAKED : status;
}
