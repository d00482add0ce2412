/* query.h - the settings select and where, taken apart and rewritten for SQLite.
 *
 * SQLite sees no table. Each mention of a column becomes a call of OPERAND_FUNCTION, and each CAST
 * one of CAST_FUNCTION, whose first argument is a position in the arrays below. So one statement
 * serves every schema, and a field is converted only if the expression gets to it. */
#ifndef SELECT_QUERY_H
#define SELECT_QUERY_H

#include "tokens.h"

#include <culvert/value.h>

/* Users cannot call these, since to them a name in quotes is a column. */
#define OPERAND_FUNCTION "an operand"
#define CAST_FUNCTION "a cast"

enum { NO_COLUMN = -1, MAX_COLUMNS = 1000 };

struct column {
    const struct token *token; /* Its first mention. */
    bool is_alias;             /* Where a record lacks it, an item of that name stands in. */
};

/* SQLite orders values of different types by type alone, so that '5' > 100. A table's columns
 * convert them first, and so do these. */
enum operand_form {
    OPERAND_PLAIN,
    OPERAND_NUMBER,  /* In arithmetic, or compared with it or with a number. */
    OPERAND_TEXT,    /* Searched as text. */
    OPERAND_LITERAL, /* A text that is compared with the column, and so takes its type. */
    OPERAND_PAIRED,  /* Compared with another column, whose type it takes if it is a string. */
    OPERAND_PRESENT, /* Whether the record has the column. */
};

struct operand {
    enum operand_form form;
    size_t column;
    cv_str literal;
    size_t peer; /* That other column. */
};

struct cast {
    cv_type type;
    cv_logical logical;
    int16_t scale;
    ptrdiff_t column; /* If that is all it converts, which it then reads exactly; or NO_COLUMN. */
};

enum item_kind { ITEM_ALL, ITEM_COLUMN, ITEM_CAST, ITEM_COMPUTED };

struct item {
    enum item_kind kind;
    cv_str name;
    size_t index; /* Of its column, its cast, or its result in `projection`. */
    cv_str sql;
};

/* Start it zeroed. Its arrays are in buffers. */
struct query {
    cv_buffer columns, operands, casts, items;
    cv_str projection; /* The casts and computed items, with commas; null when there are none. */
    cv_str filter;     /* Null when there is none. */
};

#define QUERY_ARRAY(query, array, type) ((type *)(query)->array.data)
#define QUERY_COUNT(query, array, type) ((query)->array.size / sizeof(type))

/* Call them in this order. Errors are CONFIG. */
cv_status query_read_select(struct query *query, cv_arena *arena, cv_str sql, cv_error *err);
cv_status query_read_where(struct query *query, cv_arena *arena, cv_str sql, cv_error *err);
void query_free(struct query *query);

/* The item of this name, which is never ITEM_ALL; or NULL. */
const struct item *query_find_item(const struct query *query, cv_str name);

#endif
