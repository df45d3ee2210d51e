/* usage.c - reads the process's own accounts from /proc. */
#include "usage.h"

#include <math.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

static double read_field(const char *path, const char *label)
{
    FILE *file = fopen(path, "re");
    if (file == NULL)
        return NAN;
    double number = NAN;
    char line[256];
    while (fgets(line, sizeof line, file) != NULL) {
        if (strncmp(line, label, strlen(label)) == 0)
            number = strtod(line + strlen(label), NULL);
    }
    fclose(file);
    return number;
}

void usage_memory(double *rss_bytes, double *anon_rss_bytes)
{
    *rss_bytes = 1024 * read_field("/proc/self/status", "VmRSS:");
    *anon_rss_bytes = 1024 * read_field("/proc/self/status", "RssAnon:");
}

double usage_written_bytes(void)
{
    return read_field("/proc/self/io", "write_bytes:");
}
