/* trial_write.c - sends the same writes to the library and to the reference. */
#include <stdlib.h>

#include "support/fixture.h"
#include "trial.h"

/* With one more row of the largest size, a batch still fits the smallest budget. */
enum { BATCH_BYTES = 256 * 1024, BATCH_ROWS = 300 };

static size_t value_bytes(const widecol_value *value)
{
    size_t bytes = 48 + value->size;
    bool has_items = value->kind == WIDECOL_LIST || value->kind == WIDECOL_MAP;
    for (size_t i = 0; has_items && i < ref_item_count(value); i++)
        bytes += value_bytes(&value->items[i]);
    return bytes;
}

static size_t estimate_bytes(const struct ref_write *write)
{
    size_t bytes = value_bytes(&write->low) + value_bytes(&write->high) +
                   value_bytes(&write->element) + value_bytes(&write->operand);
    for (size_t i = 0; i < write->count; i++)
        bytes += value_bytes(&write->values[i]);
    return bytes;
}

static int send_write(const struct trial_table *table, const struct ref_write *write)
{
    widecol_table *handle = table->handles.table;
    const char *column = table->gen.ref.schema.columns[write->column].name;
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
    case REF_EDIT:
        return widecol_edit(handle, write->values, write->count, column, write->edit,
                            &write->operand, with);
    case REF_EDIT_ELEMENT:
        return widecol_edit_element(handle, write->values, write->count, column, &write->element,
                                    &write->operand, with);
    default:
        return widecol_delete_range(handle, write->values, write->count,
                                    write->low.kind == WIDECOL_UNSET ? NULL : &write->low,
                                    write->high.kind == WIDECOL_UNSET ? NULL : &write->high,
                                    write->flags, with);
    }
}

static int call_library(struct trial *trial, const struct trial_table *table,
                        const struct ref_write *write)
{
    const struct ref_column *columns = table->gen.ref.schema.columns;
    const void *mark = ref_mark();
    struct ref_write sent = *write;
    for (size_t i = 0; i < write->count; i++)
        sent.values[i] = gen_disguise(&trial->dice, columns[i].type, &write->values[i]);
    if (write->verb == REF_EDIT && write->edit != WIDECOL_REMOVE)
        sent.operand = gen_disguise(&trial->dice, columns[write->column].type, &write->operand);
    int status = send_write(table, &sent);
    ref_release(mark);
    return status;
}

static enum ref_outcome apply(struct trial *trial, struct trial_table *table,
                              const struct ref_write *write)
{
    enum ref_outcome outcome = ref_apply(&table->gen.ref, write, &trial->clock);
    if (outcome == REF_APPLIED) {
        trial_trace_write(trial, &table->gen.ref.schema, write);
        trial_cover_write(&table->gen.ref.schema, write);
    }
    return outcome;
}

void trial_write(struct trial *trial)
{
    struct trial_table *table = trial_any_table(trial);
    struct ref_write write = gen_write(&trial->dice, &table->gen, NULL, trial->clock.now_us);
    enum ref_outcome outcome = apply(trial, table, &write);
    if (outcome == REF_APPLIED) {
        TRIAL_OK(trial, call_library(trial, table, &write));
    } else if (outcome == REF_PAST_THE_END) {
        trial_trace(trial, "(the next is refused)");
        trial_trace_write(trial, &table->gen.ref.schema, &write);
        trial_expect(trial, "an edit past a list's end", call_library(trial, table, &write),
                     WIDECOL_INVALID);
        trial_cover("edit past the end", true);
    }
}

size_t trial_add_write(struct trial *trial, struct trial_table *table,
                       const struct ref_write *write, bool will_commit)
{
    /* An edit by position could give a batch a second reason to fail. */
    bool is_by_position = write->verb == REF_EDIT_ELEMENT &&
                          table->gen.ref.schema.columns[write->column].type->family == REF_LIST;
    if (will_commit ? apply(trial, table, write) == REF_APPLIED : !is_by_position)
        TRIAL_OK(trial, call_library(trial, table, write));
    return estimate_bytes(write);
}

void trial_commit(struct trial *trial)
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

void trial_begin(struct trial *trial)
{
    trial_trace(trial, "begin");
    TRIAL_OK(trial, widecol_batch_begin(fx.db));
}

void trial_batch(struct trial *trial)
{
    bool will_commit = dice_percent(&trial->dice, 90);
    size_t count = dice_below(&trial->dice, 30);
    trial_begin(trial);
    for (size_t i = 0, bytes = 0; i < count && bytes < BATCH_BYTES; i++) {
        struct trial_table *table = trial_any_table(trial);
        struct ref_write write = gen_write(&trial->dice, &table->gen, NULL, trial->clock.now_us);
        bytes += trial_add_write(trial, table, &write, will_commit);
    }
    if (will_commit) {
        trial_commit(trial);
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
    bool in_one_call = !table->gen.ref.schema.has_counters && dice_percent(&trial->dice, 50);
    if (!in_one_call)
        trial_begin(trial);
    size_t taken = 0;
    size_t row_count = 0;
    for (size_t bytes = 0; taken < count && taken < BATCH_ROWS && bytes < BATCH_BYTES; taken++) {
        struct ref_write *write = &writes[taken];
        write->with = *with;
        bytes += estimate_bytes(write);
        if (apply(trial, table, write) != REF_APPLIED)
            continue;
        if (in_one_call)
            memcpy(&rows[width * row_count++], write->values, width * sizeof rows[0]);
        else
            TRIAL_OK(trial, call_library(trial, table, write));
    }
    if (!in_one_call) {
        trial_commit(trial);
    } else if (row_count > 0) {
        trial_trace(trial, "(the last %zu rows in one call)", row_count);
        TRIAL_OK(trial, widecol_insert_rows(table->handles.table, rows, width, row_count, with));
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
