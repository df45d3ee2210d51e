#include "engine/block.h"

/* A column of a block. Each mask has a bit for each row. */
struct block_column {
    uint32_t id;
    uint64_t present; /* It has a cell. */
    uint64_t valued;  /* The cell has a value. */
    uint64_t own;     /* The cell's life is not the row's. */
    struct input lives;
    struct input values;
};

struct life_ints {
    struct ints time_us;
    struct ints counter;
    struct ints expiry_s;
};

static uint64_t take_mask(const struct block *block, struct input *in)
{
    return input_word(in, (block->row_count + 7) / 8) & low_bits(block->row_count);
}

int block_open(struct block *block, const struct sstable *file, const struct layout *layout,
               uint64_t offset, struct error *err)
{
    struct input in;
    int rc = sstable_chunk(file, offset, &in, err);
    if (rc != WIDECOL_OK)
        return rc;
    block->file = file;
    block->layout = layout;
    block->row_count = input_bounded(&in, BLOCK_MAX_ROWS);
    block->partition_count = input_bounded(&in, block->row_count);
    const uint8_t flags = input_u8(&in);
    block->dead = flags & BLOCK_HAS_DEAD ? take_mask(block, &in) : 0;
    block->first_expiry_s = flags & BLOCK_EXPIRES ? input_signed(&in) : INT64_MAX;
    ints_take(&in, block->partition_count, &block->partition_ends);
    ints_take(&in, block->partition_count, &block->key_ends);
    block->keys = input_sized(&in);
    for (uint32_t i = 0; rc == WIDECOL_OK && i < layout->count; i++)
        rc = values_open(file, input_sized(&in), block->row_count,
                         layout->parts[i].type->stored_kind, &block->clustering[i], err);
    block->lives = input_sized(&in);
    block->columns = in;
    block->last_column_id = UINT32_MAX;
    if (unlikely(in.failed || block->partition_count == 0))
        return input_damaged(file, &in, err);
    return rc;
}

int block_search(const struct block *block, unsigned low, unsigned high,
                 const struct position *position, const struct decoding *decoding, unsigned *found,
                 struct error *err)
{
    if (position->count == 0) {
        *found = position->side == SIDE_BEFORE ? low : high;
        return WIDECOL_OK;
    }
    if (position->count == 1 && block->clustering[0].kind == WIDECOL_INT) {
        /* The commonest key. Without branches, a search mispredicts none. */
        const struct ints *ints = &block->clustering[0].ints;
        const int64_t flip = block->layout->parts[0].descending ? -1 : 0;
        const int64_t wanted = position->values[0].integer ^ flip;
        const bool pass_equal = position->side == SIDE_AFTER;
        for (unsigned left = high - low; left > 0; left /= 2) {
            const int64_t number = ints_get(ints, low + left / 2) ^ flip;
            const bool pass = (number < wanted) | (pass_equal & (number == wanted));
            low += (left - left / 2) & (0U - pass);
        }
        *found = low;
        return WIDECOL_OK;
    }
    while (low < high) {
        const unsigned middle = (low + high) / 2;
        bool after;
        const int rc = block_row_is_after(block, middle, position, decoding, &after, err);
        if (rc != WIDECOL_OK)
            return rc;
        if (after)
            high = middle;
        else
            low = middle + 1;
    }
    *found = low;
    return WIDECOL_OK;
}

/* If `in` is malformed, the column's values have failed. */
static inline void open_column(const struct block *block, struct input in,
                               struct block_column *column)
{
    const uint8_t flags = input_u8(&in);
    column->present = flags & COLUMN_SPARSE ? take_mask(block, &in) : low_bits(block->row_count);
    column->valued = column->present;
    if (flags & COLUMN_HAS_NULLS)
        column->valued &= take_mask(block, &in);
    column->own = 0;
    if (flags & COLUMN_HAS_LIVES) {
        column->own = take_mask(block, &in) & column->present;
        column->lives = input_sized(&in);
    }
    column->values = in;
}

/* Reads the values that `count` rows from `first` have, and sets the others to null. */
static inline int read_values(const struct block *block, const struct block_column *column,
                              uint32_t kind, unsigned first, unsigned count,
                              struct value_slots slots, const struct decoding *decoding,
                              struct error *err)
{
    const bool full = column->valued == low_bits(block->row_count);
    const uint64_t wanted = (column->valued >> first) & low_bits(count);
    unsigned dense_count = full ? count : bit_count(wanted);
    if (dense_count > 0) {
        struct values values;
        int rc =
            values_open(block->file, column->values,
                        full ? block->row_count : bit_count(column->valued), kind, &values, err);
        if (likely(rc == WIDECOL_OK))
            rc = values_read(&values, full ? first : bit_count(column->valued & low_bits(first)),
                             dense_count, slots, decoding, err);
        if (unlikely(rc != WIDECOL_OK))
            return rc;
    }
    /* Spreading from the end overwrites only values that have already moved. */
    for (unsigned row = count; row > dense_count;) {
        row--;
        *value_slot(slots, row) =
            (wanted >> row) & 1 ? *value_slot(slots, --dense_count) : widecol_null();
    }
    return WIDECOL_OK;
}

int block_read_column(struct block *block, const struct column *column, unsigned first,
                      unsigned count, struct value_slots slots, const struct decoding *decoding,
                      struct error *err)
{
    if (column_is_key(column))
        return values_read(&block->clustering[column->place], first, count, slots, decoding, err);

    struct input in = column->id > block->last_column_id ? block->later_columns : block->columns;
    struct block_column found = {0};
    while (input_left(&in) > 0) {
        const uint32_t id = input_bounded(&in, UINT32_MAX);
        if (id > column->id)
            break;
        const struct input content = input_sized(&in);
        block->later_columns = in;
        block->last_column_id = id;
        if (id == column->id) {
            open_column(block, content, &found);
            break;
        }
    }
    if (unlikely(in.failed || found.values.failed))
        return input_damaged(block->file, &in, err);
    return read_values(block, &found, column->type->stored_kind, first, count, slots, decoding,
                       err);
}

/* Moves to the next column that `schema` has. Returns false at the end, or if `in` has failed. */
static bool next_column(const struct block *block, const struct schema *schema, struct input *in,
                        struct block_column *column)
{
    while (input_left(in) > 0) {
        column->id = input_bounded(in, UINT32_MAX);
        open_column(block, input_sized(in), column);
        if (column->values.failed)
            input_fail(in);
        else if (schema_cell_kind(schema, column->id) != WIDECOL_UNSET)
            return true;
    }
    return false;
}

static bool take_lives(struct input in, size_t count, struct life_ints *lives)
{
    ints_take(&in, count, &lives->time_us);
    ints_take(&in, count, &lives->counter);
    ints_take(&in, count, &lives->expiry_s);
    return !in.failed;
}

static struct life life_at(const struct life_ints *lives, size_t index, int64_t from_us)
{
    const uint64_t time_us = (uint64_t)from_us + (uint64_t)ints_get(&lives->time_us, index);
    return (struct life){{(int64_t)time_us, (uint16_t)ints_get(&lives->counter, index)},
                         ints_get(&lives->expiry_s, index)};
}

/* Appends one column's cells to the rows. */
static int read_cells(const struct block *block, const struct block_column *column, uint32_t kind,
                      unsigned first, unsigned count, const struct life *row_lives,
                      struct row *rows, const struct decoding *decoding, struct error *err)
{
    widecol_value values[BLOCK_MAX_ROWS];
    const int rc = read_values(block, column, kind, first, count, (struct value_slots){values, 1},
                               decoding, err);
    if (rc != WIDECOL_OK)
        return rc;
    const uint64_t present = (column->present >> first) & low_bits(count);
    for (uint64_t left = present; left != 0; left &= left - 1) {
        const unsigned i = lowest_bit(left);
        rows[i].cells[rows[i].cell_count++] =
            (struct cell){.value = values[i], .life = row_lives[i], .column = column->id};
    }

    const uint64_t own = (column->own >> first) & low_bits(count);
    if (own == 0)
        return WIDECOL_OK;
    struct life_ints lives;
    if (!take_lives(column->lives, bit_count(column->own), &lives))
        return input_damaged(block->file, &column->lives, err);
    size_t index = bit_count(column->own & low_bits(first));
    for (uint64_t left = own; left != 0; left &= left - 1) {
        const unsigned i = lowest_bit(left);
        rows[i].cells[rows[i].cell_count - 1].life =
            life_at(&lives, index++, row_lives[i].stamp.time_us);
    }
    return WIDECOL_OK;
}

/* Gives each row its clustering, and room for its cells. */
static int start_rows(const struct block *block, const struct schema *schema, unsigned first,
                      unsigned count, struct row *rows, const struct decoding *decoding,
                      struct error *err)
{
    size_t common_count = 0;
    size_t sparse_total = 0;
    uint32_t sparse_counts[BLOCK_MAX_ROWS];
    memset(sparse_counts, 0, count * sizeof *sparse_counts);
    struct input in = block->columns;
    for (struct block_column column; next_column(block, schema, &in, &column);) {
        uint64_t present = (column.present >> first) & low_bits(count);
        if (present == low_bits(count))
            common_count++;
        else
            for (; present != 0; present &= present - 1, sparse_total++)
                sparse_counts[lowest_bit(present)]++;
    }
    if (in.failed)
        return input_damaged(block->file, &in, err);

    const size_t width = block->layout->count;
    widecol_value *clustering = arena_alloc(decoding->arena, count * width * sizeof *clustering);
    struct cell *cells =
        arena_alloc(decoding->arena, (count * common_count + sparse_total) * sizeof *cells);
    if (clustering == NULL || cells == NULL)
        return error_nomem(err);
    for (unsigned i = 0; i < count; i++) {
        rows[i] = (struct row){clustering + i * width, cells, 0};
        cells += common_count + sparse_counts[i];
    }
    int rc = WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < width; i++)
        rc = values_read(&block->clustering[i], first, count,
                         (struct value_slots){clustering + i, (ptrdiff_t)width}, decoding, err);
    return rc;
}

int block_read_rows(const struct block *block, const struct schema *schema, unsigned first,
                    unsigned count, struct row *rows, const struct decoding *decoding,
                    struct error *err)
{
    struct life_ints lives;
    if (!take_lives(block->lives, block->row_count, &lives))
        return input_damaged(block->file, &block->lives, err);
    struct life row_lives[BLOCK_MAX_ROWS];
    for (unsigned i = 0; i < count; i++)
        row_lives[i] = life_at(&lives, first + i, 0);

    int rc = start_rows(block, schema, first, count, rows, decoding, err);
    struct input in = block->columns;
    for (struct block_column column; rc == WIDECOL_OK && next_column(block, schema, &in, &column);)
        rc = read_cells(block, &column, schema_cell_kind(schema, column.id), first, count,
                        row_lives, rows, decoding, err);
    return rc;
}
