/* screen.h - the whole terminal, for a display that is drawn again and again. */
#ifndef WORKER_TERMINAL_SCREEN_H
#define WORKER_TERMINAL_SCREEN_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

bool screen_is_available(void);
/* The terminal is put back by screen_close, and by a signal that ends the program. */
void screen_open(void);
void screen_close(void);

/* Starts a frame, and returns the lines that it may have. */
size_t screen_begin(void);
void screen_end(void);
/* Waits until `deadline` on clock_ms. False if the user pressed q. */
bool screen_wait(int64_t deadline);

#endif
