/* block_rows.c - decodes whole rows of a block, for merging. */
#include "engine/block_column.h"

enum { FEW_COLUMNS = 64, NO_COLUMN = MAX_COLUMN_ID + 1 };

struct life_ints {
    struct ints time_us;
    struct ints counter;
    struct ints expiry_s;
};

/* Moves to the next column that `schema` has. Returns false at the end, or if `in` has failed. */
ALWAYS_INLINE bool next_column(const struct block *block, const struct schema *schema,
                               struct input *in, struct block_column *column)
{
    while (input_left(in) > 0) {
        const uint32_t id = input_bounded(in, MAX_COLUMN_ID);
        const bool rises = id > column->id || column->id == NO_COLUMN;
        column->id = id;
        open_column(block, input_sized(in), column);
        const struct column *defined = schema_column(schema, id);
        const bool is_gone = defined == NULL && id >= COLUMN_FIRST_ID;
        const bool needs_paths = defined != NULL && defined->path_type != NULL;
        if (unlikely(column->values.failed || !rises ||
                     (!is_gone && column->has_paths != needs_paths)))
            input_fail(in);
        else if (!is_gone)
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
        return input_damaged(block->file, column->lives, err);
    size_t index = bit_count(column->own & low_bits(first));
    for (uint64_t left = own; left != 0; left &= left - 1) {
        const unsigned i = lowest_bit(left);
        rows[i].cells[rows[i].cell_count - 1].life =
            life_at(&lives, index++, row_lives[i].stamp.time_us);
    }
    return WIDECOL_OK;
}

/* A column with several cells in a row. */
struct elements {
    struct ints row_ends;
    size_t count;
    struct ints flags;
    struct input rest;
};

static bool open_elements(const struct block *block, const struct block_column *column,
                          struct elements *elements)
{
    struct input in = column->values;
    elements->count = input_bounded(&in, UINT32_MAX);
    ints_take(&in, block->row_count, &elements->row_ends);
    ints_take(&in, elements->count, &elements->flags);
    elements->rest = in;
    uint64_t end = 0;
    for (unsigned row = 0; row < block->row_count && !in.failed; row++) {
        const uint64_t next = (uint64_t)ints_get(&elements->row_ends, row);
        in.failed = next < end;
        end = next;
    }
    return !in.failed && end == elements->count;
}

static size_t elements_before(const struct elements *elements, unsigned row)
{
    return row == 0 ? 0 : (size_t)ints_get(&elements->row_ends, row - 1);
}

/* How many cells have a flag: before the rows wanted, among them, and in all. */
struct tally {
    size_t before;
    size_t within;
    size_t total;
};

static struct tally tally_flag(const struct elements *elements, int64_t flag, size_t start,
                               size_t end)
{
    struct tally tally = {0};
    for (size_t i = 0; i < elements->count; i++) {
        const bool has_flag = ints_get(&elements->flags, i) & flag;
        tally.before += has_flag && i < start;
        tally.within += has_flag && i >= start && i < end;
        tally.total += has_flag;
    }
    return tally;
}

static int read_tallied(const struct block *block, struct input in, struct tally tally,
                        const struct type *type, const struct decoding *decoding,
                        const widecol_value **out, struct error *err)
{
    widecol_value *room = arena_alloc(decoding->arena, tally.within * sizeof *room);
    *out = room;
    if (room == NULL || tally.within == 0)
        return room == NULL ? error_nomem(err) : WIDECOL_OK;
    struct values values;
    const int rc = values_open(block->file, in, tally.total, type->stored_kind, &values, err);
    return rc != WIDECOL_OK ? rc
                            : values_read(&values, tally.before, tally.within,
                                          (struct value_slots){room, 1}, decoding, err);
}

/* As read_cells, for a column with paths. */
static int read_elements(const struct block *block, const struct block_column *stored,
                         const struct column *column, unsigned first, unsigned count,
                         const struct life *row_lives, struct row *rows,
                         const struct decoding *decoding, struct error *err)
{
    struct elements elements;
    (void)open_elements(block, stored, &elements);
    const size_t start = elements_before(&elements, first);
    const size_t end = elements_before(&elements, first + count);
    if (start == end)
        return WIDECOL_OK;
    struct tally own = tally_flag(&elements, STORED_LIFE, start, end);
    struct life_ints lives;
    if (!take_lives(input_sized(&elements.rest), own.total, &lives))
        return input_damaged(block->file, elements.rest, err);
    const widecol_value *paths;
    const widecol_value *values;
    int rc = read_tallied(block, input_sized(&elements.rest),
                          tally_flag(&elements, STORED_PATH, start, end), column->path_type,
                          decoding, &paths, err);
    if (rc == WIDECOL_OK)
        rc = read_tallied(block, elements.rest, tally_flag(&elements, STORED_VALUE, start, end),
                          column->cell_type, decoding, &values, err);

    for (size_t i = start, row = 0; rc == WIDECOL_OK && i < end; i++) {
        while (i >= elements_before(&elements, first + (unsigned)row + 1))
            row++;
        const int64_t flags = ints_get(&elements.flags, i);
        rows[row].cells[rows[row].cell_count++] =
            (struct cell){.value = flags & STORED_VALUE ? *values++ : widecol_null(),
                          .life = flags & STORED_LIFE
                                      ? life_at(&lives, own.before++, row_lives[row].stamp.time_us)
                                      : row_lives[row],
                          .column = column->id,
                          .path = flags & STORED_PATH ? *paths++ : (widecol_value){0}};
    }
    return rc;
}

/* Counts the cells of each row or, where that takes longer than it saves, gives a bound. */
static int count_cells(const struct block *block, const struct schema *schema, unsigned first,
                       unsigned count, size_t *counts, struct error *err)
{
    if (count == 1 && !schema->has_multi_cell && schema->column_count <= FEW_COLUMNS) {
        counts[0] = COLUMN_FIRST_ID + schema->column_count;
        return WIDECOL_OK;
    }
    size_t common_count = 0;
    memset(counts, 0, count * sizeof *counts);
    struct input in = block->columns;
    for (struct block_column column = {.id = NO_COLUMN};
         next_column(block, schema, &in, &column);) {
        struct elements elements;
        if (column.has_paths && !open_elements(block, &column, &elements))
            return input_damaged(block->file, column.values, err);
        uint64_t present = (column.present >> first) & low_bits(count);
        if (column.has_paths)
            for (unsigned i = 0; i < count; i++)
                counts[i] += elements_before(&elements, first + i + 1) -
                             elements_before(&elements, first + i);
        else if (present == low_bits(count))
            common_count++;
        else
            for (; present != 0; present &= present - 1)
                counts[lowest_bit(present)]++;
    }
    for (unsigned i = 0; i < count; i++)
        counts[i] += common_count;
    return in.failed ? input_damaged(block->file, in, err) : WIDECOL_OK;
}

/* Gives each row its clustering, and room for its cells. */
static int start_rows(const struct block *block, const struct schema *schema, unsigned first,
                      unsigned count, struct row *rows, const struct decoding *decoding,
                      struct error *err)
{
    size_t counts[BLOCK_MAX_ROWS];
    int rc = count_cells(block, schema, first, count, counts, err);
    if (rc != WIDECOL_OK)
        return rc;
    size_t total = 0;
    for (unsigned i = 0; i < count; i++)
        total += counts[i];
    const size_t width = block->layout->count;
    widecol_value *clustering = arena_alloc(decoding->arena, count * width * sizeof *clustering);
    struct cell *cells = arena_alloc(decoding->arena, total * sizeof *cells);
    if (clustering == NULL || cells == NULL)
        return error_nomem(err);
    for (unsigned i = 0; i < count; cells += counts[i++])
        rows[i] = (struct row){clustering + i * width, cells, 0};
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
        return input_damaged(block->file, block->lives, err);
    struct life row_lives[BLOCK_MAX_ROWS];
    for (unsigned i = 0; i < count; i++)
        row_lives[i] = life_at(&lives, first + i, 0);

    int rc = start_rows(block, schema, first, count, rows, decoding, err);
    struct input in = block->columns;
    for (struct block_column column = {.id = NO_COLUMN};
         rc == WIDECOL_OK && next_column(block, schema, &in, &column);)
        rc = column.has_paths ? read_elements(block, &column, schema_column(schema, column.id),
                                              first, count, row_lives, rows, decoding, err)
                              : read_cells(block, &column, schema_cell_kind(schema, column.id),
                                           first, count, row_lives, rows, decoding, err);
    return rc == WIDECOL_OK && in.failed ? input_damaged(block->file, in, err) : rc;
}
