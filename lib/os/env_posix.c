/* env_posix.c - a directory on disk.
 * 1. Names are resolved from the directory's descriptor, so the host may change its working
 *    directory or move ours.
 * 2. The lock is a flock on the file LOCK, which listings leave out. Unlike an fcntl lock, it
 *    refuses a second opener in this process, and survives that opener's close.
 * 3. No descriptor outlives an exec. */
#include "os/env.h"

#include <dirent.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/file.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include "os/clock.h"
#include "os/file_posix.h"
#include "os/system_error.h"

#define LOCK_NAME "LOCK"

enum { DIRECTORY_MODE = 0700, FILE_MODE = 0600 };

struct posix_env {
    struct env env;
    int directory_fd;
    int lock_fd;
    pid_t locker; /* The process that took the lock, or 0. */
    char path[];
};

static int directory_of(const struct env *env)
{
    return ((const struct posix_env *)env)->directory_fd;
}

/* Never returns 0, 1 or 2: a host that has closed those would print into our file. */
static int open_at(int directory_fd, const char *name, int flags)
{
    int fd;
    do
        fd = openat(directory_fd, name, flags | O_CLOEXEC, FILE_MODE);
    while (fd < 0 && errno == EINTR);
    if (fd < 0 || fd > STDERR_FILENO)
        return fd;
    const int moved = fcntl(fd, F_DUPFD_CLOEXEC, STDERR_FILENO + 1);
    const int code = errno;
    (void)close(fd);
    errno = code;
    return moved;
}

/* Returns 0 or an errno. Some file systems have no way to sync a directory. */
static int sync_directory(int fd)
{
    const int code = file_posix_sync(fd, true);
    return code == EINVAL ? 0 : code;
}

static int posix_create(struct env *env, const char *name, struct file **out, struct error *err)
{
    *out = NULL;
    /* Truncating an old file would keep its mode, and break its mappings. */
    const int flags = O_RDWR | O_CREAT | O_EXCL;
    int fd = open_at(directory_of(env), name, flags);
    if (fd < 0 && errno == EEXIST && unlinkat(directory_of(env), name, 0) == 0)
        fd = open_at(directory_of(env), name, flags);
    if (fd < 0)
        return system_error(err, errno, "create", env->path, name);
    return file_posix_adopt(fd, env->path, name, out, err);
}

static int map_descriptor(const struct env *env, const char *name, int fd, struct mapping *out,
                          struct error *err)
{
    struct stat status;
    if (fstat(fd, &status) != 0)
        return system_error(err, errno, "examine", env->path, name);
    if (!S_ISREG(status.st_mode))
        return error_set(err, WIDECOL_IO, "%s/%s is not a regular file", env->path, name);
    if (status.st_size == 0) {
        out->bytes = (const uint8_t *)"";
        return WIDECOL_OK;
    }
    void *bytes = mmap(NULL, (size_t)status.st_size, PROT_READ, MAP_SHARED, fd, 0);
    if (bytes == MAP_FAILED)
        return system_error(err, errno, "map", env->path, name);
    *out = (struct mapping){.bytes = bytes, .size = (size_t)status.st_size, .owner = bytes};
    return WIDECOL_OK;
}

static int posix_map(struct env *env, const char *name, struct mapping *out, struct error *err)
{
    *out = (struct mapping){0};
    /* Without O_NONBLOCK, a pipe of this name would never open. */
    const int fd = open_at(directory_of(env), name, O_RDONLY | O_NONBLOCK);
    if (fd < 0)
        return system_error(err, errno, "open", env->path, name);
    const int rc = map_descriptor(env, name, fd, out, err);
    (void)close(fd);
    return rc;
}

static void posix_unmap(struct env *env, struct mapping *mapping)
{
    (void)env;
    if (mapping->owner != NULL)
        (void)munmap(mapping->owner, mapping->size);
    *mapping = (struct mapping){0};
}

static int posix_rename(struct env *env, const char *from, const char *to, struct error *err)
{
    if (renameat(directory_of(env), from, directory_of(env), to) != 0)
        return system_error(err, errno, "rename", env->path, from);
    return WIDECOL_OK;
}

static int posix_remove(struct env *env, const char *name, struct error *err)
{
    if (unlinkat(directory_of(env), name, 0) != 0)
        return system_error(err, errno, "remove", env->path, name);
    return WIDECOL_OK;
}

static int visit_entries(const struct env *env, DIR *stream, env_visit_fn visit, void *context,
                         struct error *err)
{
    for (;;) {
        errno = 0;
        const struct dirent *entry = readdir(stream);
        if (entry == NULL)
            return errno == 0 ? WIDECOL_OK : system_error(err, errno, "list", env->path, NULL);
        const char *name = entry->d_name;
        if (strcmp(name, ".") == 0 || strcmp(name, "..") == 0 || strcmp(name, LOCK_NAME) == 0)
            continue;
        const int rc = visit(context, name, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
}

static int posix_list(struct env *env, env_visit_fn visit, void *context, struct error *err)
{
    /* A duplicate of our descriptor would share its position with other listings. */
    const int fd = open_at(directory_of(env), ".", O_RDONLY | O_DIRECTORY);
    if (fd < 0)
        return system_error(err, errno, "list", env->path, NULL);
    DIR *stream = fdopendir(fd);
    if (stream == NULL) {
        const int code = errno;
        (void)close(fd);
        return system_error(err, code, "list", env->path, NULL);
    }
    const int rc = visit_entries(env, stream, visit, context, err);
    (void)closedir(stream);
    return rc;
}

static int posix_sync_names(struct env *env, struct error *err)
{
    const int code = sync_directory(directory_of(env));
    return code == 0 ? WIDECOL_OK : system_error(err, code, "sync", env->path, NULL);
}

static void posix_close(struct env *env)
{
    struct posix_env *self = (struct posix_env *)env;
    /* A forked child shares the lock. It must neither keep it alive nor release it. */
    if (self->locker == getpid())
        (void)flock(self->lock_fd, LOCK_UN);
    if (self->lock_fd >= 0)
        (void)close(self->lock_fd);
    if (self->directory_fd >= 0)
        (void)close(self->directory_fd);
    free(self);
}

static const struct env_ops posix_env_ops = {
    .create = posix_create,
    .map = posix_map,
    .unmap = posix_unmap,
    .rename = posix_rename,
    .remove = posix_remove,
    .list = posix_list,
    .sync_names = posix_sync_names,
    .wall_us = clock_wall_us,
    .steady_us = clock_steady_us,
    .close = posix_close,
};

static int open_directory(struct posix_env *self, bool create, struct error *err)
{
    const int flags = O_RDONLY | O_DIRECTORY;
    self->directory_fd = open_at(AT_FDCWD, self->path, flags);
    if (self->directory_fd < 0 && errno == ENOENT && create) {
        if (mkdir(self->path, DIRECTORY_MODE) != 0 && errno != EEXIST)
            return system_error(err, errno, "create directory", self->path, NULL);
        self->directory_fd = open_at(AT_FDCWD, self->path, flags);
    }
    if (self->directory_fd >= 0)
        return WIDECOL_OK;
    if (errno == ENOTDIR)
        return error_set(err, WIDECOL_INVALID, "%s is not a directory", self->path);
    return system_error(err, errno, "open directory", self->path, NULL);
}

static int sync_parent(const struct posix_env *self, struct error *err)
{
    const int fd = open_at(self->directory_fd, "..", O_RDONLY | O_DIRECTORY);
    if (fd < 0 && (errno == EACCES || errno == EPERM))
        return WIDECOL_OK; /* A sandbox may show us our own directory alone. */
    if (fd < 0)
        return system_error(err, errno, "open the parent of", self->path, NULL);
    const int code = sync_directory(fd);
    (void)close(fd);
    return code == 0 ? WIDECOL_OK : system_error(err, code, "sync the parent of", self->path, NULL);
}

static int lock_directory(struct posix_env *self, struct error *err)
{
    self->lock_fd = open_at(self->directory_fd, LOCK_NAME, O_RDWR);
    if (self->lock_fd < 0 && errno == ENOENT) {
        /* This is the first opener to get so far. Whoever made the directory, the host or an
         * opener that was killed, may not have made it durable. */
        const int rc = sync_parent(self, err);
        if (rc != WIDECOL_OK)
            return rc;
        self->lock_fd = open_at(self->directory_fd, LOCK_NAME, O_RDWR | O_CREAT);
    }
    if (self->lock_fd < 0)
        return system_error(err, errno, "open", self->path, LOCK_NAME);
    while (flock(self->lock_fd, LOCK_EX | LOCK_NB) != 0) {
        if (errno == EWOULDBLOCK)
            return error_set(err, WIDECOL_LOCKED,
                             "%s is locked: it is already open in this or another process",
                             self->path);
        if (errno != EINTR)
            return system_error(err, errno, "lock", self->path, LOCK_NAME);
    }
    self->locker = getpid();
    return WIDECOL_OK;
}

int env_open_directory(const char *path, bool create, struct env **out, struct error *err)
{
    *out = NULL;
    if (path[0] == '\0')
        return error_set(err, WIDECOL_INVALID, "the path of the database is empty");
    const size_t path_bytes = strlen(path) + 1;
    struct posix_env *self = malloc(sizeof *self + path_bytes);
    if (self == NULL)
        return error_nomem(err);
    *self = (struct posix_env){.directory_fd = -1, .lock_fd = -1};
    memcpy(self->path, path, path_bytes);
    self->env = (struct env){.ops = &posix_env_ops, .path = self->path, .persistent = true};

    int rc = open_directory(self, create, err);
    if (rc == WIDECOL_OK)
        rc = lock_directory(self, err);
    if (rc != WIDECOL_OK) {
        posix_close(&self->env);
        return rc;
    }
    *out = &self->env;
    return WIDECOL_OK;
}
