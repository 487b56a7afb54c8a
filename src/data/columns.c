#include "data/columns.h"

#include "data/lookup.h"
#include "data/paraphrases.h"

/* A column rivals the best one for the text if its prose score is at least this share of it. */
static const double RIVAL_SHARE = 0.4, NAMED_RIVAL_SHARE = 0.15;

typedef struct {
    tg_input *input;
    const tg_header *header;
    tg_profile *profile;
    tg_choice *choice;
} chooser;

static tg_column_role role_of(const chooser *c, size_t column) {
    return tg_suggested_role(tg_span(c->header->names[column]));
}

bool tg_is_text_column(const tg_choice *choice, size_t column) {
    for (size_t i = 0; i < choice->text_count; i++)
        if (choice->text[i] == column)
            return true;
    return false;
}

static bool could_be_text(const chooser *c, size_t column) {
    return column != c->choice->label && !tg_holds_paraphrases(c->header, c->choice, column);
}

static bool is_free(const chooser *c, size_t column) {
    return could_be_text(c, column) && column != c->choice->id &&
           !tg_is_text_column(c->choice, column);
}

/* ---- The settings ---- */

static tg_status apply_settings(const chooser *c, tg_error *error) {
    const tg_options *options = c->input->options;
    tg_choice *choice = c->choice;
    for (tg_text rest = tg_span(options->text), name; tg_take_piece(&rest, tg_span("\n"), &name);) {
        if (choice->text_count == TG_TEXT_COLUMN_LIMIT)
            return tg_fail(error, TG_ERROR_ARGUMENT, "--text takes at most %d columns",
                           TG_TEXT_COLUMN_LIMIT);
        TG_CHECK(
            tg_find_column(c->input, name, "--text", &choice->text[choice->text_count], error));
        choice->text_count++;
    }
    if (c->input->use != TG_LABELS_IGNORED && *options->label)
        TG_CHECK(
            tg_find_column(c->input, tg_span(options->label), "--label", &choice->label, error));
    if (c->input->source.streaming && *options->id)
        TG_CHECK(tg_find_column(c->input, tg_span(options->id), "--id", &choice->id, error));
    if (tg_is_text_column(choice, choice->label))
        return tg_fail(error, TG_ERROR_ARGUMENT, "--text and --label name the same column, '%s'",
                       options->label);
    return TG_OK;
}

/* ---- The model's columns ---- */

/* A number means the same column only in a file that has no header either. */
static size_t find_preferred(const chooser *c, tg_text name) {
    if (!c->input->named)
        return tg_column_numbered(c->header, name);
    tg_column_list named = tg_columns_named(c->header, name);
    return named.count == 1 ? named.first : TG_NONE;
}

static size_t best_prose(const chooser *c, bool named_only) {
    size_t best = TG_NONE;
    for (size_t i = 0; i < c->header->count; i++) {
        if (!could_be_text(c, i) || (named_only && role_of(c, i) != TG_ROLE_TEXT))
            continue;
        if (best == TG_NONE || tg_prose_score(c->profile, i) > tg_prose_score(c->profile, best))
            best = i;
    }
    return best;
}

static bool rivals(const chooser *c, size_t column, size_t best, double share) {
    return tg_prose_score(c->profile, column) >= share * tg_prose_score(c->profile, best);
}

static void prefer_text(const chooser *c) {
    tg_choice *choice = c->choice;
    tg_text rest = tg_span(c->input->preferred.text), name;
    size_t best = best_prose(c, false);
    while (choice->text_count < TG_TEXT_COLUMN_LIMIT &&
           tg_take_piece(&rest, tg_span("\n"), &name)) {
        size_t column = find_preferred(c, name);
        if (column == TG_NONE || column == choice->label ||
            (!c->input->named && !rivals(c, column, best, NAMED_RIVAL_SHARE / 2))) {
            if (strchr(c->input->preferred.text, '\n') && c->header->count > 1)
                tg_note(c->input->monitor, "%s: lacks the model's text column '%.*s'",
                        c->input->source.name, TG_EXCERPT(name));
            choice->text_count = 0;
            return;
        }
        choice->text[choice->text_count++] = column;
    }
}

/* ---- The label ---- */

static bool varies(const chooser *c, size_t column) {
    return c->profile->columns[column].distinct >= 2;
}

/* The free column called "label" or "labels", or TG_NONE. */
static size_t plain_label(const chooser *c) {
    for (size_t i = 0; i < c->header->count; i++)
        if (is_free(c, i) && tg_is_listed(tg_span(c->header->names[i]), "label labels", " "))
            return i;
    return TG_NONE;
}

static size_t preferred_label(const chooser *c) {
    size_t column = find_preferred(c, tg_span(c->input->preferred.label));
    if (column == TG_NONE || !is_free(c, column))
        return TG_NONE;
    return c->input->named || column != best_prose(c, false) ? column : TG_NONE;
}

/* Sets the label if a name leaves no doubt of it. */
static void take_evident_label(const chooser *c) {
    size_t column = preferred_label(c);
    if (column == TG_NONE) {
        column = plain_label(c);
        if (column != TG_NONE && !varies(c, column) && c->header->count > 2)
            return;
    }
    c->choice->label = column;
}

typedef struct {
    tg_column_list named;       /* called as labels are, with values that vary */
    tg_column_list categorical; /* whatever they are called */
    tg_column_list remaining;   /* anything that is filled and is no id */
} label_candidates;

static label_candidates list_label_candidates(const chooser *c) {
    label_candidates found = {0};
    for (size_t i = 0; i < c->header->count; i++) {
        const tg_column_profile *column = &c->profile->columns[i];
        bool index = c->input->named && !*c->header->names[i] && !tg_is_categorical(column);
        if (!is_free(c, i) || !column->filled || index ||
            tg_usual_role(tg_span(c->header->names[i])) == TG_ROLE_ID)
            continue;
        if (varies(c, i) && role_of(c, i) == TG_ROLE_LABEL)
            tg_list_column(&found.named, c->header, i);
        if (varies(c, i) && (tg_is_categorical(column) || role_of(c, i) == TG_ROLE_LABEL))
            tg_list_column(&found.categorical, c->header, i);
        if (role_of(c, i) != TG_ROLE_ID)
            tg_list_column(&found.remaining, c->header, i);
    }
    return found;
}

static tg_status guess_label(const chooser *c, tg_error *error) {
    const char *name = c->input->source.name;
    label_candidates found = list_label_candidates(c);
    size_t plain = plain_label(c);
    if (plain != TG_NONE && found.categorical.count)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: column '%s' %s, so the labels may be in %s; choose with --label", name,
                       c->header->names[plain],
                       c->profile->columns[plain].filled ? "has the same value in every row"
                                                         : "is empty",
                       found.categorical.text);
    const tg_column_list *list = found.named.count == 1 ? &found.named : &found.categorical;
    if (!list->count && c->input->use == TG_LABELS_REQUIRED)
        list = &found.remaining;
    if (plain == TG_NONE && list->count > 1)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the labels could be in any of the columns %s; choose with --label",
                       name, list->text);
    c->choice->label = plain != TG_NONE || !list->count ? plain : list->first;
    if (c->choice->label != TG_NONE || c->input->use != TG_LABELS_REQUIRED)
        return TG_OK;
    tg_column_list all = tg_all_columns(c->header);
    if (c->header->count == 1 && !c->input->named)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: found no labels; each row needs a text and a label, divided by a tab, "
                       "comma, semicolon or pipe, or by what --set separator= names",
                       name);
    return tg_fail(error, TG_ERROR_FORMAT,
                   "%s: found no labels among the columns %s; name their column with --label", name,
                   all.text);
}

/* ---- The text ---- */

static tg_column_list list_text_candidates(const chooser *c) {
    tg_column_list list = tg_columns_named(c->header, tg_span("text"));
    if (list.count && could_be_text(c, list.first))
        return list;
    list = (tg_column_list){0};
    size_t best = best_prose(c, false), named = best_prose(c, true);
    for (size_t i = 0; best != TG_NONE && i < c->header->count; i++) {
        tg_column_role role = role_of(c, i);
        bool plausible;
        if (named == TG_NONE)
            plausible = rivals(c, i, best, RIVAL_SHARE) && (i == best || role != TG_ROLE_LABEL) &&
                        c->profile->columns[i].letters && role != TG_ROLE_ID;
        else if (role == TG_ROLE_TEXT)
            plausible = rivals(c, i, named, NAMED_RIVAL_SHARE);
        else /* a usual name wins unless another column has far more to read */
            plausible = i == best && !rivals(c, named, best, RIVAL_SHARE);
        if (plausible && could_be_text(c, i))
            tg_list_column(&list, c->header, i);
    }
    return list;
}

/* A subject is too short to rival the body, but it is often worth reading too. */
static void note_unused_text(const chooser *c) {
    tg_column_list unused = {0};
    for (size_t i = 0; i < c->header->count; i++)
        if (is_free(c, i) && role_of(c, i) == TG_ROLE_TEXT && c->profile->columns[i].phrases)
            tg_list_column(&unused, c->header, i);
    if (unused.count)
        tg_note(c->input->monitor,
                "%s: not reading the text in %s; to join several columns, give --text for each",
                c->input->source.name, unused.text);
}

static tg_status guess_text(const chooser *c, tg_error *error) {
    const char *name = c->input->source.name;
    tg_column_list list = list_text_candidates(c);
    if (list.count > 1)
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: the text could be in any of the columns %s; choose with --text, and "
                       "repeat it to use several",
                       name, list.text);
    if (!list.count) {
        list = tg_all_columns(c->header);
        return tg_fail(error, TG_ERROR_FORMAT,
                       "%s: found no text among the columns %s; name its column with --text", name,
                       list.text);
    }
    c->choice->text[c->choice->text_count++] = list.first;
    note_unused_text(c);
    return TG_OK;
}

/* Where labels are not read, knowing their column still keeps it from being taken for the text. */
static void set_label_aside(const chooser *c) {
    tg_column_list given = tg_columns_named(c->header, tg_span(c->input->options->label));
    if (given.count && is_free(c, given.first))
        c->choice->label = given.first;
    for (size_t i = 0; c->choice->label == TG_NONE && i < c->header->count; i++)
        if (is_free(c, i) && tg_usual_role(tg_span(c->header->names[i])) == TG_ROLE_LABEL)
            c->choice->label = i;
}

/* JSON's keys are only as complete as the sample. */
static bool lacks_given_label(const chooser *c) {
    tg_text label = tg_span(c->input->options->label);
    return c->input->format == TG_JSONL && label.size && !tg_columns_named(c->header, label).count;
}

tg_status tg_choose_columns(tg_input *input, tg_profile *profile, tg_choice *choice,
                            tg_error *error) {
    chooser c = {input, &input->header, profile, choice};
    bool labeled = input->use != TG_LABELS_IGNORED;
    *choice = (tg_choice){.label = TG_NONE, .id = TG_NONE};
    if (labeled && lacks_given_label(&c))
        TG_CHECK(tg_profile_input(profile, input, true, error));
    TG_CHECK(apply_settings(&c, error));
    TG_CHECK(tg_choose_paraphrases(input, profile, choice, error));
    if (input->format == TG_FASTTEXT || input->format == TG_LINES) {
        choice->text[0] = input->header.count - 1;
        choice->text_count = 1;
        choice->label = input->format == TG_FASTTEXT ? 0 : TG_NONE;
        return TG_OK;
    }
    if (choice->label == TG_NONE)
        take_evident_label(&c);
    if (!labeled)
        set_label_aside(&c);
    if (labeled && choice->label == TG_NONE && !profile->complete) {
        TG_CHECK(tg_profile_input(profile, input, true, error));
        take_evident_label(&c);
    }
    if (!choice->text_count && input->header.count == 1 && !input->named)
        choice->text[choice->text_count++] = 0;
    if (!choice->text_count)
        prefer_text(&c);
    if (!choice->text_count)
        TG_CHECK(guess_text(&c, error));
    return labeled && choice->label == TG_NONE ? guess_label(&c, error) : TG_OK;
}
