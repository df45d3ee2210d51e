/* misuse_test.c - bad arguments and limits give a status and a message, and lose nothing. */
#include <stdio.h>

#include "suites.h"
#include "support/script.h"

#define INVALID(call) RETURNS(WIDECOL_INVALID, call)

static widecol_table *make_feed(void)
{
    RUN("create feed who int key, seq int asc, note text");
    RUN("insert feed 1 1 'kept'");
    return fixture_table("feed");
}

static void expect_feed_unchanged(void)
{
    while (fixture_next_stage())
        EXPECT("feed", "1 1 'kept'");
}

START_TEST(statuses_and_version_have_names)
{
    ck_assert_str_eq(widecol_version(), WIDECOL_VERSION);
    ck_assert_str_eq(widecol_status_name(WIDECOL_OK), "WIDECOL_OK");
    ck_assert_str_eq(widecol_status_name(WIDECOL_EVICTED), "WIDECOL_EVICTED");
    ck_assert_str_eq(widecol_status_name(WIDECOL_CONFLICT), "WIDECOL_CONFLICT");
    ck_assert_ptr_nonnull(widecol_status_name(-1));
    ck_assert_ptr_nonnull(widecol_status_name(1000));
    ck_assert_ptr_nonnull(widecol_errmsg(NULL));
}
END_TEST

START_TEST(null_database_is_refused)
{
    const widecol_column id = {"id", "int", WIDECOL_PARTITION_KEY};
    const char *const *names;
    size_t count;
    uint64_t ticket;
    widecol_db *db;
    widecol_table *table;
    widecol_snapshot *snapshot;
    INVALID(widecol_options_set(NULL, WIDECOL_OPTION_CREATE, 1));
    INVALID(widecol_connect(NULL, &db));
    INVALID(widecol_keyspace_create(NULL, "ks"));
    INVALID(widecol_keyspace_drop(NULL, "ks"));
    INVALID(widecol_keyspace_list(NULL, &names, &count));
    INVALID(widecol_table_create(NULL, "ks", "t", &id, 1, NULL, 0));
    INVALID(widecol_table_drop(NULL, "ks", "t"));
    INVALID(widecol_table_truncate(NULL, "ks", "t"));
    INVALID(widecol_table_list(NULL, "ks", &names, &count));
    INVALID(widecol_table_open(NULL, "ks", "t", &table));
    INVALID(widecol_index_create(NULL, "ks", "t", "i", "v", WIDECOL_INDEX_VALUES));
    INVALID(widecol_index_drop(NULL, "ks", "i"));
    const widecol_field field = {"f", "int"};
    const widecol_field *fields;
    const widecol_value *row;
    INVALID(widecol_type_create(NULL, "ks", "u", &field, 1));
    INVALID(widecol_type_add_field(NULL, "ks", "u", &field));
    INVALID(widecol_type_rename_field(NULL, "ks", "u", "f", "g"));
    INVALID(widecol_type_drop(NULL, "ks", "u"));
    INVALID(widecol_type_list(NULL, "ks", &names, &count));
    INVALID(widecol_type_fields(NULL, "ks", "u", &fields, &count));
    INVALID(widecol_column_add(NULL, "ks", "t", &id));
    INVALID(widecol_column_drop(NULL, "ks", "t", "v"));
    INVALID(widecol_column_rename(NULL, "ks", "t", "id", "k"));
    INVALID(widecol_table_configure(NULL, "ks", "t", NULL, 0));
    INVALID(widecol_view_list(NULL, "ks", &names, &count));
    INVALID(widecol_view_drop(NULL, "ks", "v"));
    INVALID(widecol_batch_conflict(NULL, &count, &row));
    INVALID(widecol_batch_begin(NULL));
    INVALID(widecol_batch_commit(NULL));
    INVALID(widecol_batch_submit(NULL, &ticket));
    INVALID(widecol_batch_await(NULL, 1, 0));
    INVALID(widecol_snapshot_open(NULL, &snapshot));
    INVALID(widecol_flush(NULL));
    INVALID(widecol_compact(NULL));
    INVALID(widecol_settle(NULL));
}
END_TEST

START_TEST(null_table_query_or_cursor_is_refused)
{
    const widecol_value one = widecol_int(1);
    const widecol_value *row;
    const widecol_column *columns;
    const widecol_setting *settings;
    const widecol_index *indexes;
    size_t count;
    int64_t token;
    widecol_query *query;
    widecol_cursor *cursor;
    INVALID(widecol_table_columns(NULL, &columns, &count));
    INVALID(widecol_table_settings(NULL, &settings, &count));
    INVALID(widecol_table_indexes(NULL, &indexes, &count));
    INVALID(widecol_insert(NULL, &one, 1, NULL));
    INVALID(widecol_update(NULL, &one, 1, NULL));
    INVALID(widecol_insert_rows(NULL, &one, 1, 1, NULL));
    INVALID(widecol_delete(NULL, &one, 1, NULL));
    INVALID(widecol_delete_range(NULL, &one, 1, &one, &one, 0, NULL));
    INVALID(widecol_get(NULL, &one, 1, &row));
    INVALID(widecol_token(NULL, &one, 1, &token));
    INVALID(widecol_query_new(NULL, &query));
    INVALID(widecol_query_key(NULL, &one, 1));
    INVALID(widecol_query_where(NULL, "v", WIDECOL_EQ, &one));
    INVALID(widecol_query_tokens(NULL, 0, 1));
    INVALID(widecol_query_select(NULL, "v", WIDECOL_SELECT_VALUE));
    INVALID(widecol_query_order_by(NULL, "v", WIDECOL_ASCENDING));
    INVALID(widecol_query_limit(NULL, 1));
    INVALID(widecol_query_run(NULL, NULL, &cursor));
    const void *state;
    const widecol_view_column id = {.name = "id", .role = WIDECOL_PARTITION_KEY};
    INVALID(widecol_edit(NULL, &one, 1, "v", WIDECOL_ADD, &one, NULL));
    INVALID(widecol_edit_element(NULL, &one, 1, "v", &one, &one, NULL));
    INVALID(widecol_if_absent(NULL, &one, 1));
    INVALID(widecol_if_present(NULL, &one, 1));
    INVALID(widecol_if_unchanged(NULL, &one, 1, 0));
    INVALID(widecol_if_column(NULL, &one, 1, "v", NULL, WIDECOL_EQ, &one));
    INVALID(widecol_query_where_element(NULL, "v", &one, WIDECOL_EQ, &one));
    INVALID(widecol_query_where_tuple(NULL, "v", WIDECOL_EQ, &one));
    INVALID(widecol_query_select_element(NULL, "v", &one, WIDECOL_SELECT_VALUE));
    INVALID(widecol_query_distinct(NULL));
    INVALID(widecol_query_partition_limit(NULL, 1));
    INVALID(widecol_query_page_size(NULL, 1));
    INVALID(widecol_query_resume(NULL, "", 0));
    INVALID(widecol_view_create(NULL, "v", &id, 1));
    INVALID(widecol_cursor_paging_state(NULL, &state, &count));
    INVALID(widecol_cursor_next(NULL, &row));
    INVALID(widecol_cursor_fetch(NULL, 1, &row, &count));
}
END_TEST

START_TEST(calls_without_a_status_accept_null)
{
    widecol_options_free(NULL);
    widecol_table_close(NULL);
    widecol_batch_abort(NULL);
    widecol_query_reset(NULL);
    widecol_query_free(NULL);
    widecol_cursor_close(NULL);
    widecol_snapshot_close(NULL);
    widecol_interrupt(NULL);
    ck_assert_uint_eq(widecol_cursor_width(NULL), 0);
    OK(widecol_close(NULL));
}
END_TEST

START_TEST(null_pointers_are_refused)
{
    widecol_table *feed = make_feed();
    widecol_value row[] = {widecol_int(1), widecol_int(1), widecol_bytes(NULL, 3)};
    const widecol_column unnamed = {NULL, "int", WIDECOL_PARTITION_KEY};
    const widecol_column untyped = {"id", NULL, WIDECOL_PARTITION_KEY};
    const widecol_value *found;
    widecol_query *query;
    INVALID(widecol_options_new(NULL));
    INVALID(widecol_open(":memory:", NULL, NULL));
    INVALID(widecol_connect(fx.db, NULL));
    INVALID(widecol_keyspace_create(fx.db, NULL));
    INVALID(widecol_keyspace_list(fx.db, NULL, NULL));
    INVALID(widecol_table_create(fx.db, "ks", "t", NULL, 1, NULL, 0));
    INVALID(widecol_table_create(fx.db, "ks", "t", &unnamed, 1, NULL, 0));
    INVALID(widecol_table_create(fx.db, "ks", "t", &untyped, 1, NULL, 0));
    INVALID(widecol_table_drop(fx.db, "ks", NULL));
    INVALID(widecol_table_open(fx.db, "ks", "feed", NULL));
    INVALID(widecol_table_columns(feed, NULL, NULL));
    INVALID(widecol_index_create(fx.db, "ks", "feed", "by_note", NULL, WIDECOL_INDEX_VALUES));
    INVALID(widecol_type_create(fx.db, "ks", "u", NULL, 1));
    INVALID(widecol_column_add(fx.db, "ks", "feed", NULL));
    INVALID(widecol_column_drop(fx.db, "ks", "feed", NULL));
    INVALID(widecol_column_rename(fx.db, "ks", "feed", "seq", NULL));
    INVALID(widecol_table_configure(fx.db, "ks", "feed", NULL, 1));
    INVALID(widecol_edit(feed, row, 2, NULL, WIDECOL_ADD, row, NULL));
    INVALID(widecol_edit(feed, row, 2, "note", WIDECOL_ADD, NULL, NULL));
    INVALID(widecol_edit_element(feed, row, 2, "note", NULL, row, NULL));
    INVALID(widecol_insert(feed, NULL, 2, NULL));
    INVALID(widecol_insert(feed, row, 3, NULL));
    INVALID(widecol_insert_rows(feed, NULL, 2, 1, NULL));
    INVALID(widecol_delete(feed, NULL, 1, NULL));
    INVALID(widecol_get(feed, NULL, 2, &found));
    INVALID(widecol_get(feed, row, 2, NULL));
    INVALID(widecol_token(feed, row, 1, NULL));
    INVALID(widecol_snapshot_open(fx.db, NULL));
    INVALID(widecol_query_new(feed, NULL));
    OK(widecol_query_new(feed, &query));
    INVALID(widecol_query_run(query, NULL, NULL));
    INVALID(widecol_query_where(query, "note", WIDECOL_EQ, NULL));
    widecol_query_reset(query);
    INVALID(widecol_query_where(query, NULL, WIDECOL_EQ, row));
    expect_feed_unchanged();
}
END_TEST

START_TEST(malformed_writes_are_refused)
{
    widecol_table *feed = make_feed();
    REFUSED(WIDECOL_INVALID, "", "insert feed 1");
    REFUSED(WIDECOL_INVALID, "", "insert feed 1 1 'x' 'extra'");
    REFUSED(WIDECOL_INVALID, "who", "insert feed null 1 'x'");
    REFUSED(WIDECOL_INVALID, "seq", "update feed 1 _ 'x'");
    REFUSED(WIDECOL_INVALID, "note", "update feed 1 1 5");
    REFUSED(WIDECOL_INVALID, "", "insert feed 1 1 'x' ttl -1");
    REFUSED(WIDECOL_INVALID, "", "insert feed 1 1 'x' ttl 'soon'");
    REFUSED(WIDECOL_INVALID, "timestamp", "insert feed 1 1 'x' @-9223372036854775808");
    REFUSED(WIDECOL_INVALID, "timestamp", "insert feed 1 1 'x' @1.5");
    REFUSED(WIDECOL_INVALID, "", "delete feed");
    REFUSED(WIDECOL_INVALID, "seq", "delete feed 1 null");
    REFUSED(WIDECOL_INVALID, "", "delete feed 1 1 ttl 5");
    REFUSED(WIDECOL_INVALID, "", "delete feed 1 1 >= 0");
    REFUSED(WIDECOL_INVALID, "seq", "delete feed 1 >= 'a'");
    REFUSED(WIDECOL_INVALID, "", "delete feed 1 >= null");

    const widecol_value row[] = {widecol_int(1), widecol_int(1), {.kind = 99}};
    FAILS(WIDECOL_INVALID, "note", widecol_insert(feed, row, 3, NULL));
    FAILS(WIDECOL_INVALID, "", widecol_delete_range(feed, row, 1, NULL, NULL, 0x100, NULL));
    expect_feed_unchanged();
}
END_TEST

/* The header leaves open which of the two statuses these limits give. */
static void expect_over_limit(int status)
{
    ck_assert_msg(status == WIDECOL_TOO_BIG || status == WIDECOL_INVALID, "got %s",
                  widecol_status_name(status));
    ck_assert_str_ne(widecol_errmsg(fx.db), "");
}

START_TEST(names_and_ttls_may_reach_their_limits)
{
    make_feed();
    RUN("create t%0*d id int key", WIDECOL_MAX_NAME_BYTES - 1, 0);
    expect_over_limit(script_try("create t%0*d id int key", WIDECOL_MAX_NAME_BYTES, 0));
    expect_over_limit(script_try("create t c%0*d int key", WIDECOL_MAX_NAME_BYTES, 0));
    expect_over_limit(script_try("insert feed 1 1 'x' ttl %d", WIDECOL_MAX_TTL_S + 1));
    expect_feed_unchanged();
}
END_TEST

static int create_wide(size_t partition_count, size_t clustering_count, size_t count)
{
    static char names[WIDECOL_MAX_COLUMNS + 1][24];
    static widecol_column columns[WIDECOL_MAX_COLUMNS + 1];
    for (size_t i = 0; i < count; i++) {
        snprintf(names[i], sizeof names[i], "c%zu", i);
        columns[i] = (widecol_column){names[i], "int", WIDECOL_REGULAR};
        if (i < partition_count + clustering_count)
            columns[i].role = i < partition_count ? WIDECOL_PARTITION_KEY : WIDECOL_CLUSTERING_DESC;
    }
    return widecol_table_create(fx.db, "ks", "wide", columns, count, NULL, 0);
}

START_TEST(table_may_have_the_most_columns)
{
    const size_t most = WIDECOL_MAX_KEY_COLUMNS;
    expect_over_limit(create_wide(most + 1, 0, 100));
    expect_over_limit(create_wide(1, most + 1, 100));
    expect_over_limit(create_wide(1, 0, WIDECOL_MAX_COLUMNS + 1));
    OK(create_wide(most, most, WIDECOL_MAX_COLUMNS));

    static widecol_value row[WIDECOL_MAX_COLUMNS];
    for (int i = 0; i < WIDECOL_MAX_COLUMNS; i++)
        row[i] = widecol_int(i);
    OK(widecol_insert(fixture_table("wide"), row, WIDECOL_MAX_COLUMNS, NULL));
    while (fixture_next_stage()) {
        const widecol_value *found;
        OK(widecol_get(fixture_table("wide"), row, 2 * most, &found));
        for (int i = 0; i < WIDECOL_MAX_COLUMNS; i++)
            REQUIRE(found[i].kind == WIDECOL_INT && found[i].integer == i);
    }
}
END_TEST

START_TEST(long_keys_and_values_work_up_to_their_limits)
{
    enum { BUDGET_EIGHTH = SMALL_BUDGET_BYTES / 8 };
    static uint8_t bytes[BUDGET_EIGHTH + 1];
    memset(bytes, 'x', sizeof bytes);
    fixture_restart((struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES});
    RUN("create t p blob key, c blob asc, v blob");
    const widecol_value row[] = {widecol_bytes(bytes, WIDECOL_MAX_KEY_BYTES),
                                 widecol_bytes(bytes, WIDECOL_MAX_KEY_BYTES - 100),
                                 widecol_bytes(bytes, BUDGET_EIGHTH * 3 / 4)};
    OK(widecol_insert(fixture_table("t"), row, 3, NULL));
    for (size_t i = 0; i < 3; i++) {
        widecol_value larger[] = {row[0], row[1], row[2]};
        larger[i].size = i < 2 ? WIDECOL_MAX_KEY_BYTES + 1 : sizeof bytes;
        FAILS(WIDECOL_TOO_BIG, "", widecol_insert(fixture_table("t"), larger, 3, NULL));
    }
    while (fixture_next_stage()) {
        const widecol_value *found;
        OK(widecol_get(fixture_table("t"), row, 2, &found));
        for (size_t i = 0; i < 3; i++)
            REQUIRE(found[i].size == row[i].size &&
                    memcmp(found[i].bytes, bytes, row[i].size) == 0);
        ck_assert_uint_eq(script_count("t"), 1);
    }
}
END_TEST

Suite *misuse_suite(void)
{
    Suite *suite = suite_create("misuse");
    TCase *tests = fixture_case(suite, "misuse");
    tcase_add_test(tests, statuses_and_version_have_names);
    tcase_add_test(tests, null_database_is_refused);
    tcase_add_test(tests, null_table_query_or_cursor_is_refused);
    tcase_add_test(tests, calls_without_a_status_accept_null);
    tcase_add_test(tests, null_pointers_are_refused);
    tcase_add_test(tests, malformed_writes_are_refused);
    tcase_add_test(tests, names_and_ttls_may_reach_their_limits);
    tcase_add_test(tests, table_may_have_the_most_columns);
    tcase_add_test(tests, long_keys_and_values_work_up_to_their_limits);
    return suite;
}
