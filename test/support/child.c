#include "support/child.h"

#include <signal.h>
#include <sys/wait.h>
#include <unistd.h>

#include "support/fixture.h"

pid_t child_start(void (*work)(void))
{
    fixture_close();
    pid_t child = fork();
    REQUIRE(child >= 0);
    if (child == 0) {
        fixture_open();
        if (work != NULL)
            work();
        raise(SIGKILL);
    }
    return child;
}

void child_reap(pid_t child)
{
    int status;
    REQUIRE(waitpid(child, &status, 0) == child);
    if (!WIFSIGNALED(status) || WTERMSIG(status) != SIGKILL)
        fixture_fail(__FILE__, __LINE__, "the child ended with wait status %#x", (unsigned)status);
}

void child_crash_after(void (*work)(void))
{
    child_reap(child_start(work));
}
