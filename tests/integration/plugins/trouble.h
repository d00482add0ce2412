/* trouble.h - what the source and the sink that misbehave on demand share.
 *
 *   fault        crash, overflow, exit, hang, retry or fatal;
 *                inexact denies exactly-once, and early commits a record before it is written
 *   fault.at     the callback: validate, connector, plan, start, poll, put, flush or stop
 *   fault.while  a path; the fault happens only while that file exists
 *   journal      a file that gets a line for each callback of interest */
#ifndef TESTS_PLUGINS_TROUBLE_H
#define TESTS_PLUGINS_TROUBLE_H

#include <culvert/plugin.h>

extern const cv_connector trouble_connector;
extern const cv_source trouble_source;
extern const cv_sink trouble_sink;

#define TROUBLE_SETTINGS                                                                           \
    {.name = "fault", .doc = "What goes wrong."}, {.name = "fault.", .doc = "Where and when."},    \
        {.name = "journal", .doc = "A file that lists the callbacks."}

bool trouble_is(cv_task *task, const char *fault);
cv_status trouble_at(cv_task *task, const char *callback, cv_error *err);
cv_status trouble_validate(const void *state, cv_task *task, cv_error *err);
void trouble_journal(cv_task *task, const char *format, ...) CV_PRINTF(2, 3);

#endif
