/* scale_test.c - tables and indexes that are large beside the smallest memory budget. */
#include <stdlib.h>
#include <string.h>

#include "suites.h"
#include "support/dice.h"
#include "support/disk.h"
#include "support/script.h"

enum { MAX_ROWS = 120000, MAX_BODY_BYTES = 2000, GRADE_COUNT = 1000 };

/* The rows that the table should have, in the order of a scan. */
static struct expected {
    int64_t token;
    int64_t n;
    int64_t grade; /* Negative once it is deleted. */
} rows[MAX_ROWS];
static int64_t row_count;
static int64_t partition_rows;
static size_t body_bytes;

static widecol_value body_of(int64_t n, uint8_t *room)
{
    dice_fill(&(struct dice){(uint64_t)n}, room, body_bytes);
    return widecol_bytes(room, body_bytes);
}

static int compare_rows(const void *a_row, const void *b_row)
{
    const struct expected *a = a_row;
    const struct expected *b = b_row;
    if (a->token != b->token)
        return a->token < b->token ? -1 : 1;
    return (a->n > b->n) - (a->n < b->n);
}

static void create(int64_t rows_in_each_partition, size_t bytes_in_each_body)
{
    fixture_restart(
        (struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES, .sync_interval_ms = 1000});
    RUN("create big part int key, n int asc, grade int, body blob");
    partition_rows = rows_in_each_partition;
    body_bytes = bytes_in_each_body;
}

static void fill(int64_t count)
{
    widecol_table *table = fixture_table("big");
    row_count = count;
    for (int64_t n = 0; n < count; n++) {
        uint8_t room[MAX_BODY_BYTES];
        rows[n] = (struct expected){0, n, n * 7919 % GRADE_COUNT};
        const widecol_value row[] = {widecol_int(n / partition_rows), widecol_int(n),
                                     widecol_int(rows[n].grade), body_of(n, room)};
        OK(widecol_token(table, row, 1, &rows[n].token));
        OK(widecol_insert(table, row, 4, NULL));
    }
    qsort(rows, (size_t)count, sizeof *rows, compare_rows);
}

/* Leaves stale entries in the index, by deleting some rows and regrading others. */
static void revise(void)
{
    widecol_table *table = fixture_table("big");
    for (int64_t i = 0; i < row_count; i += 37) {
        rows[i].grade = i % 2 ? -1 : (rows[i].grade + 500) % GRADE_COUNT;
        const widecol_value row[] = {widecol_int(rows[i].n / partition_rows),
                                     widecol_int(rows[i].n), widecol_int(rows[i].grade)};
        if (rows[i].grade < 0)
            OK(widecol_delete(table, row, 2, NULL));
        else
            OK(widecol_update(table, row, 3, NULL));
    }
}

/* Runs a query for the rows within both ranges, which names only those that narrow it. */
static void expect(int64_t first_token, int64_t last_token, int64_t low_grade, int64_t high_grade)
{
    widecol_query *query;
    OK(widecol_query_new(fixture_table("big"), &query));
    OK(widecol_query_tokens(query, first_token, last_token));
    const widecol_value low = widecol_int(low_grade), high = widecol_int(high_grade);
    if (low_grade > 0)
        OK(widecol_query_where(query, "grade", low_grade == high_grade ? WIDECOL_EQ : WIDECOL_GE,
                               &low));
    if (high_grade < GRADE_COUNT && high_grade != low_grade)
        OK(widecol_query_where(query, "grade", WIDECOL_LE, &high));
    widecol_cursor *cursor;
    OK(widecol_query_run(query, NULL, &cursor));

    const widecol_value *row;
    for (const struct expected *next = rows; next < rows + row_count; next++) {
        if (next->token < first_token || next->token > last_token || next->grade < low_grade ||
            next->grade > high_grade)
            continue;
        uint8_t room[MAX_BODY_BYTES];
        OK(widecol_cursor_next(cursor, &row));
        REQUIRE(row[0].integer == next->n / partition_rows && row[1].integer == next->n);
        REQUIRE(row[2].integer == next->grade && row[3].size == body_bytes);
        REQUIRE(memcmp(row[3].bytes, body_of(next->n, room).bytes, body_bytes) == 0);
    }
    RETURNS(WIDECOL_DONE, widecol_cursor_next(cursor, &row));
    widecol_cursor_close(cursor);
    widecol_query_free(query);
}

static size_t count_files(const char *suffix)
{
    static struct disk_files list;
    disk_list(suffix, &list);
    return list.count;
}

START_TEST(scans_and_lookups_cross_shards)
{
    create(3, MAX_BODY_BYTES);
    RUN("index big by_grade grade");
    fill(18000);
    revise();
    const int64_t quarter = INT64_C(1) << 62;
    while (fixture_next_stage()) {
        expect(INT64_MIN, INT64_MAX, 0, GRADE_COUNT);
        expect(-quarter - quarter / 16, -quarter - 1, 0, GRADE_COUNT);
        expect(quarter, quarter + quarter / 16, 0, GRADE_COUNT);
        expect(-quarter / 16, quarter / 16, 0, GRADE_COUNT);
        expect(rows[5000].token, rows[5000].token, 0, GRADE_COUNT);
        expect(INT64_MIN, INT64_MAX, 77, 77);
        expect(INT64_MIN, INT64_MAX, 100, 130);
        expect(-quarter / 2, quarter + 1, 100, 130);
    }
    /* A full compaction leaves a file for each shard. */
    ck_assert_uint_eq(count_files(".sst"), 4);
}
END_TEST

START_TEST(an_index_larger_than_its_memory_is_built_in_order)
{
    create(1, 12);
    fill(40000);
    OK(widecol_compact(fx.db));
    RUN("index big by_grade grade");
    RUN("index big by_body body");
    ck_assert_uint_eq(count_files(".tmp"), 0);
    for (int64_t grade = 1; grade < GRADE_COUNT; grade += 111)
        expect(INT64_MIN, INT64_MAX, grade, grade);

    widecol_cursor *cursor;
    OK(script_query(fx.db, NULL, "big where body >= 0x00 order body asc", &cursor));
    uint8_t last[12] = {0};
    const widecol_value *row;
    for (int64_t i = 0; i < row_count; i++) {
        OK(widecol_cursor_next(cursor, &row));
        REQUIRE(memcmp(last, row[3].bytes, sizeof last) < 0);
        REQUIRE(memcmp(body_of(row[1].integer, last).bytes, row[3].bytes, sizeof last) == 0);
    }
    RETURNS(WIDECOL_DONE, widecol_cursor_next(cursor, &row));
}
END_TEST

/* Partitions of this size leave blocks part empty, so the file's rows outrun one bitmap. */
START_TEST(an_index_range_of_many_hits_comes_in_token_order)
{
    create(24, 0);
    fill(MAX_ROWS);
    OK(widecol_compact(fx.db));
    RUN("index big by_grade grade");
    RUN("index big by_body body");
    revise();
    for (int64_t high_grade = 33; high_grade <= 35; high_grade++) /* Around 4096 hits. */
        expect(INT64_MIN, INT64_MAX, 1, high_grade);
    expect(INT64_MIN, INT64_MAX, 1, 90);
    expect(INT64_MIN, INT64_MAX, 300, GRADE_COUNT); /* So many that a scan takes over. */
    OK(widecol_flush(fx.db));
    expect(0, INT64_MAX, 0, 90);
    expect(0, INT64_MAX, 0, 200);
}
END_TEST

static void add_ballast(int64_t mib, int64_t *next_id)
{
    static uint8_t room[50000];
    widecol_table *table = fixture_table("herd");
    for (int64_t i = 0; i < 20 * mib; i++) {
        dice_fill(&(struct dice){(uint64_t)*next_id}, room, sizeof room);
        const widecol_value row[] = {widecol_int((*next_id)++), widecol_bytes(room, sizeof room)};
        OK(widecol_insert(table, row, 2, NULL));
    }
}

/* The two halves of each key lie in files that were cut for different numbers of shards. */
START_TEST(a_view_has_rows_that_were_written_apart_while_shards_split)
{
    enum { HERD_ROWS = 200 };
    create(1, 0);
    RUN("create herd id int key, ballast blob, pen int, tag int");
    int64_t next_id = 1000;
    for (int id = 0; id < HERD_ROWS; id++)
        RUN("update herd %d _ %d", id, id);
    add_ballast(7, &next_id);
    OK(widecol_compact(fx.db));
    add_ballast(3, &next_id);
    OK(widecol_flush(fx.db));
    for (int id = 0; id < HERD_ROWS; id++)
        RUN("update herd %d _ _ %d", id, id);
    add_ballast(24, &next_id);
    RUN("view herd pens pen key, tag asc, id asc");
    ck_assert_uint_eq(script_count("pens"), HERD_ROWS);
}
END_TEST

Suite *scale_suite(void)
{
    Suite *suite = suite_create("scale");
    TCase *tests = fixture_case(suite, "scale");
    tcase_add_test(tests, scans_and_lookups_cross_shards);
    tcase_add_test(tests, an_index_larger_than_its_memory_is_built_in_order);
    tcase_add_test(tests, an_index_range_of_many_hits_comes_in_token_order);
    tcase_add_test(tests, a_view_has_rows_that_were_written_apart_while_shards_split);
    return suite;
}
