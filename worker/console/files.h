/* files.h - the web console's files, which are built into the program. */
#ifndef WORKER_CONSOLE_FILES_H
#define WORKER_CONSOLE_FILES_H

/* The text of the file of that name in worker/console/web, or NULL. */
const char *console_file(const char *name);

/* The media type of one that exists. */
const char *console_file_type(const char *name);

#endif
