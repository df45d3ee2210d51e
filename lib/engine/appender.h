/* appender.h - writes a file from start to end through a buffer.
 * The file is created when the buffer first fills, so a small scratch file never exists at all. */
#ifndef ENGINE_APPENDER_H
#define ENGINE_APPENDER_H

#include "base/buffer.h"
#include "engine/files.h"
#include "os/env.h"

struct appender {
    struct env *env;
    struct file_id id;
    size_t buffer_bytes;
    struct file *file;
    uint64_t written_bytes;
    struct buffer pending;
};

static inline struct appender appender_of(struct env *env, struct file_id id, size_t buffer_bytes)
{
    return (struct appender){.env = env, .id = id, .buffer_bytes = buffer_bytes};
}

static inline uint64_t appender_size(const struct appender *appender)
{
    return appender->written_bytes + appender->pending.size;
}

int appender_put(struct appender *appender, const void *bytes, size_t size, struct error *err);

/* Reads back what was put. */
int appender_read(struct appender *appender, uint64_t offset, void *bytes, size_t size,
                  struct error *err);

/* Writes the rest, syncs the file unless it is scratch, and closes it. */
int appender_finish(struct appender *appender, struct error *err);

/* Removes the file, unless it was finished. */
void appender_free(struct appender *appender);

#endif
