#include "os/file_memory.h"

#include <stdatomic.h>
#include <stdlib.h>

#include "base/buffer.h"
#include "os/thread.h"

struct memory_file {
    struct file file;
    atomic_size_t references;
    struct mutex lock; /* Guards the fields below. */
    struct buffer content;
    bool mapped; /* From then on the content must not move. */
};

static struct memory_file *memory_of(struct file *file)
{
    return (struct memory_file *)file;
}

static int write_content(struct buffer *content, uint64_t offset, const void *bytes, size_t size,
                         struct error *err)
{
    const size_t old_size = content->size;
    if (offset > SIZE_MAX - size)
        return error_nomem(err);
    if (offset + size > old_size && buffer_extend(content, offset + size - old_size) == NULL)
        return error_nomem(err);
    if (offset > old_size)
        memset(content->data + old_size, 0, offset - old_size);
    memcpy(content->data + offset, bytes, size);
    return WIDECOL_OK;
}

static int memory_write(struct file *file, uint64_t offset, const void *bytes, size_t size,
                        struct error *err)
{
    struct memory_file *self = memory_of(file);
    if (size == 0)
        return WIDECOL_OK;
    mutex_lock(&self->lock);
    const int rc = self->mapped
                       ? error_set(err, WIDECOL_IO, "cannot write a file in memory: it is mapped")
                       : write_content(&self->content, offset, bytes, size, err);
    mutex_unlock(&self->lock);
    return rc;
}

static int memory_read(struct file *file, uint64_t offset, void *bytes, size_t size,
                       struct error *err)
{
    struct memory_file *self = memory_of(file);
    if (size == 0)
        return WIDECOL_OK;
    mutex_lock(&self->lock);
    const bool present = offset <= self->content.size && size <= self->content.size - offset;
    if (present)
        memcpy(bytes, self->content.data + offset, size);
    mutex_unlock(&self->lock);
    if (!present)
        return error_set(err, WIDECOL_IO, "cannot read a file in memory: the file ends too soon");
    return WIDECOL_OK;
}

static int memory_sync(struct file *file, struct error *err)
{
    (void)file, (void)err;
    return WIDECOL_OK;
}

static void memory_start_sync(struct file *file, uint64_t offset, size_t size)
{
    (void)file, (void)offset, (void)size;
}

static int memory_window(struct file *file, uint64_t offset, size_t size, uint8_t **out,
                         struct error *err)
{
    (void)file, (void)offset, (void)size, (void)err;
    *out = NULL;
    return WIDECOL_OK;
}

static void memory_close(struct file *file)
{
    struct memory_file *self = memory_of(file);
    if (atomic_fetch_sub(&self->references, 1) > 1)
        return;
    buffer_free(&self->content);
    mutex_destroy(&self->lock);
    free(self);
}

static const struct file_ops memory_file_ops = {
    .write = memory_write,
    .read = memory_read,
    .sync = memory_sync,
    .start_sync = memory_start_sync,
    .window = memory_window,
    .close = memory_close,
};

struct file *file_memory_new(void)
{
    struct memory_file *self = calloc(1, sizeof *self);
    if (self == NULL)
        return NULL;
    self->file.ops = &memory_file_ops;
    atomic_init(&self->references, 1);
    mutex_init(&self->lock);
    return &self->file;
}

void file_memory_retain(struct file *file)
{
    atomic_fetch_add(&memory_of(file)->references, 1);
}

static void shrink_to_fit(struct buffer *content)
{
    uint8_t *data = content->size == 0 ? NULL : realloc(content->data, content->size);
    if (data == NULL)
        return;
    content->data = data;
    content->capacity = content->size;
}

struct mapping file_memory_map(struct file *file)
{
    struct memory_file *self = memory_of(file);
    file_memory_retain(file);
    mutex_lock(&self->lock);
    if (!self->mapped)
        shrink_to_fit(&self->content);
    self->mapped = true;
    const struct buffer content = self->content;
    mutex_unlock(&self->lock);
    return (struct mapping){content.size == 0 ? (const uint8_t *)"" : content.data, content.size,
                            file};
}
