#include "model/row.h"

static int end_rank(const struct life *life)
{
    if (life->expiry_s == 0)
        return 0;
    return life->expiry_s > 0 ? 1 : 2;
}

int life_compare(const struct life *a, const struct life *b)
{
    if (stamp_before(a->stamp, b->stamp))
        return -1;
    if (stamp_before(b->stamp, a->stamp))
        return 1;
    /* Cassandra's ties: a tombstone, then a cell that expires, then the later end. */
    if (end_rank(a) != end_rank(b))
        return end_rank(a) - end_rank(b);
    return a->expiry_s > 0 ? COMPARE(a->expiry_s, b->expiry_s) : COMPARE(b->expiry_s, a->expiry_s);
}

static const struct cell *winner(const struct schema *schema, const struct cell *a,
                                 const struct cell *b)
{
    const int order = life_compare(&a->life, &b->life);
    if (likely(order != 0))
        return order > 0 ? a : b;
    if (a->value.kind == WIDECOL_NULL || b->value.kind == WIDECOL_NULL)
        return a->value.kind == WIDECOL_NULL ? a : b;
    const struct column *column = schema_column(schema, a->column);
    if (column == NULL)
        return a;
    uint8_t a_scratch[8];
    uint8_t b_scratch[8];
    const widecol_value a_bytes = type_serialize(column->cell_type, &a->value, a_scratch);
    const widecol_value b_bytes = type_serialize(column->cell_type, &b->value, b_scratch);
    return bytes_compare(a_bytes.bytes, a_bytes.size, b_bytes.bytes, b_bytes.size) >= 0 ? a : b;
}

bool row_is_live(const struct row *row, int64_t now_s)
{
    for (uint32_t i = 0; i < row->cell_count; i++)
        if (cell_is_live(&row->cells[i], now_s))
            return true;
    return false;
}

const struct cell *row_find_cell(const struct row *row, uint32_t column_id)
{
    uint32_t low = 0;
    for (uint32_t high = row->cell_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        if (row->cells[middle].column < column_id)
            low = middle + 1;
        else
            high = middle;
    }
    return low < row->cell_count && row->cells[low].column == column_id ? &row->cells[low] : NULL;
}

struct row row_column(const struct row *row, uint32_t column_id)
{
    struct row cells = {row->clustering, (struct cell *)row_cell(row, column_id), 0};
    if (cells.cells != NULL)
        while (cells.cells + cells.cell_count < row->cells + row->cell_count &&
               cells.cells[cells.cell_count].column == column_id)
            cells.cell_count++;
    return cells;
}

const struct cell *row_element(const struct row *cells, const struct column *column,
                               const widecol_value *path)
{
    for (uint32_t low = 0, high = cells->cell_count; low < high;) {
        const uint32_t middle = low + (high - low) / 2;
        const struct cell *cell = &cells->cells[middle];
        const int order =
            cell_has_path(cell) ? type_compare(column->path_type, &cell->path, path) : -1;
        if (order == 0)
            return cell;
        if (order < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return NULL;
}

int cell_compare(const struct schema *schema, const struct cell *a, const struct cell *b)
{
    if (a->column != b->column)
        return a->column < b->column ? -1 : 1;
    if (!cell_has_path(a) || !cell_has_path(b))
        return cell_has_path(a) - cell_has_path(b);
    return type_compare(schema_column(schema, a->column)->path_type, &a->path, &b->path);
}

static void shadow_elements(struct row *row)
{
    uint32_t kept = 0;
    struct cell whole = {.column = COLUMN_DELETION};
    for (uint32_t i = 0; i < row->cell_count; i++) {
        const struct cell *cell = &row->cells[i];
        if (!cell_has_path(cell))
            whole = *cell;
        else if (cell->column == whole.column && !stamp_before(whole.life.stamp, cell->life.stamp))
            continue;
        row->cells[kept++] = *cell;
    }
    row->cell_count = kept;
}

/* Keeps the first `kept` cells, and those of the others that are newer than `deletion`. */
static void keep_newer(struct row *row, uint32_t kept, struct stamp deletion)
{
    for (uint32_t i = kept; i < row->cell_count; i++)
        if (stamp_before(deletion, row->cells[i].life.stamp))
            row->cells[kept++] = row->cells[i];
    row->cell_count = kept;
}

bool row_merge(const struct schema *schema, struct row *row, const struct row *other,
               struct arena *arena)
{
    const size_t most = (size_t)row->cell_count + other->cell_count;
    struct cell *cells = arena_alloc(arena, most * sizeof *cells);
    if (cells == NULL)
        return false;
    uint32_t count = 0;
    uint32_t a = 0;
    uint32_t b = 0;
    while (a < row->cell_count && b < other->cell_count) {
        const int order = cell_compare(schema, &row->cells[a], &other->cells[b]);
        if (order == 0)
            cells[count++] = *winner(schema, &row->cells[a++], &other->cells[b++]);
        else
            cells[count++] = order < 0 ? row->cells[a++] : other->cells[b++];
    }
    while (a < row->cell_count)
        cells[count++] = row->cells[a++];
    while (b < other->cell_count)
        cells[count++] = other->cells[b++];
    row->cells = cells;
    row->cell_count = count;

    const struct life deletion = row_deletion(row);
    if (!life_is_none(&deletion))
        keep_newer(row, 1, deletion.stamp);
    if (schema->has_multi_cell)
        shadow_elements(row);
    return true;
}

bool row_pile_merge_top(struct row_pile *pile, const struct schema *schema, struct arena *arena)
{
    pile->height--;
    return row_merge(schema, &pile->rows[pile->height - 1], &pile->rows[pile->height], arena);
}

void row_shadow(struct row *row, struct stamp deletion)
{
    if (deletion.time_us != INT64_MIN)
        keep_newer(row, 0, deletion);
}

/* Whether a life has ended, and its grace too. */
static bool purge_is_due(const struct purge *purge, const struct life *life)
{
    if (life->expiry_s < 0)
        return life->expiry_s >= purge->tombstone_grace_s - purge->now_s;
    return life->expiry_s > 0 && life->expiry_s <= purge->now_s - purge->expired_grace_s;
}

bool purge_take(struct purge *purge, const struct life *life)
{
    if (!purge_is_due(purge, life) || !stamp_before(life->stamp, purge->below))
        return false;
    purge->newest = stamp_max(purge->newest, life->stamp);
    return true;
}

void row_purge(struct row *row, struct purge *purge)
{
    uint32_t kept = 0;
    while (kept < row->cell_count && row->cells[kept].life.expiry_s == 0)
        kept++;
    for (uint32_t i = kept; i < row->cell_count; i++) {
        struct cell *cell = &row->cells[i];
        if (unlikely(!cell_is_live(cell, purge->now_s))) {
            if (purge_take(purge, &cell->life))
                continue;
            cell->value = widecol_null();
        }
        row->cells[kept++] = *cell;
    }
    row->cell_count = kept;
}
