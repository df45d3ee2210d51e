/* log_test.c - what the log's writer leaves in a directory, its reader replays. */
#include "engine/log_format.h"
#include "engine/log_reader.h"
#include "engine/log_writer.h"
#include "suites.h"
#include "support/dice.h"
#include "support/disk.h"
#include "support/fixture.h"

enum { SALT = 77, MAX_COMMITS = 400, MAX_BATCH_BYTES = 80000 };

static struct env *env;
static struct log writer;
static struct error err;
static size_t sizes[MAX_COMMITS + 1]; /* Of each commit's batch. */

/* The log takes the place of the fixture's database. */
static void start(bool durable)
{
    fixture_close();
    disk_remove(fx.dir);
    OK(env_open_directory(fx.dir, true, &env, &err));
    log_init(&writer, env, durable);
    writer.salt = SALT;
}

static void finish(void)
{
    log_destroy(&writer);
    env->ops->close(env);
}

static const uint8_t *batch_of(uint64_t sequence)
{
    static uint8_t batch[MAX_BATCH_BYTES];
    struct dice dice = {sequence * MAX_BATCH_BYTES + sizes[sequence]};
    dice_fill(&dice, batch, sizes[sequence]);
    return batch;
}

static int append(uint64_t sequence, size_t size, uint64_t synced_sequence)
{
    sizes[sequence] = size;
    struct buffer record = {0};
    REQUIRE(buffer_extend(&record, RECORD_HEADER_BYTES) != NULL);
    buffer_put(&record, batch_of(sequence), size);
    const int rc = log_append(&writer, &record, sequence, synced_sequence, &err);
    buffer_free(&record);
    return rc;
}

static void append_synced(uint64_t first, uint64_t last)
{
    for (uint64_t sequence = first; sequence <= last; sequence++)
        OK(append(sequence, 40, sequence - 1));
}

static int check_batch(void *context, uint64_t sequence, struct input batch, struct error *failure)
{
    (void)context;
    (void)failure;
    REQUIRE(input_left(&batch) == sizes[sequence]);
    REQUIRE(memcmp(batch.next, batch_of(sequence), sizes[sequence]) == 0);
    return WIDECOL_OK;
}

static struct replay replay_from(uint64_t first)
{
    return (struct replay){env, SALT, first, check_batch, NULL, false};
}

static void expect_replay(uint64_t first, uint64_t last, const uint64_t *segments, size_t count)
{
    struct replay replay = replay_from(first);
    OK(log_replay(&replay, segments, count, &err));
    ck_assert_uint_eq(replay.next_sequence, last + 1);
}

/* Changes a byte in the batch of a record of the active segment. */
static void spoil(uint64_t record_offset)
{
    struct file *file = writer.active.file;
    uint8_t byte;
    OK(file->ops->read(file, record_offset + RECORD_HEADER_BYTES, &byte, 1, &err));
    byte ^= 1;
    OK(file->ops->write(file, record_offset + RECORD_HEADER_BYTES, &byte, 1, &err));
}

START_TEST(records_of_any_size_come_back_from_any_start)
{
    start(_i);
    struct dice dice = {1};
    for (uint64_t sequence = 1; sequence <= MAX_COMMITS; sequence++) {
        if (sequence == 301)
            log_seal(&writer);
        OK(append(sequence, 1 + dice_below(&dice, sequence % 5 ? 300 : MAX_BATCH_BYTES), 0));
    }
    OK(log_sync(&writer, &err));
    for (uint64_t first = 1; first <= MAX_COMMITS + 1; first += 100)
        expect_replay(first, MAX_COMMITS, (uint64_t[]){1, 301}, 2);
    finish();
}
END_TEST

START_TEST(a_recycled_segment_does_not_replay_its_old_records)
{
    start(true);
    append_synced(1, 50);
    log_seal(&writer);
    log_retire(&writer);
    ck_assert_ptr_nonnull(writer.spare.file);
    append_synced(51, 52);

    static struct disk_files logs;
    disk_list(".log", &logs);
    ck_assert_uint_eq(logs.count, 1);
    ck_assert_ptr_nonnull(strstr(logs.files[0].path, "000051.log"));
    expect_replay(51, 52, (uint64_t[]){51}, 1);
    finish();
}
END_TEST

START_TEST(another_databases_log_replays_nothing)
{
    start(true);
    writer.salt++;
    append_synced(1, 3);
    expect_replay(1, 0, (uint64_t[]){1}, 1);
    finish();
}
END_TEST

static const struct file_ops *real_ops;

static int write_half(struct file *file, uint64_t offset, const void *bytes, size_t size,
                      struct error *failure)
{
    OK(real_ops->write(file, offset, bytes, size / 2, failure));
    return error_set(failure, WIDECOL_FULL, "the disk is full");
}

START_TEST(a_failed_write_is_replaced_by_the_next)
{
    start(_i);
    append_synced(1, 2);
    real_ops = writer.active.file->ops;
    struct file_ops failing_ops = *real_ops;
    failing_ops.write = write_half;
    writer.active.file->ops = &failing_ops;
    RETURNS(WIDECOL_FULL, append(3, MAX_BATCH_BYTES, 2));
    writer.active.file->ops = real_ops;

    expect_replay(1, 2, (uint64_t[]){1}, 1);
    append_synced(3, 4);
    expect_replay(1, 4, (uint64_t[]){1}, 1);
    finish();
}
END_TEST

/* Commit 3 is bad, and commit 4 follows it in the same segment or the next. */
static void write_past_a_gap(bool in_next_segment, uint64_t synced_sequence)
{
    start(true);
    append_synced(1, 2);
    const uint64_t offset = writer.offset;
    append_synced(3, 3);
    spoil(offset);
    if (in_next_segment)
        log_seal(&writer);
    OK(append(4, 40, synced_sequence));
}

START_TEST(a_gap_that_was_never_synced_ends_the_log)
{
    write_past_a_gap(_i, 2);
    expect_replay(1, 2, (uint64_t[]){1, 4}, 1 + (size_t)_i);
    finish();
}
END_TEST

START_TEST(a_gap_that_was_synced_is_damage)
{
    write_past_a_gap(_i, 3);
    struct replay replay = replay_from(1);
    RETURNS(WIDECOL_CORRUPT, log_replay(&replay, (uint64_t[]){1, 4}, 1 + (size_t)_i, &err));
    ck_assert_ptr_nonnull(strstr(err.message, "000001.log is damaged at offset 168: commit 3"));
    finish();
}
END_TEST

START_TEST(a_missing_segment_that_was_synced_is_damage)
{
    start(true);
    append_synced(4, 5);
    struct replay replay = replay_from(1);
    RETURNS(WIDECOL_CORRUPT, log_replay(&replay, (uint64_t[]){4}, 1, &err));
    finish();
}
END_TEST

Suite *log_suite(void)
{
    Suite *suite = suite_create("log");
    TCase *tests = fixture_case(suite, "log");
    tcase_add_loop_test(tests, records_of_any_size_come_back_from_any_start, 0, 2);
    tcase_add_test(tests, a_recycled_segment_does_not_replay_its_old_records);
    tcase_add_test(tests, another_databases_log_replays_nothing);
    tcase_add_loop_test(tests, a_failed_write_is_replaced_by_the_next, 0, 2);
    tcase_add_loop_test(tests, a_gap_that_was_never_synced_ends_the_log, 0, 2);
    tcase_add_loop_test(tests, a_gap_that_was_synced_is_damage, 0, 2);
    tcase_add_test(tests, a_missing_segment_that_was_synced_is_damage);
    return suite;
}
