/* policy_reach_test.c - what compaction makes of facts from beyond a shard's own summaries. */
#include "engine/policy.h"

#include "suites.h"

enum { NOW_S = 1700000000, GRACE_S = 100 };

static struct summary summary;
static struct file_facts file;
static struct situation situation;

/* The shard has one file, of rows that live for ever. */
static void set_up(void)
{
    summary = summary_start(NOW_S - 10 * GRACE_S, false);
    summary.oldest = summary.newest = (struct stamp){1, COUNTER_FIRST};
    summary.live_until_s = INT64_MAX;
    summary.weight = MIB;
    file = (struct file_facts){
        .summary = &summary, .bytes = MIB, .row_count = 1000, .partition_count = 1000};
    situation = (struct situation){.purge = {NOW_S, GRACE_S, GRACE_S, STAMP_MAX, STAMP_MIN}};
}

static enum job_kind chosen_kind(void)
{
    return policy_choose(&file, 1, &situation).kind;
}

START_TEST(a_dead_file_that_leaves_its_shard_is_merged_and_not_dropped)
{
    summary.live_until_s = 0;
    summary.tombstones = (struct dead_cells){MIB, summary.written_s, summary.written_s};
    ck_assert_int_eq(chosen_kind(), JOB_DROP);
    file.leaves_shard = true;
    ck_assert_int_eq(chosen_kind(), JOB_TIDY);
}
END_TEST

START_TEST(a_dropped_column_has_a_quiet_shard_rewritten_once)
{
    situation.quiet = true;
    ck_assert_int_eq(chosen_kind(), JOB_NONE);
    situation.dropped_columns = 1;
    ck_assert_int_eq(chosen_kind(), JOB_TIDY);
    situation.quiet = false;
    ck_assert_int_eq(chosen_kind(), JOB_NONE);

    situation.quiet = true;
    summary.dropped_columns = 1;
    ck_assert_int_eq(chosen_kind(), JOB_NONE);
}
END_TEST

Suite *policy_reach_suite(void)
{
    Suite *suite = suite_create("policy_reach");
    TCase *tests = tcase_create("policy_reach");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, a_dead_file_that_leaves_its_shard_is_merged_and_not_dropped);
    tcase_add_test(tests, a_dropped_column_has_a_quiet_shard_rewritten_once);
    suite_add_tcase(suite, tests);
    return suite;
}
