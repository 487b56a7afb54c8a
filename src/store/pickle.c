#include "store/pickle.h"

#include <stdio.h>
#include <string.h>

enum {
    MAX_STEPS = 1 << 21, /* a tensor takes about 30 */
    MAX_GLOBAL = 200
};

/* Named as in Python's pickle module. */
enum {
    MARK = '(',
    EMPTY_TUPLE = ')',
    STOP = '.',
    BININT = 'J',
    BININT1 = 'K',
    BININT2 = 'M',
    NONE = 'N',
    BINPERSID = 'Q',
    REDUCE = 'R',
    BINSTRING = 'T',
    SHORT_BINSTRING = 'U',
    BINUNICODE = 'X',
    EMPTY_LIST = ']',
    APPEND = 'a',
    BUILD = 'b',
    GLOBAL = 'c',
    APPENDS = 'e',
    BINGET = 'h',
    LONG_BINGET = 'j',
    BINPUT = 'q',
    LONG_BINPUT = 'r',
    SETITEM = 's',
    TUPLE = 't',
    SETITEMS = 'u',
    EMPTY_DICT = '}',
    PROTO = 0x80,
    TUPLE1 = 0x85,
    TUPLE2 = 0x86,
    TUPLE3 = 0x87,
    NEWTRUE = 0x88,
    NEWFALSE = 0x89,
    LONG1 = 0x8a
};

typedef struct {
    tg_pickle_reader *reader;
    tg_text *rest;
    tg_error *error;
    tg_pickle stack; /* a NULL item is a mark */
    tg_pickle memo;  /* a NULL item is unset */
    size_t steps;
} machine;

const tg_pickle *tg_pickle_item(const tg_pickle *node, size_t index, tg_pickle_kind kind) {
    return node && index < node->count && node->items[index]->kind == kind ? node->items[index]
                                                                           : NULL;
}

static tg_status malformed(const machine *m) {
    return tg_fail(
        m->error, TG_ERROR_FORMAT,
        "%s is damaged: its pickle is truncated or malformed; replace it with a good copy",
        m->reader->source);
}

static tg_status unsupported(const machine *m, const char *what) {
    return tg_fail(m->error, TG_ERROR_UNSUPPORTED,
                   "%s uses %s, which a plain state dict does not need; save the weights as "
                   "model.safetensors",
                   m->reader->source, what);
}

/* ---- Input ---- */

static tg_status take(machine *m, size_t size, const char **bytes) {
    if (size > m->rest->size)
        return malformed(m);
    *bytes = m->rest->data;
    *m->rest = (tg_text){*bytes + size, m->rest->size - size};
    return TG_OK;
}

/* Little-endian, like the host. Of a number wider than 64 bits, only the low ones are kept. */
static tg_status take_unsigned(machine *m, size_t width, uint64_t *value) {
    const char *bytes;
    TG_CHECK(take(m, width, &bytes));
    *value = 0;
    memcpy(value, bytes, TG_MIN(width, sizeof *value));
    return TG_OK;
}

/* Takes the newline too, but leaves it out of `line`. */
static tg_status take_line(machine *m, tg_text *line) {
    const char *end = memchr(m->rest->data, '\n', TG_MIN(m->rest->size, MAX_GLOBAL));
    if (!end)
        return malformed(m);
    line->size = (size_t)(end - m->rest->data);
    return take(m, line->size + 1, &line->data);
}

/* ---- The stack ---- */

static tg_status append(machine *m, tg_pickle *list, tg_pickle *item) {
    if (++m->steps > MAX_STEPS)
        return unsupported(m, "millions of objects");
    if (list->count == list->capacity) {
        tg_pickle **items;
        TG_CHECK(TG_ARENA_NEW(&m->reader->arena, items, 2 * list->count + 2, m->error));
        for (size_t i = 0; i < list->count; i++)
            items[i] = list->items[i];
        list->items = items;
        list->capacity = 2 * list->count + 2;
    }
    list->items[list->count++] = item;
    return TG_OK;
}

static tg_status push(machine *m, tg_pickle value) {
    tg_pickle *node;
    TG_CHECK(TG_ARENA_NEW(&m->reader->arena, node, 1, m->error));
    *node = value;
    return append(m, &m->stack, node);
}

/* The value with `above` entries over it. */
static tg_status peek(machine *m, size_t above, tg_pickle **node) {
    *node = above < m->stack.count ? m->stack.items[m->stack.count - 1 - above] : NULL;
    return *node ? TG_OK : malformed(m);
}

/* Moves the top `count` values, in order, to the end of `target`. */
static tg_status move_top(machine *m, size_t count, tg_pickle *target) {
    for (size_t above = count; above--;) {
        tg_pickle *item;
        TG_CHECK(peek(m, above, &item));
        TG_CHECK(append(m, target, item));
    }
    m->stack.count -= count;
    return TG_OK;
}

/* Removes the newest mark, and counts the values that were above it. */
static tg_status remove_mark(machine *m, size_t *count) {
    for (*count = 0; *count < m->stack.count; ++*count) {
        tg_pickle **slot = &m->stack.items[m->stack.count - 1 - *count];
        if (!*slot) {
            memmove(slot, slot + 1, *count * sizeof *slot);
            m->stack.count--;
            return TG_OK;
        }
    }
    return malformed(m);
}

/* ---- Operations ---- */

static tg_status push_integer(machine *m, size_t width, bool is_signed) {
    uint64_t bits;
    TG_CHECK(take_unsigned(m, width, &bits));
    if (is_signed && width > 0 && width < 8 && bits >> (8 * width - 1))
        bits |= UINT64_MAX << (8 * width);
    return push(m, (tg_pickle){TG_PICKLE_INTEGER, .integer = (int64_t)bits});
}

static tg_status push_string(machine *m, tg_pickle_kind kind, const char *bytes, size_t size) {
    const char *text = tg_arena_copy(&m->reader->arena, bytes, size);
    return text ? push(m, (tg_pickle){kind, .text = text}) : tg_out_of_memory(m->error);
}

static tg_status push_text(machine *m, size_t size_width) {
    uint64_t size;
    const char *bytes;
    TG_CHECK(take_unsigned(m, size_width, &size));
    TG_CHECK(take(m, size, &bytes));
    return push_string(m, TG_PICKLE_TEXT, bytes, size);
}

static const char ORDERED_DICT[] = "collections.OrderedDict";

static tg_status push_global(machine *m) {
    tg_text module, name;
    TG_CHECK(take_line(m, &module));
    TG_CHECK(take_line(m, &name));
    char global[2 * MAX_GLOBAL];
    snprintf(global, sizeof global, "%.*s.%.*s", (int)module.size, module.data, (int)name.size,
             name.data);
    for (const char *letter = global; *letter; letter++)
        if (*letter <= ' ' || *letter > '~')
            return malformed(m);
    if (strcmp(global, ORDERED_DICT) != 0 && !m->reader->allows(global))
        return unsupported(m, global);
    return push_string(m, TG_PICKLE_GLOBAL, global, strlen(global));
}

static tg_status push_tuple(machine *m, size_t count) {
    tg_pickle tuple = {TG_PICKLE_SEQUENCE};
    TG_CHECK(move_top(m, count, &tuple));
    return push(m, tuple);
}

/* Moves the top `count` values into the list or dict below them. */
static tg_status extend(machine *m, tg_pickle_kind kind, size_t count) {
    tg_pickle *target;
    TG_CHECK(peek(m, count, &target));
    if (target->kind != kind || (kind == TG_PICKLE_DICT && count % 2))
        return malformed(m);
    return move_top(m, count, target);
}

/* Pushes `node`, holding the items of `tuple`. */
static tg_status push_holding(machine *m, tg_pickle node, const tg_pickle *tuple) {
    if (tuple->kind != TG_PICKLE_SEQUENCE)
        return malformed(m);
    node.items = tuple->items;
    node.count = node.capacity = tuple->count;
    return push(m, node);
}

/* Python 2 passes the entries as a list of pairs. Python 3 sets them afterwards. */
static tg_status push_ordered_dict(machine *m, const tg_pickle *arguments) {
    tg_pickle dict = {TG_PICKLE_DICT};
    const tg_pickle *pairs = tg_pickle_item(arguments, 0, TG_PICKLE_SEQUENCE);
    for (size_t i = 0; pairs && i < pairs->count; i++) {
        const tg_pickle *pair = tg_pickle_item(pairs, i, TG_PICKLE_SEQUENCE);
        if (!pair || pair->count != 2)
            return malformed(m);
        TG_CHECK(append(m, &dict, pair->items[0]));
        TG_CHECK(append(m, &dict, pair->items[1]));
    }
    return push(m, dict);
}

static tg_status push_call(machine *m) {
    tg_pickle *function, *arguments;
    TG_CHECK(peek(m, 1, &function));
    TG_CHECK(peek(m, 0, &arguments));
    m->stack.count -= 2;
    if (function->kind != TG_PICKLE_GLOBAL)
        return malformed(m);
    if (strcmp(function->text, ORDERED_DICT) == 0)
        return push_ordered_dict(m, arguments);
    return push_holding(m, (tg_pickle){TG_PICKLE_CALL, .text = function->text}, arguments);
}

static tg_status pop(machine *m, tg_pickle **node) {
    TG_CHECK(peek(m, 0, node));
    m->stack.count--;
    return TG_OK;
}

static tg_status remember(machine *m, size_t width) {
    uint64_t index;
    TG_CHECK(take_unsigned(m, width, &index));
    while (m->memo.count <= index)
        TG_CHECK(append(m, &m->memo, NULL));
    return peek(m, 0, &m->memo.items[index]);
}

static tg_status recall(machine *m, size_t width) {
    uint64_t index;
    TG_CHECK(take_unsigned(m, width, &index));
    if (index >= m->memo.count || !m->memo.items[index])
        return malformed(m);
    return append(m, &m->stack, m->memo.items[index]);
}

/* The opcodes that make a value from the bytes after them. */
static tg_status load_value(machine *m, uint64_t opcode) {
    uint64_t width;
    switch (opcode) {
    case NONE:
        return push(m, (tg_pickle){TG_PICKLE_NONE});
    case NEWTRUE:
    case NEWFALSE:
        return push(m, (tg_pickle){TG_PICKLE_INTEGER, .integer = opcode == NEWTRUE});
    case BININT1:
        return push_integer(m, 1, false);
    case BININT2:
        return push_integer(m, 2, false);
    case BININT:
        return push_integer(m, 4, true);
    case LONG1:
        TG_CHECK(take_unsigned(m, 1, &width));
        return push_integer(m, width, true);
    case SHORT_BINSTRING:
        return push_text(m, 1);
    case BINSTRING:
    case BINUNICODE:
        return push_text(m, 4);
    case GLOBAL:
        return push_global(m);
    case EMPTY_TUPLE:
    case EMPTY_LIST:
        return push(m, (tg_pickle){TG_PICKLE_SEQUENCE});
    case EMPTY_DICT:
        return push(m, (tg_pickle){TG_PICKLE_DICT});
    default:
        return unsupported(m, "an unknown pickle opcode");
    }
}

static tg_status perform(machine *m, uint64_t opcode) {
    uint64_t protocol;
    size_t count;
    tg_pickle *top;
    switch (opcode) {
    case PROTO:
        TG_CHECK(take_unsigned(m, 1, &protocol));
        return protocol <= 3 ? TG_OK : unsupported(m, "pickle protocol 4 or later");
    case MARK:
        return append(m, &m->stack, NULL);
    case TUPLE1:
    case TUPLE2:
    case TUPLE3:
        return push_tuple(m, opcode - TUPLE1 + 1);
    case TUPLE:
        TG_CHECK(remove_mark(m, &count));
        return push_tuple(m, count);
    case APPEND:
        return extend(m, TG_PICKLE_SEQUENCE, 1);
    case SETITEM:
        return extend(m, TG_PICKLE_DICT, 2);
    case APPENDS:
    case SETITEMS:
        TG_CHECK(remove_mark(m, &count));
        return extend(m, opcode == APPENDS ? TG_PICKLE_SEQUENCE : TG_PICKLE_DICT, count);
    case REDUCE:
        return push_call(m);
    case BINPERSID:
        TG_CHECK(pop(m, &top));
        return push_holding(m, (tg_pickle){TG_PICKLE_PERSISTENT}, top);
    case BUILD: /* an object's attributes: only a state dict's version notes */
        return pop(m, &top);
    case BINPUT:
    case LONG_BINPUT:
        return remember(m, opcode == BINPUT ? 1 : 4);
    case BINGET:
    case LONG_BINGET:
        return recall(m, opcode == BINGET ? 1 : 4);
    default:
        return load_value(m, opcode);
    }
}

tg_status tg_pickle_read(tg_pickle_reader *reader, tg_text *bytes, const tg_pickle **out,
                         tg_error *error) {
    machine m = {reader, bytes, error};
    for (;;) {
        uint64_t opcode;
        TG_CHECK(take_unsigned(&m, 1, &opcode));
        if (opcode == STOP)
            break;
        TG_CHECK(perform(&m, opcode));
    }
    tg_pickle *result;
    TG_CHECK(pop(&m, &result));
    *out = result;
    return TG_OK;
}
