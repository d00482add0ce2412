/* grid.c - lays cells out in columns. */
#include "worker/terminal/grid.h"

#include "worker/base/format.h"
#include <stdio.h>
#include <stdlib.h>
#include <sys/param.h>

/* A longer cell pushes the rest of its own row aside, and no other. */
enum { WIDEST_COLUMN = 72 };

struct cell {
    struct cell *next;
    enum style style;
    cv_str text;
    size_t width;
};

struct grid {
    cv_arena *arena;
    const char *const *headings;
    size_t columns, count, *widths;
    struct cell *first, *last;
};

struct grid *grid_new(cv_arena *arena, const char *const *headings) {
    struct grid *grid = cv_arena_zero(arena, 1, sizeof *grid);
    *grid = (struct grid){.arena = arena, .headings = headings, .columns = 1};
    while (headings[grid->columns])
        grid->columns++;
    grid->widths = cv_arena_zero(arena, grid->columns, sizeof *grid->widths);
    for (; *headings; headings++)
        grid_add(grid, STRONG, *headings + (**headings == '>'));
    return grid;
}

void grid_add(struct grid *grid, enum style style, const char *text) {
    struct cell *cell = cv_arena_zero(grid->arena, 1, sizeof *cell);
    cv_buffer shown = {0};
    cell->style = text ? style : FAINT;
    cell->text = cv_str_copy(grid->arena, cv_cstr(text ? text : "-"));
    cell->width = escape_text(&shown, cell->text, SIZE_MAX);
    cv_buffer_free(&shown);
    size_t *width = &grid->widths[grid->count++ % grid->columns];
    *width = MAX(*width, cell->width > WIDEST_COLUMN ? 0 : cell->width);
    *(grid->last ? &grid->last->next : &grid->first) = cell;
    grid->last = cell;
}

void grid_addf(struct grid *grid, enum style style, const char *format, ...) {
    char *text = FORMATTED(format);
    grid_add(grid, style, text);
    free(text);
}

void grid_print(const struct grid *grid) {
    size_t column = 0, owed = 0;
    for (const struct cell *cell = grid->first; cell; cell = cell->next) {
        size_t padding = grid->widths[column] - MIN(cell->width, grid->widths[column]);
        bool to_right = *grid->headings[column] == '>';
        owed += to_right ? padding : 0;
        if (cell->text.size > 0) {
            put(PLAIN, "%*s", (int)owed, "");
            put_str(cell->style, cell->text);
            owed = 0;
        }
        owed += 2 + (to_right ? 0 : padding);
        if (++column == grid->columns) {
            end_line();
            column = owed = 0;
        }
    }
}
