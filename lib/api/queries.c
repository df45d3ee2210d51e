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

static int where(widecol_query *query, const char *column, const widecol_value *element,
                 enum restriction_use use, int comparison, const widecol_value *value)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    return remember(query, query_where(&query->query, column, element, use, comparison, value,
                                       error_of(query)));
}

/* An element that must be given, but is NULL, is refused as an unset one is. */
static const widecol_value *required(const widecol_value *element)
{
    static const widecol_value unset;
    return element != NULL ? element : &unset;
}

int widecol_query_where(widecol_query *query, const char *column, int comparison,
                        const widecol_value *value)
{
    return where(query, column, NULL, RESTRICTS_COLUMN, comparison, value);
}

int widecol_query_where_element(widecol_query *query, const char *column,
                                const widecol_value *element, int comparison,
                                const widecol_value *value)
{
    return where(query, column, required(element), RESTRICTS_COLUMN, comparison, value);
}

int widecol_query_where_tuple(widecol_query *query, const char *column, int comparison,
                              const widecol_value *value)
{
    return where(query, column, NULL, RESTRICTS_TUPLE, comparison, value);
}

static int add_selector(widecol_query *query, const char *column, const widecol_value *element,
                        int what)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    return remember(query, query_select(&query->query, column, element, what, error_of(query)));
}

int widecol_query_select(widecol_query *query, const char *column, int what)
{
    return add_selector(query, column, NULL, what);
}

int widecol_query_select_element(widecol_query *query, const char *column,
                                 const widecol_value *element, int what)
{
    return add_selector(query, column, required(element), what);
}

int widecol_query_distinct(widecol_query *query)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    query->query.bounds.distinct = true;
    return WIDECOL_OK;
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
    query->query.bounds.first_token = first;
    query->query.bounds.last_token = last;
    return WIDECOL_OK;
}

int widecol_query_limit(widecol_query *query, uint64_t row_count)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    query->query.bounds.limit = row_count;
    return WIDECOL_OK;
}

int widecol_query_partition_limit(widecol_query *query, uint64_t row_count)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    query->query.bounds.partition_limit = row_count;
    return WIDECOL_OK;
}

int widecol_query_page_size(widecol_query *query, uint64_t row_count)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    if (row_count == 0)
        return remember(
            query, error_set(error_of(query), WIDECOL_INVALID, "a page size must be at least 1"));
    query->query.bounds.page_size = row_count;
    return WIDECOL_OK;
}

int widecol_query_resume(widecol_query *query, const void *state, size_t size)
{
    if (query == NULL)
        return WIDECOL_INVALID;
    return remember(query, query_resume(&query->query, state, size, error_of(query)));
}
