/* link.c - checks the connection's settings, and connects. */
#include "connectors/jdbc/link.h"

static const struct driver *driver_of(const struct address *address) {
    return address->kind == SQLITE ? &sqlite_driver : &postgres_driver;
}

static cv_status read_address(const struct link *link, cv_task *task, struct address *address,
                              cv_error *err) {
    static const char *const own[] = {"url", "attempts", "backoff.ms"};
    cv_config *properties = cv_config_subset(cv_task_config(task), "connection.");
    for (size_t i = 0; i < CV_COUNT(own); i++)
        cv_config_set(properties, own[i], NULL);
    cv_status status = url_parse(cv_task_arena(task), link->url, properties, address, err);
    cv_config_free(properties);
    if (status != CV_OK)
        return status;
    return address->kind == SQLITE ? cv_task_check_path(task, address->path, err)
                                   : cv_pg_check(task, &address->postgres, err);
}

void refuse_setting(cv_task *task, const char *key, const cv_error *err) {
    cv_task_refuse(task, key, "%s%s%s", err->message, err->hint[0] ? ". " : "", err->hint);
}

void link_validate(const struct link *link, cv_task *task) {
    struct address address;
    cv_error err;
    if (read_address(link, task, &address, &err) != CV_OK)
        refuse_setting(task, "connection.url", &err);
    else if (link->dialect.size > 0 && !cv_str_is(link->dialect, driver_of(&address)->dialect))
        cv_task_refuse(task, "dialect.name", "%s is not the dialect of connection.url, which is %s",
                       link->dialect.data, driver_of(&address)->dialect);
    if (!cv_zone_load(cv_task_arena(task), link->zone, &err))
        refuse_setting(task, "db.timezone", &err);
}

cv_status link_start(struct link *link, cv_task *task, cv_error *err) {
    link->calendar.legacy = cv_str_is(link->calendar_system, "LEGACY");
    link->calendar.zone = cv_zone_load(cv_task_arena(task), link->zone, err);
    if (!link->calendar.zone || read_address(link, task, &link->address, err) != CV_OK)
        return err->status;
    link->base = (struct database){
        .driver = driver_of(&link->address),
        .address = &link->address,
        .calendar = &link->calendar,
        .task = task,
    };
    link->folds = link->base.driver->folds_names && cv_str_is(link->quoting, "never");
    return CV_OK;
}

cv_status link_open(struct link *link, cv_error *err) {
    if (!link->db)
        link->db = link->base.driver->open(&link->base, err);
    link->failures = link->db ? 0 : link->failures + 1;
    return link->db ? CV_OK : err->status;
}

void link_close(struct link *link) {
    if (link->db)
        link->db->driver->close(link->db);
    link->db = NULL;
}
