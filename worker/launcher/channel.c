/* channel.c - messages in packets, each of which starts with a byte that gives its kind. */
#include "worker/launcher/channel.h"

#include "worker/base/clock.h"
#include <errno.h>
#include <limits.h>
#include <poll.h>
#include <stdlib.h>
#include <sys/param.h>
#include <sys/socket.h>
#include <sys/wait.h>
#include <unistd.h>

#define PACKET_SIZE 16384

enum packet { PACKET_PART, PACKET_LAST, PACKET_CRASH, PACKET_END };

struct channel {
    int fd;
    cv_buffer outgoing; /* Messages, each ended by a newline. */
    size_t sent;
    cv_buffer incoming;
    char *backtrace;
    bool ended, has_wait_status;
    int wait_status;
};

struct channel *channel_new(int fd) {
    struct channel *channel = cv_alloc(1, sizeof *channel);
    channel->fd = fd;
    return channel;
}

void channel_free(struct channel *channel) {
    close(channel->fd);
    cv_buffer_free(&channel->outgoing);
    cv_buffer_free(&channel->incoming);
    free(channel->backtrace);
    free(channel);
}

int channel_fd(const struct channel *channel) { return channel->fd; }
bool channel_has_ended(const struct channel *channel) { return channel->ended; }
void channel_kill(struct channel *channel) { shutdown(channel->fd, SHUT_WR); }

static bool send_packet(int fd, char kind, cv_str body, int flags) {
    struct iovec parts[] = {{&kind, 1}, {(void *)body.data, body.size}};
    struct msghdr packet = {.msg_iov = parts, .msg_iovlen = CV_COUNT(parts)};
    return TEMP_FAILURE_RETRY(sendmsg(fd, &packet, flags | MSG_NOSIGNAL)) >= 0;
}

void channel_report_crash(int fd, cv_str backtrace) {
    send_packet(fd, PACKET_CRASH, cv_str_of(backtrace.data, MIN(backtrace.size, PACKET_SIZE)), 0);
}

void channel_report_end(int fd, int wait_status) {
    send_packet(fd, PACKET_END, cv_str_of(&wait_status, sizeof wait_status), MSG_DONTWAIT);
}

bool channel_flush(struct channel *channel) {
    while (channel->sent < channel->outgoing.size) {
        const char *start = channel->outgoing.data + channel->sent;
        size_t size = MIN(channel->outgoing.size - channel->sent, PACKET_SIZE);
        const char *newline = memchr(start, '\n', size);
        if (newline)
            size = (size_t)(newline - start) + 1;
        if (send_packet(channel->fd, newline ? PACKET_LAST : PACKET_PART, cv_str_of(start, size),
                        MSG_DONTWAIT))
            channel->sent += size;
        else if (errno == EAGAIN)
            return false;
        else
            break;
    }
    cv_buffer_free(&channel->outgoing);
    channel->outgoing = (cv_buffer){0};
    channel->sent = 0;
    return true;
}

static int append(const char *text, size_t size, void *buffer) {
    cv_buffer_add(buffer, cv_str_of(text, size));
    return 0;
}

void channel_send(struct channel *channel, json_t *message) {
    json_dump_callback(message, append, &channel->outgoing, JSON_COMPACT);
    json_decref(message);
    cv_buffer_add_byte(&channel->outgoing, '\n');
    channel_flush(channel);
}

void channel_send_all(struct channel *channel, json_t *message) {
    channel_send(channel, message);
    while (!channel_flush(channel))
        poll(&(struct pollfd){.fd = channel->fd, .events = POLLOUT}, 1, -1);
}

static json_t *take_message(struct channel *channel) {
    json_t *message =
        json_loadb(channel->incoming.data, channel->incoming.size, JSON_ALLOW_NUL, NULL);
    cv_buffer_free(&channel->incoming);
    channel->incoming = (cv_buffer){0};
    return message;
}

json_t *channel_receive(struct channel *channel) {
    json_t *message = NULL;
    while (!message && !channel->ended) {
        char packet[1 + PACKET_SIZE];
        ssize_t size = TEMP_FAILURE_RETRY(recv(channel->fd, packet, sizeof packet, MSG_DONTWAIT));
        /* A reset only says that the other end left something unread: what it sent is still here.
         */
        if (size < 0 && errno == ECONNRESET)
            continue;
        if (size <= 0) {
            channel->ended = size == 0 || errno != EAGAIN;
            break;
        }
        cv_str body = cv_str_of(packet + 1, (size_t)size - 1);
        if (packet[0] == PACKET_END && body.size == sizeof channel->wait_status) {
            memcpy(&channel->wait_status, body.data, body.size);
            channel->ended = channel->has_wait_status = true;
        } else if (packet[0] == PACKET_CRASH) {
            free(channel->backtrace);
            channel->backtrace = cv_strdup(body);
        } else {
            cv_buffer_add(&channel->incoming, body);
            message = packet[0] == PACKET_LAST ? take_message(channel) : NULL;
        }
    }
    return message;
}

json_t *channel_await(struct channel *channel, int64_t deadline) {
    for (;;) {
        json_t *message = channel_receive(channel);
        if (message || channel->ended || clock_ms() >= deadline)
            return message;
        struct pollfd wanted = {channel->fd, channel_flush(channel) ? POLLIN : POLLIN | POLLOUT, 0};
        poll(&wanted, 1, clock_left(deadline, INT_MAX));
    }
}

char *channel_describe_end(const struct channel *channel) {
    if (!channel->has_wait_status)
        return cv_format("was lost");
    if (WIFEXITED(channel->wait_status))
        return cv_format("exited with status %d", WEXITSTATUS(channel->wait_status));
    int number = WTERMSIG(channel->wait_status);
    if (number == SIGKILL)
        return cv_format("was killed by signal 9 (SIGKILL), by someone or for lack of memory");
    const char *name = sigabbrev_np(number);
    return cv_format("crashed with signal %d (SIG%s: %s)%s", number, name ? name : "RT",
                     strsignal(number), channel->backtrace ? channel->backtrace : "");
}
