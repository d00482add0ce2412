/* jaas.c - reads Java's login configuration. */
#include <culvert/jaas.h>

#include <stdlib.h>
#include <strings.h>

enum { MAX_FILE_SIZE = 1 << 20 };

struct reader {
    cv_str text;
    size_t at, options;
    cv_arena *arena;
    cv_error *err;
};

static bool at_end(const struct reader *in) { return in->at >= in->text.size; }

static bool looks_at(const struct reader *in, const char *text) {
    return !at_end(in) &&
           cv_str_starts_with(cv_str_of(in->text.data + in->at, in->text.size - in->at), text);
}

static void skip_past(struct reader *in, const char *end) {
    while (!at_end(in) && !looks_at(in, end))
        in->at++;
    in->at = at_end(in) ? in->text.size : in->at + strlen(end);
}

static void skip_blanks(struct reader *in) {
    while (!at_end(in)) {
        if (looks_at(in, "//")) {
            while (!at_end(in) && !looks_at(in, "\n") && !looks_at(in, "\r"))
                in->at++;
        } else if (looks_at(in, "/*")) {
            in->at += 2;
            skip_past(in, "*/");
        } else if ((unsigned char)in->text.data[in->at] <= ' ') {
            in->at++;
        } else {
            return;
        }
    }
}

static bool take(struct reader *in, const char *symbol) {
    skip_blanks(in);
    if (!looks_at(in, symbol))
        return false;
    in->at += strlen(symbol);
    return true;
}

static cv_status expected(const struct reader *in, const char *what) {
    if (at_end(in))
        cv_fail(in->err, CV_ERR_CONFIG, "expected %s at the end", what);
    else
        cv_fail(in->err, CV_ERR_CONFIG, "expected %s at character %zu", what, in->at + 1);
    return cv_hint(in->err,
                   "Write it as: some.LoginModule required name=\"value\" name=\"value\";");
}

/* The escapes of Java's StreamTokenizer. An octal one is a code point, so it may need two bytes. */
static void read_escape(struct reader *in, cv_buffer *out) {
    static const char letters[] = "abfnrtv", meanings[] = "\a\b\f\n\r\t\v";
    char first = in->text.data[in->at++];
    if (first < '0' || first > '7') {
        const char *letter = memchr(letters, first, sizeof letters - 1);
        cv_buffer_add_byte(out, letter ? meanings[letter - letters] : first);
        return;
    }
    unsigned code = first - '0';
    for (int more = first <= '3' ? 2 : 1; more > 0 && !at_end(in); more--) {
        char digit = in->text.data[in->at];
        if (digit < '0' || digit > '7')
            break;
        code = code * 8 + (digit - '0');
        in->at++;
    }
    if (code >= 0x80)
        cv_buffer_add_byte(out, (char)(0xC0 | code >> 6));
    cv_buffer_add_byte(out, (char)(code >= 0x80 ? 0x80 | (code & 0x3F) : code));
}

static cv_status read_quoted(struct reader *in, const char **token) {
    const char quote[] = {in->text.data[in->at++], '\0'};
    cv_buffer text = {0};
    while (!at_end(in) && !looks_at(in, quote) && !looks_at(in, "\n")) {
        char byte = in->text.data[in->at++];
        if (byte == '\\' && !at_end(in))
            read_escape(in, &text);
        else
            cv_buffer_add_byte(&text, byte);
    }
    *token = cv_str_copy(in->arena, cv_buffer_str(&text)).data;
    bool whole = strlen(*token) == text.size;
    cv_buffer_free(&text);
    if (!looks_at(in, quote))
        return expected(in, "a closing quote");
    if (!whole)
        return expected(in, "a value without a NUL");
    in->at++;
    return CV_OK;
}

static bool in_word(const struct reader *in) {
    if (at_end(in) || looks_at(in, "//") || looks_at(in, "/*"))
        return false;
    unsigned char byte = in->text.data[in->at];
    return byte > ' ' && !strchr("=;{}\"'", byte);
}

static cv_status read_token(struct reader *in, const char *what, const char **token) {
    *token = "";
    skip_blanks(in);
    if (looks_at(in, "\"") || looks_at(in, "'"))
        return read_quoted(in, token);
    size_t start = in->at;
    while (in_word(in))
        in->at++;
    if (in->at == start)
        return expected(in, what);
    *token = cv_str_copy(in->arena, cv_str_of(in->text.data + start, in->at - start)).data;
    return CV_OK;
}

static cv_status read_flag(struct reader *in, cv_login *login) {
    static const char *const flags[] = {"required", "requisite", "sufficient", "optional"};
    static const char what[] = "required, requisite, sufficient or optional";
    skip_blanks(in);
    size_t start = in->at;
    const char *word;
    if (read_token(in, what, &word) != CV_OK)
        return in->err->status;
    for (size_t i = 0; i < CV_COUNT(flags); i++) {
        if (strcasecmp(word, flags[i]) == 0) {
            login->flag = flags[i];
            return CV_OK;
        }
    }
    in->at = start;
    return expected(in, what);
}

static void release_options(void *options) { cv_config_free(options); }

static cv_status read_module(struct reader *in, cv_login *login) {
    if (read_token(in, "a login module's class", &login->module) != CV_OK ||
        read_flag(in, login) != CV_OK)
        return in->err->status;
    const char *dot = strrchr(login->module, '.');
    login->name = dot ? dot + 1 : login->module;

    cv_config *options = cv_config_new();
    cv_arena_defer(in->arena, release_options, options);
    login->options = options;
    while (!take(in, ";")) {
        const char *name, *value;
        if (read_token(in, "an option or \";\"", &name) != CV_OK)
            return in->err->status;
        if (!take(in, "="))
            return expected(in, "\"=\"");
        if (read_token(in, "a value", &value) != CV_OK)
            return in->err->status;
        if (++in->options > CV_MAX_JAAS_OPTIONS)
            return cv_fail(in->err, CV_ERR_CONFIG, "there are more than %d options",
                           CV_MAX_JAAS_OPTIONS);
        cv_config_set(options, name, value);
    }
    return CV_OK;
}

cv_status cv_jaas_parse(cv_str text, cv_arena *arena, const cv_login **login, cv_error *err) {
    struct reader in = {.text = text, .arena = arena, .err = err};
    cv_login *module = cv_arena_zero(arena, 1, sizeof *module);
    if (read_module(&in, module) != CV_OK)
        return err->status;
    skip_blanks(&in);
    if (!at_end(&in))
        return expected(&in, "nothing after the one login module");
    *login = module;
    return CV_OK;
}

static cv_status read_modules(struct reader *in, const cv_login **link) {
    if (!take(in, "{"))
        return expected(in, "\"{\"");
    while (!take(in, "}")) {
        cv_login *module = cv_arena_zero(in->arena, 1, sizeof *module);
        if (read_module(in, module) != CV_OK)
            return in->err->status;
        *link = module;
        link = (const cv_login **)&module->next;
    }
    return take(in, ";") ? CV_OK : expected(in, "\";\" after \"}\"");
}

cv_status cv_jaas_parse_entry(cv_str text, const char *entry, cv_arena *arena,
                              const cv_login **login, cv_error *err) {
    struct reader in = {.text = text, .arena = arena, .err = err};
    *login = NULL;
    take(&in, "\xEF\xBB\xBF");
    for (skip_blanks(&in); !at_end(&in); skip_blanks(&in)) {
        const char *name;
        const cv_login *first = NULL;
        if (read_token(&in, "an entry's name", &name) != CV_OK ||
            read_modules(&in, &first) != CV_OK)
            return cv_hint(err, "Write it as: %s { some.LoginModule required name=\"value\"; };",
                           entry);
        if (!*login && strcmp(name, entry) == 0)
            *login = first;
    }
    return CV_OK;
}

cv_status cv_jaas_read_entry(const char *path, const char *entry, cv_arena *arena,
                             const cv_login **login, cv_error *err) {
    cv_buffer text = {0};
    cv_status status = cv_buffer_read_file(&text, path, MAX_FILE_SIZE, err);
    if (status == CV_OK &&
        cv_jaas_parse_entry(cv_buffer_str(&text), entry, arena, login, err) != CV_OK)
        status = cv_wrap(err, "login file \"%s\"", path);
    cv_buffer_free(&text);
    return status;
}

const char *cv_jaas_default_file(cv_arena *arena) {
    static const char flag[] = "-Djava.security.auth.login.config=";
    const char *options = getenv("KAFKA_OPTS"), *path = NULL;
    for (; options && (options = strstr(options, flag)); options = path) /* The last one counts. */
        path = options + strlen(flag);
    if (!path)
        return NULL;
    path += strspn(path, "=\"'"); /* Java reads "==" as "this file alone". */
    path += cv_str_starts_with(cv_cstr(path), "file:") ? strlen("file:") : 0;
    return cv_str_copy(arena, cv_str_of(path, strcspn(path, " \t\r\n\"'"))).data;
}
