#include "engine/block_column.h"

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
    block->has_huge = flags & BLOCK_HAS_HUGE;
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
        return input_damaged(file, in, err);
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

int block_clustering(const struct block *block, unsigned row, const struct decoding *decoding,
                     const widecol_value **clustering, struct error *err)
{
    widecol_value *values = arena_alloc(decoding->arena, block->layout->count * sizeof *values);
    int rc = values == NULL ? error_nomem(err) : WIDECOL_OK;
    for (uint32_t i = 0; rc == WIDECOL_OK && i < block->layout->count; i++)
        rc = values_get(&block->clustering[i], row, &values[i], decoding, err);
    *clustering = values;
    return rc;
}

int block_read_column(struct block *block, const struct column *column, unsigned first,
                      unsigned count, struct value_slots slots, const struct decoding *decoding,
                      struct error *err)
{
    if (column_is_key(column))
        return values_read(&block->clustering[column->place], first, count, slots, decoding, err);

    struct input in = column->id > block->last_column_id ? block->later_columns : block->columns;
    struct block_column found = {.values = {in.end, in.end, false}};
    while (input_left(&in) > 0) {
        const uint32_t id = input_bounded(&in, UINT32_MAX);
        if (id > column->id)
            break;
        const struct input content = input_sized(&in);
        if (id == column->id) {
            block->later_columns = in;
            block->last_column_id = id;
            open_column(block, content, &found);
            break;
        }
    }
    if (unlikely(in.failed || found.values.failed || found.has_paths))
        return input_damaged(block->file, in, err);
    return read_values(block, &found, column->type->stored_kind, first, count, slots, decoding,
                       err);
}
