#include "arguments.h"

#include <getopt.h>
#include <stdlib.h>
#include <string.h>

typedef enum {
    SETTING, /* sets the setting of the same name */
    TEXT_COLUMN,
    SET,
    /* These fill a member of the invocation: */
    SWITCH,      /* a bool */
    WORD,        /* a string */
    DESTINATION, /* a string that may not be empty */
    WHOLE        /* a size_t from 1 */
} flag_kind;

typedef struct {
    const char *name;
    const char *value; /* what help calls it; NULL if the flag takes none */
    unsigned commands;
    flag_kind kind;
    size_t member;    /* its offset in the invocation */
    const char *help; /* NULL for the help of the setting */
    char letter;
} flag;

#define INTO(member) offsetof(invocation, member)

static const flag flags[] = {
    {"output", "MODEL", TRAIN | DISTILL, DESTINATION, INTO(output), "Where to save the model", 'o'},
    {"method", "NAME", TRAIN | AUDIT, SETTING},
    {"encoder", "HUB_ID|DIR", TRAIN | AUDIT, SETTING},
    {"valid", "FILE", TRAIN | DISTILL, WORD, INTO(valid),
     "Validation texts; without it, part of DATA is held out"},
    {"unlabeled", "FILE", TRAIN, WORD, INTO(unlabeled),
     "More texts for the word graph; labels are ignored"},
    {"unlabeled", "FILE", DISTILL, WORD, INTO(unlabeled), "Texts for the teacher to label"},
    {"unlabeled", "FILE", AUDIT, WORD, INTO(unlabeled),
     "List the texts of FILE most worth labelling, in place of doubtful labels"},
    {"limit", "N", AUDIT, WHOLE, INTO(limit), "Most rows; by default all, or 100 with --unlabeled"},
    {"epochs", "N", TRAIN, SETTING},
    {"time", "DURATION", TRAIN | AUDIT, SETTING},
    {"resume", NULL, TRAIN, SETTING},
    {"target-precision", "P", TRAIN | DISTILL, SETTING},
    {"seed", "N", TRAIN | EMBED | AUDIT | DISTILL | AUGMENT, SETTING},
    {"output", "FILE", PREDICT | EMBED | EXPLAIN | AUDIT | AUGMENT, DESTINATION, INTO(output),
     "Write to this file, not to standard output", 'o'},
    {"top-k", "K", PREDICT, WHOLE, INTO(top_k), "Also list the K likeliest labels"},
    {"id", "COL", PREDICT | EMBED | EXPLAIN | AUDIT | AUGMENT, SETTING},
    {"format", "FORMAT", PREDICT | AUDIT, WORD, INTO(format),
     "tsv, csv or jsonl; by default -o's extension, or tsv"},
    {"format", "FORMAT", EMBED, WORD, INTO(format),
     "npy, tsv or word2vec; by default -o's extension, or tsv"},
    {"format", "FORMAT", AUGMENT, WORD, INTO(format),
     "jsonl, csv or tsv; by default -o's extension, or jsonl"},
    {"translator", "HUB_ID|DIR", AUGMENT, SETTING},
    {"words", NULL, EMBED, SWITCH, INTO(words), "Give the vectors of words, not of texts"},
    {"plot", "FILE.svg", EMBED, DESTINATION, INTO(plot),
     "Draw a t-SNE map of the texts, coloured by label"},
    {"class", "LABEL", EXPLAIN, WORD, INTO(class_name),
     "Explain this label, not the predicted one"},
    {"trials", "N", EXPLAIN, WHOLE, INTO(trials),
     "Most times to classify each text; by default as suits the model and the text"},
    {"report", "FILE.html", EVAL, DESTINATION, INTO(page),
     "Also write a page with the confusion matrix and its texts, curves and a map"},
    {"json", NULL, EVAL | INSPECT, SWITCH, INTO(json), "Print one JSON object"},
    {"json", NULL, EXPLAIN, SWITCH, INTO(json), "Print a line of JSON for each record"},
    {"port", "N", SERVE, WORD, INTO(port), "8080 by default; 0 takes any that is free"},
    {"host", "ADDRESS", SERVE, WORD, INTO(host),
     "Where to listen: 127.0.0.1 by default, or 0.0.0.0 to let other machines in"},
    {"allow-host", "NAMES", SERVE, WORD, INTO(allowed_hosts),
     "Names that clients may use for the server, such as a proxy's, joined by commas"},
    {"max-body", "BYTES", SERVE, WHOLE, INTO(max_body), "Longest request; 4194304 by default"},
    {"max-connections", "N", SERVE, WHOLE, INTO(max_connections),
     "Most connections open at once; 512 by default"},
    {"idle-timeout", "SECONDS", SERVE, WHOLE, INTO(idle_timeout),
     "Close a connection that is silent for this long; 30 by default"},
    {"text", "COL", READERS, TEXT_COLUMN,
     .help = "Text column: a name, or a number from 1; repeat it to join several"},
    {"label", "COL", READERS, SETTING, .help = "Label column: a name, or a number from 1"},
    {"multi-label", NULL, READERS, SETTING},
    {"encoding", "NAME", READERS, SETTING},
    {"device", "NAME", ~INSPECT, SETTING},
    {"threads", "N", EVERY_COMMAND, SETTING},
    {"set", "KEY=VALUE", READERS, SET, .help = "Change one of the settings below; repeatable"},
    {"quiet", NULL, EVERY_COMMAND, SWITCH, INTO(quiet), "Print no notes and no progress", 'q'},
    {"help", NULL, EVERY_COMMAND, SWITCH, INTO(help), "Print this help", 'h'},
};

enum { NAME_BYTES = 64 };
enum { OPERAND_CODE = 1, FIRST_LONG_CODE = 256 }; /* what getopt returns, besides letters */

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

static tg_status set_whole(const flag *given, const char *value, size_t *number, tg_error *error) {
    char *end;
    long long parsed = strtoll(value, &end, 10);
    if (*end || parsed < 1)
        return fail(error, TG_ERROR_ARGUMENT, "--%s must be an integer from 1, not '%s'",
                    given->name, value);
    *number = (size_t)parsed;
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
    void *member = (char *)call + given->member;
    switch (given->kind) {
    case SETTING:
        return set(call, given->name, strlen(given->name), given->value ? value : "true", error);
    case TEXT_COLUMN:
        return add_text_column(state, value, error);
    case SET:
        return set_pair(call, value, error);
    case WHOLE:
        return set_whole(given, value, member, error);
    case SWITCH:
        *(bool *)member = true;
        break;
    case WORD:
    case DESTINATION:
        *(const char **)member = value;
        break;
    }
    return TG_OK;
}

static const flag *find_flag(const command *chosen, int code) {
    if (code >= FIRST_LONG_CODE)
        return &flags[code - FIRST_LONG_CODE];
    for (size_t i = 0; i < COUNT(flags); i++)
        if (flags[i].letter == code && flags[i].commands & chosen->bit)
            return &flags[i];
    return NULL;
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
        if (code == ':' || (given && given->kind == DESTINATION && !*optarg))
            return fail(error, TG_ERROR_ARGUMENT, "%s needs a value", words[at]);
        if (!given && code != OPERAND_CODE)
            return fail(error, TG_ERROR_ARGUMENT, "unknown option '%s'; see 'textgraft %s --help'",
                        words[at], chosen->name);
        CHECK(given ? apply(&state, given, optarg, error) : add_operand(&state, optarg, error));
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
    const tg_option_info *setting = entry->kind == SETTING ? setting_of(entry) : NULL;
    char letter[] = {'-', entry->letter, ',', '\0'}, term[2 * NAME_BYTES];
    snprintf(term, sizeof term, "%3s --%s %s", entry->letter ? letter : "", entry->name,
             entry->value ? entry->value : "");
    if (entry->help || setting)
        print_entry(term, entry->help ? entry->help : setting->help, setting);
}

static bool lists_group(const command *chosen, const char *group) {
    return chosen->setting_groups ? strstr(chosen->setting_groups, group) != NULL
                                  : !strstr("map translate", group);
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
