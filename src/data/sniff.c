/* Any lines at all are valid as plain lines. So where nothing says that the input is a table (its
 * extension, the settings, a need for labels), it takes clear evidence to read it as one. */
#include "data/sniff.h"

#include "data/fasttext.h"
#include "data/header.h"
#include "data/jsonl.h"

enum { FIRST_LINES = 50, UNIFORM_ROWS = 3 };

/* Those that are rarer in prose come first, and win ties. */
static const char SEPARATORS[] = "\t|;,";

static bool has_extension(const char *path, const char *extensions) {
    tg_text name = tg_span(path);
    if (name.size > 3 && tg_same_name(tg_span(tg_end(name) - 3), tg_span(".gz")))
        name.size -= 3;
    const char *dot = memrchr(name.data, '.', name.size);
    return dot && tg_is_listed(tg_between(dot + 1, tg_end(name)), extensions, " ");
}

static bool table_is_demanded(const tg_options *options) {
    return tg_is(options->input_format, "csv") || tg_is(options->input_format, "tsv") ||
           *options->separator || tg_is(options->header, "yes");
}

static bool table_is_expected(const tg_input *input) {
    const tg_options *options = input->options;
    bool names_a_column = *options->text || (*options->label && input->use != TG_LABELS_IGNORED) ||
                          (*options->id && input->source.streaming);
    return table_is_demanded(options) || names_a_column || input->use == TG_LABELS_REQUIRED ||
           has_extension(input->path, "csv tsv tab psv");
}

static tg_status skip_lines(tg_input *input, tg_error *error) {
    tg_text line = tg_span("");
    for (int64_t i = 0; i < input->options->skip_lines && line.data; i++) {
        TG_CHECK(tg_source_line(&input->source, &input->cursor, true, &line, error));
        input->source.needed_from = input->cursor.offset;
    }
    return TG_OK;
}

/* What the first lines that are not blank look like. */
typedef struct {
    size_t lines, fasttext_lines;
    bool json;
    char declared_separator; /* by Excel's first line, "sep=;" */
    tg_cursor after_first;
} opening;

static char declared_separator(tg_text line) {
    if (line.size == strlen("\"sep=;\"") && *line.data == '"')
        line = (tg_text){line.data + 1, line.size - 2};
    bool declares = line.size >= strlen("sep=;") && tg_starts_with(line, "sep=") &&
                    tg_count_byte(line, line.data[4]) == line.size - 4;
    return (char)(declares && (unsigned char)line.data[4] < 0x80 ? line.data[4] : 0);
}

static tg_status read_opening(tg_input *input, opening *found, tg_error *error) {
    tg_cursor at = input->cursor;
    uint64_t stop = at.offset + TG_SAMPLE_BYTES;
    bool blank_is_record = !table_is_expected(input);
    while (found->lines < FIRST_LINES && at.offset < stop) {
        tg_text line;
        size_t awaited = found->declared_separator ? 2 : 1;
        bool wait = blank_is_record && !found->lines ? at.line == input->cursor.line
                                                     : found->lines < awaited;
        TG_CHECK(tg_source_line(&input->source, &at, wait, &line, error));
        if (!line.data)
            break;
        if (!tg_trim(line).size)
            continue;
        if (!found->lines++) {
            found->json = tg_looks_like_json(line);
            found->declared_separator = declared_separator(line);
            found->after_first = at;
        }
        found->fasttext_lines += tg_looks_like_fasttext(line);
    }
    return TG_OK;
}

static tg_status list_separators(const tg_options *options, char declared,
                                 char list[sizeof SEPARATORS], tg_error *error) {
    const char *given = options->separator;
    if (tg_is(given, "tab") || tg_is(given, "\\t") ||
        (!*given && tg_is(options->input_format, "tsv")))
        given = "\t";
    if (strlen(given) > 1 || strpbrk(given, "\"\r\n") || (unsigned char)*given >= 0x80)
        return tg_fail(
            error, TG_ERROR_ARGUMENT,
            "separator must be 'tab' or one ASCII character other than a quote, not '%s'", given);
    if (*given || declared)
        list[0] = (char)(*given ? *given : declared);
    else
        memcpy(list, SEPARATORS, sizeof SEPARATORS);
    return TG_OK;
}

static bool is_uniform(const tg_survey *survey) {
    return survey->width >= 2 && survey->regular == survey->rows && survey->rows >= UNIFORM_ROWS;
}

static tg_status survey_separators(tg_input *input, const char *separators, bool expected,
                                   tg_survey *best, tg_error *error) {
    for (const char *separator = separators; *separator; separator++) {
        tg_survey survey;
        TG_CHECK(tg_survey_table(input, *separator, expected, &survey, error));
        if (separator == separators || tg_survey_beats(&survey, best))
            *best = survey;
        /* A header with tabs over rows that agree leaves no doubt, and each survey takes time. */
        if (*separator == '\t' && survey.names >= 2 && is_uniform(&survey))
            break;
    }
    return TG_OK;
}

static bool is_mostly_regular(const tg_survey *survey) {
    return survey->rows >= UNIFORM_ROWS && 3 * survey->regular > 2 * survey->rows;
}

/* "id,text" is a header; "Question, please" and "text" are lines. */
static bool is_evidently_table(const tg_survey *survey) {
    bool rows_agree = 2 * survey->divided > survey->rows;
    if (survey->width < 2 || !rows_agree)
        return false;
    if (survey->names >= 2 && !survey->rows_above)
        return !survey->top_spaced || survey->asked_for || is_uniform(survey);
    if (survey->names >= 2)
        return is_mostly_regular(survey);
    if (survey->names && !survey->top_spaced)
        return !survey->rows_above || is_uniform(survey);
    if (survey->names_text && !survey->top_spaced)
        return is_mostly_regular(survey);
    return survey->separator == '\t' && is_uniform(survey);
}

/* A file of bare texts may be called .csv too, and its commas then divide nothing. */
static bool is_one_column(const tg_input *input, const tg_survey *survey) {
    if (survey->names || survey->width < 2)
        return survey->width < 2;
    bool sentences = input->use != TG_LABELS_REQUIRED && !*input->options->text &&
                     2 * survey->spaced > survey->divided;
    return sentences || 3 * survey->divided < 2 * survey->rows;
}

static tg_status use_format(tg_input *input, tg_format format, tg_profile *profile,
                            tg_error *error) {
    input->format = format;
    input->named = format != TG_LINES;
    if (format == TG_FASTTEXT)
        TG_CHECK(tg_header_add(&input->header, tg_span("label"), error));
    if (format != TG_JSONL)
        TG_CHECK(tg_header_add(&input->header, tg_span(input->named ? "text" : ""), error));
    return format == TG_JSONL ? tg_profile_input(profile, input, false, error) : TG_OK;
}

static tg_status use_table(tg_input *input, tg_survey survey, bool separator_known,
                           tg_profile *profile, tg_error *error) {
    if (!separator_known && is_one_column(input, &survey)) {
        survey.width = 1;
        survey.separator = has_extension(input->path, "tsv tab") ? '\t' : ',';
        if (!survey.names) {
            survey.top = input->cursor;
            survey.rows_above = 0;
        }
    }
    if (survey.width >= TG_COLUMN_LIMIT)
        return tg_fail_at(error, input->source.name, survey.top.line,
                          "the table has %d columns or more; keep only those that are needed",
                          TG_COLUMN_LIMIT);
    input->format = TG_TABLE;
    tg_table_init(&input->table, survey.separator, input->options);
    return tg_settle_header(input, &survey, profile, error);
}

/* Input that is read as plain lines may yet have been meant as a table. */
static void note_doubts(const tg_input *input, const tg_survey *survey) {
    if (is_uniform(survey) && !survey->spaced)
        tg_note(input->monitor,
                "%s: each line is read as one text, though '%c' divides them all alike; for a "
                "table, pass --set input_format=csv",
                input->source.name, survey->separator);
    else if ((survey->names || survey->names_text) && !survey->rows_above && !survey->top_spaced)
        tg_note(input->monitor,
                "%s: line %zu is read as a text; if it is a header, pass --set header=yes",
                input->source.name, survey->top.line);
}

static tg_status sniff_table(tg_input *input, const opening *first, tg_profile *profile,
                             tg_error *error) {
    char separators[sizeof SEPARATORS] = "";
    TG_CHECK(list_separators(input->options, first->declared_separator, separators, error));
    if (first->declared_separator)
        input->cursor = first->after_first;
    bool expected = first->declared_separator || table_is_expected(input);
    tg_survey survey = {0};
    TG_CHECK(survey_separators(input, separators, expected, &survey, error));

    bool fasttext = first->fasttext_lines && 4 * first->fasttext_lines >= first->lines;
    if (fasttext && !survey.names && !table_is_demanded(input->options))
        return use_format(input, TG_FASTTEXT, profile, error);
    if (expected || is_evidently_table(&survey))
        return use_table(input, survey, !separators[1], profile, error);
    note_doubts(input, &survey);
    return use_format(input, TG_LINES, profile, error);
}

tg_status tg_sniff(tg_input *input, tg_profile *profile, tg_error *error) {
    const char *format = input->options->input_format;
    input->cursor = (tg_cursor){.line = 1};
    TG_CHECK(skip_lines(input, error));
    if (tg_is(format, "lines"))
        return use_format(input, TG_LINES, profile, error);
    if (tg_is(format, "fasttext"))
        return use_format(input, TG_FASTTEXT, profile, error);
    opening first = {0};
    TG_CHECK(read_opening(input, &first, error));
    bool json = first.json || has_extension(input->path, "jsonl ndjson json");
    if (tg_is(format, "jsonl") || (json && !table_is_demanded(input->options)))
        return use_format(input, TG_JSONL, profile, error);
    return sniff_table(input, &first, profile, error);
}
