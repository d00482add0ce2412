/* crash.h - sends the supervisor a backtrace before a fault ends the runner. */
#ifndef WORKER_UNIT_CRASH_H
#define WORKER_UNIT_CRASH_H

void crash_report_to(int channel_fd);
/* Calls `run` on this thread in such a way that a stack overflow is reported too. */
void crash_guard(void (*run)(void *), void *argument);

#endif
