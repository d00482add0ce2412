/* path.h - says where in a value a fault is. Each container adds its step as the failure passes
 * through it, so success costs nothing. */
#ifndef CULVERT_PATH_H
#define CULVERT_PATH_H

#include <culvert/base.h>

/* It fills from the end, and keeps the innermost steps. Frozen. */
typedef struct cv_path {
    size_t size;
    bool cut;
    char text[200];
} cv_path;

static inline void cv_path_clear(cv_path *path) {
    path->size = 0;
    path->cut = false;
}

/* Both return false, for the caller to return. */
CV_API __attribute__((cold)) bool cv_path_field(cv_path *path, cv_str name);
CV_API __attribute__((cold)) bool cv_path_index(cv_path *path, size_t index);
/* Puts the path, if there is one, before the message. Returns the error's status. */
CV_API __attribute__((cold)) cv_status cv_path_report(const cv_path *path, cv_error *err);

#endif
