/* trial_write.c - sends the same writes to the library and to the reference. */
#include <stdlib.h>

#include "support/fixture.h"
#include "trial.h"

/* With one more row of the largest size, a batch still fits the smallest budget. */
enum { BATCH_BYTES = 256 * 1024, BATCH_ROWS = 300 };

static size_t estimate_bytes(const struct ref_write *write)
{
    size_t bytes = 128 + write->low.size + write->high.size;
    for (size_t i = 0; i < write->count; i++)
        bytes += 48 + write->values[i].size;
    return bytes;
}

static int call_library(widecol_table *handle, const struct ref_write *write)
{
    const widecol_using *with = &write->with;
    if (with->timestamp_us.kind == WIDECOL_UNSET && with->ttl_s.kind == WIDECOL_UNSET)
        with = NULL;
    switch (write->verb) {
    case REF_INSERT:
        return widecol_insert(handle, write->values, write->count, with);
    case REF_UPDATE:
        return widecol_update(handle, write->values, write->count, with);
    case REF_DELETE:
        return widecol_delete(handle, write->values, write->count, with);
    default:
        return widecol_delete_range(handle, write->values, write->count,
                                    write->low.kind == WIDECOL_UNSET ? NULL : &write->low,
                                    write->high.kind == WIDECOL_UNSET ? NULL : &write->high,
                                    write->flags, with);
    }
}

/* Applies a write to the reference, unless it has no single right outcome. */
static bool admit(struct trial *trial, struct trial_table *table, const struct ref_write *write)
{
    if (ref_is_ambiguous(&table->gen.ref, write, &trial->clock))
        return false;
    trial_trace_write(trial, &table->gen.ref.schema, write);
    ref_apply(&table->gen.ref, write, &trial->clock);
    return true;
}

/* Returns the write's size. */
static size_t write_at_random(struct trial *trial, bool will_commit)
{
    struct trial_table *table = &trial->tables[dice_below(&trial->dice, trial->table_count)];
    struct ref_write write = gen_write(&trial->dice, &table->gen, trial->clock.now_us);
    if (!will_commit || admit(trial, table, &write))
        TRIAL_OK(trial, call_library(table->handle, &write));
    return estimate_bytes(&write);
}

void trial_write(struct trial *trial)
{
    write_at_random(trial, true);
}

static void commit(struct trial *trial)
{
    if (dice_percent(&trial->dice, 70)) {
        trial_trace(trial, "commit");
        TRIAL_OK(trial, widecol_batch_commit(fx.db));
        return;
    }
    uint64_t ticket;
    trial_trace(trial, "submit and await");
    TRIAL_OK(trial, widecol_batch_submit(fx.db, &ticket));
    TRIAL_OK(trial, widecol_batch_await(fx.db, ticket, -1));
}

static void begin(struct trial *trial)
{
    trial_trace(trial, "begin");
    TRIAL_OK(trial, widecol_batch_begin(fx.db));
}

void trial_batch(struct trial *trial)
{
    bool will_commit = dice_percent(&trial->dice, 90);
    size_t count = dice_below(&trial->dice, 30);
    begin(trial);
    for (size_t i = 0, bytes = 0; i < count && bytes < BATCH_BYTES; i++)
        bytes += write_at_random(trial, will_commit);
    if (will_commit) {
        commit(trial);
    } else {
        trial_trace(trial, "abort");
        widecol_batch_abort(fx.db);
    }
}

/* Writes a first part of `writes` in one commit, and returns how many that was. */
static size_t load_some(struct trial *trial, struct trial_table *table, struct ref_write *writes,
                        size_t count, const widecol_using *with)
{
    static widecol_value rows[BATCH_ROWS * REF_MAX_COLUMNS];
    size_t width = table->gen.ref.schema.column_count;
    bool in_one_call = dice_percent(&trial->dice, 50);
    if (!in_one_call)
        begin(trial);
    size_t taken = 0;
    size_t row_count = 0;
    for (size_t bytes = 0; taken < count && taken < BATCH_ROWS && bytes < BATCH_BYTES; taken++) {
        struct ref_write *write = &writes[taken];
        write->with = *with;
        bytes += estimate_bytes(write);
        if (!admit(trial, table, write))
            continue;
        if (in_one_call)
            memcpy(&rows[width * row_count++], write->values, width * sizeof rows[0]);
        else
            TRIAL_OK(trial, call_library(table->handle, write));
    }
    if (!in_one_call) {
        commit(trial);
    } else if (row_count > 0) {
        trial_trace(trial, "(the last %zu rows in one call)", row_count);
        TRIAL_OK(trial, widecol_insert_rows(table->handle, rows, width, row_count, with));
    }
    return taken;
}

void trial_load(struct trial *trial, struct trial_table *table)
{
    bool is_large = table->gen.shape >= GEN_WIDE_PARTITIONS;
    size_t count = 1 + dice_below(&trial->dice, is_large ? 4000 : 200);
    struct ref_write *writes = calloc(count, sizeof *writes);
    REQUIRE(writes != NULL);
    count = gen_load(&trial->dice, &table->gen, writes, count);
    widecol_using with = gen_using(&trial->dice, &table->gen, trial->clock.now_us);
    for (size_t done = 0; done < count;)
        done += load_some(trial, table, writes + done, count - done, &with);
    free(writes);
}
