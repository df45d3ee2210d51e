/* damage_test.c - damaged files give the right rows or WIDECOL_CORRUPT. */
#include <stdlib.h>

#include "suites.h"
#include "support/child.h"
#include "support/dice.h"
#include "support/disk.h"
#include "support/script.h"

enum { FLIPS_A_FILE = 40, MARK_BYTES = 24, LOGGED_COUNT = 5 };

static const char *const queries[] = {
    "feed",
    "feed key 3 order n desc select n, writetime note, ttl note",
    "feed where score = 4",
    "feed where score > 10 order score desc select who, n",
    "get feed 2 102",
};

static char *answers[COUNT_OF(queries)];
static struct disk_files saved;

static void fill_feed(int first, int end)
{
    OK(widecol_batch_begin(fx.db));
    for (int n = first; n < end; n++)
        RUN("insert feed %d %d %d %d.25 'reading %0*d is fine' ttl %d", n % 5, n, n % 13, n,
            n % 100 == 0 ? 1500 : 1, n, n % 2 * 1000);
    OK(widecol_batch_commit(fx.db));
}

/* Leaves two table files with their indexes, closed and saved. */
static void prepare(void)
{
    RUN("create feed who int key, n int asc, score int, level double, note text");
    RUN("index feed by_score score");
    fill_feed(0, 400);
    OK(widecol_flush(fx.db));
    fill_feed(350, 500);
    RUN("delete feed 3 > 100 < 200");
    RUN("delete feed 4");
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        answers[i] = script_read(queries[i]);
    fixture_close();
    disk_save(&saved);
}

static void release(void)
{
    disk_release(&saved);
    for (size_t i = 0; i < COUNT_OF(queries); i++)
        free(answers[i]);
}

/* Returns whether the damage was reported. Rows that come before the report must be right too. */
static bool read_damaged(const char *path, size_t offset)
{
    static const char report[] = "WIDECOL_CORRUPT";
    bool reported = false;
    for (size_t i = 0; i < COUNT_OF(queries); i++) {
        char *rows = script_read(queries[i]);
        char *failure = strstr(rows, report);
        size_t good_bytes =
            failure == NULL || failure == rows ? 0 : (size_t)(failure - rows) - strlen("; ");
        if (failure == NULL ? strcmp(rows, answers[i]) != 0
                            : strncmp(rows, answers[i], good_bytes) != 0)
            fixture_fail(__FILE__, __LINE__, "%s, damaged at %zu: \"%s\" gave %.500s (%s)", path,
                         offset, queries[i], rows, widecol_errmsg(fx.db));
        reported = reported || failure != NULL;
        free(rows);
    }
    return reported;
}

static bool open_damaged(const char *path, size_t offset, bool compact)
{
    int status = fixture_try_open();
    if (status != WIDECOL_OK && status != WIDECOL_CORRUPT)
        fixture_fail(__FILE__, __LINE__, "%s, damaged at %zu: open gave %s (%s)", path, offset,
                     widecol_status_name(status), widecol_errmsg(fx.db));
    bool reported = status == WIDECOL_CORRUPT || read_damaged(path, offset);
    if (status == WIDECOL_OK && compact) {
        /* A compaction must not put good checksums on bad rows. */
        status = widecol_compact(fx.db);
        REQUIRE(status == WIDECOL_OK || status == WIDECOL_CORRUPT);
        read_damaged(path, offset);
    }
    widecol_close(fx.db);
    fx.db = NULL;
    return reported;
}

/* Headers and footers get as many flips as all that lies between them. */
static size_t pick_offset(struct dice *dice, size_t size)
{
    size_t edge = dice_below(dice, size < 64 ? size : 64);
    switch (dice_below(dice, 4)) {
    case 0:
        return edge;
    case 1:
        return size - 1 - edge;
    default:
        return dice_below(dice, size);
    }
}

START_TEST(flipped_bit_never_gives_a_wrong_row)
{
    prepare();
    struct dice dice = {1};
    for (size_t f = 0; f < saved.count; f++) {
        struct disk_file *file = &saved.files[f];
        if (file->size == 0 || strstr(file->path, "/LOCK") != NULL)
            continue;
        int reported_count = 0;
        for (int i = 0; i < FLIPS_A_FILE; i++) {
            size_t offset = pick_offset(&dice, file->size);
            uint8_t bit = (uint8_t)(1U << dice_below(&dice, 8));
            file->bytes[offset] ^= bit;
            disk_restore(&saved);
            file->bytes[offset] ^= bit;
            reported_count += open_damaged(file->path, offset, i % 4 == 0);
        }
        /* An index could be rebuilt without a word, but other files cannot. */
        REQUIRE(reported_count > 0 || strstr(file->path, ".idx") != NULL);
    }
    disk_restore(&saved);
    REQUIRE(!open_damaged("no file", 0, true));
    release();
}
END_TEST

START_TEST(shortened_file_never_gives_a_wrong_row)
{
    prepare();
    for (size_t f = 0; f < saved.count; f++) {
        const struct disk_file *file = &saved.files[f];
        const size_t sizes[] = {0, 7, file->size / 2, file->size - 8, file->size - 1};
        for (size_t i = 0; i < COUNT_OF(sizes); i++) {
            if (sizes[i] >= file->size)
                continue;
            disk_restore(&saved);
            disk_write(file->path, file->bytes, sizes[i]);
            open_damaged(file->path, sizes[i], true);
        }
    }
    release();
}
END_TEST

START_TEST(missing_file_is_reported_and_the_rest_are_kept)
{
    prepare();
    for (size_t f = 0; f < saved.count; f++) {
        const struct disk_file *file = &saved.files[f];
        disk_restore(&saved);
        disk_remove(file->path);
        bool reported = open_damaged(file->path, 0, false);
        if (strstr(file->path, ".sst") == NULL && strstr(file->path, "/MANIFEST") == NULL)
            continue;
        REQUIRE(reported);
        disk_write(file->path, file->bytes, file->size);
        REQUIRE(!open_damaged(file->path, 0, false));
    }
    release();
}
END_TEST

/* Makes a value that can be found in the log. */
static void make_mark(int n, uint8_t *mark)
{
    struct dice dice = {(uint64_t)n};
    dice_fill(&dice, mark, MARK_BYTES);
}

static void log_row(int n)
{
    uint8_t mark[MARK_BYTES];
    make_mark(n, mark);
    const widecol_value row[] = {widecol_int(1), widecol_int(n), widecol_bytes(mark, sizeof mark)};
    OK(widecol_insert(fixture_table("t"), row, 3, NULL));
}

static void log_rows(void)
{
    for (int n = 1; n <= LOGGED_COUNT; n++)
        log_row(n);
}

static void log_one_more(void)
{
    log_row(9);
}

static void crash_with_a_log(void)
{
    fixture_restart((struct fixture_config){.memory_bytes = SMALL_BUDGET_BYTES}); /* Short logs. */
    RUN("create t p int key, n int asc, mark blob");
    child_crash_after(log_rows);
    disk_save(&saved);
}

static size_t find_mark(int n, struct disk_file **log)
{
    uint8_t mark[MARK_BYTES];
    make_mark(n, mark);
    for (size_t f = 0; f < saved.count; f++) {
        *log = &saved.files[f];
        const uint8_t *found = memmem((*log)->bytes, (*log)->size, mark, sizeof mark);
        if (found != NULL)
            return (size_t)(found - (*log)->bytes);
    }
    fixture_fail(__FILE__, __LINE__, "no file holds row %d", n);
}

/* Tears the last record at several places, by cutting the file or by leaving zeros. */
START_TEST(torn_tail_loses_only_the_last_record)
{
    crash_with_a_log();
    struct disk_file *log;
    size_t previous = find_mark(LOGGED_COUNT - 1, &log);
    size_t last = find_mark(LOGGED_COUNT, &log);
    size_t end = log->size;
    while (log->bytes[end - 1] == 0)
        end--;
    size_t start = end - (last - previous); /* Or up to a few zeros before that. */
    const size_t cuts[] = {last + MARK_BYTES - 2, last, start + 13, start + 9};
    for (size_t i = 0; i < COUNT_OF(cuts); i++) {
        memset(log->bytes + cuts[i], 0, end - cuts[i]);
        if (_i == 1)
            log->size = cuts[i];
        disk_restore(&saved);
        child_crash_after(log_one_more);
        fixture_open();
        EXPECT("t select n", "1; 2; 3; 4; 9");
        fixture_close();
    }
    disk_release(&saved);
}
END_TEST

/* Goes over the length of one record, so as to hit a header as well as a body. */
START_TEST(damage_before_later_synced_records_is_reported)
{
    crash_with_a_log();
    struct disk_file *log;
    size_t first = find_mark(2, &log);
    size_t end = find_mark(3, &log);
    for (size_t offset = first; offset < end; offset += 3) {
        log->bytes[offset] ^= 0x10;
        disk_restore(&saved);
        log->bytes[offset] ^= 0x10;
        int status = fixture_try_open();
        if (status == WIDECOL_OK && offset >= first + MARK_BYTES) /* Padding carries nothing. */
            EXPECT("t select n", "1; 2; 3; 4; 5");
        else
            FAILS(WIDECOL_CORRUPT, ".log", status);
        fixture_close();
    }
    disk_restore(&saved);
    fixture_open();
    EXPECT("t select n", "1; 2; 3; 4; 5");
    disk_release(&saved);
}
END_TEST

Suite *damage_suite(void)
{
    Suite *suite = suite_create("damage");
    TCase *tests = fixture_case(suite, "damage");
    tcase_add_test(tests, flipped_bit_never_gives_a_wrong_row);
    tcase_add_test(tests, shortened_file_never_gives_a_wrong_row);
    tcase_add_test(tests, missing_file_is_reported_and_the_rest_are_kept);
    tcase_add_loop_test(tests, torn_tail_loses_only_the_last_record, 0, 2);
    tcase_add_test(tests, damage_before_later_synced_records_is_reported);
    return suite;
}
