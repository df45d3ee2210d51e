/* child.h - a forked process that opens the fixture's database and is killed with it open. */
#ifndef TEST_CHILD_H
#define TEST_CHILD_H

#include <sys/types.h>

/* Closes the database. The child opens it, runs `work` if there is any, and then kills itself. */
pid_t child_start(void (*work)(void));

/* Waits for the child, which must have died of SIGKILL. */
void child_reap(pid_t child);

/* Does both, which leaves the files as after a crash. */
void child_crash_after(void (*work)(void));

#endif
