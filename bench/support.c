/* support.c - the clock, and failure that ends the process. */
#include "support.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <time.h>
#include <unistd.h>

static void print_message(const char *format, va_list arguments)
    __attribute__((format(printf, 1, 0)));

static void print_message(const char *format, va_list arguments)
{
    char message[2 * PATH_BYTES];
    vsnprintf(message, sizeof message, format, arguments);
    fprintf(stderr, "widecol-bench: %s\n", message);
}

void complain(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
}

void fail(const char *format, ...)
{
    va_list arguments;
    va_start(arguments, format);
    print_message(format, arguments);
    va_end(arguments);
    /* Exit handlers would tear down an engine under its running threads. */
    _exit(EXIT_FAILURE);
}

void *allocate(size_t count, size_t size)
{
    void *memory = calloc(max_u64(count, 1), max_u64(size, 1));
    if (memory == NULL)
        fail("out of memory");
    return memory;
}

void path_join(const char *directory, const char *name, char path[PATH_BYTES])
{
    if (snprintf(path, PATH_BYTES, "%s/%s", directory, name) >= PATH_BYTES)
        fail("path too long: %s/%s", directory, name);
}

uint64_t clock_ns(void)
{
    struct timespec now;
    clock_gettime(CLOCK_MONOTONIC, &now);
    return (uint64_t)now.tv_sec * NS_PER_S + (uint64_t)now.tv_nsec;
}

double seconds_since(uint64_t start_ns)
{
    return (double)(clock_ns() - start_ns) / NS_PER_S;
}

void sleep_ns(uint64_t duration_ns)
{
    struct timespec duration = {(time_t)(duration_ns / NS_PER_S), (long)(duration_ns % NS_PER_S)};
    nanosleep(&duration, NULL);
}
