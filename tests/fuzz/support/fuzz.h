/* What the harnesses share. They run in an empty folder, which is theirs to write in. */
#pragma once

#include <stdint.h>
#include <stdlib.h>

#include "base/memory.h"
#include "store/archive.h"

/* ---- Each harness defines these ---- */

void fuzz(tg_text input);

/* Changes an input in place, to at most `room` bytes, and returns its size. */
typedef size_t mutator(uint8_t *bytes, size_t size, size_t room);
extern mutator *const mutate;

/* ---- Mutators ---- */

/* libFuzzer's own, which knows nothing of the format. */
mutator LLVMFuzzerMutate;
/* These keep most inputs well-formed, so that they get past the syntax. */
mutator mutate_json, mutate_safetensors;

/* ---- Running the product ---- */

/* A broken promise ends the run, and libFuzzer keeps the input. */
#define require(condition) ((condition) ? (void)0 : abort())

/* Returns the name. */
const char *write_file(const char *name, tg_text bytes);

/* cli/main.c's main. */
int command_main(int count, char **words);
/* The words follow the program's name, and NULL ends them. True if the command succeeds. */
bool run_words(const char *const *words);
#define run_command(...) run_words((const char *[]){__VA_ARGS__, NULL})

#define SAVED_MODELS FIXTURES "/models/0.1.0/"
/* Loaded once, and kept in `*kept`. */
const tg_model *saved_model(const char *path, tg_model **kept);

enum { SAMPLE_COUNT = 5 };
/* Texts of several scripts and lengths, some with words that the fixtures know. */
const tg_text *sample_texts(void);

/* Classifies and embeds the texts. Scores that are given must be probabilities. */
void use_model(const tg_model *model, const tg_text *texts, size_t count);

/* Opens the file, and reads all of each array that it claims to hold. */
typedef tg_status archive_opener(const char *path, tg_archive **out, tg_error *error);
void read_arrays(archive_opener *open_archive, tg_text file);
