/* report_json.c - one object a line for each engine and workload. Every object has every field. */
#include <inttypes.h>
#include <jansson.h>
#include <math.h>
#include <stdio.h>

#include "report.h"
#include "support.h"

static const struct {
    const char *name;
    bool whole;
} fields[FIGURE_COUNT] = {
    [FIGURE_OPS_PER_S] = {"ops_per_s", false},
    [FIGURE_P50_US] = {"p50_us", false},
    [FIGURE_P99_US] = {"p99_us", false},
    [FIGURE_P999_US] = {"p999_us", false},
    [FIGURE_OPS] = {"ops", true},
    [FIGURE_SECONDS] = {"seconds", false},
    [FIGURE_SETTLE_S] = {"settle_s", false},
    [FIGURE_SETTLED_OPS_PER_S] = {"settled_ops_per_s", false},
    [FIGURE_DISK_BYTES] = {"disk_bytes", true},
    [FIGURE_BYTES_PER_ROW] = {"bytes_per_row", false},
    [FIGURE_WRITTEN_BYTES] = {"written_bytes", true},
    [FIGURE_ANON_RSS_BYTES] = {"anon_rss_bytes", true},
    [FIGURE_RSS_BYTES] = {"rss_bytes", true},
};

static void set(json_t *object, const char *name, json_t *value)
{
    if (json_object_set_new(object, name, value) != 0)
        fail("out of memory");
}

static json_t *count_value(uint64_t count)
{
    return json_integer((json_int_t)count);
}

static void set_figures(json_t *object, const struct result *result)
{
    for (int figure = 0; figure < FIGURE_COUNT; figure++) {
        double value = result->figures[figure];
        if (!isfinite(value))
            set(object, fields[figure].name, json_null());
        else if (fields[figure].whole)
            set(object, fields[figure].name, json_integer(llround(value)));
        else
            set(object, fields[figure].name, json_real(value));
    }
    /* As text, because many readers keep only 53 bits of a number. */
    set(object, "checksum",
        result->has_checksum ? json_sprintf("%016" PRIx64, result->checksum) : json_null());
    set(object, "cut_short", json_boolean(result->cut_short));
}

static void set_settings(json_t *object, const struct options *options,
                         const struct workload *workload, const struct result *result)
{
    bool writes = workload->commits != COMMITS_NONE;
    set(object, "shape", json_string(workload->shape->name));
    set(object, "rows", count_value(options->rows));
    set(object, "threads", count_value(result->threads));
    set(object, "seed", count_value(options->seed));
    set(object, "runs", count_value(options->runs));
    set(object, "memory_bytes", count_value(options->memory_bytes));
    set(object, "durability",
        writes ? json_string(result->durable ? "durable" : "relaxed") : json_null());
    set(object, "batch_rows", writes ? count_value(result->batch_rows) : json_null());
    set(object, "value_bytes", count_value(options->value_bytes));
    set(object, "read_share", json_real(options->read_share));
    set(object, "skew", json_real(options->skew));
    set(object, "duration_s", json_real(options->duration_s));
    set(object, "time_limit_s", json_real(options->time_limit_s));
    set(object, "rate", json_real(options->rate));
}

void report_json(const struct options *options, const struct result *results)
{
    for (size_t w = 0; w < options->workload_count; w++) {
        for (size_t e = 0; e < options->engine_count; e++) {
            const struct result *result = &results[w * options->engine_count + e];
            if (!result->present)
                continue;
            json_t *object = json_object();
            set(object, "engine", json_string(options->engines[e]->name));
            set(object, "workload", json_string(options->workloads[w]->name));
            set_figures(object, result);
            set(object, "version", json_string(options->engines[e]->version()));
            set_settings(object, options, options->workloads[w], result);
            json_dumpf(object, stdout, JSON_COMPACT | JSON_REAL_PRECISION(9));
            putchar('\n');
            json_decref(object);
        }
    }
}
