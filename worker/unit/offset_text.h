/* offset_text.h - source partitions and offsets, between a plugin's maps and the stored JSON. */
#ifndef WORKER_UNIT_OFFSET_TEXT_H
#define WORKER_UNIT_OFFSET_TEXT_H

#include <culvert/plugin.h>
#include <jansson.h>

struct offset_text; /* One thread uses it at a time. */

struct offset_text *offset_text_new(void);
void offset_text_free(struct offset_text *codec);

/* A JSON string that holds the text. NULL with a FATAL error unless `map` is flat, or null. */
json_t *offset_text_write(struct offset_text *codec, cv_value map, cv_error *err);
/* A NULL text gives a null value. Members are in the order of a Java HashMap. */
cv_status offset_text_read(struct offset_text *codec, const char *text, cv_arena *arena,
                           cv_value *map, cv_error *err);

/* Sets a member of {partition: offset}, where a deleted offset is null. */
cv_status offset_text_put(struct offset_text *codec, cv_offset offset, json_t *offsets,
                          cv_error *err);
/* All members of such an object, in `arena`. */
cv_status offset_text_read_all(struct offset_text *codec, const json_t *offsets, cv_arena *arena,
                               cv_offset **list, cv_error *err);

/* What a source's record says about where to resume after it. `room` holds the maps that stand for
 * a bare position. False when it says nothing. */
bool offset_of_record(const cv_record *record, int32_t task, cv_value room[4], cv_offset *offset);

#endif
