#include "engine/run_writer.h"

#include <stdlib.h>

#include "engine/block_writer.h"

enum {
    BLOCK_TARGET_BYTES = 1280,
    /* After a partition this long a block ends early, unless it has hardly begun. Its keys and
     * times then lie on one line, and reading the partition decodes no other. */
    LONG_PARTITION_ROWS = 24,
    SHORT_BLOCK_ROWS = 12,
    FILTER_BITS_PER_PARTITION = 14,
    SPOOL_PIECE_ITEMS = 256
};

/* A clustering that outlives its row. */
struct kept_key {
    const widecol_value *values;
    struct arena arena;
};

struct run_writer {
    struct sstable_writer *file;
    enum section section;
    const struct layout *layout;
    uint64_t row_count;
    uint64_t partition_count;
    uint64_t partition_rows; /* In the latest partition. */
    int64_t first_token;
    int64_t last_token;
    bool has_collisions;
    struct kept_key lowest;
    struct kept_key highest;
    struct block_entry entry; /* Of the block being gathered. */
    struct appender entries;
    struct appender tokens;
    struct block_writer block;
};

struct run_writer *run_writer_new(struct sstable_writer *file, const struct schema *schema,
                                  enum section section, const struct layout *layout)
{
    struct run_writer *run = calloc(1, sizeof *run);
    if (run == NULL) {
        (void)sstable_writer_expect(file, false);
        return NULL;
    }
    run->file = file;
    run->section = section;
    run->layout = layout;
    run->entries = sstable_writer_spool(file);
    run->tokens = sstable_writer_spool(file);
    block_writer_init(&run->block, file, schema, layout->count);
    return run;
}

static void spool(struct run_writer *run, struct appender *to, const void *item, size_t size)
{
    if (!sstable_writer_failed(run->file))
        (void)appender_put(to, item, size, &run->file->failure);
}

static void end_block(struct run_writer *run)
{
    if (run->block.row_count == 0)
        return;
    size_t size;
    run->entry.place |= block_writer_flush(&run->block, &size) << ENTRY_OFFSET_SHIFT;
    run->entry.place |= MIN(size / CACHE_LINE_BYTES + 2, ENTRY_MAX_LINES) << 1;
    spool(run, &run->entries, &run->entry, sizeof run->entry);
}

/* Replaces the key if the clustering lies in `direction` of it. */
static void widen(struct run_writer *run, struct kept_key *key, const widecol_value *clustering,
                  int direction)
{
    if (key->values != NULL &&
        clustering_compare(run->layout, clustering, key->values) * direction <= 0)
        return;
    arena_reset(&key->arena);
    key->values = values_keep(clustering, run->layout->count, &key->arena);
    (void)sstable_writer_expect(run->file, key->values != NULL);
}

static void start_partition(struct run_writer *run, int64_t token, const struct row *row)
{
    if (run->partition_rows >= LONG_PARTITION_ROWS && run->block.row_count >= SHORT_BLOCK_ROWS)
        end_block(run);
    if (run->partition_count++ == 0)
        run->first_token = token;
    else if (token == run->last_token)
        run->has_collisions = true;
    run->last_token = token;
    run->partition_rows = 0;
    spool(run, &run->tokens, &token, sizeof token);
    widen(run, &run->lowest, row->clustering, -1);
}

void run_writer_add(struct run_writer *run, const struct partition_key *partition,
                    bool starts_partition, const struct row *row)
{
    if (starts_partition)
        start_partition(run, partition->token, row);
    if (run->block.row_count == 0) {
        const struct position position = position_of_row(run->layout, row->clustering);
        run->entry =
            (struct block_entry){partition->token, position_abbreviate(run->layout, &position),
                                 starts_partition ? ENTRY_STARTS_PARTITION : 0};
    }
    if (starts_partition || run->block.row_count == 0)
        block_writer_partition(&run->block, partition->bytes, partition->size);
    const bool is_plain = summary_add(&run->file->summary, run->section, row);
    block_writer_add(&run->block, row, is_plain);
    widen(run, &run->highest, row->clustering, 1);
    run->row_count++;
    run->partition_rows++;
    if (run->block.row_count == BLOCK_MAX_ROWS || run->block.estimated_bytes >= BLOCK_TARGET_BYTES)
        end_block(run);
}

/* Writes a paged array. Nothing else may write chunks meanwhile. */
struct array_writer {
    struct sstable_writer *file;
    uint64_t offset;
    uint64_t count;
};

static struct array_writer array_start(struct sstable_writer *file)
{
    (void)chunk_begin(file);
    return (struct array_writer){file, appender_size(&file->out), 0};
}

static void array_put(struct array_writer *array, const void *item, size_t size)
{
    if (array->file->chunk.size == PAGE_BYTES) {
        (void)chunk_end(array->file);
        (void)chunk_begin(array->file);
    }
    buffer_put(&array->file->chunk, item, size);
    array->count++;
}

static void array_end(struct array_writer *array)
{
    (void)chunk_end(array->file);
    buffer_put_varint(&array->file->runs, array->offset);
    buffer_put_varint(&array->file->runs, array->count);
}

/* Reads a spool's items in order. */
struct spool_reader {
    struct appender *spool;
    size_t item_bytes;
    uint64_t index;
    uint8_t piece[SPOOL_PIECE_ITEMS * sizeof(struct block_entry)];
};

/* Returns NULL at the end, or if the file has failed. Each item starts with a token. */
static const uint8_t *spool_next(struct spool_reader *reader, struct sstable_writer *file)
{
    const uint64_t offset = reader->index * reader->item_bytes;
    const uint64_t left = appender_size(reader->spool) - offset;
    const size_t place = reader->index++ % SPOOL_PIECE_ITEMS;
    if (left > 0 && place == 0 && !sstable_writer_failed(file))
        (void)appender_read(reader->spool, offset, reader->piece,
                            MIN(left, SPOOL_PIECE_ITEMS * reader->item_bytes), &file->failure);
    if (left == 0 || sstable_writer_failed(file))
        return NULL;
    return reader->piece + place * reader->item_bytes;
}

static void write_entries(struct run_writer *run)
{
    struct array_writer array = array_start(run->file);
    struct spool_reader reader = {&run->entries, sizeof(struct block_entry), 0, {0}};
    for (const uint8_t *entry; (entry = spool_next(&reader, run->file)) != NULL;)
        array_put(&array, entry, sizeof(struct block_entry));
    array_end(&array);
}

static void write_directory(struct run_writer *run)
{
    const uint64_t block_count = appender_size(&run->entries) / sizeof(struct block_entry);
    const uint64_t slot_count = MAX(MIN(block_count, run->partition_count), 1);
    const struct token_scale scale = token_scale_of(run->first_token, run->last_token, slot_count);
    struct array_writer array = array_start(run->file);
    struct spool_reader reader = {&run->entries, sizeof(struct block_entry), 0, {0}};
    uint32_t block = 0;
    for (const uint8_t *entry; (entry = spool_next(&reader, run->file)) != NULL; block++)
        while (array.count <= token_slot(&scale, (int64_t)load_u64(entry)))
            array_put(&array, &block, sizeof block);
    while (array.count <= slot_count)
        array_put(&array, &block, sizeof block);
    array_end(&array);
}

static void write_filter(struct run_writer *run)
{
    const uint64_t word_count = run->partition_count * FILTER_BITS_PER_PARTITION / 64 + 1;
    const struct token_scale scale = token_scale_of(run->first_token, run->last_token, word_count);
    struct array_writer array = array_start(run->file);
    struct spool_reader reader = {&run->tokens, sizeof(int64_t), 0, {0}};
    const uint8_t *token = spool_next(&reader, run->file);
    while (array.count < word_count) {
        uint64_t word = 0;
        for (; token != NULL && token_slot(&scale, (int64_t)load_u64(token)) == array.count;
             token = spool_next(&reader, run->file))
            word |= filter_bits((int64_t)load_u64(token));
        array_put(&array, &word, sizeof word);
    }
    array_end(&array);
}

static void describe(struct run_writer *run)
{
    struct buffer *out = &run->file->runs;
    buffer_put_varint(out, run->section);
    buffer_put_varint(out, run->row_count);
    buffer_put_varint(out, run->partition_count);
    buffer_put_u64(out, (uint64_t)run->first_token);
    buffer_put_u64(out, (uint64_t)run->last_token);
    buffer_put_u8(out, run->has_collisions);
    buffer_put_varint(out, run->layout->count);
    for (uint32_t i = 0; i < run->layout->count; i++)
        value_put(out, &run->lowest.values[i]);
    for (uint32_t i = 0; i < run->layout->count; i++)
        value_put(out, &run->highest.values[i]);
    run->file->run_count++;
}

void run_writer_finish(struct run_writer *run)
{
    if (run == NULL)
        return;
    end_block(run);
    block_writer_finish(&run->block);
    if (run->row_count > 0 && !sstable_writer_failed(run->file)) {
        describe(run);
        write_entries(run);
        write_directory(run);
        write_filter(run);
    }
    appender_free(&run->entries);
    appender_free(&run->tokens);
    arena_free(&run->lowest.arena);
    arena_free(&run->highest.arena);
    free(run);
}
