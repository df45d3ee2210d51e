/* env.h - files and clocks: the one seam between the library and the outside world.
 * An env is one flat directory, on disk or in memory. All of its calls are thread-safe. They return
 * a status; a message names the file and the cause. A full disk or quota is WIDECOL_FULL, and a
 * missing file WIDECOL_NOT_FOUND. */
#ifndef OS_ENV_H
#define OS_ENV_H

#include "base/bytes.h"
#include "base/error.h"

struct env;
struct file;

/* A whole file in memory, read-only. It outlives the file's name. */
struct mapping {
    const uint8_t *bytes;
    size_t size;
    void *owner; /* The env's own. */
};

/* Is given each name in the directory. A status other than WIDECOL_OK ends the listing. */
typedef int (*env_visit_fn)(void *context, const char *name, struct error *err);

struct env_ops {
    /* Makes an empty file that is private to its owner, in place of any of that name. */
    int (*create)(struct env *env, const char *name, struct file **out, struct error *err);
    /* Maps a file that is no longer written. It holds no descriptor, and may be empty. */
    int (*map)(struct env *env, const char *name, struct mapping *out, struct error *err);
    /* Accepts a zeroed mapping, and leaves one. */
    void (*unmap)(struct env *env, struct mapping *mapping);
    /* Replaces `to` atomically. A file that is open stays usable. */
    int (*rename)(struct env *env, const char *from, const char *to, struct error *err);
    int (*remove)(struct env *env, const char *name, struct error *err);
    /* The visitor may remove the file that it is given. */
    int (*list)(struct env *env, env_visit_fn visit, void *context, struct error *err);
    /* Makes all earlier creates, renames and removes durable. */
    int (*sync_names)(struct env *env, struct error *err);
    /* Microseconds since 1970, which may jump either way. */
    int64_t (*wall_us)(struct env *env);
    /* Microseconds that never jump, and go on while the machine sleeps. */
    int64_t (*steady_us)(struct env *env);
    /* Releases the directory and the env. Files and mappings are closed before. */
    void (*close)(struct env *env);
};

struct env {
    const struct env_ops *ops;
    const char *path; /* For messages. */
    bool persistent;  /* Whether files outlive the env, and so a log is worth writing. */
};

/* One thread at a time writes a file; another may sync it meanwhile. */
struct file_ops {
    /* Writes all of the bytes. After a failure any part of them may be there. */
    int (*write)(struct file *file, uint64_t offset, const void *bytes, size_t size,
                 struct error *err);
    /* Reads exactly `size` bytes that were written before. */
    int (*read)(struct file *file, uint64_t offset, void *bytes, size_t size, struct error *err);
    /* Makes all earlier writes, through a window too, and the file's size durable. */
    int (*sync)(struct file *file, struct error *err);
    /* A hint to start writing a range to the device, without waiting for it. */
    void (*start_sync)(struct file *file, uint64_t offset, size_t size);
    /* Reserves disk space for a range, whose offset and size are multiples of FILE_WINDOW_UNIT,
     * and maps it for writing in place of the file's previous window. Sets *out to NULL, and
     * succeeds, where a store could still meet a full disk; the caller then uses write(). */
    int (*window)(struct file *file, uint64_t offset, size_t size, uint8_t **out,
                  struct error *err);
    void (*close)(struct file *file);
};

enum { FILE_WINDOW_UNIT = 64 * 1024 };

struct file {
    const struct file_ops *ops;
};

/* Opens a directory and locks it against any other opener, in this process too (WIDECOL_LOCKED).
 * If `create`, a missing one is made, private to its owner and durably; its parent must exist. */
int env_open_directory(const char *path, bool create, struct env **out, struct error *err);

/* Opens a new, empty directory in memory, with the system's clocks. */
int env_open_memory(struct env **out, struct error *err);

#endif
