#include "model/edit.h"

#include "model/cells.h"
#include "model/composite.h"
#include "model/write.h"

static int defer(struct batch *batch, struct edit *edit, enum edit_kind kind, struct error *err)
{
    edit->kind = kind;
    edit->offset = batch->bytes.size;
    batch->overhead_bytes += ROW_OVERHEAD_BYTES;
    return batch_add_read(batch, &batch->edits, edit, sizeof *edit, &edit->subject, &edit->change,
                          err);
}

static int import_item(struct batch *batch, const struct operand *operand,
                       const widecol_value *given, widecol_value *stored, struct error *err)
{
    const int rc = type_import(operand->type, given, &batch->scratch, stored, err);
    if (rc != WIDECOL_OK)
        error_prefix(err, "column \"%s\"", operand->column->name);
    return rc;
}

static int edit_element(struct batch *batch, struct edit *edit, const widecol_value *given,
                        struct error *err)
{
    const struct operand *operand = &edit->change.operand;
    widecol_value item = widecol_null();
    const int rc =
        given->kind == WIDECOL_NULL ? WIDECOL_OK : import_item(batch, operand, given, &item, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (operand->column->type->code == TYPE_LIST) {
        edit->change = (struct restriction){*operand, WIDECOL_EQ, 1, 1, &item};
        return defer(batch, edit, EDIT_POSITION, err);
    }
    return cells_put_element(&batch->cells, operand->column, &operand->element, &item,
                             &batch->scratch)
               ? WIDECOL_OK
               : error_nomem(err);
}

static int edit_add(struct batch *batch, struct edit *edit, const widecol_value *given,
                    bool at_start, struct error *err)
{
    const struct operand *operand = &edit->change.operand;
    widecol_value value;
    const int rc = import_item(batch, operand, given, &value, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (operand->type->code == TYPE_COUNTER) {
        edit->change = (struct restriction){*operand, WIDECOL_EQ, 1, 1, &value};
        return defer(batch, edit, EDIT_INCREMENT, err);
    }
    return cells_put_value(&batch->cells, operand->column, &value, at_start, &batch->scratch)
               ? WIDECOL_OK
               : error_nomem(err);
}

static int edit_remove(struct batch *batch, struct edit *edit, const widecol_value *given,
                       struct error *err)
{
    /* The items to remove are as the choices of an IN on the collection's items or keys. */
    const struct column *column = edit->change.operand.column;
    const struct operand items = {.column = column, .type = column->type->children[0]};
    const int rc = restriction_import(edit->subject.schema, &items, WIDECOL_IN, given,
                                      RESTRICTS_COLUMN, &batch->scratch, &edit->change, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (column->type->code == TYPE_LIST)
        return defer(batch, edit, EDIT_REMOVE_VALUES, err);
    const widecol_value none = widecol_null();
    for (uint32_t i = 0; i < edit->change.count; i++)
        if (!cells_put_element(&batch->cells, column, &edit->change.values[i], &none,
                               &batch->scratch))
            return error_nomem(err);
    return WIDECOL_OK;
}

static bool takes_edit(const struct type *type, const struct edit_request *request)
{
    if (!type->multi_cell || request->of_element)
        return type->multi_cell;
    if (request->edit == WIDECOL_PREPEND)
        return type->code == TYPE_LIST;
    if (request->edit == WIDECOL_REMOVE)
        return type->code != TYPE_COUNTER && type->code != TYPE_USER;
    return request->edit == WIDECOL_ADD && type->code != TYPE_USER;
}

static int start_edit(struct batch *batch, const struct schema *schema,
                      const struct schema *present, const struct edit_request *request,
                      struct edit *edit, struct error *err)
{
    if (request->value == NULL || (request->of_element && request->element == NULL))
        return error_set(err, WIDECOL_INVALID, "the value or the element is NULL");
    struct operand *operand = &edit->change.operand;
    int rc = write_begin(batch, request->value, 1, &edit->using, err);
    if (rc == WIDECOL_OK)
        rc = operand_import(schema, request->column, request->element, &batch->scratch, operand,
                            err);
    if (rc == WIDECOL_OK)
        rc = write_check_column(present, operand->column, err);
    if (rc != WIDECOL_OK)
        return rc;
    const struct column *column = operand->column;
    if (!takes_edit(column->type, request))
        return error_set(err, WIDECOL_INVALID, "column \"%s\": a %s does not take this edit",
                         column->name, column->type->name);
    const bool is_static = column->role == WIDECOL_STATIC;
    rc = subject_import(schema, request->key, request->count, is_static, &batch->scratch,
                        &edit->subject, err);
    if (is_static)
        edit->subject.section = SECTION_HEADS;
    return rc;
}

int write_edit(struct batch *batch, const struct schema *schema, const struct schema *present,
               const struct edit_request *request, const struct using *using, struct error *err)
{
    struct edit edit = {.using = *using};
    int rc = start_edit(batch, schema, present, request, &edit, err);
    if (rc != WIDECOL_OK)
        return rc;
    buffer_clear(&batch->cells);
    if (request->of_element)
        rc = edit_element(batch, &edit, request->value, err);
    else if (request->edit == WIDECOL_REMOVE)
        rc = edit_remove(batch, &edit, request->value, err);
    else
        rc = edit_add(batch, &edit, request->value, request->edit == WIDECOL_PREPEND, err);
    edit.subject.schema = present;
    return rc != WIDECOL_OK ? rc : batch_put_cells(batch, &edit.subject, using, err);
}

int edit_resolve(const struct edit *edit, const struct row *row, int64_t now_s,
                 struct buffer *cells, struct arena *arena, struct buffer *out, struct error *err)
{
    const struct operand *operand = &edit->change.operand;
    const struct column *column = operand->column;
    const struct row present = row_column(row, column->id);
    const widecol_value none = widecol_null();
    uint8_t shard[SHARD_BYTES];
    buffer_clear(cells);
    if (edit->kind == EDIT_INCREMENT) {
        const struct cell cell = counter_add(column, &present, edit->change.values->integer, shard);
        buffer_put(cells, &cell, sizeof cell);
    } else if (edit->kind == EDIT_POSITION) {
        const struct cell *cell = cells_element(operand, &present, now_s);
        if (cell == NULL)
            return error_set(err, WIDECOL_INVALID, "column \"%s\": the list has no position %lld",
                             column->name, (long long)operand->element.integer);
        (void)cells_put_element(cells, column, &cell->path, edit->change.values, arena);
    }
    for (uint32_t i = 0; edit->kind == EDIT_REMOVE_VALUES && i < present.cell_count; i++) {
        const struct cell *cell = &present.cells[i];
        if (cell_is_live(cell, now_s) && restriction_holds(&edit->change, &cell->value, false))
            (void)cells_put_element(cells, column, &cell->path, &none, arena);
    }
    subject_put_cells(&edit->subject, cells, &edit->using, out);
    return cells->failed || out->failed ? error_nomem(err) : WIDECOL_OK;
}
