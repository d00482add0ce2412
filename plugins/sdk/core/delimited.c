/* delimited.c - splits and quotes delimited text. */
#include <culvert/delimited.h>

#include <strings.h>

/* A tab or a space is hard to see in a file and easy to lose, so each also has a name. */
static cv_str delimiter_of(cv_str setting) {
    cv_str visible = cv_str_trim(setting);
    if (cv_str_is(visible, "\\t") || (visible.size == 3 && !strncasecmp(visible.data, "tab", 3)))
        return cv_cstr("\t");
    if (visible.size == 5 && !strncasecmp(visible.data, "space", 5))
        return cv_cstr(" ");
    if (visible.size > 0)
        return visible;
    while (setting.size > 1 && setting.data[setting.size - 1] == ' ')
        setting.size--;
    return setting;
}

static bool share_a_byte(cv_str a, cv_str b) {
    for (size_t i = 0; i < a.size; i++)
        if (memchr(b.data, a.data[i], b.size))
            return true;
    return false;
}

static const char *refuse(const char *setting, const char *fault, cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG, "%s %s", setting, fault);
    return setting;
}

const char *cv_dialect_complete(cv_dialect *dialect, cv_str delimiter, cv_str quote,
                                cv_error *err) {
    cv_str breaks = cv_cstr("\r\n"), null_text = dialect->null_text;
    dialect->delimiter = delimiter = delimiter_of(delimiter);
    dialect->quote = quote.size > 0 ? quote.data[0] : 0;
    if (delimiter.size == 0 || share_a_byte(delimiter, breaks))
        return refuse("delimiter",
                      "is empty or holds a line break. For a tab or a space, write that word.",
                      err);
    if (quote.size > 1 || share_a_byte(quote, delimiter))
        return refuse("quote",
                      "must be one ASCII character that is not in the delimiter, or empty.", err);
    if (share_a_byte(null_text, delimiter) || share_a_byte(null_text, quote) ||
        share_a_byte(null_text, breaks))
        return refuse("null.text", "must not hold the delimiter, the quote or a line break.", err);
    return NULL;
}

struct cursor {
    const char *at, *end;
    const cv_dialect *dialect;
};

static inline bool is_break(char c) { return c == '\n' || c == '\r'; }

static inline bool at_delimiter(const struct cursor *cursor) {
    cv_str delimiter = cursor->dialect->delimiter;
    return *cursor->at == delimiter.data[0] &&
           (delimiter.size == 1 || ((size_t)(cursor->end - cursor->at) >= delimiter.size &&
                                    memcmp(cursor->at, delimiter.data, delimiter.size) == 0));
}

static inline bool at_field_end(const struct cursor *cursor) {
    return cursor->at == cursor->end || is_break(*cursor->at) || at_delimiter(cursor);
}

static inline void skip_spaces(struct cursor *cursor) {
    while (cursor->at < cursor->end && *cursor->at == ' ' && !at_delimiter(cursor))
        cursor->at++;
}

/* Whether the two bytes at `at` stand for the second alone. */
static inline bool is_pair(const cv_dialect *dialect, const char *at, const char *end,
                           bool quoted) {
    if (end - at < 2)
        return false;
    if (dialect->escape && at[0] == dialect->escape)
        return at[1] == dialect->escape || (at[1] == dialect->quote && at[1]);
    return quoted && at[0] == dialect->quote && at[1] == dialect->quote;
}

static cv_str unpair(const cv_dialect *dialect, cv_str text, bool quoted, cv_arena *arena) {
    char *copy = cv_arena_alloc(arena, text.size), *to = copy;
    for (const char *at = text.data, *end = at + text.size; at < end; at++) {
        at += is_pair(dialect, at, end, quoted);
        *to++ = *at;
    }
    return cv_str_of(copy, (size_t)(to - copy));
}

static inline const char *find_escape(const cv_dialect *dialect, const char *at, const char *end) {
    return dialect->escape ? memchr(at, dialect->escape, (size_t)(end - at)) : NULL;
}

/* Returns what is wrong with the field, or NULL. */
static const char *read_quoted(struct cursor *cursor, cv_arena *arena, cv_value *field) {
    const cv_dialect *dialect = cursor->dialect;
    const char *start = ++cursor->at, *quote = NULL;
    bool has_pairs = false;
    for (;;) {
        if (!quote || quote < cursor->at)
            quote = memchr(cursor->at, dialect->quote, (size_t)(cursor->end - cursor->at));
        if (!quote)
            return "its quote is never closed";
        const char *escape = find_escape(dialect, cursor->at, quote),
                   *mark = escape ? escape : quote;
        bool pair = is_pair(dialect, mark, cursor->end, true);
        has_pairs |= pair;
        cursor->at = mark + 1 + pair;
        if (!pair && !escape)
            break;
    }
    cv_str text = cv_str_of(start, (size_t)(quote - start));
    *field = cv_string(has_pairs ? unpair(dialect, text, true, arena) : text);
    skip_spaces(cursor);
    return at_field_end(cursor) ? NULL : "text follows its closing quote";
}

static cv_value read_bare(struct cursor *cursor, const char *start, cv_arena *arena) {
    const cv_dialect *dialect = cursor->dialect;
    while (!at_field_end(cursor))
        cursor->at++;
    cv_str text = cv_str_of(start, (size_t)(cursor->at - start));
    while (dialect->trim && text.size > 0 && text.data[text.size - 1] == ' ')
        text.size--;
    if (cv_str_equal(text, dialect->null_text))
        return cv_null();
    return cv_string(find_escape(dialect, start, cursor->at) ? unpair(dialect, text, false, arena)
                                                             : text);
}

cv_status cv_delimited_read(const cv_dialect *dialect, cv_str *rest, cv_arena *arena,
                            cv_buffer *cells, cv_value *row, cv_error *err) {
    const char *text = rest->data ? rest->data : "";
    struct cursor cursor = {text, text + rest->size, dialect};
    size_t count = 0;
    for (cells->size = 0;; cursor.at += dialect->delimiter.size) {
        const char *start = cursor.at, *fault = NULL;
        cv_value field;
        count++;
        skip_spaces(&cursor);
        if (dialect->quote && cursor.at < cursor.end && *cursor.at == dialect->quote)
            fault = read_quoted(&cursor, arena, &field);
        else
            field = read_bare(&cursor, dialect->trim ? cursor.at : start, arena);
        if (fault)
            return cv_fail(err, CV_ERR_DATA, "column %zu is malformed: %s", count, fault);
        cv_buffer_add(cells, cv_str_of(&field, sizeof field));
        if (cursor.at == cursor.end || is_break(*cursor.at))
            break;
    }
    if (cursor.at < cursor.end && *cursor.at == '\r')
        cursor.at++;
    if (cursor.at < cursor.end && *cursor.at == '\n')
        cursor.at++;
    *rest = cv_str_of(cursor.at, (size_t)(cursor.end - cursor.at));
    *row = cv_container(CV_ARRAY, (const cv_value *)cells->data, count);
    return CV_OK;
}

static bool needs_quotes(const cv_dialect *dialect, cv_str field) {
    cv_str delimiter = dialect->delimiter;
    if (cv_str_equal(field, dialect->null_text))
        return true;
    if (dialect->trim && field.size > 0 &&
        (field.data[0] == ' ' || field.data[field.size - 1] == ' '))
        return true;
    if (field.size >= 3 && memcmp(field.data, "\xEF\xBB\xBF", 3) == 0)
        return true; /* It would be taken for a byte order mark. */
    for (size_t i = 0; i < field.size; i++) {
        char c = field.data[i];
        if (is_break(c) || (c == dialect->quote && c))
            return true;
        /* A field that ends with the start of a long delimiter would run into the real one. */
        size_t left = field.size - i;
        if (c == delimiter.data[0] && memcmp(field.data + i, delimiter.data,
                                             left < delimiter.size ? left : delimiter.size) == 0)
            return true;
    }
    return false;
}

bool cv_delimited_write(const cv_dialect *dialect, cv_str field, cv_buffer *out) {
    if (!field.data || !needs_quotes(dialect, field)) {
        cv_buffer_add(out, field.data ? field : dialect->null_text);
        return true;
    }
    if (!dialect->quote)
        return false;
    char *to = cv_buffer_reserve(out, 2 * field.size + 2);
    *to++ = dialect->quote;
    for (size_t i = 0; i < field.size; i++) {
        if (field.data[i] == dialect->quote)
            *to++ = dialect->quote;
        *to++ = field.data[i];
    }
    *to++ = dialect->quote;
    out->size = (size_t)(to - out->data);
    return true;
}
