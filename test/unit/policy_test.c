/* policy_test.c - what compaction chooses, and that it comes to rest. */
#include "engine/policy.h"

#include "suites.h"
#include "support/dice.h"
#include "support/fixture.h"

enum { MAX_FILES = 64, NOW_S = 1700000000, GRACE_S = 100, BYTES_PER_ROW = 32 };

static struct summary summaries[2 * MAX_FILES + 1];
static size_t summary_count;
static struct file_facts files[MAX_FILES];
static size_t file_count;
static struct situation situation;

static void set_up(void)
{
    summary_count = file_count = 0;
    situation = (struct situation){.purge = {NOW_S, GRACE_S, GRACE_S, STAMP_MAX, STAMP_MIN}};
}

/* Adds a file of rows that live for ever. Each file is newer than the one before. */
static struct summary *add_file(uint64_t bytes)
{
    struct summary *summary = &summaries[summary_count++];
    *summary = summary_start(NOW_S - 10, false);
    summary->oldest = summary->newest = (struct stamp){(int64_t)summary_count, COUNTER_FIRST};
    summary->live_until_s = INT64_MAX;
    summary->weight = bytes;
    files[file_count++] =
        (struct file_facts){summary, bytes, bytes / BYTES_PER_ROW, 1000, 0, false, summary};
    return summary;
}

static void add_files(size_t count, uint64_t bytes)
{
    for (size_t i = 0; i < count; i++)
        (void)add_file(bytes);
}

static void expire(struct summary *summary, uint64_t percent, int64_t second)
{
    summary->expiring[5] = (struct expiry_bucket){summary->weight * percent / 100, second};
    summary->first_expiry_s = second;
    summary->live_until_s = percent == 100 ? second : INT64_MAX;
}

#define CHOOSES(wanted_kind, wanted_count)                                                         \
    do {                                                                                           \
        const struct job job = policy_choose(files, file_count, &situation);                       \
        ck_assert_int_eq(job.kind, wanted_kind);                                                   \
        if (job.kind != JOB_NONE)                                                                  \
            ck_assert_uint_eq(job.count, wanted_count);                                            \
    } while (0)

START_TEST(eight_files_of_like_size_are_merged_without_a_larger_one)
{
    CHOOSES(JOB_NONE, 0);
    add_files(1, 100 * MIB);
    add_files(7, MIB);
    CHOOSES(JOB_NONE, 0);
    add_files(1, 3 * MIB);
    CHOOSES(JOB_TIER, 8);
    ck_assert_uint_eq(files[8].bytes, 100 * MIB);
}
END_TEST

START_TEST(small_files_are_all_of_like_size)
{
    for (size_t i = 0; i < 8; i++)
        add_files(1, (size_t)300 << i);
    CHOOSES(JOB_TIER, 8);
}
END_TEST

START_TEST(four_times_the_largest_file_merges_all)
{
    add_files(4, MIB);
    add_files(3, 100 * MIB);
    CHOOSES(JOB_NONE, 0);
    add_files(1, 100 * MIB);
    CHOOSES(JOB_TIER, 8);
}
END_TEST

START_TEST(a_crowded_shard_merges_its_smallest_files)
{
    for (size_t i = 0; i < POLICY_CROWDED_FILES; i++) {
        CHOOSES(JOB_NONE, 0);
        add_files(1, MIB << i);
    }
    CHOOSES(JOB_TIER, 8);
}
END_TEST

START_TEST(a_merge_has_a_bounded_number_of_inputs)
{
    add_files(MAX_FILES, MIB);
    CHOOSES(JOB_TIER, POLICY_MAX_INPUTS);
}
END_TEST

START_TEST(a_quiet_shard_is_merged_once_the_rest_adds_an_eighth)
{
    situation.quiet = true;
    add_files(1, 16 * MIB);
    add_files(1, MIB);
    CHOOSES(JOB_NONE, 0);
    add_files(1, MIB);
    CHOOSES(JOB_TIDY, 3);
    situation.quiet = false;
    CHOOSES(JOB_NONE, 0);
}
END_TEST

START_TEST(reads_that_open_many_files_pay_for_a_merge)
{
    add_files(2, MIB);
    files[0].detours = 1000;
    CHOOSES(JOB_NONE, 0);
    files[1].detours = 2 * MIB / BYTES_PER_ROW;
    CHOOSES(JOB_TIDY, 2);
}
END_TEST

START_TEST(dead_data_is_reclaimed_sooner_when_quiet_or_old)
{
    struct summary *summary = add_file(MIB);
    expire(summary, 60, NOW_S + 1);
    CHOOSES(JOB_NONE, 0);
    expire(summary, 60, NOW_S);
    CHOOSES(JOB_TIDY, 1);
    expire(summary, 30, NOW_S);
    CHOOSES(JOB_NONE, 0);
    situation.quiet = true;
    CHOOSES(JOB_TIDY, 1);
    expire(summary, 1, NOW_S);
    CHOOSES(JOB_NONE, 0);
    summary->written_s = NOW_S - DAY_S;
    CHOOSES(JOB_TIDY, 1);
}
END_TEST

START_TEST(a_large_table_reclaims_less_often)
{
    expire(add_file(MIB), 60, NOW_S);
    situation.table_bytes = 1600 * MIB;
    CHOOSES(JOB_NONE, 0);
    situation.purge.now_s += 90;
    CHOOSES(JOB_TIDY, 1);
}
END_TEST

START_TEST(a_range_delete_is_applied_when_quiet)
{
    add_files(1, 16 * MIB);
    add_file(KIB)->deleted_spans = 1;
    CHOOSES(JOB_NONE, 0);
    situation.quiet = true;
    CHOOSES(JOB_TIDY, 2);
}
END_TEST

START_TEST(a_dead_file_is_dropped_after_its_grace_unless_it_may_shadow)
{
    struct summary *dead = add_file(MIB);
    struct summary *live = add_file(16 * MIB);
    expire(dead, 100, NOW_S - GRACE_S + 1);
    CHOOSES(JOB_NONE, 0);

    situation.purge.now_s++;
    CHOOSES(JOB_DROP, 1);
    ck_assert_ptr_eq(files[policy_choose(files, file_count, &situation).first].file, dead);

    situation.purge.below = dead->newest;
    CHOOSES(JOB_NONE, 0);
    situation.purge.below = STAMP_MAX;
    live->oldest = dead->newest;
    CHOOSES(JOB_NONE, 0);
}
END_TEST

/* The worst merge: expired values go, but no tombstone does. */
static void carry_out(struct job job)
{
    uint64_t bytes = 0;
    uint64_t tombstone_weight = 0;
    const bool takes_all = job.count == file_count;
    for (size_t i = job.first; i < job.first + job.count; i++) {
        bytes += files[i].bytes;
        tombstone_weight += files[i].summary->tombstones.weight;
    }
    file_count -= job.count;
    memmove(&files[job.first], &files[job.first + job.count],
            (file_count - job.first) * sizeof *files);
    if (job.kind == JOB_DROP)
        return;
    struct summary *summary = add_file(bytes);
    summary->written_s = NOW_S;
    summary->purged = takes_all;
    summary->tombstones = (struct dead_cells){tombstone_weight, NOW_S - 2 * GRACE_S, NOW_S};
    summary->deleted_rows = summary->deleted_spans = tombstone_weight / BYTES_PER_ROW;
}

START_TEST(any_shard_comes_to_rest)
{
    struct dice dice = {1};
    for (int round = 0; round < 3000; round++) {
        set_up();
        situation.quiet = round % 2;
        const size_t count = 1 + dice_below(&dice, round % 3 ? 10 : MAX_FILES);
        for (size_t i = 0; i < count; i++) {
            struct summary *summary = add_file(KIB << dice_below(&dice, 20));
            summary->written_s -= dice_between(&dice, 0, 2 * DAY_S);
            if (dice_percent(&dice, 30))
                expire(summary, 25 * (1 + dice_below(&dice, 4)),
                       NOW_S - dice_between(&dice, 0, 300));
            else if (dice_percent(&dice, 30))
                summary->tombstones = (struct dead_cells){summary->weight, 1, NOW_S};
            files[i].detours = dice_below(&dice, 20000);
        }
        struct job job;
        for (size_t done = 0; (job = policy_choose(files, file_count, &situation)).kind != JOB_NONE;
             done++) {
            REQUIRE(done <= count && job.count > 0 && job.first + job.count <= file_count);
            carry_out(job);
        }
        REQUIRE(file_count < POLICY_CROWDED_FILES);
    }
}
END_TEST

Suite *policy_suite(void)
{
    Suite *suite = suite_create("policy");
    TCase *tests = tcase_create("policy");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, eight_files_of_like_size_are_merged_without_a_larger_one);
    tcase_add_test(tests, small_files_are_all_of_like_size);
    tcase_add_test(tests, four_times_the_largest_file_merges_all);
    tcase_add_test(tests, a_crowded_shard_merges_its_smallest_files);
    tcase_add_test(tests, a_merge_has_a_bounded_number_of_inputs);
    tcase_add_test(tests, a_quiet_shard_is_merged_once_the_rest_adds_an_eighth);
    tcase_add_test(tests, reads_that_open_many_files_pay_for_a_merge);
    tcase_add_test(tests, dead_data_is_reclaimed_sooner_when_quiet_or_old);
    tcase_add_test(tests, a_large_table_reclaims_less_often);
    tcase_add_test(tests, a_range_delete_is_applied_when_quiet);
    tcase_add_test(tests, a_dead_file_is_dropped_after_its_grace_unless_it_may_shadow);
    tcase_add_test(tests, any_shard_comes_to_rest);
    suite_add_tcase(suite, tests);
    return suite;
}
