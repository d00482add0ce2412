/* channel.h - the socket between the supervisor and one runner.
 *
 * It carries JSON messages, cut into packets. Two more kinds of packet can arrive in the middle of
 * a message: the report of a runner that is crashing, and the launcher's word that it has ended.
 * One thread sends at a time, and one receives. */
#ifndef WORKER_LAUNCHER_CHANNEL_H
#define WORKER_LAUNCHER_CHANNEL_H

#include <culvert/memory.h>
#include <jansson.h>

struct channel;

/* Takes over a SOCK_SEQPACKET socket. */
struct channel *channel_new(int fd);
void channel_free(struct channel *channel);
int channel_fd(const struct channel *channel);

/* Never blocks: what the socket has no room for waits for channel_flush. Takes the reference. */
void channel_send(struct channel *channel, json_t *message);
/* Sends more of what waits. True when nothing is left, or the other end is gone. */
bool channel_flush(struct channel *channel);
/* Sends and blocks until it is all gone. */
void channel_send_all(struct channel *channel, json_t *message);

/* The next message; NULL when none is complete yet, or the channel has ended. Never blocks. */
json_t *channel_receive(struct channel *channel);
/* Waits for the next message, flushing meanwhile. NULL at the deadline too. */
json_t *channel_await(struct channel *channel, int64_t deadline);
bool channel_has_ended(const struct channel *channel);
/* For the supervisor: how the runner ended, as the end of a sentence, with its backtrace if it
 * crashed. Free it. */
char *channel_describe_end(const struct channel *channel);
/* For the supervisor: has the launcher kill the runner. The channel ends when it is dead. */
void channel_kill(struct channel *channel);

/* The two packets. Both are safe in a signal handler. */
void channel_report_crash(int fd, cv_str backtrace);
void channel_report_end(int fd, int wait_status);

#endif
