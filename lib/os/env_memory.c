/* env_memory.c - a directory in memory: a hash table from names to files. */
#include "os/env.h"

#include <stdlib.h>

#include "base/buffer.h"
#include "os/clock.h"
#include "os/file_memory.h"
#include "os/system_error.h"
#include "os/thread.h"

enum { FIRST_BUCKET_COUNT = 16 };

struct entry {
    struct entry *next;
    struct file *file; /* Holds a reference. */
    char name[];
};

struct memory_env {
    struct env env;
    struct mutex lock; /* Guards the fields below. */
    struct entry **buckets;
    size_t bucket_count; /* A power of two. */
    size_t entry_count;
};

static struct memory_env *memory_of(struct env *env)
{
    return (struct memory_env *)env;
}

static struct entry *entry_new(const char *name)
{
    const size_t name_bytes = strlen(name) + 1;
    struct entry *entry = calloc(1, sizeof *entry + name_bytes);
    if (entry != NULL)
        memcpy(entry->name, name, name_bytes);
    return entry;
}

static void entry_free(struct entry *entry)
{
    if (entry != NULL && entry->file != NULL)
        entry->file->ops->close(entry->file);
    free(entry);
}

/* FNV-1a. */
static uint32_t hash_name(const char *name)
{
    uint32_t hash = 2166136261u;
    for (; *name != '\0'; name++)
        hash = (hash ^ (uint8_t)*name) * 16777619u;
    return hash;
}

/* Returns the link to the entry of this name, or the NULL link that ends its bucket. */
static struct entry **find(const struct memory_env *self, const char *name)
{
    struct entry **link = &self->buckets[hash_name(name) & (self->bucket_count - 1)];
    while (*link != NULL && strcmp((*link)->name, name) != 0)
        link = &(*link)->next;
    return link;
}

/* Without memory the table stays as it is, which only makes it slower. */
static void grow(struct memory_env *self)
{
    const size_t count = 2 * self->bucket_count;
    struct entry **buckets = calloc(count, sizeof(struct entry *));
    if (buckets == NULL)
        return;
    for (size_t i = 0; i < self->bucket_count; i++) {
        while (self->buckets[i] != NULL) {
            struct entry *entry = self->buckets[i];
            struct entry **bucket = &buckets[hash_name(entry->name) & (count - 1)];
            self->buckets[i] = entry->next;
            entry->next = *bucket;
            *bucket = entry;
        }
    }
    free(self->buckets);
    self->buckets = buckets;
    self->bucket_count = count;
}

static struct entry *detach(struct memory_env *self, const char *name)
{
    struct entry **link = find(self, name);
    struct entry *entry = *link;
    if (entry != NULL) {
        *link = entry->next;
        self->entry_count--;
    }
    return entry;
}

/* Returns the entry that had the name before, if any. */
static struct entry *attach(struct memory_env *self, struct entry *entry)
{
    struct entry *replaced = detach(self, entry->name);
    *find(self, entry->name) = entry;
    if (++self->entry_count > self->bucket_count)
        grow(self);
    return replaced;
}

static int memory_create(struct env *env, const char *name, struct file **out, struct error *err)
{
    struct memory_env *self = memory_of(env);
    struct entry *entry = entry_new(name);
    *out = entry == NULL ? NULL : file_memory_new();
    if (*out == NULL) {
        entry_free(entry);
        return error_nomem(err);
    }
    entry->file = *out;
    file_memory_retain(entry->file);
    mutex_lock(&self->lock);
    struct entry *replaced = attach(self, entry);
    mutex_unlock(&self->lock);
    entry_free(replaced);
    return WIDECOL_OK;
}

static int memory_map(struct env *env, const char *name, struct mapping *out, struct error *err)
{
    struct memory_env *self = memory_of(env);
    mutex_lock(&self->lock);
    const struct entry *entry = *find(self, name);
    *out = entry == NULL ? (struct mapping){0} : file_memory_map(entry->file);
    mutex_unlock(&self->lock);
    return out->owner == NULL ? system_error(err, ENOENT, "open", env->path, name) : WIDECOL_OK;
}

static void memory_unmap(struct env *env, struct mapping *mapping)
{
    (void)env;
    struct file *file = mapping->owner;
    if (file != NULL)
        file->ops->close(file);
    *mapping = (struct mapping){0};
}

static int memory_rename(struct env *env, const char *from, const char *to, struct error *err)
{
    struct memory_env *self = memory_of(env);
    struct entry *target = entry_new(to);
    if (target == NULL)
        return error_nomem(err);
    mutex_lock(&self->lock);
    struct entry *source = detach(self, from);
    struct entry *unused = target;
    if (source != NULL) {
        target->file = source->file;
        unused = attach(self, target);
    }
    mutex_unlock(&self->lock);
    entry_free(unused);
    if (source == NULL)
        return system_error(err, ENOENT, "rename", env->path, from);
    free(source);
    return WIDECOL_OK;
}

static int memory_remove(struct env *env, const char *name, struct error *err)
{
    struct memory_env *self = memory_of(env);
    mutex_lock(&self->lock);
    struct entry *entry = detach(self, name);
    mutex_unlock(&self->lock);
    if (entry == NULL)
        return system_error(err, ENOENT, "remove", env->path, name);
    entry_free(entry);
    return WIDECOL_OK;
}

static int memory_list(struct env *env, env_visit_fn visit, void *context, struct error *err)
{
    /* The visitor may call the env, so it is shown a copy of the names. */
    struct memory_env *self = memory_of(env);
    struct buffer names = {0};
    mutex_lock(&self->lock);
    for (size_t i = 0; i < self->bucket_count; i++) {
        for (const struct entry *entry = self->buckets[i]; entry != NULL; entry = entry->next)
            buffer_put(&names, entry->name, strlen(entry->name) + 1);
    }
    mutex_unlock(&self->lock);

    int rc = names.failed ? error_nomem(err) : WIDECOL_OK;
    for (size_t at = 0; rc == WIDECOL_OK && at < names.size;) {
        const char *name = (const char *)names.data + at;
        rc = visit(context, name, err);
        at += strlen(name) + 1;
    }
    buffer_free(&names);
    return rc;
}

static int memory_sync_names(struct env *env, struct error *err)
{
    (void)env, (void)err;
    return WIDECOL_OK;
}

static void memory_close(struct env *env)
{
    struct memory_env *self = memory_of(env);
    for (size_t i = 0; i < self->bucket_count; i++) {
        while (self->buckets[i] != NULL) {
            struct entry *entry = self->buckets[i];
            self->buckets[i] = entry->next;
            entry_free(entry);
        }
    }
    free(self->buckets);
    mutex_destroy(&self->lock);
    free(self);
}

static const struct env_ops memory_env_ops = {
    .create = memory_create,
    .map = memory_map,
    .unmap = memory_unmap,
    .rename = memory_rename,
    .remove = memory_remove,
    .list = memory_list,
    .sync_names = memory_sync_names,
    .wall_us = clock_wall_us,
    .steady_us = clock_steady_us,
    .close = memory_close,
};

int env_open_memory(struct env **out, struct error *err)
{
    *out = NULL;
    struct memory_env *self = calloc(1, sizeof *self);
    if (self == NULL)
        return error_nomem(err);
    self->bucket_count = FIRST_BUCKET_COUNT;
    self->buckets = calloc(self->bucket_count, sizeof(struct entry *));
    if (self->buckets == NULL) {
        free(self);
        return error_nomem(err);
    }
    self->env = (struct env){.ops = &memory_env_ops, .path = ":memory:", .persistent = false};
    mutex_init(&self->lock);
    *out = &self->env;
    return WIDECOL_OK;
}
