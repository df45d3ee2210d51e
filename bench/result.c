/* result.c - compares checksums and takes medians. */
#include "result.h"

#include <math.h>
#include <stdlib.h>

#include "support.h"

void result_clear(struct result *result)
{
    *result = (struct result){0};
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        result->figures[figure] = NAN;
}

static bool is_comparable(const struct result *result)
{
    return result->present && result->has_checksum;
}

static void rewind_to_common_checkpoint(struct result *results, size_t count)
{
    size_t common = MAX_CHECKPOINTS;
    bool any_cut_short = false;
    for (size_t i = 0; i < count; i++) {
        if (is_comparable(&results[i])) {
            common = min_u64(common, results[i].checkpoints.count);
            any_cut_short |= results[i].cut_short;
        }
    }
    if (!any_cut_short)
        return;
    for (size_t i = 0; i < count; i++) {
        if (common == 0)
            results[i].has_checksum = false;
        else
            results[i].checksum = results[i].checkpoints.checksums[common - 1];
    }
}

bool results_reconcile(struct result *results, size_t count)
{
    rewind_to_common_checkpoint(results, count);
    const struct result *first = NULL;
    for (size_t i = 0; i < count; i++) {
        if (!is_comparable(&results[i]))
            continue;
        if (first == NULL)
            first = &results[i];
        if (results[i].checksum != first->checksum)
            return false;
    }
    return true;
}

static int compare_doubles(const void *left, const void *right)
{
    double a = *(const double *)left;
    double b = *(const double *)right;
    return (a > b) - (a < b);
}

static double median_of(const struct result *runs, size_t count, int figure)
{
    double values[MAX_RUNS];
    size_t found = 0;
    for (size_t run = 0; run < count; run++) {
        if (runs[run].present && !isnan(runs[run].figures[figure]))
            values[found++] = runs[run].figures[figure];
    }
    if (found == 0)
        return NAN;
    qsort(values, found, sizeof values[0], compare_doubles);
    return (values[(found - 1) / 2] + values[found / 2]) / 2;
}

struct result results_median(const struct result *runs, size_t count)
{
    struct result median = {0};
    for (size_t run = 0; run < count; run++) {
        if (!median.present)
            median = runs[run];
        median.cut_short |= runs[run].cut_short;
    }
    for (int figure = 0; figure < FIGURE_COUNT; figure++)
        median.figures[figure] = median_of(runs, count, figure);
    return median;
}
