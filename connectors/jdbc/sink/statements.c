/* statements.c - the SQL that writes and deletes a target's rows. */
#include "connectors/jdbc/sink/target.h"

enum which { ALL, KEYS, OTHERS };

struct text {
    const struct target *target;
    char marker;
    cv_buffer out;
};

/* In `form`, N stands for each column's name and P for its parameter. Returns how many there are.
 */
static size_t add_list(struct text *text, const char *before, enum which which, const char *form,
                       const char *between) {
    size_t count = 0;
    for (size_t i = 0; i < text->target->count; i++) {
        const struct column *column = &text->target->columns[i];
        if (which != ALL && column->is_key != (which == KEYS))
            continue;
        cv_buffer_add_cstr(&text->out, count++ > 0 ? between : before);
        for (const char *at = form; *at; at++) {
            if (*at == 'N')
                cv_pg_quote_name(&text->out, column->name);
            else if (*at == 'P')
                cv_buffer_printf(&text->out, "%c%zu", text->marker, i + 1);
            else
                cv_buffer_add_byte(&text->out, *at);
        }
    }
    return count;
}

static void add_insert(struct text *text, bool upserts, const char *verb) {
    cv_buffer_printf(&text->out, "%s INTO %s", upserts && verb ? verb : "INSERT",
                     text->target->quoted.data);
    add_list(text, " (", ALL, "N", ", ");
    add_list(text, ") VALUES (", ALL, "P", ", ");
    cv_buffer_add_byte(&text->out, ')');
    if (!upserts || verb)
        return;
    add_list(text, " ON CONFLICT (", KEYS, "N", ", ");
    if (add_list(text, ") DO UPDATE SET ", OTHERS, "N = excluded.N", ", ") == 0)
        cv_buffer_add_cstr(&text->out, ") DO NOTHING");
}

void target_write_sql(struct target *target, const struct mapping *mapping,
                      const struct writer *writer, bool copies) {
    struct text text = {.target = target, .marker = writer->marker};
    if (target->deletes || mapping->insert_mode == UPDATE) {
        cv_buffer_printf(&text.out, "%s %s", target->deletes ? "DELETE FROM" : "UPDATE",
                         target->quoted.data);
        add_list(&text, " SET ", OTHERS, "N = P", ", ");
        add_list(&text, " WHERE ", KEYS, "N = P", " AND ");
    } else {
        add_insert(&text, mapping->insert_mode == UPSERT, writer->upsert);
    }
    target->sql = cv_str_copy(target->arena, cv_buffer_str(&text.out)).data;
    if (copies && !target->deletes && mapping->insert_mode == INSERT) {
        text.out.size = 0;
        add_list(&text, "", ALL, "N", ", ");
        target->copy = cv_str_format(target->arena, "COPY %s (%s) FROM STDIN", target->quoted.data,
                                     cv_buffer_cstr(&text.out))
                           .data;
    }
    cv_buffer_free(&text.out);
}
