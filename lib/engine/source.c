#include "engine/source.h"

static widecol_value keep_bound(struct buffer *buffer, const widecol_value *bound)
{
    buffer_clear(buffer);
    buffer_put(buffer, bound->bytes, bound->size);
    return value_of_bytes(WIDECOL_BYTES, buffer->data, buffer->size);
}

static int locate_in_file(struct delete_source *deletes, const widecol_value *bound,
                          struct stretch *stretch, struct error *err)
{
    struct file_source *source = (void *)((char *)deletes - offsetof(struct file_source, deletes));
    struct run_cursor *cursor = &source->cursor;
    const struct position position = {bound, 1, SIDE_AFTER};
    *stretch = (struct stretch){.life = LIFE_NONE};

    int rc = run_find(cursor, &source->pass->partition, &position, true, err);
    if (rc == WIDECOL_OK && cursor->on_row) {
        struct row row;
        rc = run_row(cursor, source->pass->schema, true, &row, err);
        if (rc != WIDECOL_OK)
            return rc;
        stretch->from = keep_bound(&source->from, row.clustering);
        stretch->life = row_deletion(&row);
    }
    if (rc == WIDECOL_OK)
        rc = run_find(cursor, &source->pass->partition, &position, false, err);
    if (rc == WIDECOL_OK && cursor->on_row) {
        const widecol_value *until;
        rc = run_clustering(cursor, &until, err);
        if (rc == WIDECOL_OK)
            stretch->until = keep_bound(&source->until, until);
    }
    return source->from.failed || source->until.failed ? error_nomem(err) : rc;
}

void file_source_start(struct file_source *source, const struct pass *pass, const struct run *run,
                       struct decompressor *decompressor)
{
    source->source.file = &source->cursor;
    source->deletes.locate = locate_in_file;
    source->pass = pass;
    source->in_use = false;
    run_cursor_start(&source->cursor, run, &pass->schema->layouts[run->section], decompressor);
}

void file_source_free(struct file_source *source)
{
    buffer_free(&source->from);
    buffer_free(&source->until);
    run_cursor_free(&source->cursor);
}

/* Sets the head after a move. In a memtable, that goes on past rows that are too new. */
static int arrive(struct source *source, const struct pass *pass, int rc, struct error *err)
{
    source->head = NULL;
    source->unopened = false;
    if (source->file != NULL)
        return rc == WIDECOL_OK && source->file->on_row
                   ? run_clustering(source->file, &source->head, err)
                   : rc;
    struct memtable_source *memtable = (struct memtable_source *)source;
    for (; memtable->rows.depth > 0; tree_step(&memtable->rows, pass->reverse)) {
        const struct row_version *newest = tree_item(&memtable->rows);
        memtable->version = row_version_at(newest, pass->sequence);
        const struct row_version *version = memtable->version != NULL ? memtable->version : newest;
        body_clustering(version->body, version->size, pass->layout->count, memtable->clustering);
        if (memtable->version != NULL)
            source->head = memtable->clustering;
        if (source->head != NULL || pass_is_beyond(pass, memtable->clustering, pass->exit))
            break;
    }
    return WIDECOL_OK;
}

int source_seek(struct source *source, const struct pass *pass, const struct position *position,
                struct error *err)
{
    int rc = WIDECOL_OK;
    if (source->file != NULL) {
        rc = run_find(source->file, &pass->partition, position, pass->reverse, err);
    } else {
        struct memtable_source *memtable = (struct memtable_source *)source;
        const struct row_search search = row_search_for(pass->layout, position);
        if (position->count == 0)
            tree_prefetch_items(&memtable->partition->rows);
        tree_seek(&memtable->partition->rows, &search.key, pass->reverse, &memtable->rows);
    }
    return arrive(source, pass, rc, err);
}

int source_step(struct source *source, const struct pass *pass, unsigned count, struct error *err)
{
    int rc = WIDECOL_OK;
    if (source->file != NULL)
        rc = run_step(source->file, count, pass->reverse, err);
    else
        tree_step(&((struct memtable_source *)source)->rows, pass->reverse);
    return arrive(source, pass, rc, err);
}

int source_skip_deleted(struct source *source, const struct pass *pass, struct stamp deletion,
                        const struct position *limit, struct error *err)
{
    if (source->file != NULL)
        return stamp_before(deletion, source->file->run->file->summary.newest)
                   ? source_step(source, pass, 1, err)
                   : source_seek(source, pass, limit, err);
    tree_step_since(&((struct memtable_source *)source)->rows, pass->reverse, deletion.time_us);
    (void)arrive(source, pass, WIDECOL_OK, err);
    /* Old rows beyond the limit may have been passed over too. */
    if (source->head == NULL || pass_is_beyond(pass, source->head, limit))
        return source_seek(source, pass, limit, err);
    return WIDECOL_OK;
}

int source_read(struct source *source, const struct pass *pass, struct row_pile *pile,
                struct arena *arena, struct error *err)
{
    bool added;
    if (source->file != NULL) {
        struct row row;
        const int rc = run_row(source->file, pass->schema, pass->reverse, &row, err);
        if (rc != WIDECOL_OK)
            return rc;
        added = row_pile_add(pile, pass->schema, &row, arena);
    } else {
        added = row_version_read(((struct memtable_source *)source)->version, pass->schema,
                                 pass->layout, pile, arena);
    }
    return added ? WIDECOL_OK : error_nomem(err);
}
