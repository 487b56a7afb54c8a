/* A line with no quote in it is split in place; libcsv takes the others.
 *
 * Files separated by tabs or pipes come with CSV quoting and without, and say which only by how
 * their quotes behave. So the first quote starts a count of the evidence in the rows from there. */
#include "data/table.h"

enum {
    CONVINCING_ROWS = 8,
    STRAY_QUOTES_PER_ESCAPE = 20 /* some writers quote only the cells that hold a line break */
};

typedef enum {
    WELL_QUOTED,
    MALFORMED, /* text follows a closing quote */
    UNCLOSED,
    PENDING /* the rest of the row has yet to arrive */
} quoted_result;

/* One attempt to read a row as CSV. */
typedef struct {
    tg_table *table;
    tg_row *row;
    bool lenient;     /* allows spaces round quotes, and quotes in an unquoted cell (5" disk) */
    tg_status status; /* of libcsv's callbacks */
    quoted_result result;
    tg_cursor end;
    size_t lines;
    bool lines_are_rows; /* with quotes taken as text, each of its lines has the table's width */
    bool inner_quote;    /* inside a cell that does not begin with one */
} attempt;

static int matches_nothing(unsigned char byte) {
    (void)byte;
    return 0;
}

void tg_table_init(tg_table *table, char separator, const tg_options *options) {
    *table = (tg_table){.separator = separator, .span_limit = TG_RECORD_BYTES};
    if (tg_is(options->quoting, "none"))
        table->quoting = TG_QUOTES_ARE_TEXT;
    else if (tg_is(options->quoting, "csv") || separator == ',' || separator == ';')
        table->quoting = TG_QUOTES_ENCLOSE;
    csv_init(&table->parser, 0);
    csv_set_delim(&table->parser, (unsigned char)separator);
    csv_set_term_func(&table->parser, matches_nothing); /* the source finds the line ends */
}

void tg_table_free(tg_table *table) {
    csv_free(&table->parser);
}

static tg_status split_line(const tg_table *table, tg_text line, tg_row *row, tg_error *error) {
    tg_row_clear(row);
    for (const char *mark; row->count + 1 < TG_COLUMN_LIMIT &&
                           (mark = memchr(line.data, table->separator, line.size));) {
        TG_CHECK(tg_row_add(row, tg_row_trim(row, row->count, tg_between(line.data, mark)), error));
        line = tg_between(mark + 1, tg_end(line));
    }
    return tg_row_add(row, tg_row_trim(row, row->count, line), error);
}

/* Stores cells with separators between them, as a line has them, so that neighbours can be
 * rejoined. The storage may still move, so only sizes are noted. */
static tg_status store_cell(attempt *trial, const char *bytes, size_t size) {
    tg_row *row = trial->row;
    TG_CHECK(tg_buffer_append(&row->storage, bytes, size, NULL));
    TG_CHECK(tg_buffer_append(&row->storage, &trial->table->separator, 1, NULL));
    if (row->count < TG_COLUMN_LIMIT)
        return tg_row_add(row, (tg_text){NULL, size}, NULL);
    row->cells[row->count - 1].size += size + 1;
    return TG_OK;
}

static void on_cell(void *bytes, size_t size, void *context) {
    attempt *trial = context;
    if (trial->status == TG_OK)
        trial->status = store_cell(trial, bytes, size);
}

static void point_at_cells(tg_row *row) {
    const char *at = row->storage.data;
    for (size_t i = 0; i < row->count; i++) {
        size_t size = row->cells[i].size;
        row->cells[i] = tg_row_trim(row, i, (tg_text){at, size});
        at += size + 1;
    }
}

/* Strict libcsv stops at a misplaced quote, and can then be taken past it. */
static void feed(attempt *trial, tg_text bytes) {
    struct csv_parser *parser = &trial->table->parser;
    csv_set_blk_size(parser, csv_get_buffer_size(parser) + 1024); /* doubles; the default adds */
    while (trial->result == WELL_QUOTED && trial->status == TG_OK) {
        csv_set_opts(parser, CSV_STRICT | CSV_STRICT_FINI);
        size_t used = csv_parse(parser, bytes.data, bytes.size, on_cell, NULL, trial);
        if (used == bytes.size)
            return;
        if (csv_error(parser) != CSV_EPARSE) {
            trial->status = TG_ERROR_MEMORY;
        } else if (parser->quoted || !trial->lenient) {
            trial->result = MALFORMED;
        } else {
            trial->inner_quote = true;
            csv_set_opts(parser, 0);
            used += csv_parse(parser, bytes.data + used, 1, on_cell, NULL, trial);
            bytes = tg_between(bytes.data + used, tg_end(bytes));
        }
    }
}

static bool has_width(const tg_table *table, tg_text line) {
    return tg_count_byte(line, table->separator) + 1 == table->width;
}

/* Feeds libcsv one line after another until no quote is open. */
static tg_status feed_row(attempt *trial, tg_source *source, bool wait, tg_error *error) {
    tg_table *table = trial->table;
    bool undecided = table->quoting == TG_QUOTES_UNDECIDED;
    for (uint64_t start = trial->end.offset;;) {
        tg_text line;
        TG_CHECK(tg_source_line(source, &trial->end, wait, &line, error));
        if (!line.data) {
            trial->result = source->ended ? UNCLOSED : PENDING;
            return TG_OK;
        }
        trial->lines++;
        trial->lines_are_rows = undecided && trial->lines_are_rows && has_width(table, line);
        feed(trial, line);
        if (trial->result != WELL_QUOTED || csv_fini(&table->parser, on_cell, NULL, trial) == 0)
            return TG_OK;
        if (trial->end.offset - start > table->span_limit ||
            (trial->lines_are_rows && trial->lines == CONVINCING_ROWS)) {
            trial->result = UNCLOSED;
            return TG_OK;
        }
        feed(trial, tg_between(tg_end(line), tg_source_at(source, trial->end)));
    }
}

static tg_status run_attempt(attempt *trial, tg_source *source, bool wait, tg_error *error) {
    struct csv_parser *parser = &trial->table->parser;
    tg_row_clear(trial->row);
    csv_set_space_func(parser, trial->lenient ? NULL : matches_nothing);
    tg_status status = feed_row(trial, source, wait, error);
    csv_set_opts(parser, 0);
    csv_fini(parser, NULL, NULL, NULL); /* forgets an unfinished row */
    if (status != TG_OK)
        return status;
    if (trial->status != TG_OK)
        return tg_out_of_memory(error);
    point_at_cells(trial->row);
    return TG_OK;
}

/* By the letter first, since lenient libcsv drops the spaces round every cell. */
static tg_status try_quoted(tg_table *table, tg_source *source, tg_cursor start, bool wait,
                            tg_row *row, attempt *trial, tg_error *error) {
    attempt fresh = {.table = table, .row = row, .end = start, .lines_are_rows = true};
    *trial = fresh;
    TG_CHECK(run_attempt(trial, source, wait, error));
    if (trial->result != MALFORMED)
        return TG_OK;
    *trial = fresh;
    trial->lenient = true;
    return run_attempt(trial, source, wait, error);
}

/* Rows, by what their quotes say. */
typedef struct {
    size_t rows;
    size_t escaped;  /* quotes that protect a quote, a separator or a line break */
    size_t broken;   /* a cell begins with a quote, but CSV's rules make no sense of it */
    size_t stray;    /* a quote inside a cell that does not begin with one */
    size_t needless; /* quotes round plain text: a quotation, or a writer that quotes everything */
    size_t commas;   /* of those, round a comma, which spreadsheets quote whatever the separator */
} evidence;

static bool any_cell_has(const tg_row *row, char byte) {
    for (size_t i = 0; i < row->count; i++)
        if (tg_has_byte(row->cells[i], byte))
            return true;
    return false;
}

/* Returns whether the attempt reads as one CSV row. */
static bool weigh(const attempt *trial, evidence *found) {
    const tg_row *row = trial->row;
    /* Two unrelated quotes can pair up, but then they swallow separators that the rows need. */
    bool swallows =
        trial->lines_are_rows && (trial->lines > 1 || row->count != trial->table->width);
    if (trial->result != WELL_QUOTED || swallows) {
        found->broken++;
        return false;
    }
    if (trial->inner_quote) {
        found->stray++;
    } else if (trial->lines > 1 || any_cell_has(row, '"') ||
               any_cell_has(row, trial->table->separator)) {
        found->escaped++;
    } else {
        found->needless++;
        found->commas += any_cell_has(row, ',');
    }
    return true;
}

static tg_quoting verdict(const evidence *found) {
    if (found->escaped > found->broken && found->escaped * STRAY_QUOTES_PER_ESCAPE > found->stray)
        return TG_QUOTES_ENCLOSE;
    if (found->broken || found->stray)
        return TG_QUOTES_ARE_TEXT;
    if (!found->needless)
        return TG_QUOTES_UNDECIDED;
    bool habitual = 2 * found->needless > found->rows || found->commas == found->needless;
    return habitual ? TG_QUOTES_ENCLOSE : TG_QUOTES_ARE_TEXT;
}

static tg_status decide_quoting(tg_table *table, tg_source *source, tg_cursor at, tg_row *scratch,
                                tg_error *error) {
    evidence found = {0};
    uint64_t stop = at.offset + TG_SAMPLE_BYTES;
    while (at.offset < stop && TG_MAX(found.escaped, found.broken) < CONVINCING_ROWS) {
        tg_cursor start = at;
        tg_text line;
        TG_CHECK(tg_source_line(source, &at, false, &line, error));
        if (!line.data)
            break;
        found.rows++;
        if (!tg_has_byte(line, '"'))
            continue;
        attempt trial;
        TG_CHECK(try_quoted(table, source, start, false, scratch, &trial, error));
        if (trial.result == PENDING && !trial.lines_are_rows)
            break;
        if (weigh(&trial, &found))
            at = trial.end;
    }
    table->quoting = verdict(&found);
    return TG_OK;
}

static tg_status quoting_failure(const attempt *trial, const char *name, size_t line,
                                 tg_error *error) {
    const char *remedy = "write a quote inside a quoted cell twice, or pass --set quoting=none if "
                         "quotes are ordinary text in this file";
    if (trial->result == UNCLOSED)
        return tg_fail_at(error, name, line, "a quote opens here and is never closed; %s", remedy);
    return tg_fail_at(error, name, line,
                      "a quoted cell that begins here has text after its closing quote on line "
                      "%zu; %s",
                      trial->end.line - 1, remedy);
}

static tg_status read_row_with_quote(tg_table *table, tg_source *source, tg_cursor *cursor,
                                     bool wait, tg_row *row, tg_error *error) {
    tg_cursor start = *cursor;
    if (table->quoting == TG_QUOTES_UNDECIDED)
        TG_CHECK(decide_quoting(table, source, start, row, error));
    attempt trial = {.result = MALFORMED};
    if (table->quoting != TG_QUOTES_ARE_TEXT)
        TG_CHECK(try_quoted(table, source, start, wait, row, &trial, error));
    if (trial.result == WELL_QUOTED)
        *cursor = trial.end;
    if (trial.result == WELL_QUOTED || trial.result == PENDING)
        return TG_OK;

    tg_cursor next = start;
    tg_text line;
    TG_CHECK(tg_source_line(source, &next, wait, &line, error));
    if (table->quoting == TG_QUOTES_ENCLOSE && !table->tolerant) {
        if (trial.result == UNCLOSED || trial.lines > 1 || !has_width(table, line))
            return quoting_failure(&trial, source->name, start.line, error);
        table->stray_quotes = true;
    }
    *cursor = next;
    return split_line(table, line, row, error);
}

tg_status tg_table_row(tg_table *table, tg_source *source, tg_cursor *cursor, bool wait,
                       tg_row *row, tg_error *error) {
    tg_cursor start = *cursor, next = start;
    tg_text line;
    row->line = 0;
    table->stray_quotes = false;
    TG_CHECK(tg_source_line(source, &next, wait, &line, error));
    if (!line.data)
        return TG_OK;
    if (table->quoting != TG_QUOTES_ARE_TEXT && tg_has_byte(line, '"')) {
        TG_CHECK(read_row_with_quote(table, source, cursor, wait, row, error));
    } else {
        TG_CHECK(split_line(table, line, row, error));
        *cursor = next;
    }
    if (cursor->line != start.line)
        row->line = start.line;
    return TG_OK;
}
