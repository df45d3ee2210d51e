/* row_test.c - merging rows gives one result, whatever the order. */
#include "model/row.h"

#include "model/definition.h"
#include "suites.h"
#include "support/dice.h"
#include "support/fixture.h"

enum { NUMBER_ID = COLUMN_FIRST_ID, TEXT_ID, ID_COUNT, ROUNDS = 20000 };

static struct schema *schema;
static struct arena arena;
static struct dice dice;

static void set_up(void)
{
    const widecol_column columns[] = {{"id", "int", WIDECOL_PARTITION_KEY},
                                      {"number", "int", WIDECOL_REGULAR},
                                      {"text", "text", WIDECOL_REGULAR}};
    struct schema draft = {.keyspace = "ks", .name = "t", .next_column_id = COLUMN_FIRST_ID};
    struct error err;
    dice.state = 1;
    OK(draft_add_columns(&draft, columns, COUNT_OF(columns), &arena, &err));
    OK(schema_seal(&draft, &(struct keyspace){.name = "ks"}, &schema, &err));
}

static void tear_down(void)
{
    schema_release(schema);
    arena_free(&arena);
}

/* There are so few stamps, expiries and values that most comparisons meet a tie. */
static struct cell random_cell(uint32_t id)
{
    static const char *const texts[] = {"", "a", "ab"};
    struct cell cell = {widecol_null(),
                        {{dice_between(&dice, 1, 2), 1 + dice_percent(&dice, 20)}, 0},
                        .column = id};
    cell.life.expiry_s = dice_between(&dice, -2, id == COLUMN_DELETION ? -1 : 2);
    if (cell.life.expiry_s < 0 || (cell.life.expiry_s > 0 && dice_percent(&dice, 20)))
        return cell;
    if (id == TEXT_ID)
        cell.value = widecol_text(texts[dice_below(&dice, COUNT_OF(texts))]);
    else
        cell.value = widecol_int(id == NUMBER_ID ? dice_between(&dice, -1, 1) : 0);
    return cell;
}

static struct row random_row(void)
{
    struct row row = {NULL, arena_alloc(&arena, ID_COUNT * sizeof *row.cells), 0};
    REQUIRE(row.cells != NULL);
    for (uint32_t id = 0; id < ID_COUNT; id++) {
        const struct cell cell = random_cell(id);
        if (dice_percent(&dice, id == COLUMN_DELETION ? 15 : 80) &&
            stamp_before(row_deletion(&row).stamp, cell.life.stamp))
            row.cells[row.cell_count++] = cell;
    }
    return row;
}

static struct row merged(struct row a, struct row b)
{
    REQUIRE(row_merge(schema, &a, &b, &arena));
    return a;
}

/* Equal texts have equal addresses here, so all values compare as integers. */
static bool same(struct row a, struct row b)
{
    bool equal = a.cell_count == b.cell_count;
    for (uint32_t i = 0; equal && i < a.cell_count; i++)
        equal = a.cells[i].column == b.cells[i].column &&
                life_equal(&a.cells[i].life, &b.cells[i].life) &&
                a.cells[i].value.kind == b.cells[i].value.kind &&
                a.cells[i].value.integer == b.cells[i].value.integer;
    return equal;
}

START_TEST(merging_is_commutative_associative_and_idempotent)
{
    for (int round = 0; round < ROUNDS; round++) {
        arena_reset(&arena);
        const struct row a = random_row(), b = random_row(), c = random_row();
        REQUIRE(same(merged(a, b), merged(b, a)));
        REQUIRE(same(merged(merged(a, b), c), merged(a, merged(b, c))));
        REQUIRE(same(merged(a, a), a));
        REQUIRE(same(merged(merged(a, b), b), merged(a, b)));
    }
}
END_TEST

START_TEST(a_pile_merges_as_one_row_after_another_does)
{
    for (int round = 0; round < ROUNDS / 10; round++) {
        arena_reset(&arena);
        struct row_pile pile;
        row_pile_start(&pile);
        struct row expected = {0};
        for (int i = 0; i < round % 20; i++) {
            const struct row row = random_row();
            expected = merged(expected, row);
            REQUIRE(row_pile_add(&pile, schema, &row, &arena));
        }
        struct row result;
        REQUIRE(row_pile_finish(&pile, schema, &arena, &result));
        REQUIRE(same(result, expected));
    }
}
END_TEST

START_TEST(ties_go_as_in_cassandra)
{
    struct cell weakest_first[] = {
        {widecol_null(),
         {{1, 9}, -5},
         .column = NUMBER_ID}, /* An earlier stamp loses to anything. */
        {widecol_int(1), {{2, 0}, 0}, .column = NUMBER_ID},
        {widecol_int(-1), {{2, 0}, 0}, .column = NUMBER_ID}, /* Its bytes are greater. */
        {widecol_int(9), {{2, 0}, 10}, .column = NUMBER_ID},
        {widecol_int(4), {{2, 0}, 60}, .column = NUMBER_ID},
        {widecol_null(), {{2, 0}, -5}, .column = NUMBER_ID},
        {widecol_int(0), {{2, 1}, 0}, .column = NUMBER_ID},
    };
    for (size_t strong = 0; strong < COUNT_OF(weakest_first); strong++) {
        const struct row winner = {NULL, &weakest_first[strong], 1};
        for (size_t weak = 0; weak < strong; weak++)
            ck_assert(same(merged((struct row){NULL, &weakest_first[weak], 1}, winner), winner));
    }
}
END_TEST

Suite *row_suite(void)
{
    Suite *suite = suite_create("row");
    TCase *tests = tcase_create("row");
    tcase_add_checked_fixture(tests, set_up, tear_down);
    tcase_add_test(tests, merging_is_commutative_associative_and_idempotent);
    tcase_add_test(tests, a_pile_merges_as_one_row_after_another_does);
    tcase_add_test(tests, ties_go_as_in_cassandra);
    suite_add_tcase(suite, tests);
    return suite;
}
