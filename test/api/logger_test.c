/* logger_test.c - the host's logger hears of recovery and of failures in the background. */
#include <pthread.h>
#include <stdio.h>
#include <string.h>

#include "suites.h"
#include "support/disk.h"
#include "support/script.h"

struct heard {
    pthread_mutex_t lock;
    int count;
    int level;
    char message[1024];
};

static struct heard heard = {.lock = PTHREAD_MUTEX_INITIALIZER};
static struct disk_files saved;

static void listen_to(void *context, int level, const char *message)
{
    struct heard *to = context;
    pthread_mutex_lock(&to->lock);
    if (to->count++ == 0) {
        to->level = level;
        (void)snprintf(to->message, sizeof to->message, "%s", message);
    }
    pthread_mutex_unlock(&to->lock);
}

static void open_with_logger(void)
{
    heard.count = 0;
    widecol_options *options;
    OK(widecol_options_new(&options));
    widecol_options_set_logger(options, listen_to, &heard);
    const int status = widecol_open(fx.dir, options, &fx.db);
    widecol_options_free(options);
    OK(status);
}

static void set_up(void)
{
    RUN("create meter id int key, kwh int");
    RUN("insert meter 1 10");
    RUN("insert meter 1 20");
}

START_TEST(ordinary_work_is_silent)
{
    fixture_close();
    open_with_logger();
    RUN("insert meter 1 30");
    OK(widecol_compact(fx.db));
    fixture_close();
    ck_assert_int_eq(heard.count, 0);
}
END_TEST

START_TEST(recovery_tells_how_many_commits_it_replayed)
{
    disk_save(&saved);
    fixture_close();
    disk_restore(&saved);
    disk_release(&saved);
    open_with_logger();
    EXPECT("meter", "1 20");
    fixture_close();
    ck_assert_int_eq(heard.count, 1);
    ck_assert_int_eq(heard.level, WIDECOL_LOG_INFO);
    ck_assert_str_eq(heard.message, "recovered 2 commits from the log");
}
END_TEST

START_TEST(a_failed_compaction_names_the_damaged_file)
{
    fixture_close();
    disk_save(&saved);
    for (size_t i = 0; i < saved.count; i++)
        if (strstr(saved.files[i].path, ".sst") != NULL)
            saved.files[i].bytes[0] ^= 1;
    disk_restore(&saved);
    disk_release(&saved);

    open_with_logger();
    RUN("insert meter 2 30");
    OK(widecol_flush(fx.db));
    FAILS(WIDECOL_CORRUPT, "000001.sst", widecol_settle(fx.db));
    fixture_close();
    ck_assert_int_eq(heard.level, WIDECOL_LOG_ERROR);
    ck_assert_ptr_nonnull(strstr(heard.message, "compacting"));
    ck_assert_ptr_nonnull(strstr(heard.message, "000001.sst"));
}
END_TEST

Suite *logger_suite(void)
{
    Suite *suite = suite_create("logger");
    TCase *tests = fixture_case(suite, "logger");
    tcase_add_checked_fixture(tests, set_up, NULL);
    tcase_add_test(tests, ordinary_work_is_silent);
    tcase_add_test(tests, recovery_tells_how_many_commits_it_replayed);
    tcase_add_test(tests, a_failed_compaction_names_the_damaged_file);
    return suite;
}
