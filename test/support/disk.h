/* disk.h - looks at and alters the files of the fixture's database. */
#ifndef TEST_DISK_H
#define TEST_DISK_H

#include <stddef.h>
#include <stdint.h>

enum { DISK_MAX_FILES = 128 };

struct disk_file {
    char path[800];
    size_t size;
    uint8_t *bytes; /* NULL unless the file was saved. */
};

struct disk_files {
    size_t count;
    struct disk_file files[DISK_MAX_FILES]; /* In order of name. */
};

/* Lists the files whose names end in `suffix`. Safe while the library removes files. */
void disk_list(const char *suffix, struct disk_files *list);
size_t disk_usage(const char *suffix);

/* Saves all files with their contents, and makes the directory hold just those again. */
void disk_save(struct disk_files *saved);
void disk_restore(const struct disk_files *saved);
void disk_release(struct disk_files *saved);

void disk_write(const char *path, const void *bytes, size_t size);

/* Removes a file or a tree, if it is there. */
void disk_remove(const char *path);

#endif
