#include "os/system_error.h"

#include <string.h>

enum { SHOWN_PATH_BYTES = 256 };

static const char *describe(int code, char *room, size_t size)
{
#if defined(__GLIBC__) && defined(_GNU_SOURCE)
    return strerror_r(code, room, size);
#else
    return strerror_r(code, room, size) == 0 ? room : "unknown error";
#endif
}

void system_error_format(struct error *err, int status, int code, const char *action,
                         const char *directory, const char *name)
{
    /* A long path loses its start, so that the message keeps its cause. */
    const size_t size = strlen(directory);
    const size_t cut = size > SHOWN_PATH_BYTES ? size - SHOWN_PATH_BYTES : 0;
    char room[128];
    error_format(err, status, "cannot %s %s%s%s%s: %s", action, cut > 0 ? "..." : "",
                 directory + cut, name == NULL ? "" : "/", name == NULL ? "" : name,
                 describe(code, room, sizeof room));
}
