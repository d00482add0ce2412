/* defaults.c - a column's default expression, as pg_get_expr spells it, as a schema's default. */
#include "connectors/postgres-cdc/values/family.h"

#include <ctype.h>

/* Such as nextval('s'), (now() + '1 day') or CURRENT_DATE. */
static bool is_function(cv_str expression) {
    static const char *const clocks[] = {"CURRENT_TIMESTAMP", "CURRENT_TIME", "CURRENT_DATE",
                                         "LOCALTIME", "LOCALTIMESTAMP"};
    for (size_t i = 0; i < CV_COUNT(clocks); i++)
        if (cv_str_is(expression, clocks[i]))
            return true;
    text_take(&expression, "(");
    size_t size = 0;
    while (size < expression.size && (isalnum((unsigned char)expression.data[size]) ||
                                      expression.data[size] == '_' || expression.data[size] == '.'))
        size++;
    return size > 0 && size < expression.size && expression.data[size] == '(';
}

/* The first quoted text, or else the whole. */
static cv_str first_literal(struct scratch *scratch, cv_str expression) {
    cv_str rest = expression, part;
    cv_str_split(&rest, '\'', &part);
    if (!rest.data)
        return expression;
    cv_buffer *text = scratch_text(scratch);
    while (cv_str_split(&rest, '\'', &part)) {
        cv_buffer_add(text, part);
        if (!text_take(&rest, "'"))
            break;
        cv_buffer_add_byte(text, '\'');
    }
    return cv_value_str(scratch_take(scratch));
}

cv_value codec_default(const struct codec *codec, const struct sql_type *type, cv_str expression,
                       struct scratch *scratch) {
    if (expression.size == 0 || cv_str_starts_with(expression, "NULL::") || type->is_domain ||
        type->is_array || codec->schema.type == CV_STRUCT)
        return cv_null();
    if (type->is_enum ? expression.data[0] != '\'' : !codec->generated)
        return cv_null();
    cv_str text =
        is_function(expression) ? cv_cstr(codec->generated) : first_literal(scratch, expression);
    cv_value value;
    return codec->read(codec, scratch, text, &value) ? value : cv_null();
}
