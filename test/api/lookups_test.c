/* lookups_test.c - secondary indexes find what a filtered scan finds. */
#include <stdio.h>
#include <stdlib.h>

#include "suites.h"
#include "support/dice.h"
#include "support/script.h"
#include "support/worker.h"

static void create_pet(void)
{
    RUN("create pet id int key, coat text, age int");
    RUN("index pet by_coat coat");
    RUN("index pet by_age age");
}

START_TEST(lookup_is_in_token_or_value_order)
{
    create_pet();
    for (int id = 0; id <= 5; id++) /* In token order these are 5, 1, 0, 2, 4, 3. */
        RUN("insert pet %d '%s' %d", id, id % 2 == 0 ? "tan" : "grey", id / 2);
    while (fixture_next_stage()) {
        EXPECT("pet where coat = 'grey' select id", "5; 1; 3");
        EXPECT("pet where age >= 1 select id", "5; 2; 4; 3");
        EXPECT("pet where age >= 0 order age asc select id", "1; 0; 2; 3; 5; 4");
        EXPECT("pet where age < 2 order age desc limit 3 select id", "3; 2; 0");
        EXPECT("pet where coat > 'grey' where age > 0 select id", "2; 4");
        EXPECT("pet where coat != 'tan' select id", "5; 1; 3");
        EXPECT("pet where coat = 'ta'", "");
        EXPECT("pet where age != 1 order age asc", "WIDECOL_INVALID");
    }
}
END_TEST

START_TEST(entry_does_not_outlive_its_value)
{
    create_pet();
    RUN("insert pet 1 'grey' @20");
    for (int id = 2; id <= 5; id++)
        RUN("insert pet %d 'tan'", id);
    if (_i == 1)
        OK(widecol_flush(fx.db));
    RUN("insert pet 1 'tan' @10");
    RUN("update pet 2 'tan' ttl 1");
    RUN("update pet 3 null");
    RUN("delete pet 4");
    RUN("update pet 5 'white'");
    fixture_advance(1);
    while (fixture_next_stage()) {
        EXPECT("pet where coat = 'tan' select id", "");
        EXPECT("pet where coat = 'grey' select id", "1");
        EXPECT("pet where coat >= '' order coat asc select coat", "'grey'; 'white'");
    }
}
END_TEST

START_TEST(row_matches_once_with_its_cells_in_different_files)
{
    create_pet();
    const char *const cells[] = {"'tan'", "_ 3", "'tan'", "_ 4"};
    for (size_t i = 0; i < COUNT_OF(cells); i++) {
        OK(widecol_flush(fx.db));
        RUN("update pet 1 %s", cells[i]);
    }
    while (fixture_next_stage()) {
        EXPECT("pet where coat = 'tan' where age = 4", "1 'tan' 4");
        EXPECT("pet where age > 0 order age desc", "1 'tan' 4");
    }
}
END_TEST

START_TEST(limit_counts_the_rows_that_pass_the_filter)
{
    RUN("create pet home int key, id int asc, coat text, age int");
    RUN("index pet by_coat coat");
    OK(widecol_batch_begin(fx.db));
    for (int id = 0; id < 100; id++)
        RUN("insert pet 1 %d 'tan' %d", id, id < 95 ? 1 : 10);
    OK(widecol_batch_commit(fx.db));
    while (fixture_next_stage())
        EXPECT("pet where coat = 'tan' where age > 9 limit 3 select id", "95; 96; 97");
}
END_TEST

START_TEST(dropped_index_leaves_a_filter)
{
    create_pet();
    RUN("insert pet 1 'tan' 3");
    OK(widecol_flush(fx.db));
    OK(widecol_index_drop(fx.db, "ks", "by_age"));
    RUN("insert pet 2 'tan' 2");
    while (fixture_next_stage()) {
        EXPECT("pet where age > 0 select id", "1; 2");
        EXPECT("pet where age > 0 order age asc", "WIDECOL_INVALID");
    }
    RUN("index pet by_age age");
    EXPECT("pet where age > 0 order age asc select id", "2; 1");
}
END_TEST

START_TEST(malformed_indexes_are_refused)
{
    create_pet();
    RUN("create toy id int key, n int asc, colour text");
    REFUSED(WIDECOL_EXISTS, "by_coat", "index toy by_coat colour");
    REFUSED(WIDECOL_EXISTS, "coat", "index pet again coat");
    REFUSED(WIDECOL_NOT_FOUND, "size", "index toy i size");
    REFUSED(WIDECOL_NOT_FOUND, "gone", "index gone i colour");
    REFUSED(WIDECOL_INVALID, "id", "index toy i id");
    REFUSED(WIDECOL_INVALID, "", "index toy by-colour colour");
    FAILS(WIDECOL_NOT_FOUND, "gone", widecol_index_drop(fx.db, "ks", "gone"));
}
END_TEST

enum { HERD_ROWS = 40000, TAG_COUNT = 50 };

/* The table has each tag twice, so that the copy without an index can check the other. */
static void put_tag(widecol_table *herd, int64_t id, int64_t tag)
{
    const widecol_value row[] = {widecol_int(id), widecol_int(tag), widecol_int(tag)};
    OK_ON(NULL, widecol_insert(herd, row, 3, NULL));
}

static void retag_and_look(struct worker *worker)
{
    struct dice *dice = worker->context;
    widecol_table *herd = fixture_table_on(worker->db, "herd");
    for (int i = 0; i < 100; i++) {
        int64_t id = dice_between(dice, 0, 2 * HERD_ROWS);
        put_tag(herd, id, dice_between(dice, 0, TAG_COUNT - 1));
    }
    widecol_table_close(herd);

    widecol_cursor *cursor;
    int status = script_query(worker->db, NULL, "herd where tag = 7 limit 1 select copy", &cursor);
    if (status == WIDECOL_PENDING)
        return;
    OK_ON(worker->db, status);
    char *rows = script_drain(cursor, 0);
    REQUIRE(strcmp(rows, "7") == 0);
    free(rows);
}

START_TEST(index_built_during_writes_misses_none)
{
    fixture_restart(
        (struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES, .sync_interval_ms = 100});
    RUN("create herd id int key, tag int, copy int");
    widecol_table *herd = fixture_table("herd");
    for (int id = 0; id < HERD_ROWS; id++)
        put_tag(herd, id, id % TAG_COUNT);
    struct dice dice = {1};
    struct worker writer = {.round = retag_and_look, .context = &dice};
    worker_start(&writer);
    worker_await(&writer, 5);
    RUN("index herd by_tag tag");
    worker_await(&writer, 5);
    worker_stop(&writer);

    char *scanned = script_read("herd where copy < 5");
    while (fixture_next_stage()) {
        EXPECT("herd where tag < 5", scanned);
        ck_assert_uint_eq(script_count("herd where tag >= 0 order tag asc"), script_count("herd"));
    }
    free(scanned);
}
END_TEST

/* Wants a query's rows, whole and in pages, to be those with the same conditions on "plain". */
static void expect_as_scanned(const char *condition, size_t row_count)
{
    char query[128];
    (void)snprintf(query, sizeof query, "wide where plain %s select id", condition);
    ck_assert_uint_eq(script_count(query), row_count);
    char *rows = script_read(query);
    (void)snprintf(query, sizeof query, "wide where listed %s select id", condition);
    EXPECT_TEXT(script_read(query), rows);

    const char *rest = rows;
    for (struct bookmark bookmark = {0}; !bookmark.ended;) {
        char *page = script_page(query, row_count / 7 + 1, &bookmark);
        REQUIRE(strncmp(rest, page, strlen(page)) == 0);
        rest += strlen(page);
        rest += strspn(rest, "; ");
        free(page);
    }
    REQUIRE(*rest == '\0');
    free(rows);
}

/* The rows lie in a memtable and then in a file or, in the second round, half in each. */
START_TEST(choices_and_wide_ranges_give_the_rows_of_a_scan)
{
    fixture_restart((struct fixture_config){.sync_interval_ms = 1000});
    RUN("create wide id int key, listed int, plain int");
    RUN("index wide by_listed listed");
    widecol_table *table = fixture_table("wide");
    for (int id = 0; id < 20000; id++) {
        const widecol_value row[] = {widecol_int(id), widecol_int(id % 10), widecol_int(id % 10)};
        OK(widecol_insert(table, row, 3, NULL));
        if (_i == 1 && id == 10000)
            OK(widecol_flush(fx.db));
    }
    RUN("batch update wide 0 9 9; update wide 9 0 0; update wide 1 50 50; update wide 2 70 70");
    for (int round = _i; round < 2; round++) {
        expect_as_scanned("in [70 -1 50 60]", 2);
        expect_as_scanned("in [9 0]", 4000);
        expect_as_scanned("in [9 4 0]", 6000); /* One file's hits are marked in a bitmap. */
        expect_as_scanned(">= 6", 8002);
        expect_as_scanned(">= 1", 18000); /* A scan takes over. */
        expect_as_scanned("in [0 1 2 3 4 5 6 7 9]", 17998);
        OK(widecol_flush(fx.db));
    }
}
END_TEST

Suite *lookups_suite(void)
{
    Suite *suite = suite_create("lookups");
    TCase *tests = fixture_case(suite, "lookups");
    tcase_add_test(tests, lookup_is_in_token_or_value_order);
    tcase_add_loop_test(tests, entry_does_not_outlive_its_value, 0, 2);
    tcase_add_test(tests, row_matches_once_with_its_cells_in_different_files);
    tcase_add_test(tests, limit_counts_the_rows_that_pass_the_filter);
    tcase_add_test(tests, dropped_index_leaves_a_filter);
    tcase_add_test(tests, malformed_indexes_are_refused);
    tcase_add_test(tests, index_built_during_writes_misses_none);
    tcase_add_loop_test(tests, choices_and_wide_ranges_give_the_rows_of_a_scan, 0, 2);
    return suite;
}
