#include "model/cells.h"

#include "base/word.h"
#include "model/composite.h"

/* A place is its kind, then big-endian the second (6 bytes), the commit (8) and a count (4). At the
 * start those are inverted, so that later ones come first. */
enum place_kind { PLACE_AT_START, PLACE_AT_END, PLACE_TO_START, PLACE_TO_END };

/* Stands for a place at the end or the start, until the commit gives one. */
static widecol_value place_to_come(bool at_start)
{
    static const uint8_t stand_ins[2][PLACE_BYTES] = {{PLACE_TO_END}, {PLACE_TO_START}};
    return value_of_bytes(WIDECOL_BYTES, stand_ins[at_start], PLACE_BYTES);
}

static void place_cell(const struct schema *schema, const struct cell *cell, bool at_start,
                       struct placer *placer)
{
    const struct column *column = schema_column(schema, cell->column);
    if (!cell_has_path(cell) ||
        (column->type->code != TYPE_LIST && column->type->code != TYPE_COUNTER) ||
        cell->path.bytes[0] != (at_start ? PLACE_TO_START : PLACE_TO_END))
        return;
    const uint64_t flip = at_start ? UINT64_MAX : 0;
    uint8_t place[PLACE_BYTES + sizeof(uint64_t)] = {at_start ? PLACE_AT_START : PLACE_AT_END};
    word_store_big_endian(place + 1, (uint64_t)placer->second ^ flip, 6);
    word_store_big_endian(place + 7, placer->sequence ^ flip, 8);
    word_store_big_endian(place + 15, placer->count++ ^ flip, 4);
    memcpy((uint8_t *)cell->path.bytes, place, PLACE_BYTES);
}

void place_cells(const struct schema *schema, const struct row *row, struct placer *placer)
{
    for (uint32_t i = 0; i < row->cell_count; i++) {
        place_cell(schema, &row->cells[i], false, placer);
        place_cell(schema, &row->cells[row->cell_count - 1 - i], true, placer);
    }
}

bool cells_put_element(struct buffer *cells, const struct column *column, const widecol_value *path,
                       const widecol_value *item, struct arena *arena)
{
    struct cell cell = {.value = *item, .column = column->id, .path = *path};
    if (column->type->code == TYPE_USER && item->kind != WIDECOL_NULL) {
        uint8_t *scratch = arena_alloc(arena, sizeof(uint64_t));
        if (scratch == NULL)
            return false;
        cell.value = type_serialize(column->type->children[path->integer], item, scratch);
    }
    if (column->type->code == TYPE_LIST && path->bytes[0] >= PLACE_TO_START)
        cell.form = FORM_NEW_PATH;
    buffer_put(cells, &cell, sizeof cell);
    return !cells->failed;
}

bool cells_put_value(struct buffer *cells, const struct column *column, const widecol_value *value,
                     bool at_start, struct arena *arena)
{
    const enum type_code code = column->type->code;
    struct items items = items_of(column->type, value);
    widecol_value item;
    for (int64_t index = 0; items_next(&items, &item); index++) {
        widecol_value path = item;
        if (code == TYPE_LIST)
            path = place_to_come(at_start);
        else if (code == TYPE_USER)
            path = widecol_int(index);
        else if (code == TYPE_SET)
            item = widecol_int(0);
        else
            (void)items_next(&items, &item);
        if (!cells_put_element(cells, column, &path, &item, arena))
            return false;
    }
    return true;
}

static bool is_element(const struct column *column, const struct cell *cell, int64_t now_s)
{
    /* A handle does not see the fields that were added after it was opened. */
    return cell_has_path(cell) && cell_is_live(cell, now_s) &&
           (column->type->code != TYPE_USER ||
            (uint64_t)cell->path.integer < column->type->child_count);
}

int cell_item(const struct column *column, const struct cell *cell, widecol_value *item,
              struct error *err)
{
    *item = column->type->code == TYPE_SET ? cell->path : cell->value;
    if (column->type->code == TYPE_USER &&
        !type_deserialize(column->type->children[cell->path.integer], cell->value.bytes,
                          cell->value.size, item))
        return error_set(err, WIDECOL_CORRUPT, "a field of column \"%s\" is malformed",
                         column->name);
    return WIDECOL_OK;
}

static bool is_shard(const struct cell *cell)
{
    return cell_has_path(cell) && cell->value.kind != WIDECOL_NULL &&
           cell->value.size == SHARD_BYTES;
}

static uint64_t shard_word(const struct cell *cell, size_t index)
{
    return word_load_ordered(cell->value.bytes + index * sizeof(uint64_t), sizeof(uint64_t));
}

static widecol_value counter_value(const struct row *cells)
{
    widecol_value sum = widecol_null();
    for (uint32_t i = 0; i < cells->cell_count; i++)
        if (is_shard(&cells->cells[i]))
            sum = widecol_int((int64_t)((uint64_t)sum.integer + shard_word(&cells->cells[i], 1)));
    return sum;
}

struct cell counter_add(const struct column *column, const struct row *cells, int64_t amount,
                        uint8_t bytes[SHARD_BYTES])
{
    struct cell cell = {.column = column->id, .form = FORM_NEW_PATH, .path = place_to_come(false)};
    uint64_t version = 0;
    uint64_t total = (uint64_t)amount;
    if (cells->cell_count > 0 && is_shard(&cells->cells[cells->cell_count - 1])) {
        cell = cells->cells[cells->cell_count - 1];
        cell.form = FORM_OWN;
        version = shard_word(&cell, 0) + 1;
        total += shard_word(&cell, 1);
    }
    word_store_big_endian(bytes, version, sizeof version);
    word_store_big_endian(bytes + sizeof version, total, sizeof total);
    cell.value = value_of_bytes(WIDECOL_BYTES, bytes, SHARD_BYTES);
    return cell;
}

int cells_value(const struct column *column, const struct row *cells, int64_t now_s,
                struct arena *arena, widecol_value *value, struct error *err)
{
    const struct type *type = column->type;
    *value = type->code == TYPE_COUNTER ? counter_value(cells) : widecol_null();
    if (type->code == TYPE_COUNTER || cells->cell_count == 0)
        return WIDECOL_OK;
    const bool has_fields = type->code == TYPE_USER;
    const size_t room =
        has_fields ? type->child_count : (size_t)type->child_count * cells->cell_count;
    widecol_value *items = arena_alloc(arena, room * sizeof *items);
    if (items == NULL)
        return error_nomem(err);
    for (size_t i = 0; has_fields && i < room; i++)
        items[i] = widecol_null();

    size_t count = 0;
    for (uint32_t i = 0; i < cells->cell_count; i++) {
        const struct cell *cell = &cells->cells[i];
        if (!is_element(column, cell, now_s))
            continue;
        if (type->code == TYPE_MAP)
            items[count++] = cell->path;
        const int rc =
            cell_item(column, cell, &items[has_fields ? (size_t)cell->path.integer : count], err);
        if (rc != WIDECOL_OK)
            return rc;
        count++;
    }
    return count == 0 ? WIDECOL_OK
                      : composite_make(type, items, has_fields ? room : count, arena, value, err);
}

const struct cell *cells_element(const struct operand *operand, const struct row *cells,
                                 int64_t now_s)
{
    const struct column *column = operand->column;
    if (column->type->code != TYPE_LIST) {
        const struct cell *cell = row_element(cells, column, &operand->element);
        return cell != NULL && is_element(column, cell, now_s) ? cell : NULL;
    }
    int64_t position = 0;
    for (uint32_t i = 0; i < cells->cell_count; i++)
        if (is_element(column, &cells->cells[i], now_s) && position++ == operand->element.integer)
            return &cells->cells[i];
    return NULL;
}
