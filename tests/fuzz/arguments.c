/* A command line, one word a line, and the settings that have a syntax of their own. Nothing is
 * run, since the words could name any file or host. */
#include "../../cli/arguments.h"

#include <getopt.h>

#include "method/neural/double_mix.h"
#include "support/fuzz.h"
#include "translate/round_trip.h"

enum { MOST_WORDS = 16, ENCODER_LAYERS = 6 };

mutator *const mutate = LLVMFuzzerMutate;

/* Each setting can be written as a model stores it, and read back. */
static void write_and_read(tg_options *options) {
    char text[TG_OPTION_TEXT_BYTES];
    const tg_option_info *info;
    for (size_t i = 0; (info = tg_option_at(i)); i++) {
        if (!tg_options_given(options, info->name))
            continue;
        tg_options_format(options, i, text);
        require(tg_options_set(options, info->name, text, NULL) == TG_OK);
    }
}

void fuzz(tg_text input) {
    static const command *const commands[] = {&train_command, &predict_command, &serve_command};
    char *line = strndup(input.data, input.size), *rest = line, *words[MOST_WORDS + 1] = {0};
    require(line);
    int count = 0;
    while (rest && count < MOST_WORDS)
        words[count++] = strsep(&rest, "\n");
    invocation call = {0};
    tg_error error;
    require(tg_options_new(&call.options, NULL) == TG_OK);
    optind = 0;
    parse_arguments(commands[strlen(line) % COUNT(commands)], count, words, &call, &error);
    write_and_read(call.options);
    (void)!tg_itinerary_read(call.options, &(tg_itinerary){0}, NULL);
    (void)!tg_double_mix_plan(&(tg_double_mix){0}, call.options, ENCODER_LAYERS, NULL);
    tg_options_free(call.options);
    free(line);
}
