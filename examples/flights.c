/* flights.c - loads the flights of the nycflights13 data set, reopens, and answers six questions.
 *
 *     zcat flights.csv.gz | flights DIR
 *
 * The input is CSV whose header names the columns below, in any order; other columns are ignored.
 * An empty field is null. Inserts are upserts, so loading a file again changes no answer. */
#define _GNU_SOURCE 1
#include <csv.h>
#include <errno.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <time.h>
#include <widecol.h>

static const widecol_column columns[] = {
    {"origin", "text", WIDECOL_PARTITION_KEY},
    {"month", "tinyint", WIDECOL_PARTITION_KEY},
    {"day", "tinyint", WIDECOL_PARTITION_KEY},
    {"time_hour", "timestamp", WIDECOL_CLUSTERING_ASC},
    {"carrier", "text", WIDECOL_CLUSTERING_ASC},
    {"flight", "int", WIDECOL_CLUSTERING_ASC},
    {"year", "smallint", WIDECOL_REGULAR},
    {"dep_time", "smallint", WIDECOL_REGULAR},
    {"sched_dep_time", "smallint", WIDECOL_REGULAR},
    {"dep_delay", "int", WIDECOL_REGULAR},
    {"arr_time", "smallint", WIDECOL_REGULAR},
    {"sched_arr_time", "smallint", WIDECOL_REGULAR},
    {"arr_delay", "int", WIDECOL_REGULAR},
    {"tailnum", "text", WIDECOL_REGULAR},
    {"dest", "text", WIDECOL_REGULAR},
    {"air_time", "int", WIDECOL_REGULAR},
    {"distance", "int", WIDECOL_REGULAR},
    {"hour", "tinyint", WIDECOL_REGULAR},
    {"minute", "tinyint", WIDECOL_REGULAR},
};

enum { COLUMN_COUNT = sizeof columns / sizeof *columns, BATCH_ROWS = 5000 };

struct loader {
    widecol_table *table;
    size_t header_width;           /* 0 until the header has been read. */
    size_t field_of[COLUMN_COUNT]; /* Fields count from 1, so 0 is a column not yet seen. */
    size_t field_count;            /* In the record being read. */
    bool has_content;
    size_t row_count;
    widecol_value row[COLUMN_COUNT];
    char text[COLUMN_COUNT][64]; /* The parser reuses its buffer for every field. */
};

static widecol_db *db;
static struct csv_parser parser;
static char *line;
static size_t line_number; /* 0 unless a line is being loaded. */

__attribute__((format(printf, 1, 2))) static _Noreturn void fail(const char *format, ...)
{
    fputs("flights: ", stderr);
    if (line_number > 0)
        fprintf(stderr, "line %zu: ", line_number);
    va_list arguments;
    va_start(arguments, format);
    vfprintf(stderr, format, arguments);
    va_end(arguments);
    fputc('\n', stderr);
    widecol_close(db);
    exit(EXIT_FAILURE);
}

static void check(int status)
{
    if (status != WIDECOL_OK)
        fail("%s: %s", widecol_status_name(status), widecol_errmsg(db));
}

static void check_created(int status)
{
    if (status != WIDECOL_EXISTS)
        check(status);
}

static void close_database(void)
{
    const int status = widecol_close(db);
    db = NULL;
    if (status != WIDECOL_OK)
        fail("closing the database: %s", widecol_status_name(status));
}

/* The library checks the number against the range of the column's type. */
static widecol_value parse_integer(const char *column, const char *text)
{
    char *end;
    errno = 0;
    const long long integer = strtoll(text, &end, 10);
    if (*end != '\0' || errno != 0)
        fail("%s is \"%s\", which is not an integer", column, text);
    return widecol_int(integer);
}

static widecol_value parse_timestamp(const char *column, const char *text)
{
    struct tm parts = {0};
    const char *end = strptime(text, "%Y-%m-%dT%H:%M:%SZ", &parts);
    const int day = parts.tm_mday;
    const int64_t seconds = timegm(&parts); /* Turns 30 February into a day in March. */
    if (end == NULL || *end != '\0' || parts.tm_mday != day || text[4] != '-')
        fail("%s is \"%s\", which is not a time such as 2013-01-31T10:00:00Z", column, text);
    return widecol_int(seconds * 1000);
}

static void read_name(struct loader *loader, const char *name)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++) {
        if (strcmp(name, columns[i].name) != 0)
            continue;
        if (loader->field_of[i] != 0)
            fail("the header names %s twice", name);
        loader->field_of[i] = loader->field_count;
    }
}

static void read_value(struct loader *loader, const char *field, size_t size)
{
    size_t i = 0;
    while (i < COLUMN_COUNT && loader->field_of[i] != loader->field_count)
        i++;
    if (i == COLUMN_COUNT)
        return;
    if (size >= sizeof loader->text[i] || strlen(field) != size)
        fail("%s is too long or holds a NUL byte", columns[i].name);

    if (size == 0)
        loader->row[i] = widecol_null();
    else if (strcmp(columns[i].type, "text") == 0)
        loader->row[i] = widecol_text(memcpy(loader->text[i], field, size + 1));
    else if (strcmp(columns[i].type, "timestamp") == 0)
        loader->row[i] = parse_timestamp(columns[i].name, field);
    else
        loader->row[i] = parse_integer(columns[i].name, field);
}

static void on_field(void *field, size_t size, void *context)
{
    struct loader *loader = context;
    loader->field_count++;
    loader->has_content |= size > 0;
    if (loader->header_width == 0)
        read_name(loader, field);
    else
        read_value(loader, field, size);
}

static void end_header(struct loader *loader)
{
    for (size_t i = 0; i < COLUMN_COUNT; i++)
        if (loader->field_of[i] == 0)
            fail("the header has no column %s (names are separated by commas)", columns[i].name);
    loader->header_width = loader->field_count;
}

static void end_row(struct loader *loader)
{
    if (loader->field_count != loader->header_width)
        fail("%zu fields, but the header has %zu", loader->field_count, loader->header_width);
    check(widecol_insert(loader->table, loader->row, COLUMN_COUNT, NULL));
    if (++loader->row_count % BATCH_ROWS == 0) {
        check(widecol_batch_commit(db));
        check(widecol_batch_begin(db));
    }
}

/* Skips a record of nothing but commas, which is how a spreadsheet saves a blank line. */
static void on_record(int terminator, void *context)
{
    (void)terminator;
    struct loader *loader = context;
    if (loader->has_content && loader->header_width == 0)
        end_header(loader);
    else if (loader->has_content)
        end_row(loader);
    loader->field_count = 0;
    loader->has_content = false;
}

/* The parser does not count lines, so it is fed one at a time. */
static void read_csv(struct loader *loader)
{
    if (csv_init(&parser, CSV_STRICT | CSV_STRICT_FINI | CSV_APPEND_NULL) != 0)
        fail("cannot start the CSV parser");
    size_t capacity = 0;
    ssize_t length;
    while ((length = getline(&line, &capacity, stdin)) > 0) {
        const size_t bom = ++line_number == 1 && strncmp(line, "\xEF\xBB\xBF", 3) == 0 ? 3 : 0;
        const size_t size = (size_t)length - bom;
        if (csv_parse(&parser, line + bom, size, on_field, on_record, loader) != size)
            fail("%s", csv_error(&parser) == CSV_EPARSE ? "a misplaced quote" : "out of memory");
    }
    if (!feof(stdin))
        fail("reading the input: %s", strerror(errno));
    if (csv_fini(&parser, on_field, on_record, loader) != 0)
        fail("the input ends inside a quoted field");
    csv_free(&parser);
    free(line);
    line_number = 0;
    if (loader->header_width == 0)
        fail("the input is empty");
}

static void load(void)
{
    check_created(widecol_keyspace_create(db, "nyc"));
    check_created(widecol_table_create(db, "nyc", "flights", columns, COLUMN_COUNT, NULL, 0));
    check_created(
        widecol_index_create(db, "nyc", "flights", "by_dest", "dest", WIDECOL_INDEX_VALUES));
    check_created(widecol_index_create(db, "nyc", "flights", "by_dep_delay", "dep_delay",
                                       WIDECOL_INDEX_VALUES));

    struct loader loader = {0};
    check(widecol_table_open(db, "nyc", "flights", &loader.table));
    check(widecol_batch_begin(db));
    read_csv(&loader);
    check(widecol_batch_commit(db));
}

struct totals {
    int64_t rows;
    int64_t rows_without_delay;
    int64_t distance;
};

/* Runs the query, and leaves it reset for the next question. */
static struct totals add_up(widecol_query *query)
{
    widecol_cursor *cursor;
    widecol_query_select(query, "dep_delay", WIDECOL_SELECT_VALUE);
    widecol_query_select(query, "distance", WIDECOL_SELECT_VALUE);
    check(widecol_query_run(query, NULL, &cursor)); /* Also reports a mistake in building it. */
    widecol_query_reset(query);

    struct totals totals = {0};
    const widecol_value *row;
    int status;
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK) {
        totals.rows++;
        totals.rows_without_delay += row[0].kind == WIDECOL_NULL;
        if (row[1].kind != WIDECOL_NULL)
            totals.distance += row[1].integer;
    }
    if (status != WIDECOL_DONE)
        check(status);
    widecol_cursor_close(cursor);
    return totals;
}

static void answer(void)
{
    widecol_table *table;
    widecol_query *query;
    check(widecol_table_open(db, "nyc", "flights", &table));
    check(widecol_query_new(table, &query));

    const struct totals all = add_up(query);
    printf("distinct primary keys: %" PRId64 "\n", all.rows);

    const widecol_value partition[] = {widecol_text("JFK"), widecol_int(7), widecol_int(4)};
    widecol_query_key(query, partition, 3);
    printf("rows in partition (JFK, 7, 4): %" PRId64 "\n", add_up(query).rows);

    const widecol_value honolulu = widecol_text("HNL");
    widecol_query_where(query, "dest", WIDECOL_EQ, &honolulu);
    printf("rows with dest = HNL: %" PRId64 "\n", add_up(query).rows);

    const widecol_value ten_hours = widecol_int(600);
    widecol_query_where(query, "dep_delay", WIDECOL_GE, &ten_hours);
    printf("rows with dep_delay >= 600: %" PRId64 "\n", add_up(query).rows);

    printf("rows with no dep_delay: %" PRId64 "\n", all.rows_without_delay);
    printf("sum of distance: %" PRId64 "\n", all.distance);
    widecol_query_free(query);
}

int main(int argc, char **argv)
{
    if (argc != 2 || argv[1][0] == '-') {
        fputs("usage: zcat flights.csv.gz | flights DIR\n", stderr);
        return 2;
    }
    check(widecol_open(argv[1], NULL, &db));
    load();
    if (strcmp(argv[1], ":memory:") != 0) { /* Closing would discard that one. */
        close_database();
        check(widecol_open(argv[1], NULL, &db));
    }
    answer();
    close_database();
    return EXIT_SUCCESS;
}
