/* pgoutput.c - see "Logical Replication Message Formats" and "COPY" in PostgreSQL's manual. */
#include "connectors/postgres-cdc/pgoutput.h"

/* After a fault it gives zeros, so that only the end needs a check. */
struct reader {
    cv_str rest;
    bool failed;
    cv_arena *arena;
};

static inline cv_str take(struct reader *in, size_t size) {
    if (size > in->rest.size) {
        in->failed = true;
        size = in->rest.size = 0;
    }
    cv_str bytes = cv_str_of(in->rest.data, size);
    in->rest = cv_str_of(in->rest.data + size, in->rest.size - size);
    return bytes;
}

static inline uint64_t take_number(struct reader *in, size_t size) {
    cv_str bytes = take(in, size);
    uint64_t number = 0;
    for (size_t i = 0; i < bytes.size; i++)
        number = number << 8 | (uint8_t)bytes.data[i];
    return number;
}

static cv_str take_name(struct reader *in) {
    cv_str name = take(in, strnlen(in->rest.data, in->rest.size));
    take(in, 1);
    return name;
}

/* Each of the things counted takes a byte or more, which bounds what is allocated for them. */
static size_t take_count(struct reader *in, size_t size) {
    uint64_t count = take_number(in, size);
    in->failed |= count > in->rest.size;
    return in->failed ? 0 : count;
}

static void take_tuple(struct reader *in, struct tuple *tuple) {
    tuple->count = take_count(in, 2);
    tuple->cells = cv_arena_alloc(in->arena, tuple->count * sizeof *tuple->cells);
    for (size_t i = 0; i < tuple->count; i++) {
        uint64_t kind = take_number(in, 1);
        tuple->cells[i] = (struct cell){.unchanged = kind == 'u'};
        if (kind == 't')
            tuple->cells[i].text = take(in, take_number(in, 4));
        else if (kind != 'n' && kind != 'u')
            in->failed = true;
    }
}

static void take_change(struct reader *in, struct message *message) {
    message->relation = take_number(in, 4);
    uint64_t mark = take_number(in, 1);
    if (message->kind != MESSAGE_INSERT && (mark == 'K' || mark == 'O')) {
        message->old.is_partial = mark == 'K';
        take_tuple(in, &message->old);
        if (message->kind == MESSAGE_DELETE)
            return;
        mark = take_number(in, 1);
    }
    in->failed |= mark != 'N' || message->kind == MESSAGE_DELETE;
    take_tuple(in, &message->new);
}

static void take_relation(struct reader *in, struct message *message) {
    message->relation = take_number(in, 4);
    message->schema = take_name(in);
    message->name = take_name(in);
    message->identity = (char)take_number(in, 1);
    message->count = take_count(in, 2);
    message->attributes = cv_arena_zero(in->arena, message->count, sizeof *message->attributes);
    for (size_t i = 0; i < message->count; i++) {
        struct attribute *attribute = &message->attributes[i];
        attribute->in_identity = take_number(in, 1) & 1;
        attribute->name = take_name(in);
        attribute->type = take_number(in, 4);
        attribute->modifier = (int32_t)take_number(in, 4);
    }
}

static void take_truncate(struct reader *in, struct message *message) {
    message->count = take_count(in, 4);
    take(in, 1); /* CASCADE and RESTART IDENTITY. */
    message->truncated = cv_arena_zero(in->arena, message->count, sizeof *message->truncated);
    for (size_t i = 0; i < message->count; i++)
        message->truncated[i] = take_number(in, 4);
}

static void take_body(struct reader *in, struct message *message) {
    switch (message->kind = (enum message_kind)take_number(in, 1)) {
    case MESSAGE_INSERT:
    case MESSAGE_UPDATE:
    case MESSAGE_DELETE:
        take_change(in, message);
        break;
    case MESSAGE_BEGIN:
        take(in, 8); /* Where its commit starts. */
        message->time_us = (int64_t)(take_number(in, 8) + EPOCH_SHIFT_US);
        message->xid = take_number(in, 4);
        break;
    case MESSAGE_COMMIT:
        take(in, 1 + 8);
        message->lsn = take_number(in, 8);
        take(in, 8);
        break;
    case MESSAGE_ORIGIN:
        message->origin_lsn = take_number(in, 8);
        message->name = take_name(in);
        break;
    case MESSAGE_RELATION:
        take_relation(in, message);
        break;
    case MESSAGE_TYPE: /* The catalog says more. */
        take(in, in->rest.size);
        break;
    case MESSAGE_TRUNCATE:
        take_truncate(in, message);
        break;
    case MESSAGE_LOGICAL:
        message->transactional = take_number(in, 1) & 1;
        take(in, 8);
        message->name = take_name(in);
        message->content = take(in, take_number(in, 4));
        break;
    default:
        in->failed = true;
    }
}

bool pgoutput_read(cv_arena *arena, cv_str bytes, struct message *message) {
    struct reader in = {.rest = bytes, .arena = arena};
    uint64_t wrapper = take_number(&in, 1);
    *message = (struct message){.kind = MESSAGE_KEEPALIVE, .lsn = take_number(&in, 8)};
    if (wrapper == MESSAGE_KEEPALIVE) {
        take(&in, 8); /* The server's clock. */
        message->wants_reply = take_number(&in, 1);
    } else {
        in.failed |= wrapper != 'w';
        take(&in, 8 + 8); /* The position once more, and the server's clock. */
        take_body(&in, message);
    }
    return !in.failed && in.rest.size == 0;
}

static cv_str unescape(cv_arena *arena, cv_str text) {
    static const char letters[] = "bfnrtv", controls[] = "\b\f\n\r\t\v";
    if (cv_str_is(text, "\\N"))
        return (cv_str){0};
    char *out = cv_arena_alloc(arena, text.size);
    size_t size = 0;
    for (size_t i = 0; i < text.size; i++) {
        const char *letter = NULL;
        if (text.data[i] == '\\' && i + 1 < text.size)
            letter = memchr(letters, text.data[++i], sizeof letters - 1);
        out[size++] = *(letter ? &controls[letter - letters] : &text.data[i]);
    }
    return cv_str_of(out, size);
}

bool copy_read(cv_arena *arena, cv_str line, size_t count, struct tuple *row) {
    *row = (struct tuple){cv_arena_alloc(arena, count * sizeof *row->cells), count, false};
    if (!cv_str_ends_with(line, "\n"))
        return false;
    if (--line.size == 0 && count == 0)
        return true;
    const char *at = line.data, *end = at + line.size, *slash = memchr(at, '\\', line.size);
    for (size_t i = 0; i < count; i++) {
        const char *tab = memchr(at, '\t', (size_t)(end - at)), *stop = tab ? tab : end;
        row->cells[i] = (struct cell){.text = cv_str_of(at, (size_t)(stop - at))};
        if (slash && slash < stop) {
            row->cells[i].text = unescape(arena, row->cells[i].text);
            slash = memchr(stop, '\\', (size_t)(end - stop));
        }
        if (!tab)
            return i + 1 == count;
        at = tab + 1;
    }
    return false;
}
