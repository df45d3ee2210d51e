/* file_posix.c - writing, reading and syncing one file.
 * Windows exist only on Linux, where fdatasync also covers stores through a mapping, even one that
 * is gone. So a sync touches nothing but the descriptor, and needs no lock against the writer. */
#include "os/file_posix.h"

#include <fcntl.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <unistd.h>
#ifdef __linux__
#include <linux/magic.h>
#include <sys/vfs.h>
#endif

#include "os/system_error.h"

/* Some systems refuse a transfer of 2 GiB or more. */
#define MAX_TRANSFER_BYTES (1024 * MIB)

struct posix_file {
    struct file file;
    int fd;
    uint8_t *window;
    size_t window_bytes;
    const char *directory;
    char name[]; /* As it was created. */
};

static struct posix_file *posix_of(struct file *file)
{
    return (struct posix_file *)file;
}

static int fail(const struct posix_file *self, int code, const char *action, struct error *err)
{
    return system_error(err, code, action, self->directory, self->name);
}

static int posix_write(struct file *file, uint64_t offset, const void *bytes, size_t size,
                       struct error *err)
{
    const struct posix_file *self = posix_of(file);
    for (size_t done = 0; done < size;) {
        const ssize_t count = pwrite(self->fd, (const uint8_t *)bytes + done,
                                     MIN(size - done, MAX_TRANSFER_BYTES), (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0 || errno != EINTR)
            return fail(self, count == 0 ? ENOSPC : errno, "write", err);
    }
    return WIDECOL_OK;
}

static int posix_read(struct file *file, uint64_t offset, void *bytes, size_t size,
                      struct error *err)
{
    const struct posix_file *self = posix_of(file);
    for (size_t done = 0; done < size;) {
        const ssize_t count = pread(self->fd, (uint8_t *)bytes + done,
                                    MIN(size - done, MAX_TRANSFER_BYTES), (off_t)(offset + done));
        if (count > 0)
            done += (size_t)count;
        else if (count == 0)
            return error_set(err, WIDECOL_IO, "cannot read %s/%s: the file ends too soon",
                             self->directory, self->name);
        else if (errno != EINTR)
            return fail(self, errno, "read", err);
    }
    return WIDECOL_OK;
}

static int sync_once(int fd, bool metadata)
{
#ifdef __APPLE__
    /* Here fsync leaves data in the drive's cache. It serves only where nothing better exists. */
    (void)metadata;
    const int result = fcntl(fd, F_FULLFSYNC);
    return result != 0 && (errno == ENOTSUP || errno == ENOTTY || errno == EINVAL) ? fsync(fd)
                                                                                   : result;
#else
    return metadata ? fsync(fd) : fdatasync(fd);
#endif
}

int file_posix_sync(int fd, bool metadata)
{
    while (sync_once(fd, metadata) != 0) {
        if (errno != EINTR)
            return errno;
    }
    return 0;
}

static int posix_sync(struct file *file, struct error *err)
{
    const struct posix_file *self = posix_of(file);
    const int code = file_posix_sync(self->fd, false);
    return code == 0 ? WIDECOL_OK : fail(self, code, "sync", err);
}

static void posix_start_sync(struct file *file, uint64_t offset, size_t size)
{
#ifdef __linux__
    /* Without a flag to wait, this leaves any write error for the next sync to report. */
    if (size > 0)
        (void)sync_file_range(posix_of(file)->fd, (off_t)offset, (off_t)size,
                              SYNC_FILE_RANGE_WRITE);
#else
    (void)file, (void)offset, (void)size;
#endif
}

static void drop_window(struct posix_file *self)
{
    if (self->window != NULL)
        (void)munmap(self->window, self->window_bytes);
    self->window = NULL;
}

#ifdef __linux__

/* A file system that copies on write needs new space for a reserved block, and a store that finds
 * none raises SIGBUS. */
static bool overwrites_in_place(int fd)
{
    struct statfs system;
    if (fstatfs(fd, &system) != 0)
        return false;
    return system.f_type == EXT4_SUPER_MAGIC || system.f_type == XFS_SUPER_MAGIC ||
           system.f_type == TMPFS_MAGIC;
}

/* Takes all page faults in one call. Returns false if a store would have raised a signal. */
static bool populate(void *window, size_t size)
{
#ifdef MADV_POPULATE_WRITE
    return madvise(window, size, MADV_POPULATE_WRITE) == 0 || errno != EFAULT;
#else
    (void)window, (void)size;
    return true;
#endif
}

static int open_window(struct posix_file *self, uint64_t offset, size_t size, struct error *err)
{
    if (!overwrites_in_place(self->fd))
        return WIDECOL_OK;
    while (fallocate(self->fd, 0, (off_t)offset, (off_t)size) != 0) {
        if (errno == EOPNOTSUPP || errno == ENOSYS)
            return WIDECOL_OK;
        if (errno != EINTR)
            return fail(self, errno, "reserve space for", err);
    }
    void *window = mmap(NULL, size, PROT_READ | PROT_WRITE, MAP_SHARED, self->fd, (off_t)offset);
    if (window == MAP_FAILED)
        return WIDECOL_OK; /* The caller can still write. */
    self->window = window;
    self->window_bytes = size;
    if (!populate(window, size))
        drop_window(self);
    return WIDECOL_OK;
}

#else

static int open_window(struct posix_file *self, uint64_t offset, size_t size, struct error *err)
{
    (void)self, (void)offset, (void)size, (void)err;
    return WIDECOL_OK;
}

#endif

static int posix_window(struct file *file, uint64_t offset, size_t size, uint8_t **out,
                        struct error *err)
{
    struct posix_file *self = posix_of(file);
    drop_window(self);
    const int rc = open_window(self, offset, size, err);
    *out = self->window;
    return rc;
}

static void posix_close(struct file *file)
{
    struct posix_file *self = posix_of(file);
    drop_window(self);
    (void)close(self->fd);
    free(self);
}

static const struct file_ops posix_file_ops = {
    .write = posix_write,
    .read = posix_read,
    .sync = posix_sync,
    .start_sync = posix_start_sync,
    .window = posix_window,
    .close = posix_close,
};

int file_posix_adopt(int fd, const char *directory, const char *name, struct file **out,
                     struct error *err)
{
    *out = NULL;
    const size_t name_bytes = strlen(name) + 1;
    struct posix_file *self = malloc(sizeof *self + name_bytes);
    if (self == NULL) {
        (void)close(fd);
        return error_nomem(err);
    }
    *self = (struct posix_file){.file = {&posix_file_ops}, .fd = fd, .directory = directory};
    memcpy(self->name, name, name_bytes);
    *out = &self->file;
    return WIDECOL_OK;
}
