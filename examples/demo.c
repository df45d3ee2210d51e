/* demo.c - a tour on a day of generated sensor readings, in a temporary directory. */
#define _GNU_SOURCE 1
#include <ftw.h>
#include <stdatomic.h>
#include <stdio.h>
#include <stdlib.h>
#include <widecol.h>

enum { SENSOR, DAY, TIME, CELSIUS, COLUMN_COUNT };
enum { SENSOR_COUNT = 100, MINUTES_PER_DAY = 1440, TODAY = 20000 /* Days since 1970. */ };

static const widecol_column columns[COLUMN_COUNT] = {
    {"sensor", "text", WIDECOL_PARTITION_KEY},
    {"day", "date", WIDECOL_PARTITION_KEY},
    {"time", "timestamp", WIDECOL_CLUSTERING_DESC},
    {"celsius", "double", WIDECOL_REGULAR},
};

static char directory[4096];
static widecol_db *db;
static widecol_table *readings;

/* A clock of our own shows expiry without a wait. The library's threads read it too. */
static _Atomic int64_t now_us;

static int64_t read_clock(void *context)
{
    (void)context;
    return now_us;
}

static void check(int status)
{
    if (status == WIDECOL_OK)
        return;
    fprintf(stderr, "demo: %s: %s\n", widecol_status_name(status), widecol_errmsg(db));
    exit(EXIT_FAILURE);
}

static void open_database(void)
{
    widecol_options *options;
    check(widecol_options_new(&options));
    widecol_options_set_clock(options, read_clock, NULL);
    const int status = widecol_open(directory, options, &db);
    widecol_options_free(options);
    check(status);
}

static void close_database(void)
{
    const int status = widecol_close(db);
    db = NULL;
    check(status);
}

static int remove_entry(const char *path, const struct stat *info, int type, struct FTW *position)
{
    (void)info, (void)type, (void)position;
    return remove(path);
}

static void clean_up(void)
{
    widecol_close(db);
    if (nftw(directory, remove_entry, 8, FTW_DEPTH | FTW_PHYS) != 0)
        perror(directory);
}

static widecol_value time_at(int64_t minute)
{
    return widecol_int(((int64_t)TODAY * MINUTES_PER_DAY + minute) * 60000);
}

/* Each sensor's day is one batch: atomic, and on disk when the commit returns. */
static void load(void)
{
    for (int sensor = 0; sensor < SENSOR_COUNT; sensor++) {
        char name[32];
        snprintf(name, sizeof name, "sensor-%02d", sensor);
        check(widecol_batch_begin(db));
        for (int minute = 0; minute < MINUTES_PER_DAY - 1; minute++) {
            const int spike = sensor % 40 == 2 && minute == sensor * 10;
            const double celsius = spike ? 60 + sensor / 4.0 : 18 + (sensor + minute) % 50 / 10.0;
            const widecol_value row[] = {widecol_text(name), widecol_int(TODAY), time_at(minute),
                                         widecol_double(celsius)};
            check(widecol_insert(readings, row, COLUMN_COUNT, NULL));
        }
        check(widecol_batch_commit(db));
    }
}

/* Runs the query, frees it, and prints its first few rows and their number. A mistake in building
 * a query comes out when it is run, so the callers need not check each step. */
static void show(widecol_query *query, int print_count)
{
    widecol_cursor *cursor;
    check(widecol_query_run(query, NULL, &cursor));
    widecol_query_free(query);

    const widecol_value *row;
    int status;
    int count = 0;
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK) {
        const int minute = (int)(row[TIME].integer / 60000 % MINUTES_PER_DAY);
        if (count++ < print_count)
            printf("    %.*s  %02d:%02d  %.1f\n", (int)row[SENSOR].size, row[SENSOR].text,
                   minute / 60, minute % 60, row[CELSIUS].real);
    }
    if (status != WIDECOL_DONE)
        check(status);
    widecol_cursor_close(cursor);
    printf("    (%d rows)\n", count);
}

/* The table is ordered by descending time, so a partition starts with its newest rows. */
static void show_newest(const widecol_value *partition)
{
    widecol_query *query;
    check(widecol_query_new(readings, &query));
    widecol_query_key(query, partition, 2);
    widecol_query_limit(query, 3);
    show(query, 3);
}

static void show_hottest(void)
{
    const widecol_value threshold = widecol_double(50);
    widecol_query *query;
    check(widecol_query_new(readings, &query));
    widecol_query_where(query, "celsius", WIDECOL_GT, &threshold);
    widecol_query_order_by(query, "celsius", WIDECOL_DESCENDING);
    show(query, 10);
}

/* Counts one partition, or with NULL the whole table. */
static void show_count(const widecol_value *partition)
{
    widecol_query *query;
    check(widecol_query_new(readings, &query));
    if (partition != NULL)
        widecol_query_key(query, partition, 2);
    show(query, 0);
}

int main(void)
{
    const char *parent = getenv("TMPDIR");
    snprintf(directory, sizeof directory, "%s/widecol-demo-XXXXXX", parent ? parent : "/tmp");
    if (mkdtemp(directory) == NULL || atexit(clean_up) != 0) {
        perror(directory);
        return EXIT_FAILURE;
    }
    now_us = time_at(MINUTES_PER_DAY).integer * 1000;

    puts("Create readings, with PRIMARY KEY ((sensor, day), time), newest first.");
    open_database();
    check(widecol_keyspace_create(db, "plant"));
    check(widecol_table_create(db, "plant", "readings", columns, COLUMN_COUNT, NULL, 0));
    check(widecol_table_open(db, "plant", "readings", &readings));

    printf("Write a reading a minute for each of %d sensors, in durable batches.\n", SENSOR_COUNT);
    load();
    show_count(NULL);

    puts("Add a trial reading at 23:59 with a TTL of an hour, and read the newest three.");
    const widecol_value trial[] = {widecol_text("sensor-07"), widecol_int(TODAY),
                                   time_at(MINUTES_PER_DAY - 1), widecol_double(0)};
    const widecol_value *partition = trial; /* A row starts with its partition key. */
    check(widecol_insert(readings, trial, COLUMN_COUNT,
                         &(widecol_using){.ttl_s = widecol_int(3600)}));
    show_newest(partition);

    puts("Move the clock on by two hours: the trial reading has expired.");
    now_us += INT64_C(7200) * 1000000;
    show_newest(partition);

    puts("Delete that sensor's readings before noon with one range delete, and count the rest.");
    const widecol_value noon = time_at(MINUTES_PER_DAY / 2);
    check(widecol_delete_range(readings, partition, 2, NULL, &noon, WIDECOL_EXCLUDE_HIGH, NULL));
    show_count(partition);

    puts("Index the temperature, and find all readings above 50 degrees, hottest first.");
    check(widecol_index_create(db, "plant", "readings", "by_celsius", "celsius",
                               WIDECOL_INDEX_VALUES));
    show_hottest();

    puts("Close, reopen, and scan the table.");
    close_database();
    open_database();
    check(widecol_table_open(db, "plant", "readings", &readings));
    show_count(NULL);
    close_database();
    return EXIT_SUCCESS;
}
