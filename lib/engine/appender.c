#include "engine/appender.h"

static int write_out(struct appender *appender, const void *bytes, size_t size, struct error *err)
{
    int rc = WIDECOL_OK;
    if (appender->file == NULL)
        rc = appender->env->ops->create(appender->env, file_name_of(appender->id).text,
                                        &appender->file, err);
    if (rc != WIDECOL_OK || size == 0)
        return rc;
    struct file *file = appender->file;
    rc = file->ops->write(file, appender->written_bytes, bytes, size, err);
    /* Dirty pages that pile up would make the final sync, and the log's, wait for them all. */
    if (rc == WIDECOL_OK && appender->id.kind != FILE_SCRATCH)
        file->ops->start_sync(file, appender->written_bytes, size);
    appender->written_bytes += size;
    return rc;
}

static int write_pending(struct appender *appender, struct error *err)
{
    const int rc = write_out(appender, appender->pending.data, appender->pending.size, err);
    buffer_clear(&appender->pending);
    return rc;
}

int appender_put(struct appender *appender, const void *bytes, size_t size, struct error *err)
{
    /* Whole buffers at aligned offsets let the system cache the file in large pages. */
    const uint8_t *next = bytes;
    while (size > 0) {
        const size_t part = MIN(size, appender->buffer_bytes - appender->pending.size);
        buffer_put(&appender->pending, next, part);
        if (appender->pending.failed)
            return error_nomem(err);
        next += part;
        size -= part;
        if (appender->pending.size == appender->buffer_bytes) {
            const int rc = write_pending(appender, err);
            if (rc != WIDECOL_OK)
                return rc;
        }
    }
    return WIDECOL_OK;
}

int appender_read(struct appender *appender, uint64_t offset, void *bytes, size_t size,
                  struct error *err)
{
    const uint64_t written = appender->written_bytes;
    const size_t from_file = offset >= written ? 0 : MIN(size, written - offset);
    if (size > from_file)
        memcpy((uint8_t *)bytes + from_file,
               appender->pending.data + (offset + from_file - written), size - from_file);
    if (from_file == 0)
        return WIDECOL_OK;
    return appender->file->ops->read(appender->file, offset, bytes, from_file, err);
}

int appender_finish(struct appender *appender, struct error *err)
{
    int rc = write_pending(appender, err);
    if (rc == WIDECOL_OK && appender->id.kind != FILE_SCRATCH)
        rc = appender->file->ops->sync(appender->file, err);
    if (rc == WIDECOL_OK) {
        appender->file->ops->close(appender->file);
        appender->file = NULL;
    }
    return rc;
}

void appender_free(struct appender *appender)
{
    if (appender->file != NULL) {
        appender->file->ops->close(appender->file);
        appender->file = NULL;
        file_discard(appender->env, appender->id);
    }
    buffer_free(&appender->pending);
}
