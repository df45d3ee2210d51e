/* reader_merge.c - merges the rows of one partition's sources.
 * A file is opened only when the merge reaches the bounds of its keys, so a read of the newest rows
 * never touches older files. While one file is ahead of all other sources, its rows go out as
 * spans, without being merged or even decoded. */
#include "engine/reader.h"

/* Files are charged for detours in lumps, so that readers rarely write to shared memory. */
enum { DETOUR_LUMP = 61 };

static const struct position *slice_entry(const struct reader *reader)
{
    return reader->pass.reverse ? &reader->slice.end : &reader->slice.start;
}

static int compare_heads(const struct reader *reader, const struct source *a,
                         const struct source *b)
{
    return reader->pass.reverse ? clustering_compare(reader->pass.layout, b->head, a->head)
                                : clustering_compare(reader->pass.layout, a->head, b->head);
}

/* Moves an active source to its place among those after it, or drops it if it has ended. Of equal
 * ones the unopened come first, so that all are open before any is read. */
static inline void settle(struct reader *reader, size_t index)
{
    struct source **active = reader->active;
    struct source *source = active[index];
    for (; index + 1 < reader->active_count; index++) {
        const int order =
            source->head == NULL ? 1 : compare_heads(reader, source, active[index + 1]);
        if (order < 0 || (order == 0 && (source->unopened || !active[index + 1]->unopened)))
            break;
        active[index] = active[index + 1];
    }
    active[index] = source;
    reader->active_count -= source->head == NULL;
}

int reader_seek(struct reader *reader, const struct slice *slice, bool reverse, struct error *err)
{
    struct pass *pass = &reader->pass;
    pass->reverse = reverse;
    reader->slice = *slice;
    pass->exit = reverse ? &reader->slice.start : &reader->slice.end;
    reader->taken_count = 0;
    reader->opened_count = 0;
    reader->has_stretch = reader->deletes == NULL;
    reader->deletion = row_deletion(&reader->head).stamp;
    reader->stretch_end = *reader->pass.exit;

    const size_t count = BUFFER_COUNT(&reader->sources, void *);
    reader->active_count = count;
    for (size_t i = count; i-- > 0;) {
        struct source *source = reader->active[i] =
            BUFFER_ITEMS(&reader->sources, struct source *)[i];
        if (source->file == NULL || count == 1) {
            const int rc = source_seek(source, pass, slice_entry(reader), err);
            if (rc != WIDECOL_OK)
                return rc;
        } else {
            const struct run *run = source->file->run;
            source->unopened = true;
            source->head = reverse ? run->highest : run->lowest;
            if (!pass_is_beyond(pass, reverse ? run->lowest : run->highest, slice_entry(reader)))
                source->head = NULL;
        }
        settle(reader, i);
    }
    return WIDECOL_OK;
}

/* Returns a stamp such that no older cell can change what a row says. */
static struct stamp certain_from(const struct schema *schema, const struct row *row,
                                 const struct column *only)
{
    struct stamp oldest = STAMP_MAX;
    bool always_exists = only != NULL;
    const struct column *end = only != NULL ? only + 1 : schema->columns + schema->column_count;
    for (const struct column *column = only != NULL ? only : schema->columns + schema->key_count;
         column < end; column++) {
        if (column->role == WIDECOL_STATIC)
            continue;
        /* Of a collection, this finds the tombstone that replacing it leaves. An increment needs
         * only the shard that it adds to, and that was written with all earlier commits in view. */
        const struct cell *cell = row_cell(row, column->id);
        if (cell != NULL && only != NULL && column->type->code == TYPE_COUNTER)
            return STAMP_MAX;
        if (cell == NULL || cell_has_path(cell))
            return row_deletion(row).stamp;
        oldest = stamp_min(oldest, cell->life.stamp);
        always_exists |= cell->life.expiry_s == 0;
    }
    if (always_exists)
        return oldest;
    const struct cell *marker = row_cell(row, COLUMN_MARKER);
    return marker == NULL ? row_deletion(row).stamp : stamp_min(oldest, marker->life.stamp);
}

int reader_skip_stale_files(struct reader *reader, const struct column *column, struct error *err)
{
    struct row_pile pile;
    row_pile_start(&pile);
    struct source **active = reader->active;
    size_t file_count = 0;
    for (size_t i = 0; i < reader->active_count; i++)
        file_count += active[i]->unopened;
    arena_reset(&reader->row_arena);
    for (size_t i = 0; file_count > 0 && i < reader->active_count; i++) {
        if (active[i]->file != NULL ||
            pass_is_beyond(&reader->pass, active[i]->head, reader->pass.exit))
            continue;
        const int rc = source_read(active[i], &reader->pass, &pile, &reader->row_arena, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
    struct row row;
    if (pile.count == 0)
        return WIDECOL_OK;
    if (!row_pile_finish(&pile, reader->pass.schema, &reader->row_arena, &row))
        return error_nomem(err);
    const struct stamp certain = certain_from(reader->pass.schema, &row, column);
    size_t kept = 0;
    for (size_t i = 0; i < reader->active_count; i++)
        if (active[i]->file == NULL ||
            !stamp_before(active[i]->file->run->file->summary.newest, certain))
            active[kept++] = active[i];
    reader->active_count = kept;
    return WIDECOL_OK;
}

static int open_first(struct reader *reader, struct error *err)
{
    struct source *source = reader->active[0];
    if (reader->opened_count++ > 0 && !reader->is_scanned &&
        ++reader->detour_count == DETOUR_LUMP) {
        atomic_fetch_add(&source->file->run->file->detours, DETOUR_LUMP);
        reader->detour_count = 0;
    }
    const int rc = source_seek(source, &reader->pass, slice_entry(reader), err);
    settle(reader, 0);
    return rc;
}

/* Moves the sources that gave the last step. It waits until now, because that ends their rows. */
static int leave_step(struct reader *reader, struct error *err)
{
    while (reader->taken_count > 0) {
        struct source *source = reader->active[--reader->taken_count];
        const int rc = reader->was_deleted
                           ? source_skip_deleted(source, &reader->pass, reader->deletion,
                                                 &reader->stretch_end, err)
                           : source_step(source, &reader->pass, reader->taken_rows, err);
        if (unlikely(rc != WIDECOL_OK))
            return rc;
        settle(reader, reader->taken_count);
    }
    return WIDECOL_OK;
}

/* Finds the newest range or partition delete over a row, and how far it reaches in the slice. */
static int find_stretch(struct reader *reader, const widecol_value *clustering, struct error *err)
{
    const struct pass *pass = &reader->pass;
    const struct position row = position_of_row(pass->layout, clustering);
    buffer_clear(&reader->bound);
    bound_put(&reader->bound, &row);
    if (reader->bound.failed)
        return error_nomem(err);
    const widecol_value bound =
        value_of_bytes(WIDECOL_BYTES, reader->bound.data, reader->bound.size);
    struct stretch stretch;
    const int rc = deletes_locate(pass->schema, reader->deletes, &bound, &stretch, err);
    if (rc != WIDECOL_OK)
        return rc;

    reader->has_stretch = true;
    reader->deletion = stamp_max(row_deletion(&reader->head).stamp, stretch.life.stamp);
    reader->stretch_end = *reader->pass.exit;
    const widecol_value *end = pass->reverse ? &stretch.from : &stretch.until;
    if (end->kind == WIDECOL_UNSET)
        return WIDECOL_OK;
    const struct position own = bound_position(pass->layout, end, reader->stretch_values);
    if (own.side == SIDE_AT || pass_is_beyond(pass, clustering, &own))
        return error_set(err, WIDECOL_CORRUPT, "a range delete of %s.%s is malformed",
                         pass->schema->keyspace, pass->schema->name);
    if ((position_compare(pass->layout, &own, &reader->stretch_end) < 0) != pass->reverse)
        reader->stretch_end = own;
    return WIDECOL_OK;
}

int reader_find_deletion(struct reader *reader, const widecol_value *clustering, struct error *err)
{
    return reader->deletes == NULL ? WIDECOL_OK : find_stretch(reader, clustering, err);
}

/* Whether the first source, which no other ties with, can give a span. */
static bool gives_span(const struct reader *reader, int64_t now_s)
{
    const struct run_cursor *cursor = reader->active[0]->file;
    return cursor != NULL && cursor->block.first_expiry_s > now_s &&
           cursor->run->file->summary.dropped_columns == reader->pass.schema->dropped_count &&
           stamp_before(reader->deletion, cursor->run->file->summary.oldest);
}

static int take_span(struct reader *reader, size_t max_span, struct step *step, struct error *err)
{
    const bool reverse = reader->pass.reverse;
    struct run_cursor *cursor = reader->active[0]->file;
    unsigned count = run_rows_at_hand(cursor, reverse);
    const bool dead = (cursor->block.dead >> cursor->row) & 1;
    if (cursor->block.dead != 0) {
        const uint64_t unlike = dead ? ~cursor->block.dead : cursor->block.dead;
        const uint64_t ahead = reverse ? unlike & low_bits(cursor->row) : unlike >> cursor->row;
        if (ahead != 0)
            count = MIN(count, reverse ? cursor->row + 1 - bit_width(ahead) : lowest_bit(ahead));
    }
    if (!dead)
        count = (unsigned)MIN(count, max_span);

    int rc = run_count_until(cursor, &reader->stretch_end, reverse, &count, err);
    if (rc == WIDECOL_OK && reader->active_count > 1) {
        const struct position rival = {reader->active[1]->head, reader->pass.layout->count,
                                       reverse ? SIDE_AFTER : SIDE_BEFORE};
        rc = run_count_until(cursor, &rival, reverse, &count, err);
    }
    step->kind = dead ? STEP_SKIPPED : STEP_SPAN;
    step->count = reader->taken_rows = count;
    step->block = &cursor->block;
    step->first = reverse ? cursor->row + 1 - count : cursor->row;
    reader->was_deleted = false;
    return rc;
}

static int take_row(struct reader *reader, struct step *step, struct error *err)
{
    arena_reset(&reader->row_arena);
    struct row_pile pile;
    row_pile_start(&pile);
    for (size_t i = 0; i < reader->taken_count; i++) {
        const int rc =
            source_read(reader->active[i], &reader->pass, &pile, &reader->row_arena, err);
        if (unlikely(rc != WIDECOL_OK))
            return rc;
    }
    if (!row_pile_finish(&pile, reader->pass.schema, &reader->row_arena, &step->row))
        return error_nomem(err);
    row_shadow(&step->row, reader->deletion);
    step->kind = STEP_ROW;
    step->count = reader->taken_rows = 1;
    reader->was_deleted = step->row.cell_count == 0 && reader->deletion.time_us != INT64_MIN;
    return WIDECOL_OK;
}

int reader_next(struct reader *reader, size_t max_span, int64_t now_s, struct step *step,
                struct error *err)
{
    step->kind = STEP_END;
    int rc = leave_step(reader, err);
    struct source **active = reader->active;
    for (;;) {
        if (rc != WIDECOL_OK || reader->active_count == 0 ||
            pass_is_beyond(&reader->pass, active[0]->head, reader->pass.exit))
            return rc;
        if (!active[0]->unopened)
            break;
        rc = open_first(reader, err);
    }
    if (unlikely(reader->deletes != NULL) &&
        (!reader->has_stretch ||
         pass_is_beyond(&reader->pass, active[0]->head, &reader->stretch_end))) {
        rc = find_stretch(reader, active[0]->head, err);
        if (rc != WIDECOL_OK)
            return rc;
    }

    size_t tied = 1;
    while (tied < reader->active_count && compare_heads(reader, active[0], active[tied]) == 0)
        tied++;
    reader->taken_count = tied;
    if (tied == 1 && max_span > 0 && gives_span(reader, now_s))
        return take_span(reader, max_span, step, err);
    return take_row(reader, step, err);
}
