/* The journal from which augment resumes. What was read once reads the same again. */
#include "translate/journal.h"

#include "support/fuzz.h"

enum { TEXTS = 4 };

mutator *const mutate = LLVMFuzzerMutate;

static size_t texts_done(const char *path) {
    tg_text paraphrases[TEXTS * TG_PARAPHRASES];
    tg_arena arena = {0};
    tg_journal journal = {0};
    tg_augmentation run = {paraphrases, .texts = TEXTS, .arena = &arena};
    tg_status status = tg_journal_open(&journal, path, 0, &run, NULL);
    tg_journal_close(&journal);
    tg_arena_free(&arena);
    return status == TG_OK ? run.done : 0;
}

void fuzz(tg_text input) {
    const char *path = write_file("journal", input);
    size_t done = texts_done(path);
    require(done <= TEXTS && done == texts_done(path));
}
