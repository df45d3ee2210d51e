/* trial_coverage.c - shows that the generators reach every feature, with rows to show for it. */
#include <sys/mman.h>

#include "support/fixture.h"
#include "trial.h"

static const char *const features[] = {
    /* Values that were read. */
    "list", "set", "map", "user type", "frozen list", "frozen set", "frozen map",
    "frozen user type", "tuple", "vector", "nested types", "composite partition key",
    "composite clustering key", "counter", "static value", "static row",
    /* Writes. */
    "add", "prepend", "remove", "set an element", "delete an element", "edit with a timestamp",
    "edit with a TTL", "edit past the end", "statics without a clustering key",
    /* Conditions. */
    "if absent holds", "if absent fails", "if present holds", "if present fails",
    "if unchanged holds", "if unchanged fails", "if column holds", "if column fails",
    "if on static values", "if on an element", "if on several tables", "conflict with a row",
    "same version", "new version",
    /* Schema changes. */
    "add a column", "add a column again", "drop a column", "rename a column", "change settings",
    "add a field",
    /* Queries. */
    "=", "!=", "<", "<=", ">", ">=", "in", "contains", "contains key", "filter on an element",
    "several partitions", "several slices", "tuple over mixed order", "select an element",
    "list of write times", "list of TTLs", "partition limit", "distinct", "paging",
    "paging across a reopen",
    /* Indexes. */
    "regular index", "partition key index", "clustering index", "static index", "values index",
    "keys index", "entries index", "several indexes", "order by an index",
    /* Views. */
    "view of a filled table", "drop view", "view keyed by a column",
    "view keyed by several columns", "view keyed by an entry", "view with a filter",
    "view of some columns", "view in a snapshot", "view seek"};

/* One flag a feature. Check runs each seed in a child, so the memory is shared. */
static bool *covered;

void trial_coverage_start(void)
{
    void *shared = mmap(NULL, COUNT_OF(features) * sizeof *covered, PROT_READ | PROT_WRITE,
                        MAP_SHARED | MAP_ANONYMOUS, -1, 0);
    covered = shared == MAP_FAILED ? NULL : shared;
}

void trial_cover(const char *feature, bool happened)
{
    if (!happened)
        return;
    REQUIRE(covered != NULL);
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (strcmp(features[i], feature) == 0) {
            covered[i] = true;
            return;
        }
    }
    fixture_fail(__FILE__, __LINE__, "\"%s\" is not a listed feature", feature);
}

void trial_coverage_check(void)
{
    REQUIRE(covered != NULL);
    size_t missing = 0;
    for (size_t i = 0; i < COUNT_OF(features); i++) {
        if (!covered[i])
            (void)fprintf(stderr, "never exercised: %s\n", features[i]);
        missing += !covered[i];
    }
    REQUIRE(missing == 0);
}

void trial_cover_write(const struct ref_schema *schema, const struct ref_write *write)
{
    static const char *const edits[] = {"", "add", "prepend", "remove"};
    if (write->verb == REF_INSERT || write->verb == REF_UPDATE)
        trial_cover("statics without a clustering key",
                    write->values[schema->key_count - 1].kind == WIDECOL_UNSET);
    else if (write->verb == REF_EDIT)
        trial_cover(edits[write->edit], write->operand.size > 0);
    else if (write->verb == REF_EDIT_ELEMENT)
        trial_cover(write->operand.kind == WIDECOL_NULL ? "delete an element" : "set an element",
                    true);
    if (write->operand.size > 0) {
        trial_cover("edit with a timestamp", write->with.timestamp_us.kind == WIDECOL_INT);
        trial_cover("edit with a TTL", write->with.ttl_s.integer > 0);
    }
}

static void cover_type(const struct ref_column *column)
{
    static const char *const names[][2] = {
        {"frozen list", "list"},           {"frozen set", "set"}, {"frozen map", "map"},
        {"frozen user type", "user type"}, {"tuple", "tuple"},    {"vector", "vector"}};
    const struct ref_type *type = column->type;
    trial_cover("counter", type == &ref_counter);
    trial_cover("static value", column->role == WIDECOL_STATIC);
    if (!ref_is_composite(type))
        return;
    trial_cover(names[type->family - REF_LIST][column->is_multi_cell], true);
    trial_cover("nested types", ref_is_composite(type->parts[0]));
    trial_cover("composite partition key", column->role == WIDECOL_PARTITION_KEY);
    trial_cover("composite clustering key", column->role == WIDECOL_CLUSTERING_ASC);
}

static void cover_value(const struct ref_schema *schema, const struct ref_selector *selector,
                        const widecol_value *value)
{
    if (value->kind == WIDECOL_NULL || selector->what == WIDECOL_SELECT_TOKEN)
        return;
    if (selector->element.kind != WIDECOL_UNSET)
        trial_cover("select an element", true);
    else if (selector->what == WIDECOL_SELECT_VALUE)
        cover_type(&schema->columns[selector->column]);
    else
        trial_cover(selector->what == WIDECOL_SELECT_TTL ? "list of TTLs" : "list of write times",
                    value->size > 1 && value->items[0].kind == WIDECOL_INT);
}

/* Names the kind of index that serves the condition, or returns NULL. */
static const char *index_feature(const struct ref_column *column,
                                 const struct ref_condition *condition)
{
    static const char *const by_role[] = {"regular index", "partition key index",
                                          "clustering index", "clustering index", "static index"};
    const unsigned *ids = column->index_ids;
    int comparison = condition->comparison;
    if (condition->element.kind != WIDECOL_UNSET)
        return comparison == WIDECOL_EQ && ids[WIDECOL_INDEX_ENTRIES] != 0 ? "entries index" : NULL;
    if (comparison == WIDECOL_CONTAINS_KEY)
        return ids[WIDECOL_INDEX_KEYS] != 0 ? "keys index" : NULL;
    if (ids[WIDECOL_INDEX_VALUES] == 0 || comparison == WIDECOL_NE || condition->tuple_size > 0 ||
        column->is_multi_cell != (comparison == WIDECOL_CONTAINS))
        return NULL;
    return column->is_multi_cell ? "values index" : by_role[column->role];
}

static void cover_indexes(const struct ref_schema *schema, const struct ref_query *query)
{
    const struct ref_column *previous = NULL;
    for (size_t i = 0; i < query->condition_count; i++) {
        const struct ref_column *column = &schema->columns[query->conditions[i].column];
        const char *feature = index_feature(column, &query->conditions[i]);
        if (feature == NULL)
            continue;
        trial_cover(feature, true);
        trial_cover("several indexes", previous != NULL && previous != column);
        previous = column;
    }
    trial_cover("order by an index", query->has_order);
}

static void cover_condition(const struct ref_schema *schema, const struct ref_condition *condition,
                            bool is_named)
{
    static const char *const signs[] = {
        "", "=", "!=", "<", "<=", ">", ">=", "in", "contains", "contains key"};
    const struct ref_column *column = &schema->columns[condition->column];
    bool is_slice = is_named && condition->column == schema->partition_count &&
                    condition->column < schema->key_count;
    bool is_range = condition->comparison >= WIDECOL_LT && condition->comparison <= WIDECOL_GE;
    trial_cover(signs[condition->comparison], true);
    trial_cover("filter on an element", condition->element.kind != WIDECOL_UNSET);
    trial_cover("several slices",
                is_slice && condition->comparison == WIDECOL_IN && condition->value.size > 1);
    trial_cover("tuple over mixed order", is_slice && is_range && condition->tuple_size > 1 &&
                                              column[0].role != column[1].role);
}

static void cover_view(const struct trial_subject *subject, bool is_named)
{
    const struct ref_view *view = subject->view;
    size_t extra_count = view->schema.key_count - view->base_key_count;
    for (size_t i = 0; i < view->schema.key_count; i++)
        trial_cover("view keyed by an entry", view->sources[i].element.kind != WIDECOL_UNSET);
    trial_cover("view keyed by a column", extra_count == 1);
    trial_cover("view keyed by several columns", extra_count > 1);
    trial_cover("view with a filter", view->filter.condition_count > 0);
    trial_cover("view of some columns", view->is_partial);
    trial_cover("view in a snapshot", subject->snapshot != NULL);
    trial_cover("view seek", is_named);
}

void trial_cover_query(const struct trial_subject *subject, const struct ref_query *query,
                       const struct ref_result *result)
{
    if (result->row_count == 0)
        return;
    const struct ref_schema *schema = &subject->ref->schema;
    bool is_named = ref_names_partitions(schema, query);
    for (size_t i = 0; i < result->width; i++)
        cover_value(schema, &result->selected[i], &result->values[i]);
    for (size_t i = 0; i < query->condition_count; i++)
        cover_condition(schema, &query->conditions[i], is_named);
    if (!is_named)
        cover_indexes(schema, query);
    if (subject->view != NULL)
        cover_view(subject, is_named);
    trial_cover("static row", result->static_row_count > 0);
    trial_cover("several partitions", is_named && result->partition_count > 1);
    trial_cover("partition limit", query->partition_limit > 0 && result->partition_count > 1);
    trial_cover("distinct", query->distinct && result->partition_count > 1);
}
