/* given.h - a schema that comes from the settings, with no registry. */
#ifndef PROTOBUF_GIVEN_H
#define PROTOBUF_GIVEN_H

#include "proto.h"
#include <culvert/task.h>

/* Loads the text, with its imports from beside `path` unless that is null, and gives the message
 * that records are: the one named, or else the one that no other uses. NULL on failure. */
const struct pb_message *pb_load_given(cv_task *task, cv_str text, cv_str path, cv_str name,
                                       cv_error *err);

#endif
