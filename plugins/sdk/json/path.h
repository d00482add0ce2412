/* path.h - says where in a value a fault is. Each container adds its step as the failure passes
 * through it, so success costs nothing. */
#ifndef CULVERT_SDK_JSON_PATH_H
#define CULVERT_SDK_JSON_PATH_H

#include <culvert/base.h>

/* It fills from the end, and keeps the innermost steps. */
struct json_path {
    size_t size;
    bool cut;
    char text[200];
};

static inline void json_path_clear(struct json_path *path) {
    path->size = 0;
    path->cut = false;
}

/* Both return false, for the caller to return. */
__attribute__((cold)) bool json_path_field(struct json_path *path, cv_str name);
__attribute__((cold)) bool json_path_index(struct json_path *path, size_t index);
/* Puts the path, if there is one, before the message. Returns the error's status. */
__attribute__((cold)) cv_status json_path_report(const struct json_path *path, cv_error *err);

#endif
