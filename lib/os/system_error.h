/* system_error.h - turns an errno into a status and a message. */
#ifndef OS_SYSTEM_ERROR_H
#define OS_SYSTEM_ERROR_H

#include <errno.h>

#include "base/error.h"

void system_error_format(struct error *err, int status, int code, const char *action,
                         const char *directory, const char *name) __attribute__((cold));

/* Records "cannot ACTION DIRECTORY/NAME: cause" and returns the status that fits `code`.
 * `name` may be NULL. */
static inline int system_error(struct error *err, int code, const char *action,
                               const char *directory, const char *name)
{
    int status = WIDECOL_IO;
    if (code == ENOENT)
        status = WIDECOL_NOT_FOUND;
    else if (code == ENOMEM)
        status = WIDECOL_NOMEM;
    else if (code == ENOSPC || code == EDQUOT || code == EFBIG)
        status = WIDECOL_FULL;
    system_error_format(err, status, code, action, directory, name);
    return status;
}

#endif
