#include "model/query.h"

enum { MAX_TERMS = 4 * WIDECOL_MAX_COLUMNS };

void query_init(struct query *query, struct schema *schema)
{
    *query = (struct query){.schema = schema_retain(schema)};
    query_reset(query);
}

void query_reset(struct query *query)
{
    query->has_key = false;
    buffer_clear(&query->restrictions);
    buffer_clear(&query->selectors);
    buffer_clear(&query->paging_state);
    query->bounds = QUERY_UNBOUNDED;
    arena_reset(&query->arena);
}

void query_free(struct query *query)
{
    schema_release(query->schema);
    buffer_free(&query->restrictions);
    buffer_free(&query->selectors);
    buffer_free(&query->paging_state);
    arena_free(&query->key_arena);
    arena_free(&query->arena);
}

int query_key(struct query *query, const widecol_value *key, size_t count, struct error *err)
{
    struct arena *arena = &query->key_arena;
    arena_reset(arena);
    query->has_key = false;
    const int rc = schema_import_key(query->schema, key, count, arena, &query->key, err);
    if (rc != WIDECOL_OK)
        return rc;
    query->key.clustering = values_keep(query->key.clustering, query->key.clustering_count, arena);
    query->has_key = query->key.clustering != NULL;
    return query->has_key ? WIDECOL_OK : error_nomem(err);
}

static int add_term(struct buffer *terms, const void *term, size_t size, const char *what,
                    struct error *err)
{
    if (terms->size / size >= MAX_TERMS)
        return error_set(err, WIDECOL_TOO_BIG, "a query may have at most %d %s", MAX_TERMS, what);
    buffer_put(terms, term, size);
    return terms->failed ? error_nomem(err) : WIDECOL_OK;
}

int query_where(struct query *query, const char *column_name, const widecol_value *element,
                enum restriction_use use, int comparison, const widecol_value *value,
                struct error *err)
{
    struct operand operand;
    struct restriction restriction;
    int rc = operand_import(query->schema, column_name, element, &query->arena, &operand, err);
    if (rc == WIDECOL_OK)
        rc = restriction_import(query->schema, &operand, comparison, value, use, &query->arena,
                                &restriction, err);
    return rc != WIDECOL_OK ? rc
                            : add_term(&query->restrictions, &restriction, sizeof restriction,
                                       "conditions", err);
}

int query_select(struct query *query, const char *column_name, const widecol_value *element,
                 int what, struct error *err)
{
    struct selector selector = {.what = what};
    if (what < WIDECOL_SELECT_VALUE || what > WIDECOL_SELECT_VERSION)
        return error_set(err, WIDECOL_INVALID, "%d is not something to select", what);
    if (what >= WIDECOL_SELECT_TOKEN && (column_name != NULL || element != NULL))
        return error_set(err, WIDECOL_INVALID, "a token or version is selected without a column");
    if (what < WIDECOL_SELECT_TOKEN) {
        const int rc = operand_import(query->schema, column_name, element, &query->arena,
                                      &selector.operand, err);
        if (rc != WIDECOL_OK)
            return rc;
        if (what != WIDECOL_SELECT_VALUE &&
            (column_is_key(selector.operand.column) || query->schema->has_counters))
            return error_set(err, WIDECOL_INVALID,
                             "column \"%s\": a key or a counter has no write time or TTL",
                             column_name);
    }
    return add_term(&query->selectors, &selector, sizeof selector, "selections", err);
}

int query_order_by(struct query *query, const char *column_name, int direction, struct error *err)
{
    if (direction != WIDECOL_ASCENDING && direction != WIDECOL_DESCENDING)
        return error_set(err, WIDECOL_INVALID, "%d is not a direction to order in", direction);
    query->bounds.descending = direction == WIDECOL_DESCENDING;
    return schema_find_column(query->schema, column_name, &query->bounds.order_by, err);
}

int query_resume(struct query *query, const void *state, size_t size, struct error *err)
{
    if (state == NULL && size > 0)
        return error_set(err, WIDECOL_INVALID, "the paging state is NULL");
    buffer_clear(&query->paging_state);
    buffer_put(&query->paging_state, state, size);
    return query->paging_state.failed ? error_nomem(err) : WIDECOL_OK;
}

bool query_has_only_restrictions(const struct query *query)
{
    const struct query_bounds *bounds = &query->bounds;
    return !query->has_key && query->selectors.size == 0 && query->paging_state.size == 0 &&
           bounds->first_token == INT64_MIN && bounds->last_token == INT64_MAX &&
           bounds->order_by == NULL && !bounds->distinct &&
           (bounds->limit & bounds->partition_limit & bounds->page_size) == UINT64_MAX;
}
