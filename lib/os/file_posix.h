/* file_posix.h - a file that is being written, behind a descriptor. */
#ifndef OS_FILE_POSIX_H
#define OS_FILE_POSIX_H

#include "os/env.h"

/* Takes over `fd`, and closes it on failure. `directory` must outlive the file. */
int file_posix_adopt(int fd, const char *directory, const char *name, struct file **out,
                     struct error *err);

/* Makes a descriptor's data durable, or with `metadata` all about it. Returns 0 or an errno. */
int file_posix_sync(int fd, bool metadata);

#endif
