/* page.c - finds the items in a reply, and the key, time and offset of each. */
#include "connectors/http/page.h"

#include <openssl/evp.h>

#define MAX_ITEMS 1000000

struct reading {
    const struct layout *layout;
    cv_json *json;
    cv_arena *arena;
    cv_buffer text;
    const cv_value *source; /* The item in the reply, */
    size_t number;          /* its place there, from 1, */
    struct item *item;      /* and what is made of it. */
};

cv_json *page_parser_new(void) { return cv_json_new(CV_JSON_INPUT_ORDER | CV_JSON_EXACT_NUMBERS); }

/* A string as it is, and anything else as JSON. */
static cv_str text_of(struct reading *self, cv_value value) {
    if (value.type == CV_STRING)
        return cv_value_str(value);
    cv_error err;
    self->text.size = 0;
    if (cv_json_write(self->json, NULL, value, &self->text, &err) != CV_OK)
        self->item->fault = cv_str_copy(self->arena, cv_cstr(err.message)).data;
    return cv_str_copy(self->arena, cv_buffer_str(&self->text));
}

static cv_str text_at(struct reading *self, const struct pointer *pointer) {
    const cv_value *value = pointer_find(pointer, self->source);
    if (value)
        return text_of(self, *value);
    if (!self->item->fault)
        self->item->fault = cv_str_format(self->arena, "item %zu of the reply has nothing at %.*s",
                                          self->number, CV_STR_ARG(pointer->text))
                                .data;
    return cv_cstr("");
}

/* Java's UUID.nameUUIDFromBytes. */
static cv_str name_uuid(cv_arena *arena, cv_str name) {
    unsigned char digest[EVP_MAX_MD_SIZE] = {0};
    EVP_Digest(name.data, name.size, digest, NULL, EVP_md5(), NULL);
    digest[6] = (digest[6] & 0x0f) | 0x30;
    digest[8] = (digest[8] & 0x3f) | 0x80;
    char *text = cv_arena_alloc(arena, 36), *at = text;
    for (int i = 0; i < 16; i++) {
        if (i == 4 || i == 6 || i == 8 || i == 10)
            *at++ = '-';
        *at++ = "0123456789abcdef"[digest[i] >> 4];
        *at++ = "0123456789abcdef"[digest[i] & 15];
    }
    return cv_str_of(text, 36);
}

static cv_str key_of(struct reading *self) {
    cv_str key = cv_cstr("");
    for (size_t i = 0; i < self->layout->key_count; i++) {
        cv_str part = text_at(self, &self->layout->keys[i]);
        if (key.size > 0 && part.size > 0)
            key = cv_str_concat(self->arena, cv_str_concat(self->arena, key, cv_cstr("+")), part);
        else if (part.size > 0)
            key = part;
    }
    return key.size > 0 ? key : name_uuid(self->arena, self->item->value);
}

static cv_str time_of(struct reading *self) {
    struct item *item = self->item;
    const struct pointer *pointer = self->layout->time;
    if (instant_read(&self->layout->spelling, text_at(self, pointer), &item->time))
        return instant_text(self->arena, item->time);
    if (!item->fault)
        item->fault = cv_str_format(self->arena,
                                    "in item %zu of the reply, %.*s is neither epoch milliseconds, "
                                    "nor ISO 8601, nor a time that fits " TIME_PATTERN,
                                    self->number, CV_STR_ARG(pointer->text))
                          .data;
    return cv_cstr("");
}

static void read_item(struct reading *self) {
    const struct layout *layout = self->layout;
    struct item *item = self->item;
    item->value = text_at(self, &layout->value);
    item->key = key_of(self);
    cv_value *pairs = cv_values_new(self->arena, 2 * (layout->member_count + 2)), *next = pairs;
    for (size_t i = 0; i < layout->member_count; i++) {
        *next++ = cv_string(layout->members[i].name);
        *next++ = cv_string(text_at(self, &layout->members[i].pointer));
    }
    *next++ = cv_string(cv_cstr(KEY_MEMBER));
    *next++ = cv_string(item->key);
    if (layout->time) {
        *next++ = cv_string(cv_cstr(TIME_MEMBER));
        *next++ = cv_string(time_of(self));
    }
    if (!item->fault)
        item->offset = cv_container(CV_MAP, pairs, (size_t)(next - pairs) / 2);
    item->identity = text_of(self, item->fault ? *self->source : item->offset);
}

static bool is_descending(const struct layout *layout, const struct page *page) {
    if (layout->order != ORDER_IMPLICIT)
        return layout->order == ORDER_DESCENDING;
    size_t first = 0, end = page->count;
    while (first < end && page->items[first].fault)
        first++;
    while (first < end && page->items[end - 1].fault)
        end--;
    return first < end && instant_compare(page->items[first].time, page->items[end - 1].time) > 0;
}

static void reverse(struct page *page) {
    for (size_t i = 0; i < page->count / 2; i++) {
        struct item first = page->items[i];
        page->items[i] = page->items[page->count - 1 - i];
        page->items[page->count - 1 - i] = first;
    }
}

cv_status page_read(const struct layout *layout, cv_json *parser, cv_str body, cv_arena *arena,
                    struct page *page, cv_error *err) {
    *page = (struct page){0};
    if (cv_str_trim(body).size == 0)
        return CV_OK;
    cv_value document;
    if (cv_json_read(parser, NULL, body, arena, &document, err) != CV_OK)
        return cv_hint(err, "The server must answer with one JSON document, in UTF-8. It may need "
                            "http.request.headers=Accept: application/json");
    const cv_value *list = pointer_find(&layout->list, &document);
    if (!list) {
        cv_fail(err, CV_ERR_DATA, "the reply has nothing at %.*s", CV_STR_ARG(layout->list.text));
        return cv_hint(err, "Check " LIST_POINTER ".");
    }
    size_t count = list->type == CV_ARRAY ? list->size : list->type != CV_NULL;
    if (count > MAX_ITEMS)
        return cv_fail(err, CV_ERR_DATA, "the reply has more than %d items", MAX_ITEMS);
    *page = (struct page){cv_arena_zero(arena, count, sizeof(struct item)), count};
    struct reading reading = {.layout = layout, .json = parser, .arena = arena};
    for (size_t i = 0; i < count; i++) {
        reading.source = list->type == CV_ARRAY ? &list->as.items[i] : list;
        reading.number = i + 1;
        reading.item = &page->items[i];
        read_item(&reading);
    }
    cv_buffer_free(&reading.text);
    if (is_descending(layout, page))
        reverse(page);
    return CV_OK;
}
