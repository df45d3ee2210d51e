/* timestamps_test.c - which write wins, and when it expires. */
#include "suites.h"
#include "support/script.h"

static void create_meter(void)
{
    RUN("create meter id int key, kwh int");
}

static const struct {
    const char *loser;
    const char *winner;
    const char *rows;
} contests[] = {
    {"update meter 1 9 @49", "update meter 1 4 @50", "4 null"},
    {"update meter 1 9 @-9223372036854775807", "update meter 1 4 @-1", "4 null"},
    {"delete meter 1", "update meter 1 4 @9223372036854775807", "4 null"},
    {"delete meter 1 @49", "update meter 1 4 @50", "4 null"},
    {"insert meter 1 9 @50", "delete meter 1 @50", ""},
    {"insert meter 1 9 @50 ttl 60", "update meter 1 null @50", "null null"},
    {"update meter 1 9 @50", "update meter 1 4 @50 ttl 60", "4 60"},
    {"update meter 1 9 @50 ttl 1", "update meter 1 4 @50 ttl 60", "4 60"},
    {"update meter 1 4 @50", "update meter 1 9 @50", "9 null"},
    {"update meter 1 1 @50", "update meter 1 -1 @50", "-1 null"},
    {"update meter 1 9 @1700000000000000", "update meter 1 4", "4 null"},
    {"update meter 1 9", "update meter 1 4 @1700000000000001", "4 null"},
    {"insert meter 1 9", "delete meter 1 @1700000000000000", ""},
    {"insert meter 1 9", "update meter 1 null @1700000000000000", "null null"},
};

/* Each contest runs in both orders, with and without a flush between the two writes. */
START_TEST(the_same_write_wins_in_either_order)
{
    create_meter();
    for (int way = 0; way < 4; way++) {
        RUN("truncate meter");
        RUN("%s", way % 2 == 0 ? contests[_i].loser : contests[_i].winner);
        if (way >= 2)
            OK(widecol_flush(fx.db));
        RUN("%s", way % 2 == 0 ? contests[_i].winner : contests[_i].loser);
        while (fixture_next_stage())
            EXPECT("meter select kwh, ttl kwh", contests[_i].rows);
    }
}
END_TEST

START_TEST(later_expiry_wins_a_tie_after_the_other_has_expired)
{
    create_meter();
    RUN("insert meter 1 9 @50 ttl 1");
    fixture_advance(2);
    OK(widecol_compact(fx.db));
    RUN("insert meter 1 4 @50 ttl 60");
    while (fixture_next_stage())
        EXPECT("meter", "1 4");
}
END_TEST

START_TEST(row_marker_with_a_ttl_wins_a_tie)
{
    create_meter();
    RUN("insert meter 1 @50 ttl 5");
    RUN("insert meter 1 @50");
    EXPECT("meter", "1 null");
    fixture_advance(5);
    while (fixture_next_stage())
        EXPECT("meter", "");
}
END_TEST

START_TEST(row_expires_whole_at_the_start_of_a_second)
{
    create_meter();
    fixture_set_clock(START_US + 900000);
    RUN("insert meter 3 8 ttl 2");
    EXPECT("meter select id, kwh, ttl kwh", "3 8 2");
    fixture_set_clock(START_US + (2 * SECOND_US) - 1);
    while (fixture_next_stage())
        EXPECT("meter select id, kwh, ttl kwh", "3 8 1");
    fixture_set_clock(START_US + (2 * SECOND_US));
    while (fixture_next_stage()) {
        EXPECT("meter", "");
        EXPECT("get meter 3", "");
    }
}
END_TEST

START_TEST(longest_ttl_reaches_past_2038_and_2106)
{
    create_meter();
    fixture_advance(DAY_S * 365 * 80 * _i);
    RUN("insert meter 1 5 ttl %d", WIDECOL_MAX_TTL_S);
    while (fixture_next_stage())
        EXPECT("meter select kwh, ttl kwh", "5 630720000");
    fixture_advance(WIDECOL_MAX_TTL_S - 1);
    EXPECT("meter select kwh, ttl kwh", "5 1");
    fixture_advance(1);
    EXPECT("meter", "");
}
END_TEST

START_TEST(cells_keep_their_own_timestamps_and_ttls)
{
    RUN("create pet id int key, coat text, age int, name text, default_time_to_live 100");
    RUN("insert pet 1 'grey' 3 'Ada' @10");
    RUN("update pet 1 _ 4 @20 ttl 5");
    RUN("update pet 1 _ _ 'Bo' @30 ttl 0");
    while (fixture_next_stage()) {
        EXPECT("pet select writetime coat, writetime age, writetime name", "10 20 30");
        EXPECT("pet select ttl coat, ttl age, ttl name", "100 5 null");
    }
    fixture_advance(5);
    EXPECT("pet select coat, age, writetime age, ttl age", "'grey' null null null");
    fixture_advance(95);
    EXPECT("pet", "1 null null 'Bo'");
}
END_TEST

START_TEST(later_write_wins_while_the_clock_stands_still)
{
    create_meter();
    for (int kwh = 20; kwh > 0; kwh--) {
        RUN("delete meter 1");
        RUN("insert meter 1 %d", kwh);
        if (kwh % 8 == 0)
            fixture_reopen();
    }
    while (fixture_next_stage())
        EXPECT("meter select kwh, writetime kwh", "1 1700000000000000");
}
END_TEST

START_TEST(later_write_wins_when_the_clock_steps_back)
{
    create_meter();
    RUN("insert meter 1 9");
    fixture_advance(-60);
    if (_i == 1)
        fixture_reopen();
    RUN("insert meter 1 2");
    while (fixture_next_stage())
        EXPECT("meter select kwh, writetime kwh", "2 1700000000000000");
}
END_TEST

START_TEST(later_write_wins_among_very_many_in_one_microsecond)
{
    create_meter();
    widecol_table *meter = fixture_table("meter");
    OK(widecol_batch_begin(fx.db));
    for (int kwh = 140000; kwh > 0; kwh--) {
        const widecol_value row[] = {widecol_int(1), widecol_int(kwh)};
        OK(widecol_insert(meter, row, 2, NULL));
    }
    OK(widecol_batch_commit(fx.db));
    while (fixture_next_stage())
        EXPECT("meter", "1 1");
    RUN("insert meter 1 0");
    EXPECT("meter", "1 0");
}
END_TEST

START_TEST(expired_row_stays_dead_when_the_clock_steps_back)
{
    create_meter();
    RUN("insert meter 1 9 ttl 10");
    OK(widecol_flush(fx.db));
    fixture_advance(10);
    EXPECT("meter", "");
    fixture_advance(-10);
    fixture_reopen();
    EXPECT("meter", "");
}
END_TEST

Suite *timestamps_suite(void)
{
    Suite *suite = suite_create("timestamps");
    TCase *tests = fixture_case(suite, "timestamps");
    tcase_add_loop_test(tests, the_same_write_wins_in_either_order, 0, COUNT_OF(contests));
    tcase_add_test(tests, later_expiry_wins_a_tie_after_the_other_has_expired);
    tcase_add_test(tests, row_marker_with_a_ttl_wins_a_tie);
    tcase_add_test(tests, row_expires_whole_at_the_start_of_a_second);
    tcase_add_loop_test(tests, longest_ttl_reaches_past_2038_and_2106, 0, 2);
    tcase_add_test(tests, cells_keep_their_own_timestamps_and_ttls);
    tcase_add_test(tests, later_write_wins_while_the_clock_stands_still);
    tcase_add_loop_test(tests, later_write_wins_when_the_clock_steps_back, 0, 2);
    tcase_add_test(tests, later_write_wins_among_very_many_in_one_microsecond);
    tcase_add_test(tests, expired_row_stays_dead_when_the_clock_steps_back);
    return suite;
}
