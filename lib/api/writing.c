/* writing.c - writes and batches. */
#include "api/handles.h"
#include "model/edit.h"
#include "model/precondition.h"
#include "model/write.h"

/* Readies the connection's batch for one more write. Unless `table` is NULL, end_write follows. */
static int begin_write(widecol_table *table, const widecol_using *with, bool deletes,
                       struct using *using)
{
    widecol_db *db = table->child.db;
    if (db_is_inherited(db))
        return db_check(db);
    if (!db->in_batch)
        commit_prepare(db->database, &db->batch);
    else if (unlikely(db->batch_failure.status != WIDECOL_OK))
        return error_copy(&db->error, &db->batch_failure);
    if (unlikely(table->schema->view_id != 0))
        return error_set(&db->error, WIDECOL_INVALID,
                         "view %s cannot be written: write to its table", table->schema->name);
    const int rc = table_check(table);
    return rc != WIDECOL_OK ? rc : using_resolve(table->present, with, deletes, using, &db->error);
}

static int end_write(widecol_db *db, int rc)
{
    if (!db->in_batch)
        return rc != WIDECOL_OK ? rc : commit_run(db->database, &db->batch, &db->error);
    if (unlikely(rc != WIDECOL_OK))
        db->batch_failure = db->error;
    return rc;
}

static int write_rows(widecol_table *table, const widecol_value *rows, size_t width,
                      size_t row_count, bool inserts, const widecol_using *with)
{
    if (table == NULL)
        return WIDECOL_INVALID;
    widecol_db *db = table->child.db;
    struct using using;
    int rc = begin_write(table, with, false, &using);
    for (size_t i = 0; rc == WIDECOL_OK && i < row_count; i++) {
        rc = write_row(&db->batch, table->schema, table->present, i == 0 ? rows : rows + i * width,
                       width, inserts, &using, &db->error);
        if (unlikely(rc != WIDECOL_OK) && row_count > 1)
            error_prefix(&db->error, "row %zu", i);
    }
    return end_write(db, rc);
}

int widecol_insert(widecol_table *table, const widecol_value *row, size_t count,
                   const widecol_using *with)
{
    return write_rows(table, row, count, 1, true, with);
}

int widecol_update(widecol_table *table, const widecol_value *row, size_t count,
                   const widecol_using *with)
{
    return write_rows(table, row, count, 1, false, with);
}

int widecol_insert_rows(widecol_table *table, const widecol_value *rows, size_t width,
                        size_t row_count, const widecol_using *with)
{
    return write_rows(table, rows, width, row_count, true, with);
}

int widecol_delete(widecol_table *table, const widecol_value *key, size_t count,
                   const widecol_using *with)
{
    if (table == NULL)
        return WIDECOL_INVALID;
    widecol_db *db = table->child.db;
    struct using using;
    int rc = begin_write(table, with, true, &using);
    if (rc == WIDECOL_OK)
        rc = write_delete(&db->batch, table->schema, key, count, &using, &db->error);
    return end_write(db, rc);
}

int widecol_delete_range(widecol_table *table, const widecol_value *key, size_t count,
                         const widecol_value *low, const widecol_value *high, uint32_t flags,
                         const widecol_using *with)
{
    if (table == NULL)
        return WIDECOL_INVALID;
    widecol_db *db = table->child.db;
    struct using using;
    int rc = begin_write(table, with, true, &using);
    if (rc == WIDECOL_OK && (flags & ~(uint32_t)(WIDECOL_EXCLUDE_LOW | WIDECOL_EXCLUDE_HIGH)))
        rc = error_set(&db->error, WIDECOL_INVALID, "the range has unknown flags");
    if (rc == WIDECOL_OK)
        rc = write_range_delete(&db->batch, table->schema, key, count,
                                (struct range_end){low, flags & WIDECOL_EXCLUDE_LOW},
                                (struct range_end){high, flags & WIDECOL_EXCLUDE_HIGH}, &using,
                                &db->error);
    return end_write(db, rc);
}

static int write_part(widecol_table *table, const struct edit_request *request,
                      const widecol_using *with)
{
    if (table == NULL)
        return WIDECOL_INVALID;
    widecol_db *db = table->child.db;
    struct using using;
    int rc = begin_write(table, with, false, &using);
    if (rc == WIDECOL_OK)
        rc = write_edit(&db->batch, table->schema, table->present, request, &using, &db->error);
    return end_write(db, rc);
}

int widecol_edit(widecol_table *table, const widecol_value *key, size_t count, const char *column,
                 int edit, const widecol_value *value, const widecol_using *with)
{
    return write_part(table, &(struct edit_request){key, count, column, edit, false, NULL, value},
                      with);
}

int widecol_edit_element(widecol_table *table, const widecol_value *key, size_t count,
                         const char *column, const widecol_value *element,
                         const widecol_value *value, const widecol_using *with)
{
    return write_part(table, &(struct edit_request){key, count, column, 0, true, element, value},
                      with);
}

static int require(widecol_table *table, struct condition_request request)
{
    if (table == NULL)
        return WIDECOL_INVALID;
    widecol_db *db = table->child.db;
    if (!db->in_batch)
        return error_set(&db->error, WIDECOL_INVALID, "a condition needs an open batch");
    struct using using;
    int rc = begin_write(table, NULL, false, &using);
    if (rc == WIDECOL_OK)
        rc = write_condition(&db->batch, table->schema, table->present, &request, &db->error);
    return end_write(db, rc);
}

int widecol_if_absent(widecol_table *table, const widecol_value *key, size_t count)
{
    return require(table, (struct condition_request){IF_ABSENT, key, .count = count});
}

int widecol_if_present(widecol_table *table, const widecol_value *key, size_t count)
{
    return require(table, (struct condition_request){IF_PRESENT, key, .count = count});
}

int widecol_if_unchanged(widecol_table *table, const widecol_value *key, size_t count,
                         int64_t version)
{
    return require(table, (struct condition_request){IF_UNCHANGED, key, count, .version = version});
}

int widecol_if_column(widecol_table *table, const widecol_value *key, size_t count,
                      const char *column, const widecol_value *element, int comparison,
                      const widecol_value *value)
{
    return require(table, (struct condition_request){IF_COLUMN, key, count, 0, column, element,
                                                     comparison, value});
}

int widecol_batch_conflict(widecol_db *db, size_t *condition, const widecol_value **row)
{
    CLEAR_OUTPUT(condition);
    CLEAR_OUTPUT(row);
    const int rc = db_check_outputs(db, condition != NULL && row != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    if (!db->batch.has_conflict)
        return error_set(&db->error, WIDECOL_INVALID, "the last batch had no conflict");
    *condition = db->batch.failed_condition;
    *row = db->batch.found_row;
    return WIDECOL_OK;
}

int widecol_batch_begin(widecol_db *db)
{
    const int rc = db_check(db);
    if (rc != WIDECOL_OK)
        return rc;
    if (db->in_batch)
        return error_set(&db->error, WIDECOL_INVALID, "a batch is already open");
    commit_prepare(db->database, &db->batch);
    db->in_batch = true;
    db->batch_failure.status = WIDECOL_OK;
    return WIDECOL_OK;
}

static int end_batch(widecol_db *db, bool has_outputs)
{
    const int rc = db_check_outputs(db, has_outputs);
    const bool was_open = db != NULL && db->in_batch;
    widecol_batch_abort(db);
    if (rc != WIDECOL_OK)
        return rc;
    if (!was_open)
        return error_set(&db->error, WIDECOL_INVALID, "no batch is open");
    return db->batch_failure.status == WIDECOL_OK ? WIDECOL_OK
                                                  : error_copy(&db->error, &db->batch_failure);
}

int widecol_batch_commit(widecol_db *db)
{
    const int rc = end_batch(db, true);
    return rc != WIDECOL_OK ? rc : commit_run(db->database, &db->batch, &db->error);
}

int widecol_batch_submit(widecol_db *db, uint64_t *ticket)
{
    int rc = end_batch(db, ticket != NULL);
    if (rc == WIDECOL_OK)
        rc = commit_submit(db->database, &db->batch, ticket, &db->error);
    if (rc != WIDECOL_OK)
        CLEAR_OUTPUT(ticket);
    return rc;
}

int widecol_batch_await(widecol_db *db, uint64_t ticket, int64_t timeout_ms)
{
    const int rc = db_check(db);
    return rc != WIDECOL_OK ? rc : commit_await(db->database, ticket, timeout_ms, &db->error);
}

void widecol_batch_abort(widecol_db *db)
{
    if (db != NULL)
        db->in_batch = false;
}
