/* directory.h - the directories in which databases are made. */
#ifndef BENCH_DIRECTORY_H
#define BENCH_DIRECTORY_H

#include <stdbool.h>

#include "support.h"

/* Makes a directory with a new name inside `parent`. Complains and returns false if it cannot. */
bool directory_make(const char *parent, char path[PATH_BYTES]);

/* Removes a directory from directory_make() and all in it. Follows no links. */
void directory_remove(const char *path);

/* The space that its files take, without holes, and without what is reserved past their ends. */
uint64_t directory_bytes(const char *path);

/* Writes its files back, so that the kernel does not do so during a measurement. */
void directory_sync(const char *path);

#endif
