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
    query->first_token = INT64_MIN;
    query->last_token = INT64_MAX;
    query->order_by = NULL;
    query->limit = UINT64_MAX;
    arena_reset(&query->arena);
}

void query_free(struct query *query)
{
    schema_release(query->schema);
    buffer_free(&query->restrictions);
    buffer_free(&query->selectors);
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

int query_where(struct query *query, const char *column_name, int comparison,
                const widecol_value *value, struct error *err)
{
    struct restriction restriction = {.comparison = comparison};
    int rc = schema_find_column(query->schema, column_name, &restriction.column, err);
    if (rc != WIDECOL_OK)
        return rc;
    const struct column *column = restriction.column;
    if (comparison < WIDECOL_EQ || comparison > WIDECOL_GE)
        return error_set(err, WIDECOL_INVALID, "column \"%s\": %d is not a comparison",
                         column->name, comparison);
    if (!column->type->ordered && comparison != WIDECOL_EQ && comparison != WIDECOL_NE)
        return error_set(err, WIDECOL_INVALID, "column \"%s\": a %s has no order", column->name,
                         column->type->name);
    if (value == NULL)
        return error_set(err, WIDECOL_INVALID, "column \"%s\": the value is NULL", column->name);
    rc = column_import(column, value, &query->arena, &restriction.value, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (!value_keep(&restriction.value, &query->arena))
        return error_nomem(err);
    return add_term(&query->restrictions, &restriction, sizeof restriction, "conditions", err);
}

int query_select(struct query *query, const char *column_name, int what, struct error *err)
{
    struct selector selector = {.what = what};
    if (what < WIDECOL_SELECT_VALUE || what > WIDECOL_SELECT_TOKEN)
        return error_set(err, WIDECOL_INVALID, "%d is not something to select", what);
    if (what == WIDECOL_SELECT_TOKEN && column_name != NULL)
        return error_set(err, WIDECOL_INVALID, "the token is selected without a column");
    if (what != WIDECOL_SELECT_TOKEN) {
        const int rc = schema_find_column(query->schema, column_name, &selector.column, err);
        if (rc != WIDECOL_OK)
            return rc;
        if (what != WIDECOL_SELECT_VALUE && column_is_key(selector.column))
            return error_set(err, WIDECOL_INVALID, "key column \"%s\" has no write time or TTL",
                             column_name);
    }
    return add_term(&query->selectors, &selector, sizeof selector, "selections", err);
}

int query_order_by(struct query *query, const char *column_name, int direction, struct error *err)
{
    if (direction != WIDECOL_ASCENDING && direction != WIDECOL_DESCENDING)
        return error_set(err, WIDECOL_INVALID, "%d is not a direction to order in", direction);
    query->descending = direction == WIDECOL_DESCENDING;
    return schema_find_column(query->schema, column_name, &query->order_by, err);
}

bool restriction_holds(const struct restriction *restriction, const widecol_value *value)
{
    if (value->kind == WIDECOL_NULL)
        return false;
    const int order = type_compare(restriction->column->type, value, &restriction->value);
    switch (restriction->comparison) {
    case WIDECOL_EQ:
        return order == 0;
    case WIDECOL_NE:
        return order != 0;
    case WIDECOL_LT:
        return order < 0;
    case WIDECOL_LE:
        return order <= 0;
    case WIDECOL_GT:
        return order > 0;
    default:
        return order >= 0;
    }
}
