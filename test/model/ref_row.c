/* ref_row.c - what a reader sees of one row's cells. */
#include "ref_table.h"

int ref_compare_stamps(const struct ref_cell *a, const struct ref_cell *b)
{
    if (a->timestamp_us != b->timestamp_us)
        return REF_ORDER(a->timestamp_us, b->timestamp_us);
    return REF_ORDER(a->counter, b->counter);
}

bool ref_shadows(const struct ref_cell *deletion, const struct ref_cell *cell)
{
    return deletion->value.kind != WIDECOL_UNSET && ref_compare_stamps(deletion, cell) >= 0;
}

static bool is_live(const struct ref_row *row, const struct ref_cell *cell, int64_t now_s)
{
    return cell->value.kind > WIDECOL_NULL && now_s < cell->expires_s &&
           !ref_shadows(&row->deletion, cell);
}

bool ref_element_is_live(const struct ref_row *row, const struct ref_slot *slot, size_t at,
                         int64_t now_s)
{
    const struct ref_cell *cell = &slot->elements[at].cell;
    return is_live(row, cell, now_s) && !ref_shadows(&slot->cell, cell);
}

static bool slot_is_live(const struct ref_row *row, const struct ref_slot *slot, int64_t now_s)
{
    if (slot == NULL)
        return false;
    for (size_t i = 0; i < slot->count; i++) {
        if (ref_element_is_live(row, slot, i, now_s))
            return true;
    }
    return is_live(row, &slot->cell, now_s);
}

bool ref_row_is_live(const struct ref_schema *schema, const struct ref_row *row, int64_t now_s)
{
    bool live = is_live(row, &row->marker, now_s);
    for (size_t i = schema->key_count; !live && i < schema->column_count; i++)
        live = slot_is_live(row, row->slots[i], now_s);
    return live;
}

bool ref_has_static_value(const struct ref_place *place)
{
    return place->partition != NULL &&
           ref_row_is_live(place->schema, &place->partition->statics, place->now_s);
}

static const struct ref_row *holder(const struct ref_place *place, size_t column)
{
    if (place->partition != NULL && ref_is_per_partition(place->schema, column))
        return &place->partition->statics;
    return place->row;
}

static widecol_value describe(const struct ref_cell *cell, int what, int64_t now_s)
{
    if (what == WIDECOL_SELECT_VALUE)
        return cell->value;
    if (what == WIDECOL_SELECT_WRITETIME)
        return widecol_int(cell->timestamp_us);
    return cell->expires_s == REF_NEVER ? widecol_null() : widecol_int(cell->expires_s - now_s);
}

/* Gives a collection's values, or their times in the same shape, so a map keeps its keys. */
static widecol_value assemble(const struct ref_type *type, const struct ref_row *row,
                              const struct ref_slot *slot, int what, int64_t now_s)
{
    widecol_value *items = ref_alloc(((2 * slot->count) + REF_MAX_PARTS) * sizeof *items);
    size_t count = 0;
    while (type->family == REF_USER && count < type->part_count)
        items[count++] = widecol_null();
    for (size_t i = 0; i < slot->count; i++) {
        const struct ref_element *element = &slot->elements[i];
        if (!ref_element_is_live(row, slot, i, now_s))
            continue;
        if (type->family == REF_MAP)
            items[count++] = element->path;
        size_t at = type->family == REF_USER ? (size_t)element->path.integer : count++;
        items[at] = describe(&element->cell, what, now_s);
    }
    return ref_composite(type, items, count);
}

static widecol_value read_column(const struct ref_place *place, size_t column, int what)
{
    const struct ref_row *row = holder(place, column);
    if (row == NULL)
        return widecol_null();
    if (column < place->schema->key_count)
        return row->key[column];
    const struct ref_slot *slot = row->slots[column];
    if (!slot_is_live(row, slot, place->now_s))
        return widecol_null();
    if (!place->schema->columns[column].is_multi_cell)
        return describe(&slot->cell, what, place->now_s);
    return assemble(place->schema->columns[column].type, row, slot, what, place->now_s);
}

widecol_value ref_value(const struct ref_place *place, size_t column)
{
    return read_column(place, column, WIDECOL_SELECT_VALUE);
}

static widecol_value without_keys(const widecol_value *map)
{
    widecol_value *items = ref_alloc(map->size * sizeof *items);
    for (size_t i = 0; i < map->size; i++)
        items[i] = map->items[(2 * i) + 1];
    return widecol_list(items, map->size);
}

widecol_value ref_project(const struct ref_place *place, const struct ref_selector *selector)
{
    if (selector->what == WIDECOL_SELECT_TOKEN)
        return widecol_int(place->partition->token);
    const struct ref_column *column = &place->schema->columns[selector->column];
    widecol_value whole = ref_value(place, selector->column);
    widecol_value value = ref_element(column->type, &whole, &selector->element);
    if (selector->what == WIDECOL_SELECT_VALUE || value.kind == WIDECOL_NULL)
        return ref_widen(ref_element_type(column->type, &selector->element), &value);
    widecol_value times = read_column(place, selector->column, selector->what);
    if (column->is_multi_cell)
        times = ref_element(column->type, &times, &selector->element);
    return times.kind == WIDECOL_MAP ? without_keys(&times) : times;
}

static void mix(uint64_t *hash, uint64_t bits)
{
    *hash = (*hash ^ bits ^ (*hash >> 29)) * 0x9e3779b97f4a7c15U;
}

static uint64_t hash_value(const struct ref_type *type, const widecol_value *value)
{
    widecol_value wide = ref_widen(type, value);
    widecol_value bytes = ref_serialize(type, &wide);
    return (uint64_t)ref_token(&bytes);
}

static void mix_cell(struct ref_fingerprint *print, const struct ref_cell *cell, size_t column,
                     uint64_t content)
{
    mix(&print->certain, column + 1);
    mix(&print->certain, content);
    mix(&print->certain, (uint64_t)cell->timestamp_us);
    mix(&print->certain, cell->counter);
    mix(&print->possible, print->certain);
    mix(&print->possible, (uint64_t)cell->expires_s);
}

static void mix_column(struct ref_fingerprint *print, const struct ref_place *place, size_t column)
{
    const struct ref_type *type = place->schema->columns[column].type;
    const struct ref_row *row = holder(place, column);
    if (row == NULL || !slot_is_live(row, row->slots[column], place->now_s))
        return;
    const struct ref_slot *slot = row->slots[column];
    widecol_value value = ref_value(place, column);
    uint64_t content = hash_value(type, &value);
    if (slot->count == 0)
        mix_cell(print, &slot->cell, column, content);
    for (size_t i = 0; i < slot->count; i++) {
        if (!ref_element_is_live(row, slot, i, place->now_s))
            continue;
        mix_cell(print, &slot->elements[i].cell, column, content);
        if (type->family == REF_LIST)
            mix(&print->possible, (uint64_t)slot->elements[i].path.integer);
    }
}

struct ref_fingerprint ref_fingerprint(const struct ref_place *place)
{
    struct ref_fingerprint print = {0};
    if (place->row != NULL && is_live(place->row, &place->row->marker, place->now_s))
        mix_cell(&print, &place->row->marker, 0, 0);
    for (size_t i = place->schema->key_count; i < place->schema->column_count; i++)
        mix_column(&print, place, i);
    return print;
}
