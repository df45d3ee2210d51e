#include "model/select.h"

#include "base/checksum.h"
#include "model/cells.h"
#include "model/composite.h"

/* The element is one that the type can have. */
static const struct type *element_type(const struct type *type, const widecol_value *element)
{
    return item_type(type, type->code == TYPE_MAP ? 1 : (size_t)element->integer);
}

static bool operand_restore(const struct schema *schema, uint32_t column_id, widecol_value element,
                            struct operand *operand)
{
    const struct column *column = schema_column(schema, column_id);
    if (column == NULL)
        return false;
    *operand = (struct operand){column, column->type, element};
    const struct type *type = column->type;
    if (element.kind == WIDECOL_UNSET)
        return true;
    if (type->code == TYPE_MAP) {
        operand->type = element_type(type, &element);
        return element.kind == type->children[0]->stored_kind;
    }
    if (element.kind != WIDECOL_INT || element.integer < 0 ||
        !(type->code == TYPE_LIST ||
          (type->code == TYPE_USER && element.integer < type->child_count)))
        return false;
    operand->type = element_type(type, &element);
    return true;
}

static int import_element(const struct column *column, const widecol_value *given,
                          struct arena *arena, widecol_value *element, struct error *err)
{
    const struct type *type = column->type;
    if (type->code == TYPE_MAP) {
        const int rc = type_import(type->children[0], given, arena, element, err);
        return rc == WIDECOL_OK && !value_keep(element, arena) ? error_nomem(err) : rc;
    }
    if (type->code == TYPE_LIST) {
        *element = widecol_int(given->integer);
        if (given->kind == WIDECOL_INT && given->integer >= 0)
            return WIDECOL_OK;
        return error_set(err, WIDECOL_INVALID, "a position in a list is an INT from 0");
    }
    if (type->code != TYPE_USER)
        return error_set(err, WIDECOL_INVALID, "a %s has no elements to name", type->name);
    if (!kind_has_bytes(given->kind) || given->bytes == NULL)
        return error_set(err, WIDECOL_INVALID, "a field is named by TEXT");
    for (uint32_t i = 0; i < type->child_count; i++) {
        *element = widecol_int(i);
        const char *name = type->field_names[i];
        if (bytes_compare(name, strlen(name), given->bytes, given->size) == 0)
            return WIDECOL_OK;
    }
    return error_set(err, WIDECOL_NOT_FOUND, "type %s has no field \"%.*s\"", type->user_name,
                     (int)MIN(given->size, WIDECOL_MAX_NAME_BYTES), given->text);
}

int operand_import(const struct schema *schema, const char *column_name,
                   const widecol_value *element, struct arena *arena, struct operand *operand,
                   struct error *err)
{
    const struct column *column;
    int rc = schema_find_column(schema, column_name, &column, err);
    if (rc != WIDECOL_OK)
        return rc;
    *operand = operand_of(column);
    if (element == NULL)
        return WIDECOL_OK;
    rc = import_element(column, element, arena, &operand->element, err);
    if (rc != WIDECOL_OK) {
        error_prefix(err, "an element of column \"%s\"", column->name);
        return rc;
    }
    operand->type = element_type(column->type, &operand->element);
    return WIDECOL_OK;
}

void operand_encode(const struct operand *operand, struct buffer *out)
{
    buffer_put_varint(out, operand->column->id);
    buffer_put_u8(out, operand_has_element(operand));
    if (operand_has_element(operand))
        value_put(out, &operand->element);
}

bool operand_decode(const struct schema *schema, struct input *in, struct operand *operand)
{
    const uint32_t column_id = input_bounded(in, UINT32_MAX);
    const widecol_value element = input_u8(in) != 0 ? value_take(in) : (widecol_value){0};
    return !in->failed && operand_restore(schema, column_id, element, operand);
}

/* Finds an operand's element in the stored value of its whole column. */
static widecol_value frozen_element(const struct operand *operand, const widecol_value *whole)
{
    if (!operand_has_element(operand) || whole->kind == WIDECOL_NULL)
        return *whole;
    const struct type *type = operand->column->type;
    struct items items = items_of(type, whole);
    widecol_value item;
    for (int64_t index = 0; items_next(&items, &item); index++) {
        if (type->code != TYPE_MAP && index == operand->element.integer)
            return item;
        if (type->code == TYPE_MAP && index % 2 == 0 &&
            type_compare(type->children[0], &item, &operand->element) == 0)
            return items_next(&items, &item) ? item : widecol_null();
    }
    return widecol_null();
}

static struct row cells_of(const struct column *column, const struct whole_row *whole)
{
    const struct row *row = column->role == WIDECOL_STATIC ? whole->head : whole->row;
    return row == NULL ? (struct row){0} : row_column(row, column->id);
}

/* Returns the one live cell that holds an operand, or NULL. */
static const struct cell *cell_of(const struct operand *operand, const struct row *cells,
                                  int64_t now_s)
{
    if (operand->column->type->multi_cell)
        return cells_element(operand, cells, now_s);
    const bool holds = cells->cell_count > 0 && cell_is_live(cells->cells, now_s) &&
                       frozen_element(operand, &cells->cells->value).kind != WIDECOL_NULL;
    return holds ? cells->cells : NULL;
}

int select_operand(const struct operand *operand, const struct whole_row *whole,
                   struct arena *arena, widecol_value *value, struct error *err)
{
    const struct column *column = operand->column;
    *value = widecol_null();
    if (column_is_key(column)) {
        if (column->role == WIDECOL_PARTITION_KEY)
            *value = frozen_element(operand, &whole->partition[column->place]);
        else if (whole->row != NULL)
            *value = frozen_element(operand, &whole->row->clustering[column->place]);
        return WIDECOL_OK;
    }
    const struct row cells = cells_of(column, whole);
    if (column->type->multi_cell && !operand_has_element(operand))
        return cells_value(column, &cells, whole->now_s, arena, value, err);
    const struct cell *cell = cell_of(operand, &cells, whole->now_s);
    if (cell != NULL && column->type->multi_cell)
        return cell_item(column, cell, value, err);
    if (cell != NULL)
        *value = frozen_element(operand, &cell->value);
    return WIDECOL_OK;
}

static widecol_value life_value(const struct cell *cell, int what, int64_t now_s)
{
    if (cell == NULL || (what == WIDECOL_SELECT_TTL && cell->life.expiry_s == 0))
        return widecol_null();
    return widecol_int(what == WIDECOL_SELECT_TTL ? cell->life.expiry_s - now_s
                                                  : cell->life.stamp.time_us);
}

static int select_lives(const struct selector *selector, const struct row *cells, int64_t now_s,
                        struct arena *arena, widecol_value *value, struct error *err)
{
    struct operand field = selector->operand;
    const bool has_fields = field.type->code == TYPE_USER;
    const size_t room = has_fields ? field.type->child_count : cells->cell_count;
    widecol_value *items = arena_alloc(arena, room * sizeof *items);
    if (items == NULL)
        return error_nomem(err);
    size_t count = 0;
    bool any_live = false;
    for (size_t i = 0; i < room; i++) {
        field.element = widecol_int((int64_t)i);
        const struct cell *cell =
            has_fields ? cells_element(&field, cells, now_s) : &cells->cells[i];
        const bool is_live = cell != NULL && cell_is_live(cell, now_s);
        any_live |= is_live;
        if (is_live || has_fields)
            items[count++] = life_value(cell, selector->what, now_s);
    }
    *value = any_live ? widecol_list(items, count) : widecol_null();
    return WIDECOL_OK;
}

int select_value(const struct selector *selector, const struct whole_row *whole,
                 struct arena *arena, widecol_value *value, struct error *err)
{
    const struct operand *operand = &selector->operand;
    if (selector->what == WIDECOL_SELECT_VALUE)
        return select_operand(operand, whole, arena, value, err);
    if (operand->column == NULL) {
        *value = widecol_int(selector->what == WIDECOL_SELECT_TOKEN ? whole->token
                                                                    : select_version(whole));
        return WIDECOL_OK;
    }
    const struct row cells = cells_of(operand->column, whole);
    if (operand->column->type->multi_cell && !operand_has_element(operand))
        return select_lives(selector, &cells, whole->now_s, arena, value, err);
    *value = life_value(cell_of(operand, &cells, whole->now_s), selector->what, whole->now_s);
    return WIDECOL_OK;
}

static uint64_t hash_value(const widecol_value *value)
{
    return kind_has_bytes(value->kind) ? hash_bytes(value->bytes, value->size)
                                       : (uint64_t)value->integer;
}

static uint64_t hash_cells(uint64_t hash, const struct row *row, int64_t now_s)
{
    for (uint32_t i = 0; row != NULL && i < row->cell_count; i++) {
        const struct cell *cell = &row->cells[i];
        if (!cell_is_live(cell, now_s))
            continue;
        const uint64_t words[] = {hash,
                                  (uint64_t)cell->column << 32 | cell->life.stamp.counter,
                                  (uint64_t)cell->life.stamp.time_us,
                                  (uint64_t)cell->life.expiry_s,
                                  hash_value(&cell->path),
                                  hash_value(&cell->value)};
        hash = hash_bytes(words, sizeof words);
        hash += hash == 0;
    }
    return hash;
}

int64_t select_version(const struct whole_row *whole)
{
    return (int64_t)hash_cells(hash_cells(0, whole->head, whole->now_s), whole->row, whole->now_s);
}
