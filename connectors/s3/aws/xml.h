/* xml.h - as much of XML as AWS's requests and replies need: elements that hold text or others. */
#ifndef CONNECTORS_S3_XML_H
#define CONNECTORS_S3_XML_H

#include <culvert/memory.h>

/* Gives what the next element `name` holds, at any depth, and moves `rest` past it. */
bool xml_next(cv_str *rest, const char *name, cv_str *content);
/* The text of the first element `name`, unescaped, with a NUL after it. Empty if there is none. */
cv_str xml_text(cv_arena *arena, cv_str document, const char *name);
void xml_add(cv_buffer *out, const char *name, cv_str text);

#endif
