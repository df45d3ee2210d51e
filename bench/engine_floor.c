/* engine_floor.c - a bare write and sync of each row, for one thread.
 * The file is written through beforehand, so a sync has no metadata to save. */
#include <errno.h>
#include <fcntl.h>
#include <stdlib.h>
#include <unistd.h>

#include "engine.h"
#include "support.h"

enum { FILE_BYTES = 8 * MIB, PAGE_BYTES = 4096 };

struct store {
    const struct shape *shape;
    int fd;
    off_t offset;
    char *record;
};

static void write_at(int fd, const char *bytes, size_t size, off_t offset)
{
    ssize_t written = pwrite(fd, bytes, size, offset);
    if (written != (ssize_t)size)
        fail("floor: writing: %s", strerror(written < 0 ? errno : ENOSPC));
}

static void sync_data(int fd)
{
    if (fdatasync(fd) != 0)
        fail("floor: syncing: %s", strerror(errno));
}

static void *open_store(const struct store_config *config)
{
    static const char page[PAGE_BYTES];
    char path[PATH_BYTES];
    path_join(config->directory, "log", path);

    struct store *store = allocate(1, sizeof *store);
    store->shape = config->data->shape;
    store->record = allocate(1, SHAPE_MAX_KEY_BYTES + config->data->row_bytes);
    store->fd = open(path, O_WRONLY | O_CREAT | O_CLOEXEC, 0600);
    if (store->fd < 0)
        fail("floor: creating %s: %s", path, strerror(errno));
    /* A page at a time: a large write can leave large folios, which a sync writes back whole. */
    for (off_t offset = 0; offset < FILE_BYTES; offset += PAGE_BYTES)
        write_at(store->fd, page, sizeof page, offset);
    sync_data(store->fd);
    return store;
}

static void close_store(void *handle)
{
    struct store *store = handle;
    close(store->fd);
    free(store->record);
    free(store);
}

static void *connect_session(void *store)
{
    return store;
}

static void disconnect_session(void *session)
{
    (void)session;
}

static void write_rows(void *handle, const widecol_value *rows, size_t count)
{
    struct store *store = handle;
    for (; count > 0; count--, rows += store->shape->column_count) {
        size_t size = store->shape->encode_key(rows, store->record);
        size += store->shape->encode_value(rows, store->record + size);
        if (store->offset + (off_t)size > FILE_BYTES)
            store->offset = 0;
        write_at(store->fd, store->record, size, store->offset);
        store->offset += (off_t)size;
    }
    sync_data(store->fd);
}

static const char *version(void)
{
    return "pwrite+fdatasync";
}

const struct engine engine_floor = {
    .name = "floor",
    .version = version,
    .open = open_store,
    .close = close_store,
    .connect = connect_session,
    .disconnect = disconnect_session,
    .write = write_rows,
};
