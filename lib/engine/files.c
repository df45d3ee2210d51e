#include "engine/files.h"

#include <inttypes.h>
#include <stdio.h>
#include <stdlib.h>

struct file_name file_name_of(struct file_id id)
{
    static const char suffixes[][4] = {
        [FILE_LOG] = "log", [FILE_TABLE] = "sst", [FILE_INDEX] = "idx", [FILE_SCRATCH] = "tmp"};
    struct file_name name;
    if (id.kind == FILE_INDEX || id.kind == FILE_SCRATCH)
        (void)snprintf(name.text, sizeof name.text, "%06" PRIu64 "-%" PRIu32 ".%.3s", id.number,
                       id.part, suffixes[id.kind]);
    else
        (void)snprintf(name.text, sizeof name.text, "%06" PRIu64 ".%.3s", id.number,
                       suffixes[id.kind]);
    return name;
}

struct file_id file_id_of(const char *name)
{
    char *rest;
    struct file_id id = {.number = strtoull(name, &rest, 10)};
    if (*rest == '-')
        id.part = (uint32_t)strtoul(rest + 1, NULL, 10);
    /* Only the exact spelling is ours, since what is ours may be removed. */
    for (id.kind = FILE_LOG; id.kind <= FILE_SCRATCH; id.kind++)
        if (strcmp(file_name_of(id).text, name) == 0)
            return id;
    return (struct file_id){.kind = FILE_FOREIGN};
}

void file_discard(struct env *env, struct file_id id)
{
    struct error ignored;
    (void)env->ops->remove(env, file_name_of(id).text, &ignored);
}

int file_check_version(const struct env *env, const char *name, uint32_t version, struct error *err)
{
    if (version == FORMAT_VERSION)
        return WIDECOL_OK;
    return error_set(err, WIDECOL_UNSUPPORTED,
                     "%s/%s has format %" PRIu32 ", but this library reads format %d", env->path,
                     name, version, FORMAT_VERSION);
}
