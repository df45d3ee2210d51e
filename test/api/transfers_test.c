/* transfers_test.c - conditional batches from many threads are serializable. */
#include "suites.h"
#include "support/dice.h"
#include "support/script.h"
#include "support/worker.h"

enum { TELLER_COUNT = 8, AUDITOR_COUNT = 2, ACCOUNT_COUNT = 6, OPENING_BALANCE = 100 };

static const struct fixture_config configs[] = {
    {.memory_bytes = SMALL_BUDGET_BYTES}, {.sync_interval_ms = 10}, {.in_memory = true}};

static _Atomic int64_t transfer_count;

/* Adds to the batch a change of one balance, on condition that it is still as it was read. */
static void adjust(widecol_db *db, widecol_table *account, int64_t id, int64_t amount)
{
    const widecol_value key = widecol_int(id);
    const widecol_value *found;
    OK_ON(db, widecol_get(account, &key, 1, &found));
    const widecol_value row[] = {key, widecol_int(found[1].integer + amount),
                                 widecol_int(found[2].integer + 1)};
    OK_ON(db, widecol_if_column(account, &key, 1, "moves", NULL, WIDECOL_EQ, &found[2]));
    OK_ON(db, widecol_update(account, row, 3, NULL));
}

static void transfer(struct worker *worker)
{
    widecol_db *db = worker->db;
    struct dice dice = {(uint64_t)((worker->rounds_done * TELLER_COUNT) + worker->id)};
    int64_t from = dice_between(&dice, 0, ACCOUNT_COUNT - 1);
    int64_t to = (from + dice_between(&dice, 1, ACCOUNT_COUNT - 1)) % ACCOUNT_COUNT;
    int64_t amount = dice_between(&dice, 1, 50);
    widecol_table *account = fixture_table_on(db, "account");
    OK_ON(db, widecol_batch_begin(db));
    adjust(db, account, from, -amount);
    adjust(db, account, to, amount);
    int status = widecol_batch_commit(db);
    if (status != WIDECOL_CONFLICT) {
        OK_ON(db, status);
        transfer_count++;
    }
    widecol_table_close(account);
}

/* Sums the one column that a query selects from every account. False means it was evicted. */
static bool sum(widecol_db *db, const char *query, int64_t *total)
{
    widecol_cursor *cursor;
    const widecol_value *row;
    int count = 0;
    *total = 0;
    int status = script_query(db, NULL, query, &cursor);
    while (status == WIDECOL_OK && (status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK) {
        *total += row[0].integer;
        count++;
    }
    widecol_cursor_close(cursor);
    REQUIRE(status == WIDECOL_EVICTED || (status == WIDECOL_DONE && count == ACCOUNT_COUNT));
    return status == WIDECOL_DONE;
}

static void audit(struct worker *worker)
{
    static const char *const queries[] = {"account select balance",
                                          "account where id in [0 1 2 3 4 5] select balance"};
    int64_t total;
    if (sum(worker->db, queries[worker->id % 2], &total))
        REQUIRE(total == ACCOUNT_COUNT * OPENING_BALANCE);
}

START_TEST(readers_never_see_a_wrong_total)
{
    fixture_restart(configs[_i]);
    transfer_count = 0;
    RUN("create account id int key, balance bigint, moves bigint");
    for (int id = 0; id < ACCOUNT_COUNT; id++)
        RUN("insert account %d %d 0", id, OPENING_BALANCE);
    struct worker workers[TELLER_COUNT + AUDITOR_COUNT] = {0};
    for (int i = 0; i < TELLER_COUNT + AUDITOR_COUNT; i++) {
        workers[i].round = i < TELLER_COUNT ? transfer : audit;
        workers[i].id = i;
        worker_start(&workers[i]);
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++) {
        worker_await(&workers[i], 10);
        OK(i % 4 == 3 ? widecol_compact(fx.db) : widecol_flush(fx.db));
    }
    for (size_t i = 0; i < COUNT_OF(workers); i++)
        worker_stop(&workers[i]);
    ck_assert_int_gt(transfer_count, 0);
    while (fixture_next_stage()) {
        int64_t total;
        REQUIRE(sum(fx.db, "account select balance", &total));
        ck_assert_int_eq(total, ACCOUNT_COUNT * OPENING_BALANCE);
        REQUIRE(sum(fx.db, "account select moves", &total));
        ck_assert_int_eq(total, 2 * transfer_count);
    }
}
END_TEST

Suite *transfers_suite(void)
{
    Suite *suite = suite_create("transfers");
    TCase *tests = fixture_case(suite, "transfers");
    tcase_add_loop_test(tests, readers_never_see_a_wrong_total, 0, COUNT_OF(configs));
    return suite;
}
