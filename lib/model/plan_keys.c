/* plan_keys.c - turns restrictions on key columns into partitions and slices. */
#include "base/sort.h"
#include "model/planner.h"

/* Key prefixes of one length, in ascending order of their values. */
struct prefixes {
    const widecol_value *values;
    size_t count;
    uint32_t length;
};

struct slices {
    struct slice *items;
    size_t count;
};

/* Of the equalities and INs from this column with at most so many choices, returns the one that
 * fixes the most columns and then has the fewest choices, or NULL. */
static const struct restriction *find_choices(const struct plan *plan, const struct column *column,
                                              uint32_t max_count)
{
    const struct restriction *best = NULL;
    for (uint32_t i = 0; i < plan->restriction_count; i++) {
        const struct restriction *next = &plan->restrictions[i];
        if (!restriction_is_on(next, column) || next->count > max_count ||
            (next->comparison != WIDECOL_EQ && next->comparison != WIDECOL_IN))
            continue;
        if (best == NULL ||
            (next->width != best->width ? next->width > best->width : next->count < best->count))
            best = next;
    }
    return best;
}

/* Counts the columns of a key that are fixed, from the first `length` on. */
static uint32_t fixed_length(const struct plan *plan, const struct column *columns, uint32_t length,
                             uint32_t key_length, uint32_t max_count)
{
    for (const struct restriction *next;
         length < key_length && (next = find_choices(plan, &columns[length], max_count)) != NULL;)
        length += next->width;
    return length;
}

/* Multiplies the prefixes by the choices for as many of a key's further columns as have some. */
static int extend(struct planner *planner, const struct column *columns, uint32_t key_length,
                  struct prefixes *prefixes, struct error *err)
{
    const struct plan *plan = planner->plan;
    const struct restriction *next;
    while (prefixes->length < key_length &&
           (next = find_choices(plan, &columns[prefixes->length], UINT32_MAX)) != NULL) {
        const size_t count = prefixes->count * next->count;
        const size_t key_count = count * (plan->names_partitions ? plan->partition_count : 1);
        if (key_count > WIDECOL_MAX_CHOICES)
            return error_set(err, WIDECOL_TOO_BIG,
                             "with column \"%s\" the query has %zu choices of key; the limit is %d",
                             next->operand.column->name, key_count, WIDECOL_MAX_CHOICES);
        const uint32_t length = prefixes->length + next->width;
        widecol_value *values = arena_alloc(planner->arena, count * length * sizeof *values);
        if (values == NULL)
            return error_nomem(err);
        for (size_t i = 0; i < count; i++) {
            widecol_value *prefix = values + i * length;
            for (uint32_t j = 0; j < prefixes->length; j++)
                prefix[j] = prefixes->values[i / next->count * prefixes->length + j];
            memcpy(prefix + prefixes->length, next->values + i % next->count * next->width,
                   next->width * sizeof *values);
        }
        *prefixes = (struct prefixes){values, count, length};
        planner->is_sought[next - plan->restrictions] = true;
    }
    return WIDECOL_OK;
}

int plan_partitions(struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;
    const struct layout *layout = &plan->schema->partition;
    if (fixed_length(plan, plan->schema->columns, 0, layout->count, UINT32_MAX) < layout->count)
        return WIDECOL_OK;

    struct prefixes keys = {NULL, 1, 0};
    int rc = extend(planner, plan->schema->columns, layout->count, &keys, err);
    struct partition_key *partitions = arena_alloc(planner->arena, keys.count * sizeof *partitions);
    if (rc == WIDECOL_OK && partitions == NULL)
        rc = error_nomem(err);
    for (size_t i = 0; rc == WIDECOL_OK && i < keys.count; i++)
        rc = schema_make_partition_key(plan->schema, keys.values + i * keys.length, planner->arena,
                                       &partitions[i], err);
    plan->names_partitions = true;
    plan->partitions = partitions;
    plan->partition_count = (uint32_t)keys.count;
    return rc;
}

static int compare_starts(const void *layout, const struct keyed *a, const struct keyed *b)
{
    return position_compare(layout, &((const struct slice *)a->pointer)->start,
                            &((const struct slice *)b->pointer)->start);
}

static bool sort_slices(const struct layout *layout, struct slices *slices, struct arena *arena)
{
    if (slices->count < 2)
        return true;
    struct keyed *order = arena_alloc(arena, 2 * slices->count * sizeof *order);
    struct slice *sorted = arena_alloc(arena, slices->count * sizeof *sorted);
    if (order == NULL || sorted == NULL)
        return false;
    for (size_t i = 0; i < slices->count; i++)
        order[i] = (struct keyed){0, .pointer = &slices->items[i]};
    sort_keyed(order, order + slices->count, slices->count, compare_starts, layout);
    for (size_t i = 0; i < slices->count; i++)
        sorted[i] = *(const struct slice *)order[i].pointer;
    slices->items = sorted;
    return true;
}

/* A tuple is beyond a bound if it has some of its columns, and is beyond it in the next. Where the
 * columns go in different directions, those rows lie apart, so each case is a slice. */
static bool slices_of_range(const struct layout *layout, const struct prefixes *prefixes,
                            const struct restriction *range, struct arena *arena,
                            struct slices *slices)
{
    const int comparison = range->comparison;
    const size_t length = prefixes->length + range->width;
    *slices = (struct slices){
        arena_alloc(arena, prefixes->count * range->width * sizeof(struct slice)), 0};
    widecol_value *values = arena_alloc(arena, prefixes->count * length * sizeof *values);
    if (slices->items == NULL || values == NULL)
        return false;
    for (size_t i = 0; i < prefixes->count; i++, values += length) {
        for (uint32_t j = 0; j < prefixes->length; j++)
            values[j] = prefixes->values[i * prefixes->length + j];
        memcpy(values + prefixes->length, range->values, range->width * sizeof *values);
        for (uint32_t j = 0; j < range->width; j++) {
            const struct range_end open = {0};
            const struct range_end end = {&range->values[j], j + 1 < range->width ||
                                                                 comparison == WIDECOL_LT ||
                                                                 comparison == WIDECOL_GT};
            const bool is_low = comparison == WIDECOL_GT || comparison == WIDECOL_GE;
            if (!slice_of_range(layout, values, prefixes->length + j, is_low ? end : open,
                                is_low ? open : end, arena, &slices->items[slices->count++]))
                return false;
        }
    }
    return sort_slices(layout, slices, arena);
}

static bool intersect(const struct layout *layout, struct slices *slices,
                      const struct slices *other, struct arena *arena)
{
    struct slices both = {arena_alloc(arena, (slices->count + other->count) * sizeof(struct slice)),
                          0};
    for (size_t i = 0, j = 0; both.items != NULL && i < slices->count && j < other->count;) {
        const struct slice *a = &slices->items[i];
        const struct slice *b = &other->items[j];
        const bool a_ends_first = position_compare(layout, &a->end, &b->end) < 0;
        const struct slice common = {position_compare(layout, &a->start, &b->start) < 0 ? b->start
                                                                                        : a->start,
                                     a_ends_first ? a->end : b->end};
        if (!slice_is_empty(layout, &common))
            both.items[both.count++] = common;
        *(a_ends_first ? &i : &j) += 1;
    }
    *slices = both;
    return both.items != NULL;
}

static int slices_of_prefixes(struct planner *planner, const struct column *columns,
                              const struct prefixes *prefixes, struct error *err)
{
    struct plan *plan = planner->plan;
    const struct layout *layout = schema_clustering(plan->schema);
    struct arena *arena = planner->arena;
    struct slices slices = {arena_alloc(arena, prefixes->count * sizeof(struct slice)),
                            prefixes->count};
    bool made = slices.items != NULL;
    for (size_t i = 0; made && i < prefixes->count; i++)
        slices.items[i] =
            slice_of_prefix(prefixes->length == 0 ? NULL : prefixes->values + i * prefixes->length,
                            prefixes->length);
    made = made && sort_slices(layout, &slices, arena);

    size_t work = 0;
    for (uint32_t i = 0; made && prefixes->length < layout->count && i < plan->restriction_count;
         i++) {
        const struct restriction *range = &plan->restrictions[i];
        if (!restriction_is_on(range, &columns[prefixes->length]) ||
            !comparison_is_range(range->comparison))
            continue;
        /* Past this, a further range is cheaper as a filter. */
        work += prefixes->count * range->width;
        if (work > (size_t)4 * WIDECOL_MAX_CHOICES)
            break;
        struct slices allowed;
        made = slices_of_range(layout, prefixes, range, arena, &allowed) &&
               intersect(layout, &slices, &allowed, arena);
        planner->is_sought[i] = true;
    }
    plan->slices = slices.items;
    plan->slice_count = (uint32_t)slices.count;
    return made ? WIDECOL_OK : error_nomem(err);
}

int plan_slices(struct planner *planner, struct error *err)
{
    struct plan *plan = planner->plan;
    const struct layout *layout = schema_clustering(plan->schema);
    const struct column *columns = plan->schema->columns + plan->schema->partition.count;
    const struct column *order_by = plan->bounds.order_by;
    if (order_by != NULL && !plan->by_value) {
        if (order_by < columns || order_by >= columns + layout->count ||
            fixed_length(plan, columns, plan->slices[0].start.count, layout->count, 1) <
                order_by->place)
            return cannot_order(order_by, err);
        plan->reverse = plan->bounds.descending != layout->parts[order_by->place].descending;
    }
    if (plan->restriction_count == 0)
        return WIDECOL_OK;
    struct prefixes prefixes = {plan->slices[0].start.values, 1, plan->slices[0].start.count};
    const int rc = extend(planner, columns, layout->count, &prefixes, err);
    return rc != WIDECOL_OK ? rc : slices_of_prefixes(planner, columns, &prefixes, err);
}
