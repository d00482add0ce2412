/* config.h - configurations, and the tables that describe their settings.
 *
 * One table drives a plugin's parsing, defaults, validation, REST definition and reference page. */
#ifndef CULVERT_CONFIG_H
#define CULVERT_CONFIG_H

#include <culvert/memory.h>

/* Strings by name, in the order they were first set. It copies what it is given. A string that it
 * returns is valid until that key changes. Threads may read one at the same time. */
typedef struct cv_config cv_config;

CV_API cv_config *cv_config_new(void);
CV_API cv_config *cv_config_copy(const cv_config *config);
/* The keys that start with `prefix`, without it. */
CV_API cv_config *cv_config_subset(const cv_config *config, const char *prefix);
CV_API void cv_config_free(cv_config *config);
CV_API const char *cv_config_get(const cv_config *config, const char *key); /* NULL when absent. */
CV_API void cv_config_set(cv_config *config, const char *key,
                          const char *value); /* NULL removes. */
/* Sets every key of `other`. */
CV_API void cv_config_merge(cv_config *config, const cv_config *other);
CV_API size_t cv_config_count(const cv_config *config);
CV_API const char *cv_config_key_at(const cv_config *config, size_t index);
CV_API const char *cv_config_value_at(const cv_config *config, size_t index);

/* Connect's types of setting, and the C field that each fills. Values are trimmed. */
enum {
    CV_SETTING_STRING,  /* cv_str with a NUL after it; null when unset. */
    CV_SETTING_BOOLEAN, /* bool */
    CV_SETTING_SHORT,   /* int16_t */
    CV_SETTING_INT,     /* int32_t. With `choices`: the index of the choice, or -1 when unset. */
    CV_SETTING_LONG,    /* int64_t */
    CV_SETTING_DOUBLE,  /* double */
    CV_SETTING_LIST,    /* cv_list, split on commas; each item has a NUL after it. */
};
enum { CV_LOW, CV_MEDIUM, CV_HIGH };

typedef struct cv_setting {
    /* A name that ends with a dot stands for all keys under that prefix, which the plugin reads. */
    const char *name;
    uint32_t type;
    size_t bound_at; /* Offset of the field in the state, plus 1; 0 when there is no field. */
    const char *doc;
    const char *fallback;       /* The default. Without one, an unset field stays zero. */
    const char *min, *max;      /* Of a number, inclusive. */
    const char *const *choices; /* In any letter case; of a list, for each item. Ends with NULL. */
    const char *group, *display_name;
    /* Set for a Java setting that is not implemented and would change the data: any value but the
     * fallback is refused, with this sentence as the hint. */
    const char *refused;
    uint32_t importance;
    bool required;
    bool non_empty;    /* An empty string or list is refused. */
    bool repeats;      /* A list may repeat an item, or have an empty one. */
    bool untrimmed;    /* A string keeps its spaces and tabs. */
    bool secret;       /* Connect's PASSWORD: never shown. */
    bool names_plugin; /* Connect's CLASS. */
    bool path;         /* A local path, which file.allowed.paths governs. */
} cv_setting;

typedef struct cv_settings { /* Frozen. */
    const cv_setting *rows;
    uint32_t count, row_size;
} cv_settings;

/* clang-format off */
#define CV_SETTINGS(table) {(table), CV_COUNT(table), sizeof((table)[0])}
/* Starts a row that fills `field` of `state`, taking the setting's type from the field's. */
#define CV_BIND(key, state, field)                                                                 \
    .name = (key), .type = CV_TYPE_OF(((state *)0)->field), .bound_at = offsetof(state, field) + 1
#ifdef __cplusplus
template <class Field> struct cv_type_of;
template <> struct cv_type_of<cv_str> { enum { type = CV_SETTING_STRING }; };
template <> struct cv_type_of<bool> { enum { type = CV_SETTING_BOOLEAN }; };
template <> struct cv_type_of<int16_t> { enum { type = CV_SETTING_SHORT }; };
template <> struct cv_type_of<int32_t> { enum { type = CV_SETTING_INT }; };
template <> struct cv_type_of<int64_t> { enum { type = CV_SETTING_LONG }; };
template <> struct cv_type_of<double> { enum { type = CV_SETTING_DOUBLE }; };
template <> struct cv_type_of<cv_list> { enum { type = CV_SETTING_LIST }; };
#define CV_TYPE_OF(field) cv_type_of<decltype(field)>::type
#else
#define CV_TYPE_OF(field)                                                                          \
    _Generic((field),                                                                              \
        cv_str: CV_SETTING_STRING, bool: CV_SETTING_BOOLEAN, int16_t: CV_SETTING_SHORT,            \
        int32_t: CV_SETTING_INT, int64_t: CV_SETTING_LONG, double: CV_SETTING_DOUBLE,              \
        cv_list: CV_SETTING_LIST)
#endif
/* C only. In C++, name an array. */
#define CV_CHOICES(...) ((const char *const[]){__VA_ARGS__, NULL})
/* clang-format on */

/* A row as today's headers lay it out, whichever minor version the table was built with. */
CV_API cv_setting cv_settings_at(cv_settings settings, size_t index);
/* Parses and checks one value, NULL meaning unset. Fills the row's field in `state`, unless that is
 * NULL, with strings in `arena`. The CONFIG error names the setting, in Java's words. */
CV_API cv_status cv_setting_bind(const cv_setting *setting, const char *value, cv_arena *arena,
                                 void *state, cv_error *err);
/* The same for a whole table, stopping at the first error. */
CV_API cv_status cv_settings_bind(cv_settings settings, const cv_config *config, cv_arena *arena,
                                  void *state, cv_error *err);

/* Reads Java's properties syntax as UTF-8, with or without a byte order mark, into `config`. If
 * `lines` is not NULL, it gets each key's line number. The CONFIG error names the line. */
CV_API cv_status cv_properties_parse(cv_str text, cv_config *config, cv_config *lines,
                                     cv_error *err);

#endif
