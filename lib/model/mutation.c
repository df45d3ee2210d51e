#include "model/mutation.h"

#include "model/token.h"

enum {
    CELL_OWN_LIFE = 1,
    CELL_HAS_PATH = 2,
    CELL_PRECEDES = 4,
    CELL_FLAG_BITS = 3,
    CELL_OVERHEAD_BYTES = 2 * VALUE_OVERHEAD_BYTES + 4 * VARINT_MAX_BYTES,
    SIZE_BYTES = 4
};

/* Returns where the body starts. */
static size_t start_mutation(struct buffer *out, const struct schema *schema, enum section section,
                             uint32_t traits, const struct partition_key *partition)
{
    uint8_t *to = buffer_reserve(out, (size_t)4 * VARINT_MAX_BYTES + partition->size);
    if (to == NULL)
        return 0;
    to = store_varint(to, schema->id);
    *to++ = (uint8_t)(traits << 2 | section);
    to = store_bytes(to, &partition->token, sizeof partition->token);
    to = store_bytes(store_varint(to, partition->size), partition->bytes, partition->size);
    buffer_commit(out, to + SIZE_BYTES);
    return out->size;
}

/* Fills in the size that precedes what was appended since `start`. */
static void end_sized(struct buffer *out, size_t start)
{
    if (!out->failed)
        store_u32(out->data + start - SIZE_BYTES, (uint32_t)(out->size - start));
}

static struct life tombstone_life(struct origin origin)
{
    if (origin.stamp.counter == COUNTER_EXPLICIT_WRITE)
        origin.stamp.counter = COUNTER_EXPLICIT_DELETE;
    return (struct life){origin.stamp, -origin.second};
}

static struct life preceding_life(struct origin origin)
{
    struct stamp stamp = {origin.stamp.time_us, origin.stamp.counter - 1};
    if (origin.stamp.counter == COUNTER_EXPLICIT_WRITE)
        stamp = (struct stamp){(int64_t)((uint64_t)stamp.time_us - 1), COUNTER_EXPLICIT_DELETE};
    return (struct life){stamp, -origin.second};
}

static inline uint32_t flags_of(const struct cell *cell, const struct life *shared)
{
    const uint32_t flags = cell_has_path(cell) ? CELL_HAS_PATH : 0;
    if (shared != NULL ? cell->value.kind == WIDECOL_NULL || !life_equal(&cell->life, shared)
                       : cell->form == FORM_OWN)
        return flags | CELL_OWN_LIFE;
    return shared == NULL && cell->form == FORM_PRECEDES ? CELL_PRECEDES : flags;
}

/* With `shared`, cells that are null or have another life than that carry their own. */
ALWAYS_INLINE void put_body(struct buffer *out, const struct layout *layout, const struct row *row,
                            struct stamp stamp, int64_t ttl_s, const struct life *shared)
{
    size_t most = ORIGIN_BYTES + 2 * VARINT_MAX_BYTES;
    for (uint32_t i = 0; i < layout->count; i++)
        most += (size_t)row->clustering[i].size + VALUE_OVERHEAD_BYTES;
    for (uint32_t i = 0; i < row->cell_count; i++)
        most += (size_t)row->cells[i].value.size + row->cells[i].path.size + CELL_OVERHEAD_BYTES;
    uint8_t *to = buffer_reserve(out, most);
    if (to == NULL)
        return;

    origin_store(to, (struct origin){stamp, 0});
    to += ORIGIN_BYTES;
    for (uint32_t i = 0; i < layout->count; i++)
        to = value_store(to, &row->clustering[i]);
    to = store_varint(store_varint(to, (uint64_t)ttl_s), row->cell_count);
    for (uint32_t i = 0; i < row->cell_count; i++) {
        const struct cell *cell = &row->cells[i];
        const uint32_t flags = flags_of(cell, shared);
        to = store_varint(to, (uint64_t)cell->column << CELL_FLAG_BITS | flags);
        if (unlikely(flags & CELL_HAS_PATH))
            to = value_store(to, &cell->path);
        if (unlikely(flags & CELL_OWN_LIFE)) {
            to = store_varint(to, zigzag(cell->life.stamp.time_us));
            to = store_varint(to, cell->life.stamp.counter);
            to = store_varint(to, zigzag(cell->life.expiry_s));
        }
        to = value_store(to, &cell->value);
    }
    buffer_commit(out, to);
}

void mutation_put_row(struct buffer *out, const struct schema *schema, enum section section,
                      const struct partition_key *partition, const struct row *row,
                      struct stamp stamp, int64_t ttl_s)
{
    const bool deletes = row->cell_count > 0 && row->cells[0].column == COLUMN_DELETION;
    uint32_t traits = (ttl_s > 0 ? MUTATION_EXPIRES : 0U) | (deletes ? MUTATION_DELETES_ROWS : 0U);
    for (uint32_t i = 0; schema->has_multi_cell && i < row->cell_count; i++)
        traits |= row->cells[i].form == FORM_NEW_PATH ? MUTATION_NEW_PATHS : 0U;
    const size_t body_start = start_mutation(out, schema, section, traits, partition);
    put_body(out, &schema->layouts[section], row, stamp, ttl_s, NULL);
    end_sized(out, body_start);
}

void mutation_put_again(struct buffer *out, const struct schema *schema,
                        const struct mutation *mutation, const struct row *row)
{
    uint32_t traits = mutation->traits;
    for (uint32_t i = 0; i < row->cell_count; i++)
        traits |= row->cells[i].life.expiry_s > 0 ? MUTATION_EXPIRES : 0U;
    const struct origin origin = origin_load(mutation->body);
    const size_t body_start =
        start_mutation(out, schema, mutation->section, traits, &mutation->partition);
    put_body(out, &schema->layouts[mutation->section], row, origin.stamp, 0,
             &(struct life){origin.stamp, 0});
    end_sized(out, body_start);
    if (!out->failed)
        origin_store(out->data + body_start, origin);
}

void mutation_add_trait(uint8_t *bytes, uint32_t trait)
{
    while (*bytes++ >= 0x80)
        continue;
    *bytes |= (uint8_t)(trait << 2);
}

void mutation_put_range(struct buffer *out, const struct schema *schema,
                        const struct partition_key *partition, const struct slice *slice,
                        struct stamp stamp)
{
    const size_t body_start =
        start_mutation(out, schema, SECTION_RANGES, MUTATION_DELETES_ROWS, partition);
    uint8_t *origin = buffer_extend(out, ORIGIN_BYTES + SIZE_BYTES);
    if (origin == NULL)
        return;
    origin_store(origin, (struct origin){stamp, 0});
    const size_t first_bound_start = out->size;
    bound_put(out, &slice->start);
    end_sized(out, first_bound_start);
    bound_put(out, &slice->end);
    end_sized(out, body_start);
}

void body_put(struct buffer *out, const struct layout *layout, const struct row *row)
{
    struct life shared = LIFE_NONE;
    for (uint32_t i = 0; i < row->cell_count && life_is_none(&shared); i++)
        if (row->cells[i].value.kind != WIDECOL_NULL)
            shared = row->cells[i].life;
    /* The origin's second is 0, so the time to live is the expiry itself. */
    put_body(out, layout, row, shared.stamp, shared.expiry_s, &shared);
}

ALWAYS_INLINE bool take_row(const struct schema *schema, const struct layout *layout,
                            struct input *in, struct arena *arena, struct row *row)
{
    const struct origin origin = origin_load(input_take(in, ORIGIN_BYTES));
    widecol_value *clustering = arena_alloc(arena, layout->count * sizeof *clustering);
    if (clustering == NULL)
        return false;
    for (uint32_t i = 0; i < layout->count; i++)
        clustering[i] = value_take(in);
    const uint64_t ttl_s = input_varint(in);
    const struct life shared = {origin.stamp,
                                ttl_s == 0 ? 0 : (int64_t)((uint64_t)origin.second + ttl_s)};
    const uint32_t count = input_bounded(in, input_left(in));
    struct cell *cells = arena_alloc(arena, count * sizeof *cells);
    if (cells == NULL)
        return false;

    const bool keeps_all = schema->dropped_count == 0;
    struct cell *cell = cells;
    for (uint32_t i = 0; i < count; i++) {
        const uint32_t tag = (uint32_t)input_varint(in);
        cell->column = tag >> CELL_FLAG_BITS;
        cell->life = shared;
        cell->path = unlikely(tag & CELL_HAS_PATH) ? value_take(in) : (widecol_value){0};
        if (tag & CELL_OWN_LIFE) {
            cell->life.stamp.time_us = input_signed(in);
            cell->life.stamp.counter = input_bounded(in, COUNTER_EXPLICIT_DELETE);
            cell->life.expiry_s = input_signed(in);
        }
        cell->value = value_take(in);
        if (cell->value.kind == WIDECOL_NULL && !(tag & CELL_OWN_LIFE))
            cell->life = tag & CELL_PRECEDES ? preceding_life(origin) : tombstone_life(origin);
        if (likely(keeps_all) || schema_cell_kind(schema, cell->column) != WIDECOL_UNSET)
            cell++;
    }
    *row = (struct row){clustering, cells, (uint32_t)(cell - cells)};
    return true;
}

bool body_row(const struct schema *schema, const struct layout *layout, const uint8_t *body,
              size_t size, struct arena *arena, struct row *row)
{
    struct input in = input_of(body, size);
    return take_row(schema, layout, &in, arena, row);
}

uint32_t body_cell_count(const uint8_t *body, size_t size, uint32_t clustering_count)
{
    struct input in = {body + ORIGIN_BYTES, body + size, false};
    for (uint32_t i = 0; i < clustering_count; i++)
        (void)value_take(&in);
    (void)input_varint(&in);
    return input_bounded(&in, size);
}

struct life body_range(const uint8_t *body, size_t size, widecol_value bounds[2])
{
    struct input in = {body + ORIGIN_BYTES, body + size, false};
    const uint32_t first_size = input_u32(&in);
    bounds[0] = value_of_bytes(WIDECOL_BYTES, input_take(&in, first_size), first_size);
    bounds[1] = value_of_bytes(WIDECOL_BYTES, in.next, input_left(&in));
    return tombstone_life(origin_load(body));
}

static bool row_fits(const struct schema *schema, const struct layout *layout,
                     const struct row *row)
{
    for (uint32_t i = 0; i < layout->count; i++)
        if (row->clustering[i].kind != layout->parts[i].type->stored_kind)
            return false;
    for (uint32_t i = 0; i < row->cell_count; i++) {
        const struct cell *cell = &row->cells[i];
        const struct column *column = schema_column(schema, cell->column);
        const struct type *path_type = column == NULL ? NULL : column->path_type;
        if (schema_cell_kind(schema, cell->column) == WIDECOL_UNSET)
            return false;
        if (cell_has_path(cell) ? path_type == NULL || cell->path.kind != path_type->stored_kind
                                : path_type != NULL && cell->value.kind != WIDECOL_NULL)
            return false;
        if (i > 0 && cell_compare(schema, &cell[-1], cell) >= 0)
            return false;
        if (cell->value.kind != WIDECOL_NULL &&
            cell->value.kind != schema_cell_kind(schema, cell->column))
            return false;
    }
    return true;
}

int mutation_check(const struct schema *schema, const struct mutation *mutation,
                   struct arena *scratch, struct error *err)
{
    const struct partition_key *partition = &mutation->partition;
    widecol_value values[WIDECOL_MAX_KEY_COLUMNS];
    bool fits = partition_key_split(&schema->partition, partition, values) &&
                partition->token == token_of(partition->bytes, partition->size);
    if (mutation->section == SECTION_RANGES) {
        body_range(mutation->body, mutation->body_size, values);
        fits = fits && values[1].size > 0 &&
               type_compare(&schema->bound_type.type, &values[0], &values[1]) < 0;
    } else {
        const struct layout *layout = &schema->layouts[mutation->section];
        struct input in = input_of(mutation->body, mutation->body_size);
        struct row row;
        if (!take_row(schema, layout, &in, scratch, &row))
            return error_nomem(err);
        fits = fits && !in.failed && input_left(&in) == 0 && row_fits(schema, layout, &row);
    }
    if (!fits)
        return error_set(err, WIDECOL_CORRUPT, "a change to %s.%s is malformed", schema->keyspace,
                         schema->name);
    return WIDECOL_OK;
}
