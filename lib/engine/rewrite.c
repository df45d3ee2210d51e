#include "engine/rewrite.h"

#include <stdlib.h>

#include "engine/run_writer.h"

struct rewriter {
    struct rewrite *rewrite;
    const struct schema *schema;
    struct purge purge; /* For the present partition. */
    bool has_file;
    int64_t file_end;
    struct sstable_writer file;
    struct run_writer *runs[SECTION_COUNT];
    bool has_rows[SECTION_COUNT]; /* Of the present partition. */
    struct reader reader;
};

/* Finishes the present file, and its indexes, if `rc` is WIDECOL_OK. Otherwise removes it. */
static int end_file(struct rewriter *rewriter, int rc, struct error *err)
{
    if (!rewriter->has_file)
        return rc;
    if (rc != WIDECOL_OK)
        rewriter->file.failure = *err;
    for (size_t section = 0; section < SECTION_COUNT; section++) {
        run_writer_finish(rewriter->runs[section]);
        rewriter->runs[section] = NULL;
    }
    struct rewrite *rewrite = rewriter->rewrite;
    const size_t place = BUFFER_COUNT(&rewrite->outputs, void *);
    rc = sstable_writer_finish_into(&rewriter->file, &rewrite->outputs, err);
    sstable_writer_free(&rewriter->file);
    rewriter->has_file = false;

    const struct schema *schema = rewriter->schema;
    for (uint32_t i = 0; rc == WIDECOL_OK && i < schema->index_count; i++)
        rc = index_write(schema, &schema->indexes[i],
                         BUFFER_ITEMS(&rewrite->outputs, struct sstable *)[place],
                         &rewrite->allowance, &rewrite->outputs, err);
    return rc;
}

static void start_file(struct rewriter *rewriter, int64_t token)
{
    const struct rewrite *rewrite = rewriter->rewrite;
    const uint64_t number = atomic_fetch_add(rewrite->next_file_number, 1);
    sstable_writer_init(&rewriter->file, rewrite->env, file_id_of_sstable(number, 0),
                        rewrite->allowance.memory_bytes,
                        summary_start(rewrite->purge.now_s, rewrite->takes_all));
    rewriter->file.summary.dropped_columns = rewriter->schema->dropped_count;
    rewriter->has_file = true;
    rewriter->file_end = shard_last_token(rewrite->shard_bits, token);
}

static int write_row(struct rewriter *rewriter, enum section section, const struct row *row,
                     struct error *err)
{
    const struct partition_key *partition = &rewriter->reader.pass.partition;
    if (unlikely(!rewriter->has_file))
        start_file(rewriter, partition->token);
    if (unlikely(rewriter->runs[section] == NULL))
        rewriter->runs[section] = run_writer_new(&rewriter->file, rewriter->schema, section,
                                                 &rewriter->schema->layouts[section]);
    if (likely(rewriter->runs[section] != NULL))
        run_writer_add(rewriter->runs[section], partition, !rewriter->has_rows[section], row);
    rewriter->has_rows[section] = true;
    return sstable_writer_status(&rewriter->file, err);
}

static int write_purged(struct rewriter *rewriter, enum section section, struct row *row,
                        struct error *err)
{
    row_purge(row, &rewriter->purge);
    return row->cell_count == 0 ? WIDECOL_OK : write_row(rewriter, section, row, err);
}

static void filter_range(void *context, struct life *life)
{
    struct rewriter *rewriter = context;
    if (!stamp_before(row_deletion(&rewriter->reader.head).stamp, life->stamp) ||
        purge_take(&rewriter->purge, life))
        *life = LIFE_NONE;
}

static int write_boundary(void *context, const struct boundary *boundary, struct error *err)
{
    struct cell deletion = cell_of_deletion(boundary->life);
    const struct row row = {&boundary->bound, &deletion, !life_is_none(&boundary->life)};
    return write_row(context, SECTION_RANGES, &row, err);
}

/* Lowers the purge's limit to the oldest stamp that other files could have in this partition. */
static int limit_purge(struct rewriter *rewriter, int64_t token, struct error *err)
{
    const struct rewrite *rewrite = rewriter->rewrite;
    struct purge *purge = &rewriter->purge;
    purge->below = rewrite->purge.below;
    for (size_t i = 0; i < rewrite->outside_count; i++) {
        const struct sstable *file = rewrite->outside[i];
        if (file->summary.live_until_s <= purge->now_s)
            continue;
        for (size_t j = 0; j < file->run_count && stamp_before(file->summary.oldest, purge->below);
             j++) {
            bool maybe;
            const int rc = run_may_hold(&file->runs[j], token, &maybe, err);
            if (rc != WIDECOL_OK)
                return rc;
            if (maybe)
                purge->below = file->summary.oldest;
        }
    }
    return WIDECOL_OK;
}

static int write_partition(struct rewriter *rewriter, struct error *err)
{
    struct reader *reader = &rewriter->reader;
    const int64_t token = reader->pass.partition.token;
    memset(rewriter->has_rows, 0, sizeof rewriter->has_rows);
    int rc = limit_purge(rewriter, token, err);
    if (token > rewriter->file_end)
        rc = end_file(rewriter, rc, err);
    if (rc == WIDECOL_OK && reader->deletes != NULL)
        rc = deletes_unite(rewriter->schema, reader->deletes, filter_range, write_boundary,
                           rewriter, err);
    const struct slice all = slice_of_prefix(NULL, 0);
    if (rc == WIDECOL_OK)
        rc = reader_seek(reader, &all, false, err);
    while (rc == WIDECOL_OK) {
        struct step step;
        rc = allowance_check(&rewriter->rewrite->allowance, err);
        if (rc == WIDECOL_OK)
            rc = reader_next(reader, 0, 0, &step, err);
        if (rc != WIDECOL_OK || step.kind == STEP_END)
            break;
        rc = write_purged(rewriter, SECTION_ROWS, &step.row, err);
    }
    /* The head goes last, as its deletion must shadow the rows even if it is then purged. */
    return rc != WIDECOL_OK ? rc : write_purged(rewriter, SECTION_HEADS, &reader->head, err);
}

int rewrite_run(struct rewrite *rewrite, struct error *err)
{
    struct rewriter *rewriter = calloc(1, sizeof *rewriter);
    if (rewriter == NULL)
        return error_nomem(err);
    rewriter->rewrite = rewrite;
    rewriter->schema = rewrite->inputs.table->schema;
    rewriter->purge = rewrite->purge;
    reader_start(&rewriter->reader, &rewrite->inputs);

    int rc = reader_scan(&rewriter->reader, INT64_MIN, INT64_MAX, err);
    while (rc == WIDECOL_OK && (rc = reader_next_partition(&rewriter->reader, err)) == WIDECOL_OK)
        rc = write_partition(rewriter, err);
    rc = end_file(rewriter, rc == WIDECOL_DONE ? WIDECOL_OK : rc, err);
    if (rc != WIDECOL_OK)
        files_discard(&rewrite->outputs);
    rewrite->purge.newest = rewriter->purge.newest;
    reader_free(&rewriter->reader);
    free(rewriter);
    return rc;
}
