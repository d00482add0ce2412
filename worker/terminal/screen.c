/* screen.c - the alternate screen, and keys without Enter. */
#include "worker/terminal/screen.h"

#include "worker/base/clock.h"
#include "worker/terminal/terminal.h"
#include <limits.h>
#include <poll.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/ioctl.h>
#include <termios.h>
#include <unistd.h>

#define ENTER "\033[?1049h\033[?25l"
#define LEAVE "\033[?25h\033[?1049l"

static const int endings[] = {SIGINT, SIGTERM, SIGHUP, SIGQUIT};
static struct termios usual;
static bool reads_keys;

bool screen_is_available(void) {
    const char *terminal = getenv("TERM");
    return isatty(STDOUT_FILENO) && terminal && strcmp(terminal, "dumb") != 0;
}

static void restore(void) {
    if (reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &usual);
    (void)!write(STDOUT_FILENO, LEAVE, sizeof LEAVE - 1);
}

static void on_ending(int number) {
    restore();
    signal(number, SIG_DFL);
    raise(number);
}

void screen_open(void) {
    reads_keys = tcgetattr(STDIN_FILENO, &usual) == 0;
    for (size_t i = 0; i < CV_COUNT(endings); i++)
        signal(endings[i], on_ending);
    struct termios keys = usual;
    keys.c_lflag &= ~(tcflag_t)(ICANON | ECHO);
    keys.c_cc[VMIN] = 1;
    keys.c_cc[VSUSP] = _POSIX_VDISABLE; /* The shell would get a terminal in this state. */
    if (reads_keys)
        tcsetattr(STDIN_FILENO, TCSANOW, &keys);
    fputs(ENTER, stdout);
}

void screen_close(void) {
    fflush(stdout);
    restore();
    say_within(SIZE_MAX);
    for (size_t i = 0; i < CV_COUNT(endings); i++)
        signal(endings[i], SIG_DFL);
}

size_t screen_begin(void) {
    struct winsize size;
    if (ioctl(STDOUT_FILENO, TIOCGWINSZ, &size) != 0 || size.ws_row == 0 || size.ws_col == 0)
        size = (struct winsize){.ws_row = 24, .ws_col = 80};
    say_within(size.ws_col);
    fputs("\033[H", stdout);
    return (size_t)size.ws_row - 1; /* The last line's end would scroll. */
}

void screen_end(void) {
    fputs("\033[J", stdout);
    fflush(stdout);
}

bool screen_wait(int64_t deadline) {
    struct pollfd keys = {.fd = reads_keys ? STDIN_FILENO : -1, .events = POLLIN};
    while (clock_ms() < deadline) {
        char key;
        if (poll(&keys, 1, clock_left(deadline, INT_MAX)) > 0 &&
            (read(STDIN_FILENO, &key, 1) != 1 || key == 'q' || key == 'Q'))
            return false;
    }
    return true;
}
