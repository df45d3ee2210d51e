/* shard_drop_test.c - a file of tombstones that reaches into several shards. */
#include "suites.h"
#include "support/bulk.h"
#include "support/script.h"

/* The int keys 1 and 3 have a negative and a positive token, so they part at the first split. */
START_TEST(a_dead_file_stays_while_it_shadows_a_row_in_another_shard)
{
    bulk_create("bulk", ", gc_grace_seconds 100");
    OK(widecol_batch_begin(fx.db));
    for (int n = 1; n <= 100; n++) /* Enough that two deletes do not call for a merge. */
        RUN("insert bulk 3 %d 7", -n);
    OK(widecol_batch_commit(fx.db));
    OK(widecol_flush(fx.db));
    OK(widecol_batch_begin(fx.db));
    RUN("delete bulk 1 -1");
    RUN("delete bulk 3 -1");
    OK(widecol_batch_commit(fx.db));
    OK(widecol_flush(fx.db));
    bulk_write(fx.db, "bulk", 0, 17000, 1);      /* Just past the small budget. */
    fx.config.memory_bytes = SMALL_BUDGET_BYTES; /* The table splits, as it would by growing. */
    fixture_reopen();
    EXPECT("get bulk 3 -1", "");

    fixture_advance(200);
    OK(widecol_settle(fx.db));
    EXPECT("get bulk 3 -1", "");
}
END_TEST

Suite *shard_drop_suite(void)
{
    Suite *suite = suite_create("shard_drop");
    TCase *tests = fixture_case(suite, "shard_drop");
    tcase_add_test(tests, a_dead_file_stays_while_it_shadows_a_row_in_another_shard);
    return suite;
}
