/* The loop tests hold both kinds of env to the same behaviour. */
#include "os/env.h"

#include <fcntl.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/wait.h>
#include <unistd.h>

#include "suites.h"
#include "support/disk.h"

#define SUCCEEDS(call) ck_assert_msg((call) == WIDECOL_OK, "%s", err.message)

enum { ON_DISK, IN_MEMORY, ENV_KINDS };

static char parent[512], path[600];
static struct env *env;
static struct error err;

static void set_up(void)
{
    const char *base = getenv("TMPDIR");
    snprintf(parent, sizeof parent, "%s/widecol-env-XXXXXX", base == NULL ? "/tmp" : base);
    ck_assert_ptr_nonnull(mkdtemp(parent));
    snprintf(path, sizeof path, "%s/db", parent);
    env = NULL;
}

static void tear_down(void)
{
    if (env != NULL)
        env->ops->close(env);
    disk_remove(parent);
}

static void open_env(int kind)
{
    SUCCEEDS(kind == ON_DISK ? env_open_directory(path, true, &env, &err)
                             : env_open_memory(&env, &err));
    ck_assert(env->persistent == (kind == ON_DISK));
}

static const char *path_of(const char *name)
{
    static char joined[700];
    snprintf(joined, sizeof joined, "%s/%s", path, name);
    return joined;
}

static struct file *create(const char *name, const char *text)
{
    struct file *file;
    SUCCEEDS(env->ops->create(env, name, &file, &err));
    SUCCEEDS(file->ops->write(file, 0, text, strlen(text), &err));
    return file;
}

static void put(const char *name, const char *text)
{
    struct file *file = create(name, text);
    file->ops->close(file);
}

static void check_content(const char *name, const char *text)
{
    struct mapping mapping;
    SUCCEEDS(env->ops->map(env, name, &mapping, &err));
    ck_assert_int_eq(bytes_compare(mapping.bytes, mapping.size, text, strlen(text)), 0);
    env->ops->unmap(env, &mapping);
    ck_assert_ptr_null(mapping.bytes);
    env->ops->unmap(env, &mapping);
}

static int remove_and_count(void *count, const char *name, struct error *visit_err)
{
    check_content(name, name);
    ++*(size_t *)count;
    return env->ops->remove(env, name, visit_err);
}

static int count_and_stop(void *count, const char *name, struct error *visit_err)
{
    ++*(size_t *)count;
    return error_set(visit_err, WIDECOL_CORRUPT, "%s", name);
}

START_TEST(writes_overlap_and_leave_zeros_in_gaps)
{
    open_env(_i);
    struct file *file = create("a", "hello");
    SUCCEEDS(file->ops->write(file, 7, "end", 3, &err));
    SUCCEEDS(file->ops->write(file, 1, "ipp", 3, &err));
    file->ops->start_sync(file, 0, 10);
    SUCCEEDS(file->ops->sync(file, &err));
    char bytes[10];
    SUCCEEDS(file->ops->read(file, 0, bytes, sizeof bytes, &err));
    ck_assert_mem_eq(bytes, "hippo\0\0end", sizeof bytes);
    ck_assert_int_eq(file->ops->read(file, 1, bytes, sizeof bytes, &err), WIDECOL_IO);
    file->ops->close(file);
}
END_TEST

START_TEST(a_mapping_outlives_replacement_and_removal)
{
    open_env(_i);
    put("a", "old");
    struct mapping mapping;
    SUCCEEDS(env->ops->map(env, "a", &mapping, &err));
    put("a", "");
    check_content("a", "");
    SUCCEEDS(env->ops->remove(env, "a", &err));
    ck_assert_mem_eq(mapping.bytes, "old", 3);
    env->ops->unmap(env, &mapping);
}
END_TEST

START_TEST(rename_replaces_and_keeps_the_file_open)
{
    open_env(_i);
    put("current", "old");
    struct file *file = create("next", "new");
    SUCCEEDS(env->ops->rename(env, "next", "current", &err));
    SUCCEEDS(env->ops->rename(env, "current", "current", &err));
    SUCCEEDS(env->ops->sync_names(env, &err));
    SUCCEEDS(file->ops->write(file, 3, "er", 2, &err));
    file->ops->close(file);
    check_content("current", "newer");
    ck_assert_int_eq(env->ops->remove(env, "next", &err), WIDECOL_NOT_FOUND);
}
END_TEST

START_TEST(a_missing_file_is_named_and_harms_no_other)
{
    open_env(_i);
    put("a", "kept");
    struct mapping mapping;
    ck_assert_int_eq(env->ops->map(env, "ghost", &mapping, &err), WIDECOL_NOT_FOUND);
    ck_assert_ptr_nonnull(strstr(err.message, "/ghost: No such file"));
    ck_assert_int_eq(env->ops->rename(env, "ghost", "a", &err), WIDECOL_NOT_FOUND);
    check_content("a", "kept");
}
END_TEST

START_TEST(a_visitor_may_stop_or_remove_what_it_is_shown)
{
    open_env(_i);
    for (int i = 0; i < 100; i++) {
        char name[32];
        snprintf(name, sizeof name, "%06d.table", i);
        put(name, name);
    }
    size_t count = 0;
    ck_assert_int_eq(env->ops->list(env, count_and_stop, &count, &err), WIDECOL_CORRUPT);
    ck_assert_uint_eq(count, 1);
    count = 0;
    SUCCEEDS(env->ops->list(env, remove_and_count, &count, &err));
    ck_assert_uint_eq(count, 100);
    SUCCEEDS(env->ops->list(env, count_and_stop, &count, &err));
}
END_TEST

START_TEST(stores_through_successive_windows_reach_the_file)
{
    open_env(_i);
    struct file *file = create("log", "");
    for (size_t offset = 0; offset < 3 * (size_t)FILE_WINDOW_UNIT; offset += FILE_WINDOW_UNIT) {
        uint8_t *window;
        SUCCEEDS(file->ops->window(file, offset, FILE_WINDOW_UNIT, &window, &err));
        ck_assert(_i == ON_DISK || window == NULL);
        if (window != NULL)
            store_u64(window + 8, offset);
        else
            SUCCEEDS(file->ops->write(file, offset + 8, &offset, sizeof offset, &err));
    }
    SUCCEEDS(file->ops->sync(file, &err));
    for (size_t offset = 0; offset < 3 * (size_t)FILE_WINDOW_UNIT; offset += FILE_WINDOW_UNIT) {
        uint64_t words[2];
        SUCCEEDS(file->ops->read(file, offset, words, sizeof words, &err));
        ck_assert(words[0] == 0 && words[1] == offset);
    }
    file->ops->close(file);
}
END_TEST

START_TEST(a_second_opener_is_refused_until_the_first_closes)
{
    open_env(ON_DISK);
    struct env *second;
    ck_assert_int_eq(env_open_directory(path, true, &second, &err), WIDECOL_LOCKED);
    ck_assert_ptr_null(second);

    /* Neither that refusal nor a child's close of the env it inherited may release the lock. */
    const pid_t child = fork();
    if (child == 0) {
        env->ops->close(env);
        _exit(env_open_directory(path, true, &second, &err));
    }
    int status;
    ck_assert_int_eq(waitpid(child, &status, 0), child);
    ck_assert_int_eq(WEXITSTATUS(status), WIDECOL_LOCKED);
    env->ops->close(env);
    open_env(ON_DISK);
}
END_TEST

START_TEST(files_are_private_and_closed_on_exec)
{
    bool was_open[256];
    for (int fd = 0; fd < (int)COUNT_OF(was_open); fd++)
        was_open[fd] = fcntl(fd, F_GETFD) >= 0;
    const mode_t mask = umask(0);
    open_env(ON_DISK);
    struct file *file = create("a", "x");
    umask(mask);
    for (int fd = 0; fd < (int)COUNT_OF(was_open); fd++)
        ck_assert(was_open[fd] || fcntl(fd, F_GETFD) != 0);
    file->ops->close(file);
    struct stat status;
    ck_assert(stat(path, &status) == 0 && (status.st_mode & 0777) == 0700);
    ck_assert(stat(path_of("a"), &status) == 0 && (status.st_mode & 0777) == 0600);
    ck_assert(stat(path_of("LOCK"), &status) == 0 && (status.st_mode & 0777) == 0600);
}
END_TEST

START_TEST(an_unusable_path_is_explained)
{
    struct env *other;
    ck_assert_int_eq(env_open_directory("", true, &other, &err), WIDECOL_INVALID);
    ck_assert_ptr_nonnull(strstr(err.message, "empty"));
    ck_assert_int_eq(env_open_directory(path, false, &other, &err), WIDECOL_NOT_FOUND);
    ck_assert_int_eq(env_open_directory(path_of("deep"), true, &other, &err), WIDECOL_NOT_FOUND);
    open_env(ON_DISK);
    put("a", "x");
    ck_assert_int_eq(env_open_directory(path_of("a"), true, &other, &err), WIDECOL_INVALID);
    ck_assert_ptr_nonnull(strstr(err.message, "/a is not a directory"));
}
END_TEST

START_TEST(a_write_cut_short_by_a_size_limit_is_full)
{
    static const uint8_t bytes[4096];
    open_env(ON_DISK);
    struct file *file = create("a", "");
    struct rlimit usual;
    ck_assert_int_eq(getrlimit(RLIMIT_FSIZE, &usual), 0);
    void (*const handler)(int) = signal(SIGXFSZ, SIG_IGN);
    setrlimit(RLIMIT_FSIZE, &(struct rlimit){MIB, usual.rlim_max});
    const int rc = file->ops->write(file, MIB - 100, bytes, sizeof bytes, &err);
    setrlimit(RLIMIT_FSIZE, &usual);
    signal(SIGXFSZ, handler);
    ck_assert_int_eq(rc, WIDECOL_FULL);
    SUCCEEDS(file->ops->write(file, MIB - 100, bytes, sizeof bytes, &err));
    file->ops->close(file);
}
END_TEST

Suite *env_suite(void)
{
    Suite *suite = suite_create("env");
    TCase *tests = tcase_create("env");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_loop_test(tests, writes_overlap_and_leave_zeros_in_gaps, ON_DISK, ENV_KINDS);
    tcase_add_loop_test(tests, a_mapping_outlives_replacement_and_removal, ON_DISK, ENV_KINDS);
    tcase_add_loop_test(tests, rename_replaces_and_keeps_the_file_open, ON_DISK, ENV_KINDS);
    tcase_add_loop_test(tests, a_missing_file_is_named_and_harms_no_other, ON_DISK, ENV_KINDS);
    tcase_add_loop_test(tests, a_visitor_may_stop_or_remove_what_it_is_shown, ON_DISK, ENV_KINDS);
    tcase_add_loop_test(tests, stores_through_successive_windows_reach_the_file, ON_DISK,
                        ENV_KINDS);
    tcase_add_test(tests, a_second_opener_is_refused_until_the_first_closes);
    tcase_add_test(tests, files_are_private_and_closed_on_exec);
    tcase_add_test(tests, an_unusable_path_is_explained);
    tcase_add_test(tests, a_write_cut_short_by_a_size_limit_is_full);
    suite_add_tcase(suite, tests);
    return suite;
}
