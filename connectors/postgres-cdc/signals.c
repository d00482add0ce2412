/* signals.c - execute-snapshot, stop-snapshot, pause-snapshot, resume-snapshot and log. */
#include "connectors/postgres-cdc/signals.h"

#include <culvert/json.h>
#include <strings.h>

#define ORDERS "incremental_snapshot_collections"
#define AFTER CV_PRIVATE_MEMBER "incremental_after"
#define UNTIL CV_PRIVATE_MEMBER "incremental_until"
#define PAUSED CV_PRIVATE_MEMBER "incremental_paused"

static const char *const stored_names[] = {ORDERS "_id", ORDERS "_additional_condition",
                                           ORDERS "_surrogate_key", ORDERS "_correlation_id"};

static struct order *orders_of(const struct agenda *agenda, size_t *count) {
    *count = agenda->orders.size / sizeof(struct order);
    return (struct order *)agenda->orders.data;
}

const struct order *agenda_first(const struct agenda *agenda) {
    return agenda->orders.size ? (const struct order *)agenda->orders.data : NULL;
}

static void write_json(struct agenda *agenda) {
    cv_buffer *out = &agenda->json;
    size_t count;
    const struct order *orders = orders_of(agenda, &count);
    out->size = 0;
    for (size_t i = 0; i < count; i++) {
        cv_str parts[] = {orders[i].title, orders[i].filter, orders[i].surrogate_key,
                          orders[i].signal_id};
        for (size_t part = 0; part < CV_COUNT(parts); part++) {
            cv_buffer_printf(out, "%s\"%s\":", part ? "," : i ? ",{" : "[{", stored_names[part]);
            if (parts[part].size > 0)
                cv_json_write_string(out, parts[part]);
            else
                cv_buffer_add_cstr(out, "null");
        }
        cv_buffer_add_cstr(out, i + 1 < count ? "}" : "}]");
    }
}

static void add_order(struct agenda *agenda, struct order order) {
    cv_arena *arena = agenda->arena = agenda->arena ? agenda->arena : cv_arena_new();
    if (!agenda_first(agenda))
        cv_arena_reset(arena);
    order = (struct order){cv_str_copy(arena, order.title), cv_str_copy(arena, order.filter),
                           cv_str_copy(arena, order.surrogate_key),
                           cv_str_copy(arena, order.signal_id)};
    cv_buffer_add(&agenda->orders, cv_str_of(&order, sizeof order));
}

static void remove_order(struct agenda *agenda, size_t index) {
    size_t count;
    struct order *orders = orders_of(agenda, &count);
    memmove(orders + index, orders + index + 1, (count - index - 1) * sizeof *orders);
    agenda->orders.size -= sizeof *orders;
    agenda->is_paused &= count > 1;
    if (index == 0) {
        agenda->after.size = agenda->until.size = 0;
        agenda->turn++;
    }
}

void agenda_remove_first(struct agenda *agenda) {
    remove_order(agenda, 0);
    write_json(agenda);
}

void agenda_free(struct agenda *agenda) {
    cv_arena_free(agenda->arena);
    cv_buffer_free(&agenda->orders);
    cv_buffer_free(&agenda->json);
    cv_buffer_free(&agenda->after);
    cv_buffer_free(&agenda->until);
}

static cv_str text_of(cv_value map, const char *name) {
    const cv_value *value = cv_map_get(map, cv_cstr(name));
    return value && value->type == CV_STRING ? cv_value_str(*value) : (cv_str){0};
}

static cv_value list_of(cv_value map, const char *name) {
    const cv_value *value = cv_map_get(map, cv_cstr(name));
    return value && value->type == CV_ARRAY ? *value : cv_null();
}

static cv_status parse(cv_arena *arena, cv_str text, cv_value *value, cv_error *err) {
    cv_json *json = cv_json_new(0);
    cv_status status = cv_json_read(json, NULL, text, arena, value, err);
    cv_json_free(json);
    return status;
}

/* Debezium stores its place in a table as Java objects, so that table is read from its start. */
cv_status agenda_read_offset(struct agenda *agenda, cv_value offset, cv_error *err) {
    cv_str text = text_of(offset, ORDERS);
    if (text.size == 0)
        return CV_OK;
    cv_arena *arena = cv_arena_new();
    cv_value list = cv_null();
    cv_status status = parse(arena, text, &list, err);
    for (size_t i = 0; status == CV_OK && list.type == CV_ARRAY && i < list.size; i++) {
        cv_value item = list.as.items[i];
        struct order order = {text_of(item, stored_names[0]), text_of(item, stored_names[1]),
                              text_of(item, stored_names[2]), text_of(item, stored_names[3])};
        if (order.title.size > 0)
            add_order(agenda, order);
    }
    cv_arena_free(arena);
    write_json(agenda);
    cv_buffer_add(&agenda->after, text_of(offset, AFTER));
    cv_buffer_add(&agenda->until, text_of(offset, UNTIL));
    agenda->is_paused = cv_map_get(offset, cv_cstr(PAUSED)) != NULL;
    return status == CV_OK ? CV_OK : cv_wrap(err, "the offset's " ORDERS " cannot be read");
}

void agenda_write_offset(const struct agenda *agenda, cv_buffer *members) {
    if (!agenda_first(agenda))
        return;
    offset_add(members, cv_cstr(ORDERS), cv_string(cv_buffer_str(&agenda->json)));
    offset_add(members, cv_cstr(AFTER), cv_string(cv_buffer_str(&agenda->after)));
    offset_add(members, cv_cstr(UNTIL), cv_string(cv_buffer_str(&agenda->until)));
    if (agenda->is_paused)
        offset_add(members, cv_cstr(PAUSED), cv_boolean(true));
}

struct signal {
    struct agenda *agenda;
    struct capture *capture;
    cv_arena *arena;
    cv_str id;
    cv_value data;
};

/* A table is named by its title, whose parts may be in quotes, or by a regular expression. */
static bool names(cv_str given, cv_str title) {
    if (title_is(title, cv_str_trim(given)))
        return true;
    cv_arena *arena = cv_arena_new();
    struct patterns patterns = {0};
    bool matches = false;
    cv_error ignored;
    if (patterns_add(arena, &patterns, cv_str_trim(given), &ignored) == CV_OK)
        cv_regex_matches(patterns.items[0], title, &matches, &ignored);
    cv_arena_free(arena);
    return matches;
}

static bool item_names(cv_value item, cv_str title) {
    return item.type == CV_STRING && names(cv_value_str(item), title);
}

static cv_str filter_for(struct signal *signal, cv_str title) {
    cv_value conditions = list_of(signal->data, "additional-conditions");
    for (size_t i = 0; i < conditions.size; i++)
        if (names(text_of(conditions.as.items[i], "data-collection"), title))
            return text_of(conditions.as.items[i], "filter");
    return text_of(signal->data, "additional-condition"); /* The older spelling. */
}

static cv_status execute(struct signal *signal, cv_error *err) {
    struct listings tables;
    if (catalog_list(signal->capture, signal->arena, &tables, err) != CV_OK)
        return err->status;
    cv_value wanted = list_of(signal->data, "data-collections");
    size_t count = 0;
    for (size_t i = 0; i < wanted.size; i++)
        for (struct listing *table = tables.items; table < tables.items + tables.count; table++) {
            if (!table->has_topic || !item_names(wanted.as.items[i], table->title))
                continue;
            add_order(signal->agenda,
                      (struct order){table->title, filter_for(signal, table->title),
                                     text_of(signal->data, "surrogate-key"), signal->id});
            table->has_topic = false; /* Once, however often it is named. */
            count++;
        }
    cv_str type = text_of(signal->data, "type");
    if (type.size > 0 && (type.size != strlen("incremental") ||
                          strncasecmp(type.data, "incremental", type.size) != 0))
        cv_log(signal->capture->task, CV_LOG_WARN,
               "Signal %.*s asks for a snapshot of type %.*s, and gets an incremental one",
               CV_STR_ARG(signal->id), CV_STR_ARG(type));
    return count ? CV_OK : cv_fail(err, CV_ERR_DATA, "its data-collections name no captured table");
}

static void stop(struct signal *signal) {
    cv_value wanted = list_of(signal->data, "data-collections");
    size_t count;
    const struct order *orders = orders_of(signal->agenda, &count);
    while (count-- > 0) {
        bool is_named = wanted.size == 0;
        for (size_t i = 0; i < wanted.size && !is_named; i++)
            is_named = item_names(wanted.as.items[i], orders[count].title);
        if (is_named)
            remove_order(signal->agenda, count);
    }
}

static cv_status obey(struct signal *signal, const struct tuple *row, cv_error *err) {
    if (row->count < 3)
        return cv_fail(err, CV_ERR_DATA, "the table needs three columns: id, type and data");
    cv_str type = cv_str_trim(row->cells[1].text), data = cv_str_trim(row->cells[2].text);
    if (data.size > 0 && parse(signal->arena, data, &signal->data, err) != CV_OK)
        return cv_wrap(err, "its data is not JSON");
    if (cv_str_is(type, "execute-snapshot"))
        return execute(signal, err);
    if (cv_str_is(type, "stop-snapshot"))
        stop(signal);
    else if (cv_str_is(type, "pause-snapshot") || cv_str_is(type, "resume-snapshot"))
        signal->agenda->is_paused = type.data[0] == 'p' && agenda_first(signal->agenda);
    else if (cv_str_is(type, "log"))
        cv_log(signal->capture->task, CV_LOG_INFO, "Signal %.*s: %.*s", CV_STR_ARG(signal->id),
               CV_STR_ARG(text_of(signal->data, "message")));
    else if (!cv_str_starts_with(type, "snapshot-window-")) /* Left behind by Debezium. */
        return cv_fail(err, CV_ERR_DATA, "there is no type of signal named %.*s", CV_STR_ARG(type));
    return CV_OK;
}

cv_status agenda_signal(struct agenda *agenda, struct capture *capture, const struct tuple *row,
                        cv_error *err) {
    struct signal signal = {agenda, capture, cv_arena_new(),
                            .id = row->count ? row->cells[0].text : (cv_str){0}};
    cv_status status = obey(&signal, row, err);
    cv_arena_free(signal.arena);
    write_json(agenda);
    if (status != CV_ERR_DATA)
        return status;
    cv_log(capture->task, CV_LOG_WARN, "Signal %.*s is ignored: %s", CV_STR_ARG(signal.id),
           err->message);
    return CV_OK;
}
