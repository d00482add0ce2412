/* format.h - the text of a printf-like function's arguments. */
#ifndef WORKER_BASE_FORMAT_H
#define WORKER_BASE_FORMAT_H

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

/* For a variadic function whose last named parameter is `format`. Free the result. */
#define FORMATTED(format)                                                                          \
    __extension__({                                                                                \
        char *formatted;                                                                           \
        va_list formatted_from;                                                                    \
        va_start(formatted_from, format);                                                          \
        if (vasprintf(&formatted, format, formatted_from) < 0)                                     \
            abort();                                                                               \
        va_end(formatted_from);                                                                    \
        formatted;                                                                                 \
    })

#endif
