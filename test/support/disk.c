#include "support/disk.h"

#include <dirent.h>
#include <fcntl.h>
#include <ftw.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/stat.h>
#include <unistd.h>

#include "support/fixture.h"

static bool ends_with(const char *name, const char *suffix)
{
    size_t length = strlen(name);
    return length >= strlen(suffix) && strcmp(name + length - strlen(suffix), suffix) == 0;
}

void disk_list(const char *suffix, struct disk_files *list)
{
    struct dirent **entries;
    int count = scandir(fx.dir, &entries, NULL, alphasort);
    REQUIRE(count >= 0);
    list->count = 0;
    for (int i = 0; i < count; i++) {
        REQUIRE(list->count < DISK_MAX_FILES);
        struct disk_file *file = &list->files[list->count];
        struct stat info;
        (void)snprintf(file->path, sizeof file->path, "%s/%s", fx.dir, entries[i]->d_name);
        if (ends_with(file->path, suffix) && stat(file->path, &info) == 0 &&
            S_ISREG(info.st_mode)) {
            file->size = (size_t)info.st_size;
            file->bytes = NULL;
            list->count++;
        }
        free(entries[i]);
    }
    free((void *)entries);
}

size_t disk_usage(const char *suffix)
{
    struct disk_files list;
    disk_list(suffix, &list);
    size_t total = 0;
    for (size_t i = 0; i < list.count; i++)
        total += list.files[i].size;
    return total;
}

void disk_save(struct disk_files *saved)
{
    disk_list("", saved);
    for (size_t i = 0; i < saved->count; i++) {
        struct disk_file *file = &saved->files[i];
        file->bytes = malloc(file->size + 1);
        int fd = open(file->path, O_RDONLY | O_CLOEXEC);
        REQUIRE(file->bytes != NULL && fd >= 0);
        REQUIRE(read(fd, file->bytes, file->size) == (ssize_t)file->size);
        close(fd);
    }
}

void disk_restore(const struct disk_files *saved)
{
    disk_remove(fx.dir);
    REQUIRE(mkdir(fx.dir, 0700) == 0);
    for (size_t i = 0; i < saved->count; i++)
        disk_write(saved->files[i].path, saved->files[i].bytes, saved->files[i].size);
}

void disk_release(struct disk_files *saved)
{
    for (size_t i = 0; i < saved->count; i++)
        free(saved->files[i].bytes);
    saved->count = 0;
}

void disk_write(const char *path, const void *bytes, size_t size)
{
    /* The zeros that end a preallocated file become a hole, which is much faster to sync. */
    size_t used = size;
    while (used > 0 && ((const uint8_t *)bytes)[used - 1] == 0)
        used--;
    int fd = open(path, O_WRONLY | O_CREAT | O_TRUNC | O_CLOEXEC, 0600);
    REQUIRE(fd >= 0);
    REQUIRE(write(fd, bytes, used) == (ssize_t)used);
    REQUIRE(ftruncate(fd, (off_t)size) == 0);
    close(fd);
}

static int remove_entry(const char *path, const struct stat *info, int kind, struct FTW *walk)
{
    (void)info;
    (void)kind;
    (void)walk;
    return remove(path);
}

void disk_remove(const char *path)
{
    (void)nftw(path, remove_entry, 8, FTW_DEPTH | FTW_PHYS);
}
