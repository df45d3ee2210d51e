#include "base/error.h"

#include <stdarg.h>
#include <stdio.h>

void error_format(struct error *err, int status, const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(err->message, sizeof err->message, format, arguments);
    va_end(arguments);
    err->status = status;
}

void error_prefix(struct error *err, const char *format, ...)
{
    char context[sizeof err->message];
    va_list arguments;
    va_start(arguments, format);
    (void)vsnprintf(context, sizeof context, format, arguments);
    va_end(arguments);
    const struct error cause = *err;
    error_format(err, cause.status, "%s: %s", context, cause.message);
}
