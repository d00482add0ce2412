/* str.c - borrowed strings. */
#include "plugins/sdk/core/index.h"

#include <culvert/base.h>

#define MAX_TOPIC_SIZE 249

bool cv_str_starts_with(cv_str str, const char *prefix) {
    cv_str part = cv_cstr(prefix);
    return str.size >= part.size && cv_str_equal(cv_str_of(str.data, part.size), part);
}

bool cv_str_ends_with(cv_str str, const char *suffix) {
    size_t size = strlen(suffix);
    return size == 0 || (str.size >= size && memcmp(str.data + str.size - size, suffix, size) == 0);
}

cv_str cv_str_trim(cv_str str) {
    while (str.size > 0 && (uint8_t)str.data[0] <= ' ')
        str = cv_str_of(str.data + 1, str.size - 1);
    while (str.size > 0 && (uint8_t)str.data[str.size - 1] <= ' ')
        str.size--;
    return str;
}

bool cv_str_split(cv_str *rest, char separator, cv_str *part) {
    cv_str all = *rest;
    if (!all.data)
        return false;
    const char *at = memchr(all.data, separator, all.size);
    size_t size = at ? (size_t)(at - all.data) : all.size;
    *rest = at ? cv_str_of(at + 1, all.size - size - 1) : cv_str_of(NULL, 0);
    *part = cv_str_of(all.data, size);
    return true;
}

static uint64_t load(const char *at, size_t size) {
    uint64_t word = 0;
    memcpy(&word, at, size);
    return word;
}

uint64_t cv_str_hash(cv_str str) {
    const char *at = str.data;
    size_t size = str.size;
    uint64_t hash = hash_mix(0, size), last = 0;
    if (size >= 8) {
        for (size_t i = 0; i + 8 < size; i += 8)
            hash = hash_mix(hash, load(at + i, 8));
        last = load(at + size - 8, 8);
    } else if (size >= 4) {
        last = load(at, 4) << 32 | load(at + size - 4, 4);
    } else if (size > 0) {
        last = load(at, 1) << 16 | load(at + size / 2, 1) << 8 | load(at + size - 1, 1);
    }
    return hash_mix(hash_mix(hash, last), 0);
}

bool cv_str_to_int64(cv_str str, int64_t *out) {
    bool negative = str.size > 0 && str.data[0] == '-';
    size_t at = negative || (str.size > 0 && str.data[0] == '+');
    if (at == str.size)
        return false;
    uint64_t magnitude = 0;
    for (; at < str.size; at++) {
        unsigned digit = (uint8_t)str.data[at] - (unsigned)'0';
        if (digit > 9 || magnitude > INT64_MAX / 10)
            return false;
        magnitude = magnitude * 10 + digit;
    }
    if (magnitude > (uint64_t)INT64_MAX + negative)
        return false;
    *out = (int64_t)(negative ? 0 - magnitude : magnitude);
    return true;
}

bool cv_topic_is_valid(cv_str topic) {
    if (topic.size == 0 || topic.size > MAX_TOPIC_SIZE || cv_str_is(topic, ".") ||
        cv_str_is(topic, ".."))
        return false;
    for (size_t i = 0; i < topic.size; i++) {
        char c = topic.data[i];
        bool letter = (c >= 'a' && c <= 'z') || (c >= 'A' && c <= 'Z');
        if (!letter && (c < '0' || c > '9') && c != '.' && c != '_' && c != '-')
            return false;
    }
    return true;
}
