/* query.c - splits the select list into items, and rewrites expressions. */
#include "query.h"

#include "context.h"

enum { MAX_NESTING = 50, MAX_SCALE = 1000, MAX_REWRITTEN_BYTES = 4 << 20 };

static const struct {
    const char *names, *affinity;
    cv_type type;
    cv_logical logical;
} types[] = {
    {"STRING TEXT VARCHAR CHAR ", "TEXT", CV_STRING, CV_PLAIN},
    {"BIGINT INTEGER LONG INT64 ", "INTEGER", CV_INT64, CV_PLAIN},
    {"INT INT32 ", "INTEGER", CV_INT32, CV_PLAIN},
    {"SMALLINT INT16 ", "INTEGER", CV_INT16, CV_PLAIN},
    {"TINYINT INT8 ", "INTEGER", CV_INT8, CV_PLAIN},
    {"DOUBLE REAL FLOAT FLOAT64 ", "REAL", CV_FLOAT64, CV_PLAIN},
    {"FLOAT32 ", "REAL", CV_FLOAT32, CV_PLAIN},
    {"BOOLEAN BOOL ", "INTEGER", CV_BOOLEAN, CV_PLAIN},
    {"BYTES BLOB BINARY ", "BLOB", CV_BYTES, CV_PLAIN},
    {"DECIMAL NUMERIC ", "NUMERIC", CV_BYTES, CV_DECIMAL},
    {"DATE ", "TEXT", CV_INT32, CV_DATE},
    {"TIME ", "TEXT", CV_INT32, CV_TIME},
    {"TIMESTAMP ", "TEXT", CV_INT64, CV_TIMESTAMP},
};

struct writer {
    struct query *query;
    cv_buffer sql;
    bool filtering; /* So that the items' names may be used. */
    int nesting;
    cv_error *err;
};

#define APPEND(buffer, item) (cv_buffer_add(buffer, cv_str_of(&(item), sizeof(item))))

void query_free(struct query *query) {
    cv_buffer_free(&query->columns);
    cv_buffer_free(&query->operands);
    cv_buffer_free(&query->casts);
    cv_buffer_free(&query->items);
}

const struct item *query_find_item(const struct query *query, cv_str name) {
    const struct item *items = QUERY_ARRAY(query, items, struct item);
    for (size_t i = 0; i < QUERY_COUNT(query, items, struct item); i++)
        if (items[i].kind != ITEM_ALL && cv_str_equal(items[i].name, name))
            return &items[i];
    return NULL;
}

static const struct column *column_at(const struct query *query, size_t index) {
    return &QUERY_ARRAY(query, columns, struct column)[index];
}

static size_t add_column(struct writer *writer, const struct token *token) {
    struct query *query = writer->query;
    size_t count = QUERY_COUNT(query, columns, struct column);
    for (size_t i = 0; i < count; i++)
        if (cv_str_equal(column_at(query, i)->token->source, token->source))
            return i;
    struct column column = {token, writer->filtering && token->names.count == 1 &&
                                       query_find_item(query, token->names.items[0])};
    APPEND(&query->columns, column);
    return count;
}

static void write_operand(struct writer *writer, struct operand operand) {
    cv_buffer_printf(&writer->sql, "\"" OPERAND_FUNCTION "\"(%zu) ",
                     QUERY_COUNT(writer->query, operands, struct operand));
    APPEND(&writer->query->operands, operand);
}

static void write_column(struct writer *writer, const struct token *token) {
    size_t index = add_column(writer, token);
    bool is_alias = column_at(writer->query, index)->is_alias;
    if (is_alias) {
        cv_buffer_add_cstr(&writer->sql, "CASE WHEN ");
        write_operand(writer, (struct operand){.form = OPERAND_PRESENT, .column = index});
        cv_buffer_add_cstr(&writer->sql, "THEN ");
    }
    struct operand operand = {.form = context_of_column(token), .column = index};
    const struct token *peer = operand.form == OPERAND_PLAIN ? context_peer(token) : NULL;
    if (peer) {
        operand.form = OPERAND_PAIRED;
        operand.peer = add_column(writer, peer);
    }
    write_operand(writer, operand);
    if (is_alias)
        cv_buffer_printf(&writer->sql, "ELSE (%s) END ",
                         query_find_item(writer->query, token->names.items[0])->sql.data);
}

/* The first token from `token` on that is one of `words`, or that ends its level of brackets. */
static const struct token *find(const struct token *token, const char *words) {
    for (int depth = 0; token->kind != TOKEN_END; token++) {
        depth -= token_is(token, ") ");
        if (depth < 0 || (depth == 0 && token_is(token, words)))
            break;
        depth += token_is(token, "( ");
    }
    return token;
}

/* Reads what follows AS, up to `end`. Returns the affinity, or NULL with an error. */
static const char *read_type(const struct token *name, const struct token *end, struct cast *cast,
                             cv_error *err) {
    size_t i = 0;
    while (i < CV_COUNT(types) && !token_is(name, types[i].names))
        i++;
    ptrdiff_t length = end - name;
    bool sized = length > 1 && token_is(name + 1, "( ") && name[2].kind == TOKEN_NUMBER;
    bool valid = i < CV_COUNT(types);
    int64_t scale = 0;
    if (valid && types[i].logical == CV_DECIMAL)
        valid = sized && (length == 4 || (length == 6 && cv_str_to_int64(name[4].source, &scale) &&
                                          scale <= MAX_SCALE));
    else if (valid)
        valid = length == 1 || (length == 2 && token_is(name + 1, "PRECISION ")) ||
                (length == 4 && sized && types[i].type == CV_STRING);
    if (!valid) {
        cv_fail(err, CV_ERR_CONFIG, "CAST cannot give \"%.*s\"", CV_STR_ARG(name->source));
        cv_hint(err, "The types are STRING, BOOLEAN, TINYINT, SMALLINT, INT, BIGINT, FLOAT32, "
                     "DOUBLE, DECIMAL(precision, scale), BYTES, DATE, TIME and TIMESTAMP.");
        return NULL;
    }
    *cast = (struct cast){types[i].type, types[i].logical, (int16_t)scale, NO_COLUMN};
    return types[i].affinity;
}

static bool write_tokens(struct writer *writer, const struct token *token, const struct token *end);

/* Returns the cast's closing bracket, or NULL with an error. */
static const struct token *write_cast(struct writer *writer, const struct token *word) {
    const struct token *first = word + 2, *as = find(first, "AS "), *end = find(as, "");
    if (as == first || as == end || writer->nesting == MAX_NESTING) {
        cv_fail(writer->err, CV_ERR_CONFIG,
                "a CAST is written CAST(expression AS type), at most %d deep", MAX_NESTING);
        return NULL;
    }
    struct cast cast;
    const char *affinity = read_type(as + 1, end, &cast, writer->err);
    if (!affinity)
        return NULL;
    if (first + 1 == as && first->kind == TOKEN_COLUMN) {
        size_t column = add_column(writer, first);
        cast.column = column_at(writer->query, column)->is_alias ? NO_COLUMN : (ptrdiff_t)column;
    }
    cv_buffer_printf(&writer->sql, "CAST(\"" CAST_FUNCTION "\"(%zu, (%s",
                     QUERY_COUNT(writer->query, casts, struct cast),
                     cast.column == NO_COLUMN ? "" : "NULL");
    APPEND(&writer->query->casts, cast);
    writer->nesting++;
    if (cast.column == NO_COLUMN && !write_tokens(writer, first, as))
        return NULL;
    writer->nesting--;
    cv_buffer_printf(&writer->sql, ")) AS %s) ", affinity);
    return end;
}

static bool is_cast(const struct token *token) {
    return token_is(token, "CAST ") && token_is(token + 1, "( ");
}

static bool check_token(struct writer *writer, const struct token *token) {
    if (token_is(token, "SELECT WHERE ") ||
        (token_is(token, "FROM ") && !token_is(token - 1, "DISTINCT "))) {
        cv_fail(writer->err, CV_ERR_CONFIG, "%.*s has no place in an expression",
                CV_STR_ARG(token->source));
        cv_hint(writer->err, "Give only the expressions in select, and only the condition in "
                             "where. Put a field of that name in double quotes.");
        return false;
    }
    if (QUERY_COUNT(writer->query, columns, struct column) <= MAX_COLUMNS &&
        writer->sql.size <= MAX_REWRITTEN_BYTES)
        return true;
    cv_fail(writer->err, CV_ERR_CONFIG,
            "it is too large: the limits are %d columns, and %d MiB with its names written out",
            MAX_COLUMNS, MAX_REWRITTEN_BYTES >> 20);
    return false;
}

static bool write_tokens(struct writer *writer, const struct token *token,
                         const struct token *end) {
    for (; token < end; token++) {
        const struct token *peer = token->kind == TOKEN_TEXT ? context_peer(token) : NULL;
        if (!check_token(writer, token))
            return false;
        if (is_cast(token)) {
            token = write_cast(writer, token);
            if (!token)
                return false;
        } else if (token->kind == TOKEN_COLUMN) {
            write_column(writer, token);
        } else if (peer) {
            write_operand(writer, (struct operand){.form = OPERAND_LITERAL,
                                                   .column = add_column(writer, peer),
                                                   .literal = token->names.items[0]});
        } else {
            cv_buffer_printf(&writer->sql, "%.*s ", CV_STR_ARG(token->source));
        }
    }
    return true;
}

/* Null with an error. */
static cv_str rewrite(struct query *query, cv_arena *arena, const struct token *first,
                      const struct token *end, bool filtering, cv_error *err) {
    struct writer writer = {.query = query, .filtering = filtering, .err = err};
    cv_str sql = write_tokens(&writer, first, end) ? cv_str_copy(arena, cv_buffer_str(&writer.sql))
                                                   : cv_cstr(NULL);
    cv_buffer_free(&writer.sql);
    return sql;
}

static cv_str last_name(const struct token *token) {
    return token->names.items[token->names.count - 1];
}

/* Reads the item from `first` up to `end`. */
static cv_status read_item(struct query *query, cv_arena *arena, const struct token *first,
                           const struct token *end, struct item *item, cv_error *err) {
    cv_str source =
        cv_str_of(first->source.data,
                  (size_t)(end[-1].source.data - first->source.data) + end[-1].source.size);
    *item = (struct item){.kind = ITEM_ALL, .name = source};
    if (first + 1 == end && token_is(first, "* "))
        return CV_OK;
    bool named = end - first > 2 && token_is(end - 2, "AS ") && end[-1].names.count == 1;
    const struct token *last = named ? end - 3 : end - 1;
    *item = (struct item){.kind = ITEM_COMPUTED, .index = QUERY_COUNT(query, casts, struct cast)};
    item->sql = rewrite(query, arena, first, last + 1, false, err);
    if (!item->sql.data)
        return err->status;
    if (first == last && first->kind == TOKEN_COLUMN) {
        item->kind = ITEM_COLUMN;
        item->index = add_column(&(struct writer){.query = query}, first);
        item->name = last_name(first);
    } else if (is_cast(first) && find(first + 2, "") == last) {
        item->kind = ITEM_CAST;
        if (QUERY_ARRAY(query, casts, struct cast)[item->index].column != NO_COLUMN)
            item->name = last_name(first + 2);
    }
    if (named)
        item->name = last_name(end - 1);
    if (item->name.size > 0)
        return CV_OK;
    cv_fail(err, CV_ERR_CONFIG, "\"%.*s\" has no name", CV_STR_ARG(source));
    return cv_hint(err, "Add AS and a name. Commas separate the expressions.");
}

static cv_status add_item(struct query *query, struct item item, cv_error *err) {
    const struct item *items = QUERY_ARRAY(query, items, struct item);
    size_t count = QUERY_COUNT(query, items, struct item);
    for (size_t i = 0; i < count; i++)
        if (cv_str_equal(items[i].name, item.name))
            return cv_fail(err, CV_ERR_CONFIG, "it has \"%.*s\" twice", CV_STR_ARG(item.name));
    if (count == MAX_COLUMNS)
        return cv_fail(err, CV_ERR_CONFIG, "it has more than %d expressions", MAX_COLUMNS);
    APPEND(&query->items, item);
    return CV_OK;
}

static void write_projection(struct query *query, cv_arena *arena) {
    struct item *items = QUERY_ARRAY(query, items, struct item);
    cv_buffer sql = {0};
    for (size_t i = 0, results = 0; i < QUERY_COUNT(query, items, struct item); i++) {
        if (items[i].kind == ITEM_COMPUTED)
            items[i].index = results;
        if (items[i].kind >= ITEM_CAST)
            cv_buffer_printf(&sql, "%s(%s)", results++ ? ", " : "", items[i].sql.data);
    }
    if (sql.size > 0)
        query->projection = cv_str_copy(arena, cv_buffer_str(&sql));
    cv_buffer_free(&sql);
}

cv_status query_read_select(struct query *query, cv_arena *arena, cv_str sql, cv_error *err) {
    size_t count;
    const struct token *first = tokens_read(arena, sql, &count, err), *end;
    if (!first)
        return err->status;
    do {
        struct item item;
        end = find(first, ", ");
        if (end == first)
            return cv_fail(err, CV_ERR_CONFIG, "an expression is missing, before or after a comma");
        if (read_item(query, arena, first, end, &item, err) != CV_OK ||
            add_item(query, item, err) != CV_OK)
            return err->status;
        first = end + 1;
    } while (end->kind != TOKEN_END);
    write_projection(query, arena);
    return CV_OK;
}

cv_status query_read_where(struct query *query, cv_arena *arena, cv_str sql, cv_error *err) {
    size_t count;
    const struct token *first = tokens_read(arena, sql, &count, err);
    if (!first)
        return err->status;
    if (count > 0)
        query->filter = rewrite(query, arena, first, first + count, true, err);
    return count == 0 || query->filter.data ? CV_OK : err->status;
}
