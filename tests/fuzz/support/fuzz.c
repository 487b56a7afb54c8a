#include "fuzz.h"

#include <getopt.h>
#include <signal.h>
#include <stdio.h>
#include <string.h>
#include <sys/time.h>
#include <unistd.h>

#include "base/file.h"
#include "base/span.h"

enum { CPU_SECONDS_PER_INPUT = 10, MOST_WORDS = 32, PAGE = 4096 };

/* ---- libFuzzer's entries ---- */

int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size);
size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed);

static void give_up(int number) {
    (void)number;
    abort();
}

/* libFuzzer's own time limit follows the clock, so it goes off on a busy machine. */
int LLVMFuzzerTestOneInput(const uint8_t *bytes, size_t size) {
    signal(SIGPROF, give_up);
    setitimer(ITIMER_PROF, &(struct itimerval){.it_value.tv_sec = CPU_SECONDS_PER_INPUT}, NULL);
    fuzz((tg_text){(const char *)bytes, size});
    setitimer(ITIMER_PROF, &(struct itimerval){0}, NULL);
    return 0;
}

size_t LLVMFuzzerCustomMutator(uint8_t *bytes, size_t size, size_t room, unsigned seed) {
    srand48(seed);
    return mutate(bytes, size, room);
}

/* ---- Files ---- */

tg_status __real_tg_file_map(const char *path, tg_text *bytes, tg_error *error);
tg_status __wrap_tg_file_map(const char *path, tg_text *bytes, tg_error *error);
void __real_tg_file_unmap(tg_text *bytes);
void __wrap_tg_file_unmap(tg_text *bytes);

/* AddressSanitizer sees a read past the end of an allocation, but not of a mapped file. */
tg_status __wrap_tg_file_map(const char *path, tg_text *bytes, tg_error *error) {
    tg_text mapped;
    void *copy;
    TG_CHECK(__real_tg_file_map(path, &mapped, error));
    require(posix_memalign(&copy, PAGE, mapped.size) == 0);
    *bytes = (tg_text){memcpy(copy, mapped.data, mapped.size), mapped.size};
    __real_tg_file_unmap(&mapped);
    return TG_OK;
}

void __wrap_tg_file_unmap(tg_text *bytes) {
    free((void *)bytes->data);
    *bytes = (tg_text){0};
}

const char *write_file(const char *name, tg_text bytes) {
    unlink(name); /* truncating instead makes some file systems wait for the disk */
    FILE *file = fopen(name, "wb");
    require(file && fwrite(bytes.data, 1, bytes.size, file) == bytes.size && fclose(file) == 0);
    return name;
}

/* ---- The product ---- */

bool run_words(const char *const *words) {
    const char *line[MOST_WORDS + 1] = {"textgraft"};
    int count = 1;
    for (; *words; words++) {
        require(count < MOST_WORDS);
        line[count++] = *words;
    }
    optind = 0;
    return command_main(count, (char **)line) == 0;
}

const tg_model *saved_model(const char *path, tg_model **kept) {
    require(*kept || tg_model_load(path, kept, NULL) == TG_OK);
    return *kept;
}

const tg_text *sample_texts(void) {
    static const char *const strings[SAMPLE_COUNT] = {
        "", "ba de fi parcel refund 2024",
        " Can’t log in:\tＬＯＧＩＮ é e\xcc\x81 包裹 👍🏽 ?!",
        "zzqx\xff <s> [CLS]</s><mask>", "Bo da. Fe go. ba be bi bo da de di do fa fe fi fo ga ge"};
    static tg_text texts[SAMPLE_COUNT];
    for (size_t i = 0; i < SAMPLE_COUNT; i++)
        texts[i] = tg_span(strings[i]);
    return texts;
}

static void embed(const tg_embedder *embedder, const tg_text *texts, size_t count) {
    float *vectors = tg_allocate(count, tg_embedder_width(embedder) * sizeof *vectors + 1);
    tg_embed(embedder, texts, count, 1, vectors, NULL);
    free(vectors);
}

void use_model(const tg_model *model, const tg_text *texts, size_t count) {
    size_t classes = tg_model_class_count(model);
    tg_prediction *predictions = tg_allocate(count, sizeof *predictions);
    float *probabilities = tg_allocate(count * classes, sizeof *probabilities);
    if (tg_predict(model, texts, count, 1, predictions, probabilities, NULL) == TG_OK) {
        for (size_t i = 0; i < count; i++)
            require((size_t)predictions[i].label < classes);
        for (size_t i = 0; i < count * classes; i++)
            require(probabilities[i] >= 0 && probabilities[i] <= 1);
    }
    free(predictions);
    free(probabilities);
    embed(tg_model_embedder(model), texts, count);
}
