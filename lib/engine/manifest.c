#include "engine/manifest.h"

#include "base/checksum.h"

#define MANIFEST_MAGIC UINT64_C(0x6e616d2d6c6f6377) /* "wcol-man" */

static void put_table(struct buffer *out, const struct table *table)
{
    buffer_put_string(out, table->schema->keyspace);
    schema_encode(table->schema, out);
    buffer_put_varint(out, table->since_sequence);
    buffer_put_u8(out, table->took_explicit);
    buffer_put_varint(out, table->file_count);
    for (size_t i = 0; i < table->file_count; i++) {
        buffer_put_varint(out, table->files[i]->id.number);
        buffer_put_varint(out, table->files[i]->id.part);
        buffer_put_u64(out, table->files[i]->fingerprint);
    }
}

static void encode(const struct manifest *manifest, const struct catalog *catalog,
                   struct buffer *out)
{
    buffer_put_u64(out, 0);
    buffer_put_u64(out, MANIFEST_MAGIC);
    buffer_put_u32(out, FORMAT_VERSION);
    buffer_put_u64(out, manifest->log_salt);
    buffer_put_varint(out, manifest->flushed_sequence);
    buffer_put_varint(out, manifest->synced_sequence);
    buffer_put_varint(out, manifest->next_file_number);
    buffer_put_varint(out, manifest->next_id);
    buffer_put_signed(out, manifest->time_us);
    buffer_put_signed(out, manifest->last_stamp.time_us);
    buffer_put_varint(out, manifest->last_stamp.counter);
    buffer_put_varint(out, catalog->keyspace_count);
    buffer_put_varint(out, catalog->table_count);
    for (size_t i = 0; i < catalog->keyspace_count; i++)
        keyspace_encode(catalog->keyspaces[i], out);
    for (size_t i = 0; i < catalog->table_count; i++)
        put_table(out, catalog->tables[i]);
    if (!out->failed)
        store_u64(out->data, checksum(out->data + 8, out->size - 8, 0));
}

static int write_next(struct env *env, const struct buffer *bytes, struct error *err)
{
    struct file *file;
    int rc = env->ops->create(env, NEXT_MANIFEST_NAME, &file, err);
    if (rc != WIDECOL_OK)
        return rc;
    rc = file->ops->write(file, 0, bytes->data, bytes->size, err);
    if (rc == WIDECOL_OK)
        rc = file->ops->sync(file, err);
    file->ops->close(file);
    /* The files that it names must not be lost while it survives. */
    return rc != WIDECOL_OK ? rc : env->ops->sync_names(env, err);
}

int manifest_save(struct env *env, const struct manifest *manifest, const struct catalog *catalog,
                  bool *in_doubt, struct error *err)
{
    *in_doubt = false;
    if (!env->persistent)
        return WIDECOL_OK;
    struct buffer bytes = {0};
    encode(manifest, catalog, &bytes);
    int rc = bytes.failed ? error_nomem(err) : write_next(env, &bytes, err);
    buffer_free(&bytes);
    if (rc != WIDECOL_OK)
        return rc;
    rc = env->ops->rename(env, NEXT_MANIFEST_NAME, MANIFEST_NAME, err);
    if (rc == WIDECOL_FULL)
        return rc;
    if (rc == WIDECOL_OK)
        rc = env->ops->sync_names(env, err);
    *in_doubt = rc != WIDECOL_OK;
    return rc;
}

static int damaged(const struct env *env, const char *what, struct error *err)
{
    return error_set(err, WIDECOL_CORRUPT, "%s/" MANIFEST_NAME " is damaged: %s", env->path, what);
}

static int take_file(struct env *env, struct input *in, struct buffer *files, struct error *err)
{
    const uint64_t number = input_varint(in);
    const struct file_id id = file_id_of_sstable(number, input_bounded(in, UINT32_MAX));
    const uint64_t fingerprint = input_u64(in);
    if (in->failed)
        return damaged(env, "it is malformed", err);
    struct sstable **file = (void *)buffer_reserve(files, sizeof(void *));
    const int rc = file == NULL ? error_nomem(err) : sstable_open(env, id, file, err);
    if (rc != WIDECOL_OK)
        return rc;
    buffer_commit(files, file + 1);
    if ((*file)->fingerprint != fingerprint)
        return sstable_damaged(*file, 0, "it is not the file that the manifest names", err);
    return WIDECOL_OK;
}

static int take_table(struct env *env, const struct catalog *catalog, uint64_t shard_unit,
                      struct input *in, struct table **table, struct error *err)
{
    struct table draft = {.shard_unit = shard_unit};
    const struct keyspace *keyspace = catalog_keyspace(catalog, input_string(in));
    if (keyspace == NULL)
        return damaged(env, "a table has no keyspace", err);
    int rc = schema_decode(in, keyspace, &draft.schema, err);
    if (rc != WIDECOL_OK) {
        error_prefix(err, "%s/" MANIFEST_NAME, env->path);
        return rc;
    }
    draft.since_sequence = input_varint(in);
    draft.took_explicit = input_u8(in) != 0;
    struct buffer files = {0};
    for (uint64_t left = input_varint(in); rc == WIDECOL_OK && left > 0; left--)
        rc = take_file(env, in, &files, err);
    draft.files = BUFFER_ITEMS(&files, struct sstable *);
    draft.file_count = BUFFER_COUNT(&files, void *);
    if (rc == WIDECOL_OK)
        rc = table_make(&draft, table, err);
    files_release(&files);
    schema_release(draft.schema);
    return rc;
}

static int decode(struct env *env, uint64_t shard_unit, struct input *in, struct manifest *manifest,
                  struct catalog **out, struct error *err)
{
    manifest->log_salt = input_u64(in);
    manifest->flushed_sequence = input_varint(in);
    manifest->synced_sequence = input_varint(in);
    manifest->next_file_number = input_varint(in);
    manifest->next_id = input_bounded(in, UINT32_MAX);
    manifest->time_us = input_signed(in);
    manifest->last_stamp.time_us = input_signed(in);
    manifest->last_stamp.counter = input_bounded(in, COUNTER_LAST);
    const size_t keyspace_count = input_bounded(in, input_left(in));
    const size_t table_count = input_bounded(in, input_left(in));
    struct catalog *catalog = *out = catalog_copy(NULL, keyspace_count, table_count);
    int rc = catalog == NULL ? error_nomem(err) : WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < keyspace_count; i++) {
        struct keyspace *keyspace;
        rc = keyspace_decode(in, &keyspace, err);
        if (rc == WIDECOL_OK)
            catalog_put_keyspace(catalog, keyspace);
    }
    for (size_t i = 0; rc == WIDECOL_OK && i < table_count; i++) {
        struct table *table;
        rc = take_table(env, catalog, shard_unit, in, &table, err);
        if (rc == WIDECOL_OK)
            catalog_put_table(catalog, table);
    }
    if (rc == WIDECOL_OK && (in->failed || input_left(in) > 0))
        rc = damaged(env, "it is malformed", err);
    return rc;
}

int manifest_load(struct env *env, uint64_t shard_unit, struct manifest *manifest,
                  struct catalog **catalog, struct error *err)
{
    *catalog = NULL;
    struct mapping mapping;
    int rc = env->ops->map(env, MANIFEST_NAME, &mapping, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct input in = input_of(mapping.bytes, mapping.size);
    const uint64_t stored_checksum = input_u64(&in);
    if (stored_checksum != checksum(in.next, input_left(&in), 0) ||
        input_u64(&in) != MANIFEST_MAGIC)
        rc = damaged(env, "the checksum does not match", err);
    if (rc == WIDECOL_OK)
        rc = file_check_version(env, MANIFEST_NAME, input_u32(&in), err);
    if (rc == WIDECOL_OK)
        rc = decode(env, shard_unit, &in, manifest, catalog, err);
    env->ops->unmap(env, &mapping);
    if (rc != WIDECOL_OK) {
        catalog_release(*catalog);
        *catalog = NULL;
    }
    return rc;
}
