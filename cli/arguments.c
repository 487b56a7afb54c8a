#include "arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

/* A flag with a letter has that as its kind. */
typedef enum {
    OPERAND = 1, /* as getopt reports one */
    HELP = 'h',
    OUTPUT = 'o',
    QUIET = 'q',
    SETTING = 128, /* sets the setting of the same name */
    TEXT_COLUMN,
    SET,
    VALID,
    UNLABELED,
    TOP_K,
    FORMAT,
    WORDS,
    PLOT,
    JSON
} flag_kind;

typedef struct {
    const char *name;
    const char *value; /* what help calls it; NULL if the flag takes none */
    flag_kind kind;
    unsigned commands;
    const char *help; /* NULL for the help of the setting */
} flag;

static const flag flags[] = {
    {"output", "MODEL", OUTPUT, TRAIN, "Where to save the model"},
    {"method", "NAME", SETTING, TRAIN},
    {"encoder", "HUB_ID|DIR", SETTING, TRAIN},
    {"valid", "FILE", VALID, TRAIN, "Validation texts; without it, part of DATA is held out"},
    {"unlabeled", "FILE", UNLABELED, TRAIN, "More texts for the word graph; labels are ignored"},
    {"epochs", "N", SETTING, TRAIN},
    {"time", "DURATION", SETTING, TRAIN},
    {"target-precision", "P", SETTING, TRAIN},
    {"seed", "N", SETTING, TRAIN | EMBED},
    {"output", "FILE", OUTPUT, PREDICT | EMBED, "Write to this file, not to standard output"},
    {"top-k", "K", TOP_K, PREDICT, "Also list the K likeliest labels"},
    {"id", "COL", SETTING, PREDICT | EMBED},
    {"format", "FORMAT", FORMAT, PREDICT, "tsv, csv or jsonl; by default -o's extension, or tsv"},
    {"format", "FORMAT", FORMAT, EMBED, "npy, tsv or word2vec; by default -o's extension, or tsv"},
    {"words", NULL, WORDS, EMBED, "Give the vectors of words, not of texts"},
    {"plot", "FILE.svg", PLOT, EMBED, "Draw a t-SNE map of the texts, coloured by label"},
    {"json", NULL, JSON, EVAL | INSPECT, "Print one JSON object"},
    {"text", "COL", TEXT_COLUMN, EVERY_COMMAND,
     "Text column: a name, or a number from 1; repeat it to join several"},
    {"label", "COL", SETTING, EVERY_COMMAND, "Label column: a name, or a number from 1"},
    {"multi-label", NULL, SETTING, EVERY_COMMAND},
    {"encoding", "NAME", SETTING, EVERY_COMMAND},
    {"threads", "N", SETTING, EVERY_COMMAND},
    {"set", "KEY=VALUE", SET, EVERY_COMMAND, "Change one of the settings below; repeatable"},
    {"quiet", NULL, QUIET, EVERY_COMMAND, "Print no notes and no progress"},
    {"help", NULL, HELP, EVERY_COMMAND, "Print this help"},
};

enum { NAME_BYTES = 64, FIRST_LONG_CODE = 256 };

/* A setting is spelt with underscores where its flag has hyphens. */
static void spell_as_setting(char setting[NAME_BYTES], const char *name, size_t size) {
    snprintf(setting, NAME_BYTES, "%.*s", (int)size, name);
    for (char *hyphen = setting; (hyphen = strchr(hyphen, '-'));)
        *hyphen = '_';
}

/* ---- Parsing ---- */

typedef struct {
    const command *chosen;
    invocation *call;
    size_t operand_count;
    char text_columns[8192]; /* one a line; the setting refuses what would not fit */
} parser;

static tg_status set(invocation *call, const char *name, size_t size, const char *value,
                     tg_error *error) {
    char setting[NAME_BYTES];
    spell_as_setting(setting, name, size);
    CHECK(tg_options_set(call->options, setting, value, error));
    if (strcmp(setting, "threads") == 0)
        call->threads = (int)strtod(value, NULL);
    if (strcmp(setting, "id") == 0)
        call->with_ids = *value;
    return TG_OK;
}

static tg_status set_pair(invocation *call, const char *pair, tg_error *error) {
    const char *equals = strchr(pair, '=');
    if (!equals)
        return fail(error, TG_ERROR_ARGUMENT, "--set takes KEY=VALUE, not '%s'", pair);
    return set(call, pair, (size_t)(equals - pair), equals + 1, error);
}

static tg_status add_text_column(parser *state, const char *column, tg_error *error) {
    size_t used = strlen(state->text_columns);
    snprintf(state->text_columns + used, sizeof state->text_columns - used, "%s%s",
             used ? "\n" : "", column);
    return tg_options_set(state->call->options, "text", state->text_columns, error);
}

static tg_status set_top_k(invocation *call, const char *value, tg_error *error) {
    char *end;
    long long count = strtoll(value, &end, 10);
    if (*end || count < 1)
        return fail(error, TG_ERROR_ARGUMENT, "--top-k must be an integer from 1, not '%s'", value);
    call->top_k = (size_t)count;
    return TG_OK;
}

static tg_status add_operand(parser *state, const char *word, tg_error *error) {
    if (state->operand_count == state->chosen->most_operands)
        return fail(error, TG_ERROR_ARGUMENT, "unexpected '%s'; usage: textgraft %s %s", word,
                    state->chosen->name, state->chosen->synopsis);
    state->call->operands[state->operand_count++] = word;
    return TG_OK;
}

static tg_status apply(parser *state, const flag *given, const char *value, tg_error *error) {
    invocation *call = state->call;
    switch (given->kind) {
    case OPERAND:
        return add_operand(state, value, error);
    case SETTING:
        return set(call, given->name, strlen(given->name), given->value ? value : "true", error);
    case TEXT_COLUMN:
        return add_text_column(state, value, error);
    case SET:
        return set_pair(call, value, error);
    case TOP_K:
        return set_top_k(call, value, error);
    case OUTPUT:
        call->output = value;
        break;
    case VALID:
        call->valid = value;
        break;
    case UNLABELED:
        call->unlabeled = value;
        break;
    case FORMAT:
        call->format = value;
        break;
    case PLOT:
        call->plot = value;
        break;
    case WORDS:
        call->words = true;
        break;
    case JSON:
        call->json = true;
        break;
    case QUIET:
        call->quiet = true;
        break;
    case HELP:
        call->help = true;
        break;
    }
    return TG_OK;
}

static const flag *find_flag(const command *chosen, int code) {
    static const flag operand = {.kind = OPERAND};
    if (code >= FIRST_LONG_CODE)
        return &flags[code - FIRST_LONG_CODE];
    for (size_t i = 0; i < COUNT(flags); i++)
        if ((int)flags[i].kind == code && flags[i].commands & chosen->bit)
            return &flags[i];
    return code == OPERAND ? &operand : NULL;
}

tg_status parse_arguments(const command *chosen, int count, char **words, invocation *call,
                          tg_error *error) {
    struct option accepted[COUNT(flags) + 1] = {{0}}, *next = accepted;
    for (size_t i = 0; i < COUNT(flags); i++)
        if (flags[i].commands & chosen->bit)
            *next++ = (struct option){flags[i].name, flags[i].value != NULL, NULL,
                                      FIRST_LONG_CODE + (int)i};

    parser state = {chosen, call};
    for (int code, at = 1; (code = getopt_long(count, words, "-:ho:q", accepted, NULL)) != -1;
         at = optind) {
        const flag *given = find_flag(chosen, code);
        bool names_output = given && (given->kind == OUTPUT || given->kind == PLOT);
        if (code == ':' || (names_output && !*optarg))
            return fail(error, TG_ERROR_ARGUMENT, "%s needs a value", words[at]);
        if (!given)
            return fail(error, TG_ERROR_ARGUMENT, "unknown option '%s'; see 'textgraft %s --help'",
                        words[at], chosen->name);
        CHECK(apply(&state, given, optarg, error));
    }
    while (optind < count) /* after "--" */
        CHECK(add_operand(&state, words[optind++], error));
    if (state.operand_count < chosen->fewest_operands && !call->help)
        return fail(error, TG_ERROR_ARGUMENT, "a file is missing; usage: textgraft %s %s",
                    chosen->name, chosen->synopsis);
    return TG_OK;
}

/* ---- Help ---- */

enum { HELP_INDENT = 28, HELP_WIDTH = 100 };

/* Prints a term, and beside it its help, wrapped. A setting adds its choices. */
static void print_entry(const char *term, const char *help, const tg_option_info *setting) {
    char text[1024];
    const char *choices = setting ? setting->choices : NULL;
    snprintf(text, sizeof text, "%s%s%s", help, choices ? ": " : "", choices ? choices : "");
    int column = printf("  %s", term);
    for (const char *word = text; *word; word += strspn(word, " ")) {
        int size = (int)strcspn(word, " ");
        if (word == text ? column >= HELP_INDENT - 1 : column + size >= HELP_WIDTH) {
            putchar('\n');
            column = 0;
        }
        column +=
            printf("%*s%.*s", column < HELP_INDENT ? HELP_INDENT - column : 1, "", size, word);
        word += size;
    }
    putchar('\n');
}

static const tg_option_info *setting_of(const flag *entry) {
    char name[NAME_BYTES];
    spell_as_setting(name, entry->name, strlen(entry->name));
    const tg_option_info *info;
    for (size_t i = 0; (info = tg_option_at(i)) && strcmp(info->name, name) != 0; i++)
        continue;
    return info;
}

static void print_flag(const flag *entry) {
    const tg_option_info *setting = setting_of(entry);
    char letter[] = {'-', (char)entry->kind, ',', '\0'}, term[2 * NAME_BYTES];
    snprintf(term, sizeof term, "%3s --%s %s", entry->kind < SETTING ? letter : "", entry->name,
             entry->value ? entry->value : "");
    if (entry->help || setting)
        print_entry(term, entry->help ? entry->help : setting->help, setting);
}

static bool lists_group(const command *chosen, const char *group) {
    return chosen->setting_groups ? strstr(chosen->setting_groups, group) != NULL
                                  : strcmp(group, "map") != 0;
}

static void print_settings(const command *chosen) {
    const char *group = "";
    const tg_option_info *info;
    for (size_t i = 0; (info = tg_option_at(i)); i++) {
        if (!lists_group(chosen, info->group))
            continue;
        if (strcmp(info->group, group) != 0)
            printf("\nSettings and their defaults: %s\n", info->group);
        group = info->group;
        char term[256];
        snprintf(term, sizeof term, "%s=%s", info->name, info->initial);
        print_entry(term, info->help, info);
    }
}

void print_help(const command *chosen) {
    printf("Usage: textgraft %s %s [OPTION]...\n\n%s.\n%s\n\nOptions\n", chosen->name,
           chosen->synopsis, chosen->summary, chosen->details);
    for (size_t i = 0; i < COUNT(flags); i++)
        if (flags[i].commands & chosen->bit)
            print_flag(&flags[i]);
    print_settings(chosen);
}
