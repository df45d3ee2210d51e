/* point_reads_test.c - a read of one row passes over files only if the memtable decides the row. */
#include <inttypes.h>

#include "suites.h"
#include "support/script.h"

static void create_pet(void)
{
    RUN("create pet id int key, age int, tags set<int>");
}

/* The row is read two seconds after the writes. */
static const struct {
    const char *in_file;
    const char *in_memory;
    const char *row;
} layers[] = {
    {"insert pet 1 5 [1]", "insert pet 1 6 [2]", "1 6 [2]"},
    {"insert pet 1 5 [1]", "insert pet 1 6", "1 6 [1]"},
    {"insert pet 1 5 [1]", "insert pet 1 _ [2]", "1 5 [2]"},
    {"insert pet 1 5 [1]", "update pet 1 6 [2] ttl 1", "1 null null"},
    {"insert pet 1 5 [1]", "update pet 1 null null", "1 null null"},
    {"insert pet 1 5 [1]", "insert pet 1 6 [2] ttl 1", ""},
    {"insert pet 1 5 [1]", "insert pet 1 6 [2] @50", "1 5 [1]"},
    {"insert pet 1 5 [1] @50", "insert pet 1 4 [2] @50", "1 5 [1 2]"},
    {"insert pet 1 5 [1] @50", "batch update pet 1 _ [2] @60; update pet 1 6 @40", "1 5 [2]"},
    {"insert pet 1 @50", "batch insert pet 1 @40 ttl 1; update pet 1 6 [2] ttl 1", "1 null null"},
    {"insert pet 1 5 [1]", "batch update pet 1 6; add pet 1 tags [2]", "1 6 [1 2]"},
    {"insert pet 1 5 [1 2]", "batch update pet 1 6; remove pet 1 tags [2]", "1 6 [1]"},
    {"insert pet 1 5 [1]", "batch delete pet 1; update pet 1 6", "1 6 null"},
    {"delete pet 1 @50", "insert pet 1 6 [2] @40", ""},
};

START_TEST(get_merges_what_the_memtable_leaves_open)
{
    create_pet();
    RUN("%s", layers[_i].in_file);
    OK(widecol_flush(fx.db));
    RUN("%s", layers[_i].in_memory);
    fixture_advance(2);
    EXPECT("get pet 1", layers[_i].row);
    EXPECT("pet key 1", layers[_i].row);
    EXPECT("pet", layers[_i].row);
    RUN("batch if pet 1 %s; insert pet 2", layers[_i].row[0] == '\0' ? "absent" : "present");
}
END_TEST

/* The new cells hide all the old ones but the marker, which only the version shows. */
START_TEST(version_is_the_same_wherever_the_cells_lie)
{
    create_pet();
    RUN("insert pet 1 5 [1]");
    OK(widecol_flush(fx.db));
    RUN("update pet 1 6 [2]");
    const int64_t version = script_integer(fx.db, "pet select row-version");
    while (fixture_next_stage()) {
        ck_assert_int_eq(script_integer(fx.db, "pet key 1 select row-version"), version);
        RUN("batch if pet 1 unchanged %" PRId64 "; insert pet 2; delete pet 2", version);
    }
}
END_TEST

Suite *point_reads_suite(void)
{
    Suite *suite = suite_create("point_reads");
    TCase *tests = fixture_case(suite, "point_reads");
    tcase_add_loop_test(tests, get_merges_what_the_memtable_leaves_open, 0, COUNT_OF(layers));
    tcase_add_test(tests, version_is_the_same_wherever_the_cells_lie);
    return suite;
}
