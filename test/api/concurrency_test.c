/* concurrency_test.c - many connections on many threads. */
#include <stdio.h>
#include <stdlib.h>

#include "suites.h"
#include "support/bulk.h"
#include "support/script.h"
#include "support/worker.h"

enum { WRITER_COUNT = 3, READER_COUNT = 2, SLOT_COUNT = 8 };

static const struct fixture_config configs[] = {
    {.memory_bytes = SMALL_BUDGET_BYTES},
    {.memory_bytes = SMALL_BUDGET_BYTES, .sync_interval_ms = 10},
    {.in_memory = true},
};

static const char *const halves[] = {"left", "right"};

/* Replaces every slot of both tables, each a partition, with one new mark. */
static void write_mark(struct worker *worker)
{
    widecol_db *db = worker->db;
    int64_t mark = (worker->rounds_done * WRITER_COUNT) + worker->id;
    OK_ON(db, widecol_batch_begin(db));
    for (size_t half = 0; half < 2; half++) {
        widecol_table *table = fixture_table_on(db, halves[half]);
        for (int slot = 0; slot < SLOT_COUNT; slot++) {
            const widecol_value row[] = {widecol_int(slot), widecol_int(mark)};
            OK_ON(db, widecol_delete(table, row, 1, NULL));
            OK_ON(db, widecol_insert(table, row, 2, NULL));
        }
        widecol_table_close(table);
    }
    OK_ON(db, widecol_batch_commit(db));
}

/* Every slot must hold *mark, which the first row sets if it is negative.
 * Returns false if the snapshot was evicted. */
static bool read_marks(widecol_db *db, widecol_snapshot *snapshot, const char *query, int64_t *mark)
{
    widecol_cursor *cursor;
    const widecol_value *row;
    int count = 0;
    int status = script_query(db, snapshot, query, &cursor);
    while (status == WIDECOL_OK && (status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK) {
        if (*mark < 0)
            *mark = row[1].integer;
        REQUIRE(row[1].kind == WIDECOL_INT && row[1].integer == *mark);
        count++;
    }
    if (status != WIDECOL_EVICTED) {
        fixture_check(__FILE__, __LINE__, query, db, status, WIDECOL_DONE, NULL);
        REQUIRE(count == SLOT_COUNT);
    }
    widecol_cursor_close(cursor);
    return status == WIDECOL_DONE;
}

static void check_marks(struct worker *worker)
{
    int64_t mark = -1;
    read_marks(worker->db, NULL, "left", &mark);

    widecol_snapshot *snapshot;
    OK_ON(worker->db, widecol_snapshot_open(worker->db, &snapshot));
    mark = -1;
    if (read_marks(worker->db, snapshot, "left", &mark)) {
        char query[64];
        snprintf(query, sizeof query, "right where mark = %lld", (long long)mark);
        read_marks(worker->db, snapshot, query, &mark);
    }
    widecol_snapshot_close(snapshot);
}

START_TEST(readers_see_batches_whole_through_flush_and_compaction)
{
    fixture_restart(configs[_i]);
    RUN("create left slot int key, mark bigint, gc_grace_seconds 0");
    RUN("create right slot int key, mark bigint");
    RUN("index right by_mark mark");
    struct worker workers[WRITER_COUNT + READER_COUNT] = {0};
    write_mark(&(struct worker){.db = fx.db});
    for (int i = 0; i < WRITER_COUNT + READER_COUNT; i++) {
        workers[i].round = i < WRITER_COUNT ? write_mark : check_marks;
        workers[i].id = i;
        worker_start(&workers[i]);
    }
    for (int round = 0; round < 12; round++) {
        worker_await(&workers[round % COUNT_OF(workers)], 20);
        fixture_advance(1);
        OK(round % 4 == 3 ? widecol_compact(fx.db) : widecol_flush(fx.db));
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        worker_stop(&workers[i]);
    int64_t mark = -1;
    while (fixture_next_stage()) {
        REQUIRE(read_marks(fx.db, NULL, "left", &mark));
        REQUIRE(read_marks(fx.db, NULL, "right", &mark));
    }
}
END_TEST

static void write_and_read_back(struct worker *worker)
{
    widecol_table *table = fixture_table_on(worker->db, "t");
    const widecol_value key[] = {widecol_int(1), widecol_int(worker->rounds_done),
                                 widecol_int(worker->id)};
    const widecol_value *row;
    OK_ON(worker->db, widecol_insert(table, key, 3, NULL));
    OK_ON(worker->db, widecol_get(table, key, 3, &row));
    widecol_table_close(table);
}

START_TEST(writers_to_one_partition_lose_nothing)
{
    fixture_restart(configs[_i]);
    RUN("create t p int key, n bigint asc, writer int asc");
    struct worker workers[8] = {0};
    for (int i = 0; i < 8; i++) {
        workers[i].round = write_and_read_back;
        workers[i].id = i;
        worker_start(&workers[i]);
    }
    worker_await(&workers[0], 50);
    OK(widecol_flush(fx.db));
    int64_t total = 0;
    for (int i = 0; i < 8; i++) {
        worker_stop(&workers[i]);
        total += workers[i].rounds_done;
    }
    while (fixture_next_stage())
        ck_assert_int_eq(script_count("t"), total);
}
END_TEST

static void scan_shared_snapshot(struct worker *worker)
{
    REQUIRE(bulk_scan(worker->db, worker->context, "bulk", 1000, 0) == WIDECOL_DONE);
}

START_TEST(connections_share_a_snapshot)
{
    bulk_create("bulk", "");
    bulk_write(fx.db, "bulk", 0, 1000, 0);
    widecol_snapshot *snapshot;
    OK(widecol_snapshot_open(fx.db, &snapshot));
    struct worker readers[] = {{.round = scan_shared_snapshot, .context = snapshot},
                               {.round = scan_shared_snapshot, .context = snapshot}};
    for (int i = 0; i < 2; i++)
        worker_start(&readers[i]);
    bulk_write(fx.db, "bulk", 0, 4000, 1);
    OK(widecol_compact(fx.db));
    for (int i = 0; i < 2; i++) {
        worker_await(&readers[i], 2);
        worker_stop(&readers[i]);
    }
}
END_TEST

static void use_table_if_present(struct worker *worker)
{
    widecol_table *table;
    const widecol_value row[] = {widecol_int(worker->rounds_done % 100), widecol_int(7)};
    const widecol_value *found;
    int status = widecol_table_open(worker->db, "ks", "t", &table);
    if (status == WIDECOL_OK)
        status = widecol_insert(table, row, 2, NULL);
    if (status == WIDECOL_OK)
        status = widecol_get(table, row, 1, &found);
    if (status == WIDECOL_OK)
        REQUIRE(found[1].integer == 7);
    else if (status != WIDECOL_DONE && status != WIDECOL_NOT_FOUND)
        OK_ON(worker->db, status);
    widecol_table_close(table);
}

START_TEST(schema_changes_while_a_table_is_in_use)
{
    struct worker user = {.round = use_table_if_present};
    worker_start(&user);
    for (int round = 0; round < 10; round++) {
        RUN("create t id int key, v int");
        worker_await(&user, 3);
        RUN("index t by_v v");
        RUN("truncate t");
        worker_await(&user, 3);
        ck_assert_uint_gt(script_count("t where v = 7"), 0);
        RUN("drop t");
    }
    worker_stop(&user);
    fixture_reopen();
    RUN("create t id int key, v int");
    EXPECT("t", "");
}
END_TEST

static void interrupt_fixture(struct worker *worker)
{
    (void)worker;
    widecol_interrupt(fx.db);
}

START_TEST(another_thread_interrupts_a_scan_that_finds_nothing)
{
    bulk_create("bulk", "");
    bulk_write(fx.db, "bulk", 0, 10000, 0);
    struct worker interrupter = {.round = interrupt_fixture};
    worker_start(&interrupter);
    for (bool cancelled = false; !cancelled;) {
        char *rows = script_read("bulk where version = 1");
        cancelled = strcmp(rows, "WIDECOL_CANCELLED") == 0;
        REQUIRE(cancelled || rows[0] == '\0');
        free(rows);
    }
    worker_stop(&interrupter);
    RETURNS(WIDECOL_DONE, bulk_scan(fx.db, NULL, "bulk", 10000, 0));
}
END_TEST

Suite *concurrency_suite(void)
{
    Suite *suite = suite_create("concurrency");
    TCase *tests = fixture_case(suite, "concurrency");
    tcase_add_loop_test(tests, readers_see_batches_whole_through_flush_and_compaction, 0,
                        COUNT_OF(configs));
    tcase_add_loop_test(tests, writers_to_one_partition_lose_nothing, 0, COUNT_OF(configs));
    tcase_add_test(tests, connections_share_a_snapshot);
    tcase_add_test(tests, schema_changes_while_a_table_is_in_use);
    tcase_add_test(tests, another_thread_interrupts_a_scan_that_finds_nothing);
    return suite;
}
