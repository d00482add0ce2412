/* plugin.c - registers the transforms that choose a record's topic and key, and show its metadata.
 */
#include <culvert/plugin.h>

extern const cv_transform extract_topic_key, extract_topic_value, extract_topic_header,
    set_key_transform, insert_metadata_transform;

CV_EXPORT_PLUGINS(&extract_topic_key.plugin, &extract_topic_value.plugin,
                  &extract_topic_header.plugin, &set_key_transform.plugin,
                  &insert_metadata_transform.plugin)
