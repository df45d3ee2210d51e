/* isolate.c - runs a trial in a child process. The parent never opens an engine, so it has no
 * threads when it forks. */
#include "isolate.h"

#include <errno.h>
#include <signal.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "directory.h"

/* Signals that were ignored on entry, as under nohup, stay so. */
static void fill_awaited(sigset_t *awaited)
{
    static const int stops[] = {SIGINT, SIGTERM, SIGHUP};
    sigemptyset(awaited);
    sigaddset(awaited, SIGCHLD);
    for (size_t i = 0; i < COUNT_OF(stops); i++) {
        struct sigaction action;
        if (sigaction(stops[i], NULL, &action) == 0 && action.sa_handler != SIG_IGN)
            sigaddset(awaited, stops[i]);
    }
}

static bool await_child(pid_t child, const char *name, const sigset_t *awaited, int *stop_signal)
{
    int status = 0;
    pid_t ended;
    while ((ended = waitpid(child, &status, WNOHANG)) == 0) {
        int number = SIGCHLD;
        if (sigwait(awaited, &number) == 0 && number != SIGCHLD) {
            *stop_signal = number;
            kill(child, SIGKILL);
        }
    }
    if (ended < 0)
        complain("waiting for %s: %s", name, strerror(errno));
    else if (WIFSIGNALED(status) && *stop_signal == 0)
        complain("%s was ended by a signal: %s", name, strsignal(WTERMSIG(status)));
    return ended > 0 && WIFEXITED(status) && WEXITSTATUS(status) == EXIT_SUCCESS;
}

bool isolate_trial(struct trial *trial, int *stop_signal)
{
    sigset_t awaited;
    sigset_t usual;
    fill_awaited(&awaited);
    signal(SIGCHLD, SIG_DFL); /* If it were ignored, the child's status would be lost. */
    sigprocmask(SIG_BLOCK, &awaited, &usual);

    bool succeeded = false;
    char directory[PATH_BYTES];
    if (directory_make(trial->options->directory, directory)) {
        pid_t child = fork();
        if (child == 0) {
            sigprocmask(SIG_SETMASK, &usual, NULL);
            trial->directory = directory;
            trial_run(trial);
            exit(EXIT_SUCCESS);
        }
        if (child < 0)
            complain("starting a process: %s", strerror(errno));
        else
            succeeded = await_child(child, trial->engine->name, &awaited, stop_signal);
        directory_remove(directory);
    }
    sigprocmask(SIG_SETMASK, &usual, NULL);
    return succeeded;
}
