/* directory.c - makes, measures and removes the directories of databases. */
#include "directory.h"

#include <errno.h>
#include <fcntl.h>
#include <fts.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

bool directory_make(const char *parent, char path[PATH_BYTES])
{
    path_join(parent, "widecol-bench-XXXXXX", path);
    if (mkdtemp(path) != NULL)
        return true;
    complain("cannot make a directory in %s: %s", parent, strerror(errno));
    return false;
}

/* Visits everything, a directory after its contents, and adds up what the visits return. */
static uint64_t walk(const char *path, uint64_t (*visit)(const FTSENT *entry))
{
    char root[PATH_BYTES];
    snprintf(root, sizeof root, "%s", path);
    char *roots[] = {root, NULL};
    FTS *tree = fts_open(roots, FTS_PHYSICAL | FTS_NOCHDIR | FTS_XDEV, NULL);
    if (tree == NULL)
        fail("reading %s: %s", path, strerror(errno));

    uint64_t sum = 0;
    for (const FTSENT *entry = fts_read(tree); entry != NULL; entry = fts_read(tree)) {
        if (entry->fts_info != FTS_D)
            sum += visit(entry);
    }
    fts_close(tree);
    return sum;
}

static uint64_t remove_entry(const FTSENT *entry)
{
    if (remove(entry->fts_path) != 0)
        complain("cannot remove %s: %s", entry->fts_path, strerror(errno));
    return 0;
}

void directory_remove(const char *path)
{
    walk(path, remove_entry);
}

static uint64_t measure_entry(const FTSENT *entry)
{
    if (entry->fts_info != FTS_F)
        return 0;
    return min_u64((uint64_t)entry->fts_statp->st_size,
                   (uint64_t)entry->fts_statp->st_blocks * 512);
}

uint64_t directory_bytes(const char *path)
{
    return walk(path, measure_entry);
}

static uint64_t sync_entry(const FTSENT *entry)
{
    int fd = entry->fts_info == FTS_F ? open(entry->fts_path, O_RDONLY | O_CLOEXEC) : -1;
    if (fd >= 0) {
        fdatasync(fd);
        close(fd);
    }
    return 0;
}

void directory_sync(const char *path)
{
    walk(path, sync_entry);
}
