#include "engine/block_writer.h"

#include <stdlib.h>

#include "engine/ints.h"

struct column_writer {
    uint64_t present;
    uint64_t valued;
    uint64_t own;
    struct buffer lives; /* Of the cells in `own`, with times relative to their row's. */
    struct values_writer values;
    struct element_writer *elements; /* NULL unless it has paths. */
};

struct element_writer {
    int64_t row_counts[BLOCK_MAX_ROWS];
    struct buffer flags; /* Of int64_t. */
    struct values_writer paths;
};

void block_writer_init(struct block_writer *block, struct sstable_writer *file,
                       const struct schema *schema, uint32_t clustering_count)
{
    memset(block, 0, sizeof *block);
    block->file = file;
    block->schema = schema;
    block->clustering_count = clustering_count;
    block->first_expiry_s = INT64_MAX;
    for (uint32_t i = 0; i < clustering_count; i++)
        block->clustering[i].coder.searched = true;
}

void block_writer_partition(struct block_writer *block, const uint8_t *key, size_t size)
{
    strings_add(&block->keys, key, size);
    block->partition_count++;
    block->estimated_bytes += size;
}

static struct column_writer **columns_of(const struct block_writer *block)
{
    return BUFFER_ITEMS(&block->columns, struct column_writer *);
}

/* Returns NULL if memory runs out. */
static struct column_writer *new_column(struct block_writer *block, uint32_t id)
{
    while (BUFFER_COUNT(&block->columns, void *) <= id && !block->columns.failed)
        buffer_put(&block->columns, &(void *){NULL}, sizeof(void *));
    if (block->columns.failed)
        return NULL;
    const struct column *defined = schema_column(block->schema, id);
    const bool has_paths = defined != NULL && defined->path_type != NULL;
    struct column_writer *column =
        calloc(1, sizeof *column + (has_paths ? sizeof *column->elements : 0));
    if (column != NULL && has_paths)
        column->elements = (struct element_writer *)(column + 1);
    return columns_of(block)[id] = column;
}

static void add_element(struct block_writer *block, struct element_writer *elements,
                        const struct cell *cell, bool has_own_life)
{
    elements->row_counts[block->row_count]++;
    buffer_put_u64(&elements->flags, (cell_has_path(cell) ? STORED_PATH : 0U) |
                                         (cell->value.kind != WIDECOL_NULL ? STORED_VALUE : 0U) |
                                         (has_own_life ? STORED_LIFE : 0U));
    if (cell_has_path(cell))
        block->estimated_bytes += values_writer_add(&elements->paths, block->file, &cell->path);
}

/* `row_life` is NULL if all of the row's cells have it. */
ALWAYS_INLINE void add_cell(struct block_writer *block, const struct cell *cell,
                            const struct life *row_life, uint64_t bit)
{
    const uint32_t id = cell->column;
    struct column_writer *column =
        id < BUFFER_COUNT(&block->columns, void *) ? columns_of(block)[id] : NULL;
    if (unlikely(column == NULL)) {
        column = new_column(block, id);
        (void)sstable_writer_expect(block->file, column != NULL);
        if (column == NULL)
            return;
    }
    if (column->present == 0)
        buffer_put_u32(&block->used, id);
    column->present |= bit;
    const bool has_own_life = row_life != NULL && !life_equal(&cell->life, row_life);
    if (unlikely(column->elements != NULL))
        add_element(block, column->elements, cell, has_own_life);
    if (unlikely(has_own_life)) {
        struct life life = cell->life;
        life.stamp.time_us =
            (int64_t)((uint64_t)life.stamp.time_us - (uint64_t)row_life->stamp.time_us);
        buffer_put(&column->lives, &life, sizeof life);
        column->own |= bit;
        block->estimated_bytes += 4;
    }
    if (likely(cell->value.kind != WIDECOL_NULL)) {
        column->valued |= bit;
        block->estimated_bytes += values_writer_add(&column->values, block->file, &cell->value);
    }
}

/* Notes what readers must know of a row before they decode it. */
static void note_values(struct block_writer *block, const struct row *row, uint64_t bit)
{
    block->dead |= bit;
    for (uint32_t i = 0; i < row->cell_count; i++) {
        const struct cell *cell = &row->cells[i];
        if (cell->value.kind == WIDECOL_NULL)
            continue;
        block->dead &= ~bit;
        if (cell->life.expiry_s != 0)
            block->first_expiry_s = MIN(block->first_expiry_s, cell->life.expiry_s);
    }
}

/* The life that most of a row's cells have, if there is one. */
static struct life common_life(const struct row *row)
{
    struct life candidate = {0};
    uint32_t lead = 0;
    for (uint32_t i = 0; i < row->cell_count; i++) {
        if (lead == 0)
            candidate = row->cells[i].life;
        lead = life_equal(&candidate, &row->cells[i].life) ? lead + 1 : lead - 1;
    }
    return candidate;
}

void block_writer_add(struct block_writer *block, const struct row *row, bool is_plain)
{
    for (uint32_t i = 0; i < block->clustering_count; i++)
        block->estimated_bytes +=
            values_writer_add(&block->clustering[i], block->file, &row->clustering[i]);
    const uint64_t bit = (uint64_t)1 << block->row_count;
    const struct life life = is_plain ? row->cells[0].life : common_life(row);
    buffer_put(&block->lives, &life, sizeof life);
    if (is_plain) {
        for (const struct cell *cell = row->cells, *end = cell + row->cell_count; cell < end;
             cell++)
            add_cell(block, cell, NULL, bit);
    } else {
        for (uint32_t i = 0; i < row->cell_count; i++)
            add_cell(block, &row->cells[i], &life, bit);
        note_values(block, row, bit);
    }
    block->partition_ends[block->partition_count - 1] = ++block->row_count;
}

static void put_mask(const struct block_writer *block, uint64_t mask, struct buffer *out)
{
    buffer_put(out, &mask, (block->row_count + 7) / 8);
}

/* Appends the piece behind its size, and empties it. */
static void put_piece(struct buffer *piece, struct buffer *out)
{
    buffer_put_sized(out, piece->data, piece->size);
    out->failed |= piece->failed;
    buffer_clear(piece);
}

/* Appends the lives as a piece, and empties them. */
static void put_lives(struct block_writer *block, struct buffer *lives, struct buffer *out)
{
    const size_t count = BUFFER_COUNT(lives, struct life);
    int64_t *fields = (void *)buffer_reserve(&block->fields, 3 * count * sizeof *fields);
    for (size_t i = 0; fields != NULL && i < count; i++) {
        const struct life *life = &BUFFER_ITEMS(lives, struct life)[i];
        fields[i] = life->stamp.time_us;
        fields[count + i] = life->stamp.counter;
        fields[2 * count + i] = life->expiry_s;
    }
    for (size_t field = 0; fields != NULL && field < 3; field++)
        ints_put(&block->numbers, fields + field * count, count);
    out->failed |= fields == NULL;
    put_piece(&block->numbers, out);
    out->failed |= lives->failed;
    buffer_clear(lives);
}

static void put_elements(struct block_writer *block, struct column_writer *column,
                         struct buffer *out)
{
    struct element_writer *elements = column->elements;
    const size_t count = BUFFER_COUNT(&elements->flags, int64_t);
    buffer_put_u8(out, COLUMN_HAS_PATHS);
    buffer_put_varint(out, count);
    for (unsigned row = 1; row < block->row_count; row++)
        elements->row_counts[row] += elements->row_counts[row - 1];
    ints_put(out, elements->row_counts, block->row_count);
    memset(elements->row_counts, 0, sizeof elements->row_counts);
    ints_put(out, BUFFER_ITEMS(&elements->flags, int64_t), count);
    out->failed |= elements->flags.failed;
    buffer_clear(&elements->flags);
    put_lives(block, &column->lives, out);
    values_writer_put(&elements->paths, block->file, &block->numbers);
    put_piece(&block->numbers, out);
}

static void put_masks(struct block_writer *block, struct column_writer *column, struct buffer *out)
{
    const bool sparse = column->present != low_bits(block->row_count);
    const bool has_nulls = column->valued != column->present;
    buffer_put_u8(out, (sparse ? COLUMN_SPARSE : 0) | (has_nulls ? COLUMN_HAS_NULLS : 0) |
                           (column->own != 0 ? COLUMN_HAS_LIVES : 0));
    if (sparse)
        put_mask(block, column->present, out);
    if (has_nulls)
        put_mask(block, column->valued, out);
    if (column->own != 0) {
        put_mask(block, column->own, out);
        put_lives(block, &column->lives, out);
    }
}

static void put_column(struct block_writer *block, struct column_writer *column, struct buffer *out)
{
    if (column->elements != NULL)
        put_elements(block, column, out);
    else
        put_masks(block, column, out);
    values_writer_put(&column->values, block->file, out);
    column->present = column->valued = column->own = 0;
}

static void put_header(struct block_writer *block, struct buffer *out)
{
    const bool expires = block->first_expiry_s != INT64_MAX;
    buffer_put_varint(out, block->row_count);
    buffer_put_varint(out, block->partition_count);
    buffer_put_u8(out, (block->dead != 0 ? BLOCK_HAS_DEAD : 0) | (expires ? BLOCK_EXPIRES : 0) |
                           (block->file->huge_count != block->huge_count ? BLOCK_HAS_HUGE : 0));
    if (block->dead != 0)
        put_mask(block, block->dead, out);
    if (expires)
        buffer_put_signed(out, block->first_expiry_s);
    ints_put(out, block->partition_ends, block->partition_count);

    int64_t key_ends[BLOCK_MAX_ROWS];
    for (size_t i = 0; i < strings_count(&block->keys); i++)
        key_ends[i] = BUFFER_ITEMS(&block->keys.ends, uint32_t)[i];
    ints_put(out, key_ends, strings_count(&block->keys));
    put_piece(&block->keys.text, out);
    out->failed |= block->keys.ends.failed;
    strings_clear(&block->keys);
}

static int compare_ids(const void *a, const void *b)
{
    return COMPARE(*(const uint32_t *)a, *(const uint32_t *)b);
}

uint64_t block_writer_flush(struct block_writer *block, size_t *size)
{
    /* Text coders write chunks of their own, so the block cannot be built in the file's buffer. */
    struct buffer *out = &block->content;
    put_header(block, out);
    for (uint32_t i = 0; i < block->clustering_count; i++) {
        values_writer_put(&block->clustering[i], block->file, &block->piece);
        put_piece(&block->piece, out);
    }
    put_lives(block, &block->lives, out);

    uint32_t *ids = BUFFER_ITEMS(&block->used, uint32_t);
    const size_t id_count = BUFFER_COUNT(&block->used, uint32_t);
    if (id_count > 1)
        qsort(ids, id_count, sizeof *ids, compare_ids);
    for (size_t i = 0; i < id_count; i++) {
        buffer_put_varint(out, ids[i]);
        put_column(block, columns_of(block)[ids[i]], &block->piece);
        put_piece(&block->piece, out);
    }
    (void)sstable_writer_expect(block->file, !out->failed && !block->used.failed);
    buffer_put(chunk_begin(block->file), out->data, out->size);
    *size = CHUNK_HEADER_BYTES + out->size;

    buffer_clear(out);
    buffer_clear(&block->used);
    block->row_count = block->partition_count = 0;
    block->estimated_bytes = 0;
    block->dead = 0;
    block->huge_count = block->file->huge_count;

    block->first_expiry_s = INT64_MAX;
    return chunk_end(block->file);
}

void block_writer_finish(struct block_writer *block)
{
    for (uint32_t i = 0; i < block->clustering_count; i++)
        values_writer_finish(&block->clustering[i], block->file);
    for (size_t id = 0; id < BUFFER_COUNT(&block->columns, void *); id++) {
        struct column_writer *column = columns_of(block)[id];
        if (column == NULL)
            continue;
        values_writer_finish(&column->values, block->file);
        if (column->elements != NULL) {
            values_writer_finish(&column->elements->paths, block->file);
            buffer_free(&column->elements->flags);
        }
        buffer_free(&column->lives);
        free(column);
    }
    strings_free(&block->keys);
    struct buffer *buffers[] = {&block->lives, &block->columns, &block->used,  &block->content,
                                &block->piece, &block->numbers, &block->fields};
    for (size_t i = 0; i < COUNT_OF(buffers); i++)
        buffer_free(buffers[i]);
}
