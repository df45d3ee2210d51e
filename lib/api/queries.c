/* queries.c - building queries. */
#include "api/handles.h"

static void destroy_query(struct child *child)
{
    query_free(&((widecol_query *)child)->query);
}

int widecol_query_new(widecol_table *table, widecol_query **query)
{
    CLEAR_OUTPUT(query);
    widecol_db *db = db_of(table);
    const int rc = db_check_outputs(db, query != NULL);
    if (rc != WIDECOL_OK)
        return rc;
    *query = child_new(db, sizeof **query, destroy_query);
    if (*query == NULL)
        return error_nomem(&db->error);
    query_init(&(*query)->query, table->schema);
    return WIDECOL_OK;
}

void widecol_query_free(widecol_query *query)
{
    child_free(query);
}

void widecol_query_reset(widecol_query *query)
{
    if (query == NULL)
        return;
    query_reset(&query->query);
    query->failure.status = WIDECOL_OK;
}

static struct error *error_of(widecol_query *query)
{
    return &query->child.db->error;
}

/* A query that lacks a part would give wrong rows, so the first failure stays with it. */
static int remember(widecol_query *query, int rc)
{
    if (unlikely(rc != WIDECOL_OK) && query->failure.status == WIDECOL_OK)
        query->failure = *error_of(query);
    return rc;
}

int widecol_query_key(widecol_query *query, const widecol_value *key, size_t count)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    return remember(query, query_key(&query->query, key, count, error_of(query)));
}

int widecol_query_where(widecol_query *query, const char *column, int comparison,
                        const widecol_value *value)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    return remember(query, query_where(&query->query, column, comparison, value, error_of(query)));
}

int widecol_query_select(widecol_query *query, const char *column, int what)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    return remember(query, query_select(&query->query, column, what, error_of(query)));
}

int widecol_query_order_by(widecol_query *query, const char *column, int direction)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    return remember(query, query_order_by(&query->query, column, direction, error_of(query)));
}

int widecol_query_tokens(widecol_query *query, int64_t first, int64_t last)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    query->query.first_token = first;
    query->query.last_token = last;
    return WIDECOL_OK;
}

int widecol_query_limit(widecol_query *query, uint64_t row_count)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    query->query.limit = row_count;
    return WIDECOL_OK;
}
