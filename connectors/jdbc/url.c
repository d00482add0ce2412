/* url.c - reads the URLs and properties of PostgreSQL's and SQLite's JDBC drivers. */
#include "connectors/jdbc/url.h"

#include <ctype.h>
#include <stdlib.h>
#include <strings.h>

#define DIGITS "0123456789"
#define LETTERS "abcdefghijklmnopqrstuvwxyzABCDEFGHIJKLMNOPQRSTUVWXYZ"
#define FORMS "Write jdbc:postgresql://HOST:PORT/DATABASE or jdbc:sqlite:PATH."
#define BUSY_MS 3000

static bool consists_of(const char *text, const char *bytes) {
    return *text && !text[strspn(text, bytes)];
}

static bool take_prefix(cv_str *rest, const char *prefix) {
    if (!cv_str_starts_with(*rest, prefix))
        return false;
    *rest = cv_str_of(rest->data + strlen(prefix), rest->size - strlen(prefix));
    return true;
}

static cv_status malformed(cv_error *err, const char *why) {
    cv_fail(err, CV_ERR_CONFIG, "the URL %s", why);
    return cv_hint(err, FORMS);
}

static cv_status refuse_escape(cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG, "the URL has a %% that starts no escape");
    return cv_hint(err, "Write a percent sign as %%25.");
}

/* NULL for a bad escape. */
static char *decode(cv_arena *arena, cv_str text, bool plus_is_space) {
    char *out = cv_arena_zero(arena, text.size + 1, 1), *end = out;
    for (size_t i = 0; text.data && i < text.size; i++) {
        char byte = plus_is_space && text.data[i] == '+' ? ' ' : text.data[i];
        if (byte == '%') {
            if (text.size - i < 3 || !isxdigit((unsigned char)text.data[i + 1]) ||
                !isxdigit((unsigned char)text.data[i + 2]))
                return NULL;
            byte = (char)strtol((char[]){text.data[i + 1], text.data[i + 2], '\0'}, NULL, 16);
            i += 2;
        }
        if (!byte)
            return NULL;
        *end++ = byte;
    }
    return out;
}

/* Names go in lower case, so that a slip such as sslMode does not turn a check off. */
static void set_property(cv_arena *arena, cv_config *all, cv_str name, const char *value) {
    char *key = cv_arena_zero(arena, name.size + 1, 1);
    for (size_t i = 0; i < name.size; i++)
        key[i] = (char)tolower((unsigned char)name.data[i]);
    cv_config_set(all, key, value);
}

static cv_status gather_properties(cv_arena *arena, const cv_config *given, cv_str query,
                                   cv_config *all, cv_error *err) {
    for (size_t i = 0; i < cv_config_count(given); i++) {
        cv_str value = cv_str_copy(arena, cv_str_trim(cv_cstr(cv_config_value_at(given, i))));
        set_property(arena, all, cv_cstr(cv_config_key_at(given, i)), value.data);
    }
    for (cv_str pair, name; cv_str_split(&query, '&', &pair);) {
        cv_str_split(&pair, '=', &name);
        const char *value = decode(arena, pair, true);
        if (!value)
            return refuse_escape(err);
        if (name.size > 0)
            set_property(arena, all, name, value);
    }
    return CV_OK;
}

static cv_status refuse_property(const char *name, const char *cure, cv_error *err) {
    cv_fail(err, CV_ERR_CONFIG, "the driver property %s is not supported with this value", name);
    return cv_hint(err, "%s", cure);
}

static bool is_any(const char *text, const char *const *words) {
    for (; text && *words; words++)
        if (strcasecmp(text, *words) == 0)
            return true;
    return false;
}

static cv_status read_hosts(cv_arena *arena, cv_str list, cv_pg_options *options, cv_error *err) {
    if (memchr(list.data, '@', list.size)) {
        cv_fail(err, CV_ERR_CONFIG, "the URL has a login before its host");
        return cv_hint(err, "Set connection.user and connection.password instead.");
    }
    char *hosts = cv_arena_zero(arena, list.size + 1, sizeof "localhost,");
    char *ports = cv_arena_zero(arena, list.size + 1, sizeof "65535,");
    options->host = hosts + 1; /* Each entry has a comma before it. */
    options->port = ports + 1;
    for (cv_str entry, host; cv_str_split(&list, ',', &entry);) {
        bool bracketed = take_prefix(&entry, "[");
        cv_str_split(&entry, bracketed ? ']' : ':', &host);
        bool has_port = bracketed ? take_prefix(&entry, ":") : entry.data != NULL;
        int64_t port = 5432;
        if (has_port ? !cv_str_to_int64(entry, &port) || port < 1 || port > UINT16_MAX
                     : bracketed && (!entry.data || entry.size > 0))
            return malformed(err, "has a malformed host or port");
        host = host.size > 0 ? host : cv_cstr("localhost");
        hosts = stpcpy(hosts, cv_str_format(arena, ",%.*s", CV_STR_ARG(host)).data);
        ports = stpcpy(ports, cv_str_format(arena, ",%d", (int)port).data);
    }
    return CV_OK;
}

static cv_status read_tls(const cv_config *all, cv_pg_options *options, cv_error *err) {
    options->ssl_mode = cv_config_get(all, "sslmode");
    options->ssl_root_cert = cv_config_get(all, "sslrootcert");
    options->ssl_cert = cv_config_get(all, "sslcert");
    options->ssl_key = cv_config_get(all, "sslkey");
    options->ssl_password = cv_config_get(all, "sslpassword");
    options->channel_binding = cv_config_get(all, "channelbinding");
    if (!options->ssl_mode && is_any(cv_config_get(all, "ssl"), CV_CHOICES("", "true")))
        options->ssl_mode = "verify-full";
    bool verifies = is_any(options->ssl_mode, CV_CHOICES("verify-ca", "verify-full"));
    cv_str factory = cv_cstr(cv_config_get(all, "sslfactory"));
    if (cv_str_is(factory, "org.postgresql.ssl.NonValidatingFactory")) {
        options->ssl_mode = verifies ? "require" : options->ssl_mode;
        options->ssl_root_cert = NULL;
    } else if (cv_str_is(factory, "org.postgresql.ssl.DefaultJavaSSLFactory")) {
        options->ssl_mode = "verify-full";
        options->ssl_root_cert = "system";
    } else if (factory.data && !cv_str_is(factory, "org.postgresql.ssl.LibPQFactory")) {
        return refuse_property("sslfactory", "Use sslmode and sslrootcert.", err);
    }
    return CV_OK;
}

static cv_status read_server_type(const char *type, cv_pg_options *options, cv_error *err) {
    if (is_any(type, CV_CHOICES("primary", "master")))
        options->target_session = "read-write";
    else if (is_any(type, CV_CHOICES("secondary", "slave")))
        options->target_session = "read-only";
    else if (type && !is_any(type, CV_CHOICES("any")))
        return refuse_property("targetServerType", "Use any, primary or secondary.", err);
    return CV_OK;
}

/* As in the Java driver, a property that is not known does nothing. These would decide where, or
 * how safely, the connection is made. */
static cv_status check_unsupported(const cv_config *all, cv_error *err) {
    static const char *const names[] = {
        "authenticationpluginclassname",
        "dbname",
        "host",
        "pgdbname",
        "pghost",
        "pgport",
        "port",
        "requireauth",
        "service",
        "socketfactory",
        "sslhostnameverifier",
        "sslpasswordcallback",
    };
    for (size_t i = 0; i < CV_COUNT(names); i++)
        if (cv_config_get(all, names[i]))
            return refuse_property(names[i], "Remove it.", err);
    if (is_any(cv_config_get(all, "gssencmode"), CV_CHOICES("require")))
        return refuse_property("gssEncMode", "Use sslmode.", err);
    return CV_OK;
}

static cv_status read_postgres(cv_arena *arena, cv_str rest, const cv_config *all,
                               struct address *address, cv_error *err) {
    cv_pg_options *options = &address->postgres;
    cv_str hosts = cv_cstr("");
    if (memchr(rest.data, '=', rest.size))
        return malformed(err, "has parameters that do not follow a question mark");
    if (take_prefix(&rest, "//")) {
        cv_str_split(&rest, '/', &hosts);
        /* A slash in a password that stands before the host would put its start in a message. */
        if (rest.data && memchr(rest.data, '@', rest.size))
            hosts = cv_cstr("@");
    } else {
        take_prefix(&rest, "/");
    }
    if (read_hosts(arena, hosts, options, err) != CV_OK)
        return err->status;
    options->database = decode(arena, rest, true);
    if (!options->database)
        return refuse_escape(err);
    options->user = cv_config_get(all, "user");
    options->password = cv_config_get(all, "password");
    options->application = cv_config_get(all, "applicationname");
    options->server_options = cv_config_get(all, "options");
    address->search_path = cv_config_get(all, "currentschema");
    int64_t seconds;
    if (cv_str_to_int64(cv_cstr(cv_config_get(all, "connecttimeout")), &seconds) && seconds > 0 &&
        seconds < INT32_MAX / 1000)
        options->connect_timeout_ms = (int32_t)seconds * 1000;
    if (check_unsupported(all, err) != CV_OK || read_tls(all, options, err) != CV_OK)
        return err->status;
    return read_server_type(cv_config_get(all, "targetservertype"), options, err);
}

static cv_status read_sqlite_property(cv_arena *arena, const char *name, const char *value,
                                      struct address *address, cv_error *err) {
    const char *const *pragmas =
        CV_CHOICES("cache_size", "foreign_keys", "journal_mode", "synchronous", "temp_store");
    int64_t number;
    if (is_any(name, pragmas) && consists_of(value + (*value == '-'), LETTERS DIGITS))
        address->pragmas =
            cv_str_format(arena, "%sPRAGMA %s = %s;", address->pragmas, name, value).data;
    else if (strcmp(name, "busy_timeout") == 0 && cv_str_to_int64(cv_cstr(value), &number) &&
             number >= 0 && number <= INT32_MAX)
        address->busy_ms = (int32_t)number;
    else if (!is_any(name, CV_CHOICES("user", "password")))
        return refuse_property(name,
                               "SQLite takes busy_timeout, cache_size, foreign_keys, journal_mode, "
                               "synchronous and temp_store.",
                               err);
    return CV_OK;
}

static cv_status read_sqlite(cv_arena *arena, cv_str rest, const cv_config *all,
                             struct address *address, cv_error *err) {
    const char *path = cv_str_copy(arena, rest).data;
    if (take_prefix(&rest, "file:")) {
        if ((take_prefix(&rest, "//localhost") || take_prefix(&rest, "//")) &&
            !cv_str_starts_with(rest, "/"))
            return malformed(err, "names a file on another host");
        path = decode(arena, rest, false);
        if (!path)
            return refuse_escape(err);
    }
    if (!*path || *path == ':')
        return malformed(err, "names no file, and a database in memory would be lost");
    address->path = *path == '/' ? path : cv_str_format(arena, "./%s", path).data;
    address->pragmas = "";
    address->busy_ms = BUSY_MS;
    for (size_t i = 0; i < cv_config_count(all); i++)
        if (read_sqlite_property(arena, cv_config_key_at(all, i), cv_config_value_at(all, i),
                                 address, err) != CV_OK)
            return err->status;
    return CV_OK;
}

static void free_config(void *config) { cv_config_free(config); }

cv_status url_parse(cv_arena *arena, cv_str url, const cv_config *properties,
                    struct address *address, cv_error *err) {
    cv_str rest, scheme;
    if (!take_prefix(&url, "jdbc:"))
        return malformed(err, "does not start with jdbc:");
    cv_str_split(&url, '?', &rest);
    cv_str_split(&rest, ':', &scheme);
    const char *name = cv_str_copy(arena, scheme).data;
    if (!rest.data || !consists_of(name, LETTERS DIGITS "-"))
        return malformed(err, "names no kind of database");
    bool is_sqlite = strcasecmp(name, "sqlite") == 0;
    if (!is_sqlite && strcmp(name, "postgresql") != 0) {
        cv_fail(err, CV_ERR_CONFIG, "jdbc:%.40s is not supported, only PostgreSQL and SQLite",
                name);
        return cv_hint(err, FORMS);
    }
    cv_config *all = cv_config_new();
    cv_arena_defer(arena, free_config, all);
    if (gather_properties(arena, properties, url, all, err) != CV_OK)
        return err->status;
    *address = (struct address){.kind = is_sqlite ? SQLITE : POSTGRESQL};
    return (is_sqlite ? read_sqlite : read_postgres)(arena, rest, all, address, err);
}
