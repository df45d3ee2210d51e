#include "model/restriction.h"

#include "base/sort.h"
#include "model/composite.h"

static bool is_containment(int comparison)
{
    return comparison == WIDECOL_CONTAINS || comparison == WIDECOL_CONTAINS_KEY;
}

/* Returns the type of a choice's value with this index, or NULL if the comparison does not apply.
 */
static const struct type *value_type(const struct restriction *restriction, uint32_t index)
{
    const struct type *type = restriction_operand(restriction, index).type;
    if (restriction->comparison == WIDECOL_CONTAINS_KEY)
        return type->code == TYPE_MAP ? type->children[0] : NULL;
    if (restriction->comparison == WIDECOL_CONTAINS) {
        const bool has_items =
            type->code == TYPE_LIST || type->code == TYPE_SET || type->code == TYPE_MAP;
        return has_items ? type->children[type->child_count - 1] : NULL;
    }
    return type->ordered || !comparison_is_range(restriction->comparison) ? type : NULL;
}

/* Null comes first. */
static int compare_choices(const struct restriction *restriction, const widecol_value *a,
                           const widecol_value *b)
{
    int order = 0;
    for (uint32_t i = 0; order == 0 && i < restriction->width; i++) {
        if (a[i].kind == WIDECOL_NULL || b[i].kind == WIDECOL_NULL)
            order = (b[i].kind == WIDECOL_NULL) - (a[i].kind == WIDECOL_NULL);
        else
            order = type_compare(restriction_operand(restriction, i).type, &a[i], &b[i]);
    }
    return order;
}

static int compare_keyed(const void *restriction, const struct keyed *a, const struct keyed *b)
{
    return compare_choices(restriction, a->pointer, b->pointer);
}

static bool sort_choices(struct restriction *restriction, struct arena *arena)
{
    const size_t width = restriction->width;
    const size_t count = restriction->count;
    struct keyed *order = arena_alloc(arena, 2 * count * sizeof *order);
    widecol_value *sorted = arena_alloc(arena, count * width * sizeof *sorted);
    if (order == NULL || sorted == NULL)
        return false;
    for (size_t i = 0; i < count; i++)
        order[i] = (struct keyed){0, .pointer = (void *)(restriction->values + i * width)};
    sort_keyed(order, order + count, count, compare_keyed, restriction);
    restriction->values = sorted;
    restriction->count = 0;
    for (size_t i = 0; i < count; i++)
        if (i == 0 || compare_keyed(restriction, &order[i - 1], &order[i]) != 0)
            memcpy(sorted + restriction->count++ * width, order[i].pointer, width * sizeof *sorted);
    return true;
}

static int import_value(const struct restriction *restriction, uint32_t index,
                        const widecol_value *given, enum restriction_use use, struct arena *arena,
                        widecol_value *stored, struct error *err)
{
    const int comparison = restriction->comparison;
    const bool takes_null =
        use == RESTRICTS_WRITE && !comparison_is_range(comparison) && !is_containment(comparison);
    *stored = widecol_null();
    if (takes_null && given->kind == WIDECOL_NULL)
        return WIDECOL_OK;
    const struct type *type = value_type(restriction, index);
    const int rc = type_import(type, given, arena, stored, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (takes_null && type->multi_cell) {
        struct items items = items_of(type, stored);
        widecol_value item = widecol_null();
        while (item.kind == WIDECOL_NULL && items_next(&items, &item))
            continue;
        if (item.kind == WIDECOL_NULL)
            *stored = item;
    }
    return value_keep(stored, arena) ? WIDECOL_OK : error_nomem(err);
}

static bool is_list(const widecol_value *value)
{
    return value->kind == WIDECOL_LIST && (value->size == 0 || value->items != NULL);
}

/* Whether so many columns from this one on lie in one key. */
static bool is_tuple_of_key(const struct schema *schema, const struct column *column, size_t width)
{
    const struct layout *key =
        column->role == WIDECOL_PARTITION_KEY ? &schema->partition : schema_clustering(schema);
    return column_is_key(column) && width > 0 && width <= key->count - column->place;
}

/* Sets the width and the count, and points to the caller's choices. */
static int measure(const struct schema *schema, const widecol_value *value,
                   enum restriction_use use, struct restriction *restriction, struct error *err)
{
    if (restriction->comparison == WIDECOL_IN) {
        if (!is_list(value))
            return error_set(err, WIDECOL_INVALID, "the value must be a LIST");
        if (value->size > WIDECOL_MAX_CHOICES)
            return error_set(err, WIDECOL_TOO_BIG, "the LIST may have at most %d choices",
                             WIDECOL_MAX_CHOICES);
        restriction->count = value->size;
        restriction->values = value->items;
    }
    if (use != RESTRICTS_TUPLE)
        return WIDECOL_OK;
    restriction->width = restriction->count == 0 ? 1 : restriction->values[0].size;
    bool fits = !is_containment(restriction->comparison) &&
                is_tuple_of_key(schema, restriction->operand.column, restriction->width);
    for (uint32_t i = 0; fits && i < restriction->count; i++)
        fits =
            is_list(&restriction->values[i]) && restriction->values[i].size == restriction->width;
    if (!fits)
        return error_set(
            err, WIDECOL_INVALID,
            "a tuple is a LIST with an item for this key column and for some that follow "
            "it in the same key, and all tuples are of one size");
    return WIDECOL_OK;
}

static int import_choices(const struct schema *schema, const widecol_value *value,
                          enum restriction_use use, struct arena *arena,
                          struct restriction *restriction, struct error *err)
{
    if (restriction->comparison < WIDECOL_EQ || restriction->comparison > WIDECOL_CONTAINS_KEY)
        return error_set(err, WIDECOL_INVALID, "%d is not a comparison", restriction->comparison);
    if (value == NULL)
        return error_set(err, WIDECOL_INVALID, "the value is NULL");
    if (value_type(restriction, 0) == NULL)
        return error_set(err, WIDECOL_INVALID, "a %s has no %s", restriction->operand.type->name,
                         is_containment(restriction->comparison) ? "such items" : "order");
    int rc = measure(schema, value, use, restriction, err);
    if (rc != WIDECOL_OK)
        return rc;

    const widecol_value *choices = restriction->values;
    const uint32_t width = restriction->width;
    widecol_value *stored = arena_alloc(arena, (size_t)restriction->count * width * sizeof *stored);
    restriction->values = stored;
    if (stored == NULL)
        return error_nomem(err);
    for (uint32_t i = 0; i < restriction->count; i++)
        for (uint32_t j = 0; rc == WIDECOL_OK && j < width; j++)
            rc = import_value(restriction, j,
                              use == RESTRICTS_TUPLE ? &choices[i].items[j] : &choices[i], use,
                              arena, stored++, err);
    if (rc == WIDECOL_OK && restriction->count > 1 && !sort_choices(restriction, arena))
        return error_nomem(err);
    return rc;
}

int restriction_import(const struct schema *schema, const struct operand *operand, int comparison,
                       const widecol_value *value, enum restriction_use use, struct arena *arena,
                       struct restriction *restriction, struct error *err)
{
    *restriction = (struct restriction){*operand, comparison, 1, 1, value};
    const int rc = import_choices(schema, value, use, arena, restriction, err);
    if (rc != WIDECOL_OK)
        error_prefix(err, "column \"%s\"", operand->column->name);
    return rc;
}

bool restriction_keep(struct restriction *restriction, struct arena *arena)
{
    restriction->values =
        values_keep(restriction->values, (size_t)restriction->count * restriction->width, arena);
    return restriction->values != NULL && value_keep(&restriction->operand.element, arena);
}

static bool contains(const struct restriction *restriction, const widecol_value *collection)
{
    const struct type *type = restriction->operand.type;
    const size_t wanted = restriction->comparison == WIDECOL_CONTAINS ? type->child_count - 1 : 0;
    struct items items = items_of(type, collection);
    widecol_value item;
    for (size_t index = 0; items_next(&items, &item); index++)
        if (index % type->child_count == wanted &&
            type_compare(type->children[wanted], &item, restriction->values) == 0)
            return true;
    return false;
}

static bool is_among(const struct restriction *restriction, const widecol_value *values)
{
    for (size_t low = 0, high = restriction->count; low < high;) {
        const size_t middle = (low + high) / 2;
        const int order =
            compare_choices(restriction, values, restriction->values + middle * restriction->width);
        if (order == 0)
            return true;
        if (order < 0)
            high = middle;
        else
            low = middle + 1;
    }
    return false;
}

bool restriction_holds(const struct restriction *restriction, const widecol_value *values,
                       bool takes_null)
{
    const int comparison = restriction->comparison;
    if (values->kind == WIDECOL_NULL &&
        (!takes_null || comparison_is_range(comparison) || is_containment(comparison)))
        return false;
    if (is_containment(comparison))
        return contains(restriction, values);
    if (!comparison_is_range(comparison))
        return is_among(restriction, values) != (comparison == WIDECOL_NE);
    const int order = compare_choices(restriction, values, restriction->values);
    if (order == 0)
        return comparison == WIDECOL_LE || comparison == WIDECOL_GE;
    return (order < 0) == (comparison == WIDECOL_LT || comparison == WIDECOL_LE);
}

int restriction_check(const struct restriction *restriction, const struct whole_row *whole,
                      bool takes_null, struct arena *arena, bool *holds, struct error *err)
{
    widecol_value values[WIDECOL_MAX_KEY_COLUMNS];
    int rc = select_operand(&restriction->operand, whole, arena, values, err);
    for (uint32_t i = 1; rc == WIDECOL_OK && i < restriction->width; i++) {
        const struct operand operand = restriction_operand(restriction, i);
        rc = select_operand(&operand, whole, arena, &values[i], err);
    }
    *holds = rc == WIDECOL_OK && restriction_holds(restriction, values, takes_null);
    return rc;
}

void restriction_encode(const struct restriction *restriction, struct buffer *out)
{
    operand_encode(&restriction->operand, out);
    buffer_put_u8(out, (uint8_t)restriction->comparison);
    buffer_put_varint(out, restriction->width);
    buffer_put_varint(out, restriction->count);
    for (size_t i = 0; i < (size_t)restriction->count * restriction->width; i++)
        value_put(out, &restriction->values[i]);
}

int restriction_decode(const struct schema *schema, struct input *in, struct arena *arena,
                       struct restriction *restriction, struct error *err)
{
    bool fits = operand_decode(schema, in, &restriction->operand);
    const int comparison = restriction->comparison = input_u8(in);
    const uint32_t width = restriction->width = input_bounded(in, WIDECOL_MAX_KEY_COLUMNS);
    restriction->count = input_bounded(in, WIDECOL_MAX_CHOICES);
    fits = fits && comparison >= WIDECOL_EQ && comparison <= WIDECOL_CONTAINS_KEY &&
           (restriction->count == 1 || comparison == WIDECOL_IN) &&
           (width == 1 || is_tuple_of_key(schema, restriction->operand.column, width));
    const size_t count = fits ? (size_t)restriction->count * width : 0;
    widecol_value *values = arena_alloc(arena, count * sizeof *values);
    restriction->values = values;
    if (values == NULL)
        return error_nomem(err);
    for (size_t i = 0; fits && i < count; i++) {
        const struct type *type = value_type(restriction, (uint32_t)(i % width));
        values[i] = value_take(in);
        fits = type != NULL && values[i].kind == type->stored_kind;
    }
    return fits && !in->failed ? WIDECOL_OK
                               : error_set(err, WIDECOL_CORRUPT, "a view's filter is malformed");
}
