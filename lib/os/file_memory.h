/* file_memory.h - a file that lives on the heap, for as long as a name, a writer or a mapping
 * refers to it. Closing it drops one reference. */
#ifndef OS_FILE_MEMORY_H
#define OS_FILE_MEMORY_H

#include "os/env.h"

/* Returns an empty file with one reference, or NULL. */
struct file *file_memory_new(void);
void file_memory_retain(struct file *file);

/* Shares the file's bytes, and adds a reference. The file takes no more writes. */
struct mapping file_memory_map(struct file *file);

#endif
