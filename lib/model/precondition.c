#include "model/precondition.h"

#include "model/write.h"

static int import_comparison(struct batch *batch, const struct schema *present,
                             const struct condition_request *request,
                             struct precondition *condition, struct error *err)
{
    const struct schema *schema = condition->subject.schema;
    struct operand operand;
    int rc =
        operand_import(schema, request->column, request->element, &batch->scratch, &operand, err);
    if (rc == WIDECOL_OK)
        rc = write_check_column(present, operand.column, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (column_is_key(operand.column))
        return error_set(err, WIDECOL_INVALID, "key column \"%s\" cannot have a condition",
                         operand.column->name);
    if (condition->subject.section == SECTION_HEADS && operand.column->role != WIDECOL_STATIC)
        return error_set(
            err, WIDECOL_INVALID,
            "column \"%s\" is not static, so its condition needs the whole primary key",
            operand.column->name);
    return restriction_import(schema, &operand, request->comparison, request->value,
                              RESTRICTS_WRITE, &batch->scratch, &condition->restriction, err);
}

int write_condition(struct batch *batch, const struct schema *schema, const struct schema *present,
                    const struct condition_request *request, struct error *err)
{
    if (schema->has_counters)
        return error_set(err, WIDECOL_INVALID, "table %s has counters, and takes no conditions",
                         schema->name);
    arena_reset(&batch->scratch);
    struct precondition condition = {.kind = request->kind, .version = request->version};
    int rc = subject_import(schema, request->key, request->count, schema->has_statics,
                            &batch->scratch, &condition.subject, err);
    if (rc == WIDECOL_OK && request->kind == IF_COLUMN)
        rc = import_comparison(batch, present, request, &condition, err);
    if (rc != WIDECOL_OK)
        return rc;
    return batch_add_read(batch, &batch->conditions, &condition, sizeof condition,
                          &condition.subject, &condition.restriction, err);
}

static int report_row(struct batch *batch, const struct schema *schema,
                      const struct whole_row *whole, struct error *err)
{
    struct arena *arena = &batch->found;
    arena_reset(arena);
    widecol_value *values = arena_alloc(arena, schema->column_count * sizeof *values);
    int rc = values == NULL ? error_nomem(err) : WIDECOL_OK;
    for (uint32_t i = 0; rc == WIDECOL_OK && i < schema->column_count; i++) {
        rc = select_value(&schema->all_columns[i], whole, arena, &values[i], err);
        if (rc == WIDECOL_OK)
            rc = value_keep(&values[i], arena)
                     ? select_export(&schema->all_columns[i], &values[i], arena, err)
                     : error_nomem(err);
    }
    batch->found_row = values;
    return rc;
}

int condition_check(struct batch *batch, size_t number, const struct row *head,
                    const struct row *row, int64_t now_s, struct error *err)
{
    const struct precondition *condition =
        &BUFFER_ITEMS(&batch->conditions, struct precondition)[number];
    const struct subject *subject = &condition->subject;
    widecol_value partition[WIDECOL_MAX_KEY_COLUMNS];
    int rc = schema_split_key(subject->schema, &subject->key.partition, partition, err);
    if (rc != WIDECOL_OK)
        return rc;
    const struct whole_row whole = {subject->key.partition.token, partition, head,
                                    row_is_live(row, now_s) ? row : NULL, now_s};
    const bool has_statics = row_is_live(head, now_s);
    const bool is_present = subject->section == SECTION_HEADS ? has_statics : whole.row != NULL;

    bool holds = is_present == (condition->kind == IF_PRESENT);
    arena_reset(&batch->scratch);
    if (condition->kind == IF_UNCHANGED)
        holds = condition->version == (is_present ? select_version(&whole) : 0);
    else if (condition->kind == IF_COLUMN)
        rc = restriction_check(&condition->restriction, &whole, true, &batch->scratch, &holds, err);
    if (rc != WIDECOL_OK || holds)
        return rc;

    batch->failed_condition = number;
    batch->found_row = NULL;
    if (is_present || has_statics)
        rc = report_row(batch, subject->schema, &whole, err);
    batch->has_conflict = rc == WIDECOL_OK;
    if (rc != WIDECOL_OK)
        return rc;
    return error_set(err, WIDECOL_CONFLICT, "condition %zu, on %s.%s, does not hold", number,
                     subject->schema->keyspace, subject->schema->name);
}
