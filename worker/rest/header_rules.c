/* header_rules.c - rules such as `add X-Frame-Options: DENY, "set Cache-Control: no-cache,
 * private"`. */
#include "worker/rest/header_rules.h"
#include <ctype.h>
#include <strings.h>
#include <time.h>

#define MAX_OFFSET_MS (INT64_C(1000) * 365 * 24 * 3600 * 1000) /* A year must fit four digits. */

static const struct action {
    const char *name;
    bool replaces;
    bool dated; /* The value is in milliseconds from now. */
} actions[] = {
    {"set", true, false},
    {"add", false, false},
    {"setDate", true, true},
    {"addDate", false, true},
};

struct header_rule {
    const struct action *action;
    const char *name, *value;
    int64_t offset_ms;
    struct header_rule *next;
};

/* Cuts the next item off a comma list. An item that starts with a double quote may hold commas up
 * to the next one, and escape a quote with a backslash. */
static const char *next_item(cv_arena *arena, cv_str *rest) {
    *rest = cv_str_trim(*rest);
    char *item = cv_arena_zero(arena, rest->size + 1, 1);
    bool quoted = cv_str_starts_with(*rest, "\"");
    size_t at = quoted, size = 0;
    for (; at < rest->size && (quoted || rest->data[at] != ','); at++) {
        if (quoted && rest->data[at] == '"') {
            quoted = false;
            continue;
        }
        at += quoted && rest->data[at] == '\\' && at + 1 < rest->size;
        item[size++] = rest->data[at];
    }
    at += at < rest->size;
    *rest = cv_str_of(rest->data + at, rest->size - at);
    return item;
}

static bool is_header(cv_str name, cv_str value) {
    for (size_t i = 0; i < name.size; i++)
        if (!isalnum((unsigned char)name.data[i]) && !strchr("!#$%&'*+-.^_`|~", name.data[i]))
            return false;
    for (size_t i = 0; i < value.size; i++)
        if (iscntrl((unsigned char)value.data[i]))
            return false;
    return name.size > 0 && value.size > 0;
}

static bool parse_rule(cv_arena *arena, const char *text, struct header_rule *rule) {
    text += strspn(text, " \t");
    size_t word = strcspn(text, " \t");
    for (size_t i = 0; i < CV_COUNT(actions); i++)
        if (strlen(actions[i].name) == word && strncasecmp(text, actions[i].name, word) == 0)
            rule->action = &actions[i];
    cv_str value = cv_cstr(text + word), name;
    cv_str_split(&value, ':', &name);
    name = cv_str_trim(name);
    value = cv_str_trim(value);
    if (!rule->action || !is_header(name, value))
        return false;
    rule->name = cv_str_copy(arena, name).data;
    rule->value = cv_str_copy(arena, value).data;
    return !rule->action->dated ||
           (cv_str_to_int64(value, &rule->offset_ms) && rule->offset_ms > -MAX_OFFSET_MS &&
            rule->offset_ms < MAX_OFFSET_MS);
}

cv_status header_rules_parse(cv_arena *arena, cv_str text, struct header_rule **rules,
                             cv_error *err) {
    *rules = NULL;
    while (cv_str_trim(text).size > 0) {
        const char *item = next_item(arena, &text);
        *rules = cv_arena_zero(arena, 1, sizeof **rules);
        if (!parse_rule(arena, item, *rules)) {
            cv_fail(err, CV_ERR_CONFIG, "\"%s\" in response.http.headers.config is not a rule",
                    item);
            return cv_hint(err,
                           "Write `set Name: value` or `add Name: value`, or setDate or addDate "
                           "with milliseconds. Put a rule that holds a comma in double quotes.");
        }
        rules = &(*rules)->next;
    }
    return CV_OK;
}

static const char *http_date(cv_arena *arena, time_t seconds) {
    enum { SIZE = 48 };
    char *text = cv_arena_alloc(arena, SIZE);
    strftime(text, SIZE, "%a, %d %b %Y %H:%M:%S GMT", gmtime_r(&seconds, &(struct tm){0}));
    return text;
}

void header_rules_apply(const struct header_rule *rules, int64_t now_ms,
                        struct exchange *exchange) {
    for (const struct header_rule *rule = rules; rule; rule = rule->next) {
        if (rule->action->replaces)
            header_remove(&exchange->reply_headers, rule->name);
        reply_header(exchange, rule->name,
                     rule->action->dated
                         ? http_date(exchange->arena, now_ms / 1000 + rule->offset_ms / 1000)
                         : rule->value);
    }
}
