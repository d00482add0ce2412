/* secrets.c - replaces known secrets in text that is about to be shown. */
#include "worker/base/secrets.h"

#include <ctype.h>
#include <pthread.h>
#include <stdlib.h>

/* A value shorter than this is hidden only where it stands as a word of its own: otherwise a
 * provider that gives "1" or "on" would make every message unreadable. */
#define SHORT_SECRET 6
#define LONG_START 100
#define SHORT_START 20

static pthread_mutex_t lock = PTHREAD_MUTEX_INITIALIZER;
static json_t *known; /* {value: placeholder} */

static void add_locked(cv_str value, const char *placeholder) {
    if (!known)
        known = json_object();
    if (value.size > 0 && cv_str_is_utf8(value))
        json_object_setn_new(known, value.data, value.size, json_string(placeholder));
}

/* As it would stand inside a JSON string. */
static void add_escaped_locked(const char *value, const char *placeholder) {
    json_t *string = json_string(value);
    char *quoted = json_dumps(string, JSON_ENCODE_ANY);
    if (quoted)
        add_locked(cv_str_of(quoted + 1, strlen(quoted) - 2), placeholder);
    free(quoted);
    json_decref(string);
}

void secrets_add(const char *value, const char *placeholder) {
    pthread_mutex_lock(&lock);
    add_locked(cv_cstr(value), placeholder);
    add_locked(cv_str_trim(cv_cstr(value)), placeholder); /* Settings are trimmed before use. */
    add_escaped_locked(value, placeholder);
    pthread_mutex_unlock(&lock);
}

static bool stands_alone(const char *text, const char *at, size_t size) {
    return (at == text || !isalnum((unsigned char)at[-1])) && !isalnum((unsigned char)at[size]);
}

/* Messages cut long values, and are cut themselves, so the start of a secret is hidden too. */
static bool is_cut_short(const char *at, size_t size) {
    return size >= LONG_START || (size >= SHORT_START && !at[size]);
}

/* The length of the longest secret that starts at `at`, and what to show for it. A placeholder
 * stands for itself, so that text can pass through twice. */
static size_t match(const char *text, const char *at, const char **shown) {
    size_t longest = 0;
    const char *value;
    json_t *placeholder;
    json_object_foreach(known, value, placeholder) {
        const char *candidates[] = {value, json_string_value(placeholder)};
        for (size_t i = 0; i < CV_COUNT(candidates); i++) {
            if (!candidates[i] || *candidates[i] != *at)
                continue;
            size_t size = 0;
            while (at[size] && at[size] == candidates[i][size])
                size++;
            bool found = candidates[i][size] ? i == 0 && is_cut_short(at, size)
                                             : size >= SHORT_SECRET || stands_alone(text, at, size);
            if (found && size > longest) {
                longest = size;
                *shown = json_string_value(placeholder);
            }
        }
    }
    return longest;
}

char *secrets_redact(const char *text) {
    cv_buffer out = {0};
    pthread_mutex_lock(&lock);
    for (const char *at = text; *at;) {
        const char *shown = NULL;
        size_t size = match(text, at, &shown);
        if (size > 0)
            cv_buffer_add_cstr(&out, shown);
        else
            cv_buffer_add_byte(&out, *at);
        at += size > 0 ? size : 1;
    }
    pthread_mutex_unlock(&lock);
    cv_buffer_add_byte(&out, '\0');
    return out.data;
}

/* Much quicker than a redaction, which most bytes do not need. */
static bool may_hold_secret(cv_str bytes) {
    bool found = false;
    const char *value;
    json_t *placeholder;
    pthread_mutex_lock(&lock);
    json_object_foreach(known, value, placeholder) {
        found = found || memmem(bytes.data, bytes.size, value, strnlen(value, SHORT_START));
    }
    pthread_mutex_unlock(&lock);
    return found;
}

cv_str secrets_hide(cv_arena *arena, cv_str bytes) {
    if (bytes.size == 0 || !may_hold_secret(bytes))
        return bytes;
    cv_buffer out = {0};
    const char *copy = cv_str_copy(arena, bytes).data;
    for (const char *piece = copy; piece <= copy + bytes.size; piece += strlen(piece) + 1) {
        char *shown = secrets_redact(piece);
        cv_buffer_add(&out, cv_str_of(shown, strlen(shown) + 1));
        free(shown);
    }
    cv_arena_defer(arena, free, out.data);
    return cv_str_of(out.data, out.size - 1);
}

json_t *secrets_export(void) {
    pthread_mutex_lock(&lock);
    json_t *copy = known ? json_copy(known) : json_object();
    pthread_mutex_unlock(&lock);
    return copy;
}

void secrets_import(const json_t *secrets) {
    const char *value;
    json_t *placeholder;
    pthread_mutex_lock(&lock);
    json_object_foreach((json_t *)secrets, value, placeholder) {
        add_locked(cv_cstr(value), json_string_value(placeholder));
    }
    pthread_mutex_unlock(&lock);
}
