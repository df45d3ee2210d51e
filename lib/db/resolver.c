#include "db/resolver.h"

#include <stdlib.h>

#include "db/view.h"
#include "model/edit.h"
#include "model/precondition.h"
#include "model/view_rows.h"

/* A stamp that a condition saw moves all later ones if it is at most this far ahead of the time. */
#define FOLLOWED_LEAD_US US_PER_S

/* A row on which a condition saw a stamp far ahead. */
struct raised_row {
    const widecol_value *clustering;
    const struct raised_row *next;
};

/* A partition in which some of the batch's writes must be stamped above the database's latest. */
struct raise {
    uint32_t table_id;
    const struct partition_key *partition;
    struct stamp last;
    const struct raised_row *rows;
    bool has_statics; /* Whether those are among what is ahead. */
    bool has_all;     /* Whether a delete of more than one row is. */
};

/* The database keeps it from one commit to the next, for its memory. */
struct resolver {
    struct stamper stamper;
    struct view view;
    struct reader reader;
    struct buffer record;
    size_t stamped_size; /* How much of the record is done. */

    struct hash_map raises_by_token;
    struct arena raise_arena;

    /* The batch's own mutations, for its later edits to read. It is filled only when one does. */
    struct memtable *overlay;
    size_t overlay_size; /* How much of the record it has. */

    struct buffer cells;
    struct buffer rewritten;
    struct arena scratch;
};

void resolver_free(struct resolver *resolver)
{
    if (resolver == NULL)
        return;
    reader_free(&resolver->reader);
    buffer_free(&resolver->record);
    buffer_free(&resolver->cells);
    buffer_free(&resolver->rewritten);
    arena_free(&resolver->raise_arena);
    arena_free(&resolver->scratch);
    free(resolver);
}

static struct input record_part(const struct resolver *resolver, size_t start, size_t end)
{
    return input_of(resolver->record.data + start, end - start);
}

static int fill_overlay(struct resolver *resolver, struct error *err)
{
    if (resolver->overlay_size == resolver->stamped_size)
        return WIDECOL_OK;
    if (resolver->overlay == NULL)
        resolver->overlay = memtable_new(&resolver->stamper.db->memory);
    struct input in = record_part(resolver, resolver->overlay_size, resolver->stamped_size);
    resolver->overlay_size = resolver->stamped_size;
    int rc = WIDECOL_OK;
    for (struct mutation mutation; rc == WIDECOL_OK && mutation_take(&in, &mutation);) {
        struct schema *schema = catalog_table(resolver->view.catalog, mutation.table_id)->schema;
        struct memtable_part *part =
            resolver->overlay == NULL ? NULL : memtable_part_for(resolver->overlay, schema, 0);
        rc = part == NULL ? error_nomem(err) : memtable_apply(part, schema, &mutation, 0, err);
    }
    return rc;
}

/* Reads a row or a head as the batch has left it so far. The reader then has the head, and the
 * newest range or partition delete over the row. Unless `only` is NULL, other columns may be
 * incomplete. */
static int read_subject(struct resolver *resolver, const struct subject *subject,
                        const struct column *only, struct row *row, struct error *err)
{
    const struct table *table = catalog_table(resolver->view.catalog, subject->schema->id);
    if (table == NULL)
        return table_dropped(subject->schema, err);
    int rc = fill_overlay(resolver, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct reading reading = view_reading(&resolver->view, table, UINT64_MAX);
    if (resolver->overlay != NULL) {
        reading.parts[reading.part_count] =
            memtable_find_part(resolver->overlay, table->schema->id, 0);
        reading.part_count += reading.parts[reading.part_count] != NULL;
    }
    struct reader *reader = &resolver->reader;
    reader_start(reader, &reading);
    rc = reader_open(reader, &subject->key.partition, err);
    *row = (struct row){.clustering = subject->key.clustering};
    reader->deletion = STAMP_MIN;
    if (rc != WIDECOL_OK || subject->section == SECTION_HEADS)
        return rc;

    const struct slice slice = slice_of_prefix(row->clustering, reader->pass.layout->count);
    struct step step = {.kind = STEP_END};
    rc = reader_seek(reader, &slice, false, err);
    if (rc == WIDECOL_OK && only != NULL)
        rc = reader_skip_stale_files(reader, only, err);
    if (rc == WIDECOL_OK)
        rc = reader_find_deletion(reader, row->clustering, err);
    if (rc == WIDECOL_OK)
        rc = reader_next(reader, 0, 0, &step, err);
    if (rc == WIDECOL_OK && step.kind == STEP_ROW)
        *row = step.row;
    return rc;
}

static bool is_same_partition(const void *item, const void *key)
{
    const struct raise *a = item;
    const struct raise *b = key;
    return a->table_id == b->table_id && partition_compare(a->partition, b->partition) == 0;
}

static struct raise *find_raise(const struct resolver *resolver, uint32_t table_id,
                                const struct partition_key *partition)
{
    return hash_map_find(&resolver->raises_by_token, (uint64_t)partition->token, is_same_partition,
                         &(struct raise){.table_id = table_id, .partition = partition});
}

static struct stamp newest_in(const struct row *row, struct stamp newest)
{
    for (uint32_t i = 0; i < row->cell_count; i++)
        newest = stamp_max(newest, row->cells[i].life.stamp);
    return newest;
}

/* Returns NULL if memory runs out. */
static struct raise *raise_for(struct resolver *resolver, const struct subject *subject)
{
    const struct partition_key *partition = &subject->key.partition;
    struct raise *raise = find_raise(resolver, subject->schema->id, partition);
    if (raise != NULL)
        return raise;
    struct arena *arena = &resolver->raise_arena;
    raise = arena_copy(arena, &(struct raise){subject->schema->id, partition, .last = STAMP_MIN},
                       sizeof *raise);
    return raise != NULL && hash_map_add(&resolver->raises_by_token, (uint64_t)partition->token,
                                         raise, arena)
               ? raise
               : NULL;
}

/* Makes the batch's writes win over what a condition saw. A stamp far ahead is followed only where
 * it lies, since one bad timestamp would otherwise taint all later writes. */
static int stamp_above(struct resolver *resolver, const struct subject *subject,
                       const struct row *row, struct error *err)
{
    struct database *db = resolver->stamper.db;
    const struct reader *reader = &resolver->reader;
    const struct stamp of_head = newest_in(&reader->head, STAMP_MIN);
    const struct stamp of_row = newest_in(row, reader->deletion);
    struct stamp seen = stamp_max(of_head, of_row);
    const struct stamp next = stamp_after(db->last_stamp, resolver->stamper.now_us);
    if (stamp_before(seen, next))
        return WIDECOL_OK;
    seen.counter = MIN(seen.counter, COUNTER_LAST);
    if (seen.time_us <= resolver->stamper.now_us + FOLLOWED_LEAD_US) {
        db->last_stamp = seen;
        return WIDECOL_OK;
    }
    if (seen.time_us > INT64_MAX - US_PER_S)
        return error_set(err, WIDECOL_INVALID,
                         "a condition on %s saw a timestamp that leaves none above it",
                         subject->schema->name);

    struct raise *raise = raise_for(resolver, subject);
    if (raise == NULL)
        return error_nomem(err);
    raise->last = stamp_max(raise->last, seen);
    raise->has_statics |= !stamp_before(of_head, next);
    raise->has_all |= !stamp_before(row_deletion(&reader->head).stamp, next);
    if (stamp_before(of_row, next))
        return WIDECOL_OK;
    raise->rows =
        arena_copy(&resolver->raise_arena,
                   &(struct raised_row){subject->key.clustering, raise->rows}, sizeof *raise->rows);
    return raise->rows == NULL ? error_nomem(err) : WIDECOL_OK;
}

/* Whether a mutation is one that must win over what is ahead. */
static bool needs_raise(struct raise *raise, const struct schema *schema,
                        const struct mutation *mutation)
{
    if (mutation->section != SECTION_ROWS) {
        /* The batch's later writes must in turn win over such a delete. */
        raise->has_all |= (mutation->traits & MUTATION_DELETES_ROWS) != 0;
        return raise->has_all || raise->has_statics;
    }
    const struct layout *layout = schema_clustering(schema);
    widecol_value clustering[WIDECOL_MAX_KEY_COLUMNS];
    body_clustering(mutation->body, mutation->body_size, layout->count, clustering);
    const struct raised_row *row = raise->rows;
    while (row != NULL && clustering_compare(layout, row->clustering, clustering) != 0)
        row = row->next;
    return raise->has_all || row != NULL;
}

/* Unless `only` is NULL, a failure reports a row that may be incomplete. */
static int check_condition(struct resolver *resolver, struct batch *batch, size_t number,
                           const struct column *only, struct error *err)
{
    const struct subject *subject =
        &BUFFER_ITEMS(&batch->conditions, struct precondition)[number].subject;
    const struct reader *reader = &resolver->reader;
    struct row row;
    int rc = read_subject(resolver, subject, only, &row, err);
    if (rc == WIDECOL_OK)
        rc = condition_check(batch, number, &reader->head, &row, resolver->stamper.placer.second,
                             err);
    return rc != WIDECOL_OK ? rc : stamp_above(resolver, subject, &row, err);
}

static int check_conditions(struct resolver *resolver, struct batch *batch, struct error *err)
{
    const size_t count = BUFFER_COUNT(&batch->conditions, struct precondition);
    if (count > 0 && batch->has_explicit)
        return error_set(err, WIDECOL_INVALID, "a batch with conditions takes no timestamps");
    int rc = WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < count; i++) {
        const struct column *column =
            BUFFER_ITEMS(&batch->conditions, struct precondition)[i].restriction.operand.column;
        const struct column *only =
            column != NULL && column->role != WIDECOL_STATIC ? column : NULL;
        rc = check_condition(resolver, batch, i, only, err);
        if (rc == WIDECOL_CONFLICT && only != NULL)
            rc = check_condition(resolver, batch, i, NULL, err);
    }
    return rc;
}

/* If the record's last mutation writes part of a view's key, adds the rest of that key to it. */
static int carry_view_keys(struct resolver *resolver, const struct schema *schema,
                           const struct mutation *mutation, struct error *err)
{
    struct arena *arena = &resolver->scratch;
    const int64_t now_s = resolver->stamper.placer.second;
    arena_reset(arena);
    struct row written;
    struct row carried;
    if (!body_row(schema, schema_clustering(schema), mutation->body, mutation->body_size, arena,
                  &written) ||
        !view_key_cells(schema, &written, now_s, arena, &carried))
        return error_nomem(err);
    if (carried.cell_count == 0)
        return WIDECOL_OK;

    const struct subject subject = {
        schema, SECTION_ROWS, {mutation->partition, written.clustering, 0}};
    struct row present = {0};
    const int rc = read_subject(resolver, &subject, NULL, &present, err);
    if (rc != WIDECOL_OK || present.cell_count == 0)
        return rc;
    if (!view_key_cells(schema, &present, now_s, arena, &carried) ||
        !row_merge(schema, &written, &carried, arena))
        return error_nomem(err);
    buffer_trim(&resolver->rewritten, 64 * KIB);
    mutation_put_again(&resolver->rewritten, schema, mutation, &written);
    resolver->record.size = resolver->stamped_size;
    buffer_put(&resolver->record, resolver->rewritten.data, resolver->rewritten.size);
    return resolver->rewritten.failed || resolver->record.failed ? error_nomem(err) : WIDECOL_OK;
}

/* Completes the mutation, if any, that has just been appended to the record. */
static int finish_mutation(struct resolver *resolver, struct error *err)
{
    if (resolver->record.failed)
        return error_nomem(err);
    struct input in = record_part(resolver, resolver->stamped_size, resolver->record.size);
    struct mutation mutation;
    if (!mutation_take(&in, &mutation))
        return WIDECOL_OK;
    struct database *db = resolver->stamper.db;
    int rc = stamper_choose_table(&resolver->stamper, mutation.table_id, err);
    if (rc != WIDECOL_OK)
        return rc;
    struct raise *raise = find_raise(resolver, mutation.table_id, &mutation.partition);
    if (raise != NULL && !needs_raise(raise, db->last_schema, &mutation))
        raise = NULL;
    if (raise != NULL) {
        raise->last = stamp_max(raise->last, db->last_stamp);
        mutation.traits |= MUTATION_RAISED;
        mutation_add_trait(resolver->record.data + resolver->stamped_size, MUTATION_RAISED);
    }
    stamper_stamp(&resolver->stamper, &mutation, raise != NULL ? &raise->last : &db->last_stamp);
    if (mutation.traits & MUTATION_NEW_PATHS)
        rc = stamper_place_cells(&resolver->stamper, &mutation, err);
    if (rc == WIDECOL_OK && db->last_schema->has_spread_views && mutation.section == SECTION_ROWS)
        rc = carry_view_keys(resolver, db->last_schema, &mutation, err);
    resolver->stamped_size = resolver->record.size;
    return rc;
}

static int resolve_edit(struct resolver *resolver, const struct edit *edit, struct error *err)
{
    struct row row;
    int rc = read_subject(resolver, &edit->subject, edit->change.operand.column, &row, err);
    arena_reset(&resolver->scratch);
    if (rc == WIDECOL_OK)
        rc = edit_resolve(edit,
                          edit->subject.section == SECTION_HEADS ? &resolver->reader.head : &row,
                          resolver->stamper.placer.second, &resolver->cells, &resolver->scratch,
                          &resolver->record, err);
    return rc;
}

static int resolve_writes(struct resolver *resolver, const struct batch *batch, struct error *err)
{
    const struct edit *edits = BUFFER_ITEMS(&batch->edits, struct edit);
    const size_t edit_count = BUFFER_COUNT(&batch->edits, struct edit);
    struct input in = batch_of_record(&batch->bytes);
    int rc = WIDECOL_OK;
    for (size_t next_edit = 0; rc == WIDECOL_OK;) {
        const uint8_t *start = in.next;
        struct mutation mutation;
        if (next_edit < edit_count && batch->bytes.data + edits[next_edit].offset == start)
            rc = resolve_edit(resolver, &edits[next_edit++], err);
        else if (mutation_take(&in, &mutation))
            buffer_put(&resolver->record, start, (size_t)(in.next - start));
        else
            break;
        if (rc == WIDECOL_OK)
            rc = finish_mutation(resolver, err);
        if (rc == WIDECOL_OK && resolver->record.size > 2 * batch->max_bytes)
            rc = batch_too_big(batch, err);
    }
    return rc;
}

int resolve(struct database *db, uint64_t sequence, struct batch *batch, struct buffer **record,
            struct error *err)
{
    if (db->resolver == NULL)
        db->resolver = calloc(1, sizeof *db->resolver);
    struct resolver *resolver = db->resolver;
    if (resolver == NULL)
        return error_nomem(err);

    *record = &resolver->record;
    buffer_trim(*record, 256 * KIB);
    if (buffer_extend(*record, RECORD_HEADER_BYTES) == NULL)
        return error_nomem(err);
    resolver->stamped_size = resolver->overlay_size = RECORD_HEADER_BYTES;
    memset(&resolver->raises_by_token, 0, sizeof resolver->raises_by_token);
    arena_reset(&resolver->raise_arena);

    /* The time is read after the view, whose files may have dropped what has expired by then. */
    resolver->view = view_acquire(db);
    resolver->stamper = stamper_start(db, sequence);
    int rc = check_conditions(resolver, batch, err);
    if (rc == WIDECOL_OK)
        rc = resolve_writes(resolver, batch, err);
    view_release(&resolver->view);
    reader_trim(&resolver->reader);
    memtable_release(resolver->overlay);
    resolver->overlay = NULL;
    return rc;
}
