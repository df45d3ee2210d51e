/* report_text.c - progress and tables, for people. */
#include <inttypes.h>
#include <math.h>
#include <stdio.h>

#include "report.h"
#include "support.h"

enum { NAME_WIDTH = 14, CELL_WIDTH = 12 };

void report_progress(const struct options *options, unsigned run, const struct engine *engine,
                     const struct workload *workload, const struct result *result)
{
    if (options->quiet)
        return;
    const double *figures = result->figures;
    fprintf(stderr, "[run %u/%u] %-12s %-13s", run + 1, options->runs, engine->name,
            workload->name);
    if (workload->step == NULL)
        fprintf(stderr, "%12.1f bytes a row", figures[FIGURE_BYTES_PER_ROW]);
    else
        fprintf(stderr, "%12.0f/s in %.2f s", figures[FIGURE_OPS_PER_S], figures[FIGURE_SECONDS]);
    if (!isnan(figures[FIGURE_SETTLE_S]))
        fprintf(stderr, ", settled in %.2f s", figures[FIGURE_SETTLE_S]);
    fputc('\n', stderr);
}

struct section {
    const char *title;
    enum figure figure;
    double unit;
    enum { NO_RATIOS, MORE_IS_BETTER, LESS_IS_BETTER } ratios;
};

static const struct section sections[] = {
    {"Thousands of operations a second (rows, for batch and scan)", FIGURE_OPS_PER_S, 1000,
     MORE_IS_BETTER},
    {"Bytes a row on disk, settled (a ratio under 1 is smaller)", FIGURE_BYTES_PER_ROW, 1,
     LESS_IS_BETTER},
    {"Seconds to settle after the last write", FIGURE_SETTLE_S, 1, NO_RATIOS},
    {"Median latency in microseconds", FIGURE_P50_US, 1, NO_RATIOS},
    {"99.9th percentile latency in microseconds", FIGURE_P999_US, 1, NO_RATIOS},
};

static double value_of(const struct section *section, const struct result *result)
{
    return result->present ? result->figures[section->figure] / section->unit : NAN;
}

static void print_number(double number, char mark)
{
    if (isnan(number))
        printf("%*s ", CELL_WIDTH - 1, "-");
    else
        printf("%*.*f%c", CELL_WIDTH - 1, number < 10 ? 2 : number < 100, number, mark);
}

/* The floor is no peer, and has a line of its own under the first table. */
static size_t column_count(const struct options *options)
{
    return options->engine_count - (options->engines[options->engine_count - 1] == &engine_floor);
}

static bool can_compare(const struct options *options)
{
    return options->engines[0] == &engine_widecol && column_count(options) > 1;
}

static void print_ratios(const struct options *options, const struct section *section,
                         const struct result *row)
{
    double rocksdb = NAN;
    double best = NAN;
    const char *best_name = "";
    for (size_t e = 1; e < column_count(options); e++) {
        double value = value_of(section, &row[e]);
        if (strcmp(options->engines[e]->name, "rocksdb") == 0)
            rocksdb = value;
        bool better = section->ratios == MORE_IS_BETTER ? value > best : value < best;
        if (!isnan(value) && (isnan(best) || better)) {
            best = value;
            best_name = options->engines[e]->name;
        }
    }
    print_number(value_of(section, &row[0]) / rocksdb, 'x');
    print_number(value_of(section, &row[0]) / best, 'x');
    printf(" %s", best_name);
}

static void print_heading(const struct options *options, const struct section *section, bool ratios)
{
    printf("\n%s\n%-*s", section->title, NAME_WIDTH, "workload");
    for (size_t e = 0; e < column_count(options); e++)
        printf("%*s ", CELL_WIDTH - 1, options->engines[e]->name);
    if (ratios)
        printf("%*s%*s", CELL_WIDTH, "vs rocksdb", CELL_WIDTH, "vs best");
    putchar('\n');
}

static void print_section(const struct options *options, const struct section *section,
                          const struct result *results)
{
    const bool ratios = section->ratios != NO_RATIOS && can_compare(options);
    const bool marks = section->figure == FIGURE_OPS_PER_S && options->duration_s == 0;
    bool has_heading = false;
    bool has_mark = false;
    for (size_t w = 0; w < options->workload_count; w++) {
        const struct result *row = &results[w * options->engine_count];
        bool has_value = false;
        for (size_t e = 0; e < column_count(options); e++)
            has_value |= !isnan(value_of(section, &row[e]));
        if (!has_value)
            continue;
        if (!has_heading)
            print_heading(options, section, ratios);
        has_heading = true;

        printf("%-*s", NAME_WIDTH, options->workloads[w]->name);
        for (size_t e = 0; e < column_count(options); e++) {
            bool marked = marks && row[e].cut_short;
            print_number(value_of(section, &row[e]), marked ? '*' : ' ');
            has_mark |= marked;
        }
        if (ratios)
            print_ratios(options, section, row);
        putchar('\n');
    }
    if (has_mark)
        printf("* Stopped by --time-limit %g; the rate is that of the part done.\n",
               options->time_limit_s);
}

static void print_floors(const struct options *options, const struct result *results)
{
    for (size_t w = 0; w < options->workload_count; w++) {
        const struct result *row = &results[w * options->engine_count];
        const struct result *bare = &row[options->engine_count - 1];
        if (!options->workloads[w]->has_floor || !bare->present)
            continue;
        double rate = bare->figures[FIGURE_OPS_PER_S];
        printf("The floor of %s, a bare write and sync, is %.2f", options->workloads[w]->name,
               rate / 1000);
        if (options->engines[0] == &engine_widecol && row[0].present)
            printf("; widecol reaches %.2fx that", row[0].figures[FIGURE_OPS_PER_S] / rate);
        printf(".\n");
    }
}

void report_table(const struct options *options, const struct result *results)
{
    for (size_t e = 0; e < column_count(options); e++)
        printf("%s%s %s", e > 0 ? ", " : "", options->engines[e]->name,
               options->engines[e]->version());
    printf("\nrows %" PRIu64 ", threads %u, memory %" PRIu64 " MiB, value size %" PRIu64
           ", seed %" PRIu64 ", runs %u%s\n",
           options->rows, options->threads, options->memory_bytes / MIB, options->value_bytes,
           options->seed, options->runs, options->runs > 1 ? " (medians)" : "");
    if (options->durability != DURABILITY_DEFAULT)
        printf("durability %s\n",
               options->durability == DURABILITY_DURABLE ? "durable" : "relaxed");
    if (options->rate > 0)
        printf("%.10g arrivals a second\n", options->rate);

    for (size_t i = 0; i < COUNT_OF(sections); i++) {
        print_section(options, &sections[i], results);
        if (sections[i].figure == FIGURE_OPS_PER_S)
            print_floors(options, results);
    }
}
