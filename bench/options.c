/* options.c - parses and checks the command line. */
#include "options.h"

#include <ctype.h>
#include <errno.h>
#include <getopt.h>
#include <inttypes.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>

#include "driver.h"
#include "support.h"

enum { EXIT_USAGE = 2, MAX_SECONDS = 1000000 };

static const char usage[] =
    "Usage: widecol-bench [OPTION]...\n"
    "Measures libwidecol beside other embedded stores, on the same data and operations.\n"
    "\n"
    "  --engines A,B      engines to run (default: all in this build)\n"
    "  --workloads X,Y    workloads to run (default: all)\n"
    "  --rows N           rows of readings (default 5000000); other tables get a quarter\n"
    "  --threads N        client threads (default 1)\n"
    "  --runs N           repeat, with engines interleaved, and report medians (default 1)\n"
    "  --seed N           seed of the data and the operations (default 1)\n"
    "  --dir DIR          where databases are made and removed (default $TMPDIR or /var/tmp)\n"
    "  --memory SIZE      each engine's memory budget, with K, M or G (default 256M)\n"
    "  --durability MODE  relaxed or durable, for all but put-sync* (default: each its own)\n"
    "  --value-size SIZE  bytes in each row's message or note (default 55)\n"
    "  --read-share F     share of reads in mixed, from 0 to 1 (default 0.5)\n"
    "  --skew F           Zipf exponent of the skewed workloads, from 0 to 3 (default 0.99)\n"
    "  --duration S       run each workload for S seconds; an ingest ends with its rows\n"
    "  --time-limit S     without --duration, stop a workload after S seconds (default 40, 0: "
    "never)\n"
    "  --rate N           let N operations arrive a second, and time each from its arrival\n"
    "  --json             print one JSON object a line, and no table\n"
    "  --quiet            print no progress\n"
    "  --list             list the engines and workloads\n"
    "  --help, --version\n"
    "\n"
    "Example: widecol-bench --rows 1000000 --workloads put,get,scan --runs 3\n";

static const struct option flags[] = {
    {"engines", required_argument, NULL, 'e'},
    {"workloads", required_argument, NULL, 'w'},
    {"rows", required_argument, NULL, 'n'},
    {"threads", required_argument, NULL, 't'},
    {"runs", required_argument, NULL, 'r'},
    {"seed", required_argument, NULL, 's'},
    {"dir", required_argument, NULL, 'd'},
    {"memory", required_argument, NULL, 'm'},
    {"durability", required_argument, NULL, 'D'},
    {"value-size", required_argument, NULL, 'v'},
    {"read-share", required_argument, NULL, 'R'},
    {"skew", required_argument, NULL, 'z'},
    {"duration", required_argument, NULL, 'T'},
    {"time-limit", required_argument, NULL, 'L'},
    {"rate", required_argument, NULL, 'a'},
    {"json", no_argument, NULL, 'j'},
    {"quiet", no_argument, NULL, 'q'},
    {"list", no_argument, NULL, 'l'},
    {"help", no_argument, NULL, 'h'},
    {"version", no_argument, NULL, 'V'},
    {NULL, 0, NULL, 0},
};

__attribute__((format(printf, 1, 2))) static _Noreturn void refuse(const char *format, ...)
{
    char message[1024];
    va_list arguments;
    va_start(arguments, format);
    vsnprintf(message, sizeof message, format, arguments);
    va_end(arguments);
    complain("%s", message);
    exit(EXIT_USAGE);
}

/* Reads leading digits, and returns what follows them, or NULL if there is no such number. */
static const char *scan_digits(const char *text, uint64_t *number)
{
    char *end;
    errno = 0;
    *number = strtoull(text, &end, 10);
    return isdigit((unsigned char)text[0]) && errno == 0 ? end : NULL;
}

static uint64_t parse_count(const char *flag, const char *text, uint64_t low, uint64_t high)
{
    uint64_t count;
    const char *rest = scan_digits(text, &count);
    if (rest == NULL || *rest != '\0' || count < low || count > high)
        refuse("--%s takes a whole number from %" PRIu64 " to %" PRIu64 ", not '%s'", flag, low,
               high, text);
    return count;
}

static uint64_t parse_size(const char *flag, const char *text, uint64_t low_mib, uint64_t high_mib)
{
    static const char *const units[][3] = {
        {"", "B", "B"}, {"K", "KB", "KiB"}, {"M", "MB", "MiB"}, {"G", "GB", "GiB"}};
    uint64_t count;
    const char *rest = scan_digits(text, &count);
    for (size_t unit = 0; rest != NULL && unit < COUNT_OF(units); unit++) {
        for (size_t spelling = 0; spelling < COUNT_OF(units[0]); spelling++) {
            size_t shift = 10 * unit;
            if (strcasecmp(rest, units[unit][spelling]) == 0 &&
                count <= (high_mib * MIB) >> shift && count << shift >= low_mib * MIB)
                return count << shift;
        }
    }
    refuse("--%s takes bytes, or a size with K, M or G, from %" PRIu64 "M to %" PRIu64
           "M, not '%s'",
           flag, low_mib, high_mib, text);
}

static double parse_real(const char *flag, const char *text, double low, double high)
{
    char *end;
    double real = strtod(text, &end);
    if (end == text || *end != '\0' || !(real >= low && real <= high))
        refuse("--%s takes a number from %.10g to %.10g, not '%s'", flag, low, high, text);
    return real;
}

static enum durability parse_durability(const char *text)
{
    if (strcmp(text, "relaxed") == 0)
        return DURABILITY_RELAXED;
    if (strcmp(text, "durable") == 0)
        return DURABILITY_DURABLE;
    refuse("--durability takes relaxed or durable, not '%s'", text);
}

static const char *engine_name(size_t index)
{
    return engine_catalog[index].name;
}

static const char *workload_name(size_t index)
{
    return workload_catalog[index].name;
}

/* Returns a bit for each name in the list, by its place in the catalog. */
static uint64_t parse_names(const char *kind, const char *list, const char *(*name_at)(size_t))
{
    uint64_t chosen = 0;
    do {
        size_t length = strcspn(list, ",");
        size_t i = 0;
        while (name_at(i) != NULL &&
               (strlen(name_at(i)) != length || strncmp(name_at(i), list, length) != 0))
            i++;
        if (name_at(i) == NULL)
            refuse("no %s is called '%.*s'; --list shows them", kind, (int)length, list);
        chosen |= (uint64_t)1 << i;
        list += length;
    } while (*list++ == ',');
    return chosen;
}

/* An empty set stands for all. */
static void choose(uint64_t engines, uint64_t workloads, struct options *options)
{
    for (size_t i = 0; engine_catalog[i].name != NULL; i++) {
        const struct engine_entry *entry = &engine_catalog[i];
        bool named = engines >> i & 1;
        if (named && entry->engine == NULL)
            refuse("this build has no %s; install its development files and build again",
                   entry->name);
        if (entry->engine != NULL && (named || engines == 0))
            options->engines[options->engine_count++] = entry->engine;
    }

    bool has_floor = false;
    for (size_t i = 0; workload_catalog[i].name != NULL; i++) {
        if (workloads == 0 || (workloads >> i & 1)) {
            options->workloads[options->workload_count++] = &workload_catalog[i];
            has_floor |= workload_catalog[i].has_floor;
        }
    }
    if (has_floor)
        options->engines[options->engine_count++] = &engine_floor;
}

static void print_list(void)
{
    printf("Engines:\n");
    for (const struct engine_entry *entry = engine_catalog; entry->name != NULL; entry++)
        printf("  %-14s%s\n", entry->name,
               entry->engine != NULL ? entry->engine->version() : "not in this build");
    printf("Workloads:\n");
    for (const struct workload *workload = workload_catalog; workload->name != NULL; workload++)
        printf("  %-14s%s\n", workload->name, workload->summary);
}

static void set_option(int code, const char *flag, const char *text, struct options *options)
{
    switch (code) {
    case 'n':
        options->rows = parse_count(flag, text, 1, 10000000000);
        break;
    case 't':
        options->threads = (unsigned)parse_count(flag, text, 1, MAX_THREADS);
        break;
    case 'r':
        options->runs = (unsigned)parse_count(flag, text, 1, MAX_RUNS);
        break;
    case 's':
        options->seed = parse_count(flag, text, 0, INT64_MAX);
        break;
    case 'd':
        if (text[0] == '\0')
            refuse("--dir takes a directory, not an empty name");
        options->directory = text;
        break;
    case 'm':
        options->memory_bytes = parse_size(flag, text, 8, MIB);
        break;
    case 'D':
        options->durability = parse_durability(text);
        break;
    case 'v':
        options->value_bytes = parse_size(flag, text, 0, 16);
        break;
    case 'R':
        options->read_share = parse_real(flag, text, 0, 1);
        break;
    case 'z':
        options->skew = parse_real(flag, text, 0, 3);
        break;
    case 'T':
        options->duration_s = parse_real(flag, text, 0.001, MAX_SECONDS);
        break;
    case 'L':
        options->time_limit_s = parse_real(flag, text, 0, MAX_SECONDS);
        break;
    case 'a':
        options->rate = parse_real(flag, text, 1, NS_PER_S);
        break;
    case 'j':
        options->json = true;
        break;
    case 'q':
        options->quiet = true;
        break;
    case 'l':
        print_list();
        exit(EXIT_SUCCESS);
    case 'h':
        fputs(usage, stdout);
        exit(EXIT_SUCCESS);
    case 'V':
        printf("widecol-bench %s\n", widecol_version());
        exit(EXIT_SUCCESS);
    default: /* getopt_long() has named the mistake. */
        refuse("--help lists the options");
    }
}

void options_parse(int argc, char **argv, struct options *options)
{
    /* /tmp is often held in memory, where a sync costs nothing. */
    const char *temporary = getenv("TMPDIR");
    *options = (struct options){
        .directory = temporary != NULL && temporary[0] != '\0' ? temporary : "/var/tmp",
        .rows = 5000000,
        .seed = 1,
        .memory_bytes = (uint64_t)256 * MIB,
        .value_bytes = 55,
        .threads = 1,
        .runs = 1,
        .read_share = 0.5,
        .skew = 0.99,
        .time_limit_s = 40,
    };

    uint64_t engines = 0;
    uint64_t workloads = 0;
    int index = 0;
    int code;
    while ((code = getopt_long(argc, argv, "h", flags, &index)) != -1) {
        if (code == 'e')
            engines |= parse_names("engine", optarg, engine_name);
        else if (code == 'w')
            workloads |= parse_names("workload", optarg, workload_name);
        else
            set_option(code, flags[index].name, optarg, options);
    }
    if (optind < argc)
        refuse("unexpected argument '%s'; --help lists the options", argv[optind]);
    if (options->value_bytes > options->memory_bytes / 16)
        refuse("--value-size may be at most a sixteenth of --memory");
    choose(engines, workloads, options);
}
