#include "db/route.h"

#include <stdlib.h>

#include "model/view_rows.h"

static struct index_scan **scans_of(const struct route *route)
{
    return BUFFER_ITEMS(&route->scans, struct index_scan *);
}

void route_free(struct route *route)
{
    for (size_t i = 0; i < BUFFER_COUNT(&route->scans, void *); i++) {
        index_scan_free(scans_of(route)[i]);
        free(scans_of(route)[i]);
    }
    buffer_free(&route->scans);
    arena_free(&route->terms);
}

static bool has_token(const struct plan *plan, int64_t token)
{
    return token >= plan->bounds.first_token && token <= plan->bounds.last_token;
}

static struct hit hit_of_mark(const struct mark *mark)
{
    return (struct hit){&mark->term, mark->partition, mark->clustering};
}

static int start_scans(struct route *route, const struct lookup *lookups, size_t count,
                       struct error *err)
{
    int rc = WIDECOL_OK;
    route->scan_count = 0;
    for (size_t i = 0; rc == WIDECOL_OK && i < count; i++) {
        struct index_scan *scan = buffer_object(&route->scans, route->scan_count, sizeof *scan);
        rc = scan == NULL ? error_nomem(err)
                          : index_scan_start(scan, route->reader, route->plan, &lookups[i],
                                             route->memory_bytes / count, err);
        route->scan_count += rc == WIDECOL_OK;
        if (rc == WIDECOL_PENDING)
            rc = WIDECOL_OK;
    }
    if (rc != WIDECOL_OK || route->mark == NULL || route->scan_count == 0)
        return rc;
    struct hit target = hit_of_mark(route->mark);
    if (lookups[0].index->names_partitions)
        target.clustering = NULL;
    return index_scan_skip_to(scans_of(route)[0], &target, err);
}

int route_start(struct route *route, const struct plan *plan, struct reader *reader,
                const struct index *view, const struct mark *mark, size_t memory_bytes,
                struct error *err)
{
    route->plan = plan;
    route->reader = reader;
    route->view = view;
    route->memory_bytes = memory_bytes;
    route->mark = mark;
    route->next_unit = mark == NULL ? 0 : mark->unit;
    route->scan_count = 0;
    route->has_reader_open = false;
    if (plan->names_partitions || view != NULL)
        return WIDECOL_OK;
    const int rc = start_scans(route, plan->lookups, plan->lookup_count, err);
    if (rc != WIDECOL_OK || route->scan_count > 0)
        return rc;
    const int64_t first_token = plan->bounds.first_token;
    return reader_scan(reader, mark == NULL ? first_token : MAX(first_token, mark->partition.token),
                       plan->bounds.last_token, err);
}

/* Returns whether any of the stop is left to read, given where it lies as seen from the mark. */
static bool pass_mark(struct route *route, int order)
{
    const struct mark *mark = route->mark;
    if (order > 0)
        route->mark = NULL;
    if (order == 0 && route->stop.place.clustering == NULL)
        route->stop.after = mark->clustering;
    return order > 0 || route->stop.after != NULL;
}

static int next_named(struct route *route, struct error *err)
{
    const struct plan *plan = route->plan;
    struct stop *stop = &route->stop;
    while (route->next_unit < plan->partition_count) {
        stop->unit = route->next_unit++;
        stop->place = (struct hit){NULL, plan->partitions[stop->unit], NULL};
        if ((unlikely(route->mark != NULL) && !pass_mark(route, stop->unit > route->mark->unit)) ||
            !has_token(plan, stop->place.partition.token))
            continue;
        const int rc = reader_open(route->reader, &stop->place.partition, err);
        stop->is_open = !reader_is_empty(route->reader);
        if (rc != WIDECOL_OK || stop->is_open)
            return rc;
        stop->after = NULL;
    }
    return WIDECOL_DONE;
}

static int next_scanned(struct route *route, struct error *err)
{
    struct stop *stop = &route->stop;
    int rc;
    do {
        rc = reader_next_partition(route->reader, err);
        stop->place = (struct hit){NULL, route->reader->pass.partition, NULL};
    } while (rc == WIDECOL_OK && route->mark != NULL &&
             !pass_mark(route, partition_compare(&stop->place.partition, &route->mark->partition)));
    stop->is_open = true;
    return rc;
}

/* Sets *is_common to whether all other scans have the first one's hit. If not, that one skips
 * ahead. */
static int intersect(struct route *route, bool *is_common, struct error *err)
{
    struct index_scan *first = scans_of(route)[0];
    *is_common = true;
    for (size_t i = 1; i < route->scan_count; i++) {
        const int rc = index_scan_skip_to(scans_of(route)[i], &first->hit, err);
        const struct hit *other = index_scan_peek(scans_of(route)[i]);
        if (rc != WIDECOL_OK || other == NULL)
            return rc != WIDECOL_OK ? rc : WIDECOL_DONE;
        if (index_scan_compare(first, other, &first->hit) != 0) {
            *is_common = false;
            return index_scan_skip_to(first, other, err);
        }
    }
    return WIDECOL_OK;
}

/* Whether a hit was all read before the mark. */
static bool is_behind_mark(struct route *route, const struct index_scan *scan)
{
    if (route->mark == NULL)
        return false;
    const struct hit marked = hit_of_mark(route->mark);
    return !pass_mark(route, index_scan_compare(scan, &scan->hit, &marked));
}

static int next_hit(struct route *route, struct error *err)
{
    struct index_scan *scan = scans_of(route)[0];
    struct stop *stop = &route->stop;
    int rc;
    do {
        rc = index_scan_next(scan, err);
        stop->place = scan->hit;
    } while (rc == WIDECOL_OK && is_behind_mark(route, scan));
    if (rc == WIDECOL_OK)
        rc = intersect(route, &stop->is_open, err);
    if (rc != WIDECOL_OK)
        return rc;
    stop->is_open &= route->view != NULL || has_token(route->plan, stop->place.partition.token);
    if (!stop->is_open ||
        (route->has_reader_open &&
         partition_compare(&route->reader->pass.partition, &stop->place.partition) == 0))
        return WIDECOL_OK;
    route->has_reader_open = true;
    return reader_open(route->reader, &stop->place.partition, err);
}

/* A view is read as a range of terms for each slice of each partition, or as one for a scan. */
static int start_view_unit(struct route *route, struct error *err)
{
    const struct plan *plan = route->plan;
    const uint64_t unit_count =
        plan->names_partitions ? (uint64_t)plan->partition_count * plan->slice_count : 1;
    if (route->next_unit >= unit_count)
        return WIDECOL_DONE;
    const uint64_t unit = route->stop.unit = route->next_unit++;
    if (route->mark != NULL && unit > route->mark->unit)
        route->mark = NULL;
    const struct partition_key *partition =
        plan->names_partitions ? &plan->partitions[unit / plan->slice_count] : NULL;
    if (partition != NULL && !has_token(plan, partition->token))
        return WIDECOL_OK;
    const size_t number = unit % plan->slice_count;
    struct lookup lookup = {.index = route->view};
    arena_reset(&route->terms);
    if (!view_term_slice(
            partition, &plan->slices[plan->reverse ? plan->slice_count - 1 - number : number],
            plan->bounds.first_token, plan->bounds.last_token, &route->terms, &lookup.terms))
        return error_nomem(err);
    return start_scans(route, &lookup, 1, err);
}

static int next_in_view(struct route *route, struct error *err)
{
    for (;;) {
        int rc = route->scan_count > 0 ? next_hit(route, err) : WIDECOL_DONE;
        if (rc != WIDECOL_DONE)
            return rc;
        route->scan_count = 0;
        rc = start_view_unit(route, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
}

int route_next(struct route *route, struct error *err)
{
    route->stop.after = NULL;
    if (unlikely(route->view != NULL))
        return next_in_view(route, err);
    if (route->plan->names_partitions)
        return next_named(route, err);
    route->stop.unit = 0;
    return route->scan_count > 0 ? next_hit(route, err) : next_scanned(route, err);
}
