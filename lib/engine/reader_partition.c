/* reader_partition.c - chooses a partition, and gathers the sources that have some of it. */
#include <stdlib.h>

#include "engine/memtable_order.h"
#include "engine/reader.h"

void reader_start(struct reader *reader, const struct reading *reading)
{
    const struct schema *schema = reading->table->schema;
    reader->reading = *reading;
    reader->pass.schema = schema;
    reader->pass.layout = schema_clustering(schema);
    reader->pass.sequence = reading->sequence;
    reader->started_count = 0;
}

static struct file_source **files_of(const struct reader *reader)
{
    return BUFFER_ITEMS(&reader->files, struct file_source *);
}

void reader_trim(struct reader *reader)
{
    for (size_t i = 0; i < BUFFER_COUNT(&reader->files, void *); i++)
        run_cursor_trim(&files_of(reader)[i]->cursor);
    arena_reset(&reader->row_arena);
    arena_reset(&reader->partition_arena);
}

void reader_free(struct reader *reader)
{
    for (size_t i = 0; i < BUFFER_COUNT(&reader->files, void *); i++) {
        file_source_free(files_of(reader)[i]);
        free(files_of(reader)[i]);
    }
    buffer_free(&reader->files);
    buffer_free(&reader->sources);
    buffer_free(&reader->bound);
    arena_free(&reader->partition_arena);
    arena_free(&reader->row_arena);
    decompressor_free(&reader->decompressor);
}

/* Puts the reader's source with this number on a run. If it is there already, it keeps its block.
 * Returns NULL if memory runs out. */
static struct file_source *start_file(struct reader *reader, size_t number, const struct run *run)
{
    struct file_source *source = buffer_object(&reader->files, number, sizeof *source);
    if (source == NULL)
        return NULL;
    if (number >= reader->started_count || source->cursor.run != run)
        file_source_start(source, &reader->pass, run, &reader->decompressor);
    reader->started_count = MAX(reader->started_count, number + 1);
    return source;
}

static void begin_partition(struct reader *reader, const struct partition_key *key,
                            struct row_pile *heads)
{
    reader->pass.partition = *key;
    reader->deletes = NULL;
    reader->active_count = 0;
    arena_reset(&reader->partition_arena);
    buffer_clear(&reader->sources);
    row_pile_start(heads);
}

static int end_partition(struct reader *reader, struct row_pile *heads, struct error *err)
{
    /* The active sources are listed in the room after all of them. */
    reader->active = (void *)buffer_reserve(&reader->sources, reader->sources.size);
    if (unlikely(reader->sources.failed) ||
        !row_pile_finish(heads, reader->pass.schema, &reader->partition_arena, &reader->head))
        return error_nomem(err);
    return WIDECOL_OK;
}

static void add_deletes(struct reader *reader, struct delete_source *source)
{
    source->next = reader->deletes;
    reader->deletes = source;
}

static int add_memtable(struct reader *reader, size_t number,
                        const struct memtable_partition *partition, struct row_pile *heads,
                        struct error *err)
{
    const struct schema *schema = reader->pass.schema;
    struct arena *arena = &reader->partition_arena;
    struct memtable_source *source = &reader->memtables[number];
    source->partition = partition;
    buffer_put(&reader->sources, &source, sizeof(void *));

    const struct row_version *head =
        row_version_at(atomic_load(&partition->head), reader->pass.sequence);
    if (head != NULL &&
        !row_version_read(head, schema, &schema->layouts[SECTION_HEADS], heads, arena))
        return error_nomem(err);

    const struct range_version *ranges = atomic_load(&partition->ranges);
    while (ranges != NULL && ranges->sequence > reader->pass.sequence)
        ranges = ranges->older;
    for (; ranges != NULL; ranges = ranges->below) {
        struct boundary_list *list = arena_alloc(arena, sizeof *list);
        if (list == NULL)
            return error_nomem(err);
        boundary_list_init(list, schema, ranges->boundaries, ranges->count);
        add_deletes(reader, &list->source);
    }
    return WIDECOL_OK;
}

static int add_file(struct reader *reader, struct file_source *source, struct row_pile *heads,
                    struct error *err)
{
    struct run_cursor *cursor = &source->cursor;
    if (likely(cursor->run->section == SECTION_ROWS)) {
        buffer_put(&reader->sources, &source, sizeof(void *));
        return WIDECOL_OK;
    }
    if (cursor->run->section == SECTION_RANGES) {
        add_deletes(reader, &source->deletes);
        return WIDECOL_OK;
    }
    reader->pass.reverse = false;
    const int rc = run_find(cursor, &reader->pass.partition,
                            &(struct position){.side = SIDE_BEFORE}, false, err);
    if (rc != WIDECOL_OK || !cursor->on_row)
        return rc;
    return source_read(&source->source, &reader->pass, heads, &reader->partition_arena, err);
}

int reader_open(struct reader *reader, const struct partition_key *key, struct error *err)
{
    struct row_pile heads;
    begin_partition(reader, key, &heads);
    reader->is_scanned = false;
    int rc = WIDECOL_OK;
    const struct shard *shard = table_shard(reader->reading.table, key->token);
    size_t used_count = 0;
    for (size_t i = 0; i < shard->file_count; i++) {
        for (size_t j = 0; j < shard->files[i]->run_count; j++) {
            const struct run *run = &shard->files[i]->runs[j];
            bool maybe;
            rc = run_may_hold(run, key->token, &maybe, err);
            if (maybe) {
                struct file_source *source = start_file(reader, used_count++, run);
                rc = source == NULL ? error_nomem(err) : add_file(reader, source, &heads, err);
            }
            if (unlikely(rc != WIDECOL_OK))
                return rc;
        }
    }
    for (size_t i = 0; rc == WIDECOL_OK && i < reader->reading.part_count; i++) {
        const struct memtable_partition *partition = memtable_find(reader->reading.parts[i], key);
        if (partition != NULL)
            rc = add_memtable(reader, i, partition, &heads, err);
    }
    return rc != WIDECOL_OK ? rc : end_partition(reader, &heads, err);
}

static int enter_shard(struct reader *reader, int64_t token, struct error *err)
{
    const struct table *table = reader->reading.table;
    const struct shard *shard = table_shard(table, token);
    reader->shard_end = MIN(shard_last_token(table->shard_bits, token), reader->last_token);
    reader->started_count = 0;
    for (size_t i = 0; i < shard->file_count; i++) {
        for (size_t j = 0; j < shard->files[i]->run_count; j++) {
            struct file_source *source =
                start_file(reader, reader->started_count, &shard->files[i]->runs[j]);
            const int rc =
                source == NULL ? error_nomem(err) : run_seek_token(&source->cursor, token, err);
            if (rc != WIDECOL_OK)
                return rc;
        }
    }
    return WIDECOL_OK;
}

int reader_scan(struct reader *reader, int64_t first_token, int64_t last_token, struct error *err)
{
    reader->last_token = last_token;
    reader->is_scanned = true;
    int rc = enter_shard(reader, first_token, err);
    for (size_t i = 0; rc == WIDECOL_OK && i < reader->reading.part_count; i++) {
        reader->scans_memtable[i] = false;
        rc =
            memtable_seek_token(reader->reading.parts[i], first_token, &reader->partitions[i], err);
    }
    return rc;
}

static void lower(struct partition_key *least, const struct partition_key *key)
{
    if (least->bytes == NULL || partition_compare(key, least) < 0)
        *least = *key;
}

/* Leaves the present partition, and finds the least of those that follow. It has no bytes if there
 * is none. */
static int find_least(struct reader *reader, struct partition_key *least, struct error *err)
{
    *least = (struct partition_key){0};
    for (size_t i = 0; i < reader->started_count; i++) {
        struct file_source *source = files_of(reader)[i];
        const int rc = source->in_use && source->cursor.in_partition
                           ? run_next_partition(&source->cursor, err)
                           : WIDECOL_OK;
        if (rc != WIDECOL_OK)
            return rc;
        source->in_use = false;
        if (source->cursor.in_partition)
            lower(least, run_partition(&source->cursor));
    }
    for (size_t i = 0; i < reader->reading.part_count; i++) {
        if (reader->scans_memtable[i])
            tree_step(&reader->partitions[i], false);
        reader->scans_memtable[i] = false;
        if (reader->partitions[i].depth > 0) {
            const struct partition_key key = memtable_key(tree_item(&reader->partitions[i]));
            lower(least, &key);
        }
    }
    return WIDECOL_OK;
}

static bool is_same(const struct partition_key *a, const struct partition_key *b)
{
    return a->bytes == b->bytes || partition_compare(a, b) == 0;
}

/* Partitions lie scattered in a memtable, so a scan fetches those that come next in stages. */
static void prefetch_ahead(const struct tree_cursor *partitions)
{
    const struct memtable_partition *second = tree_item_ahead(partitions, 2);
    const struct memtable_partition *first = tree_item_ahead(partitions, 1);
    if (second != NULL)
        tree_prefetch_root(&second->rows);
    if (first != NULL)
        tree_prefetch_items(&first->rows);
}

static int open_scanned(struct reader *reader, const struct partition_key *key, struct error *err)
{
    struct row_pile heads;
    begin_partition(reader, key, &heads);
    int rc = WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < reader->started_count; i++) {
        struct file_source *source = files_of(reader)[i];
        source->in_use = source->cursor.in_partition && is_same(&source->cursor.partition, key);
        if (source->in_use)
            rc = add_file(reader, source, &heads, err);
    }
    for (size_t i = 0; rc == WIDECOL_OK && i < reader->reading.part_count; i++) {
        if (reader->partitions[i].depth == 0)
            continue;
        const struct memtable_partition *partition = tree_item(&reader->partitions[i]);
        const struct partition_key own = memtable_key(partition);
        reader->scans_memtable[i] = is_same(&own, key);
        if (!reader->scans_memtable[i])
            continue;
        prefetch_ahead(&reader->partitions[i]);
        rc = add_memtable(reader, i, partition, &heads, err);
    }
    return rc != WIDECOL_OK ? rc : end_partition(reader, &heads, err);
}

int reader_next_partition(struct reader *reader, struct error *err)
{
    for (;;) {
        struct partition_key least;
        int rc = find_least(reader, &least, err);
        if (rc != WIDECOL_OK)
            return rc;
        if (least.bytes != NULL && least.token <= reader->shard_end)
            return open_scanned(reader, &least, err);
        if (reader->shard_end >= reader->last_token)
            return WIDECOL_DONE;
        rc = enter_shard(reader, reader->shard_end + 1, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
}
