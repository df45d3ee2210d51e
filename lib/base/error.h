/* error.h - a status with its message, which travels with the call that failed. */
#ifndef BASE_ERROR_H
#define BASE_ERROR_H

#include <widecol.h>

struct error {
    int status;
    char message[508];
};

void error_format(struct error *err, int status, const char *format, ...)
    __attribute__((format(printf, 3, 4), cold));

/* Records a failure and evaluates to `status`. A macro, so that analyzers see the result. */
#define error_set(err, status, ...) (error_format((err), (status), __VA_ARGS__), (status))

/* Puts context before the message, as in "context: message". */
void error_prefix(struct error *err, const char *format, ...)
    __attribute__((format(printf, 2, 3), cold));

static inline int error_nomem(struct error *err)
{
    return error_set(err, WIDECOL_NOMEM, "out of memory");
}

static inline int error_copy(struct error *err, const struct error *from)
{
    *err = *from;
    return err->status;
}

#endif
