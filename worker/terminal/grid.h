/* grid.h - a table whose columns are as wide as their cells. */
#ifndef WORKER_TERMINAL_GRID_H
#define WORKER_TERMINAL_GRID_H

#include "worker/terminal/terminal.h"

struct grid;

/* `headings` ends with NULL. A column whose heading starts with > is aligned to the right. */
struct grid *grid_new(cv_arena *arena, const char *const *headings);
/* The next cell, row by row. NULL shows as a dash. */
void grid_add(struct grid *grid, enum style style, const char *text);
void grid_addf(struct grid *grid, enum style style, const char *format, ...) CV_PRINTF(3, 4);
void grid_print(const struct grid *grid);

#endif
