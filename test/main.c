/* main.c - runs every suite. The Makefile writes "suites.h" from the names of the test files.
 * CK_RUN_SUITE and CK_RUN_CASE pick some of them; CK_FORK=no suits a debugger. */
#include <stdio.h>
#include <stdlib.h>

#include "suites.h"

int main(void)
{
    /* Check reads this as each case is made. Its own 4 seconds are too few under a sanitizer. */
    setenv("CK_DEFAULT_TIMEOUT", "180", 0);

    Suite *(*const suites[])(void) = {ALL_SUITES NULL};
    SRunner *runner = srunner_create(NULL);
    for (size_t i = 0; suites[i] != NULL; i++)
        srunner_add_suite(runner, suites[i]());

    srunner_run_all(runner, CK_ENV);
    const int run_count = srunner_ntests_run(runner);
    const int failed_count = srunner_ntests_failed(runner);
    srunner_free(runner);

    if (run_count == 0)
        fputs("No test ran. Check the spelling of CK_RUN_SUITE and CK_RUN_CASE.\n", stderr);
    return run_count > 0 && failed_count == 0 ? EXIT_SUCCESS : EXIT_FAILURE;
}
