/* isolate.h - gives a trial a process and a directory of its own, so that the memory and the
 * writes that it reports are its engine's alone. */
#ifndef BENCH_ISOLATE_H
#define BENCH_ISOLATE_H

#include "trial.h"

/* Sets the trial's directory, runs it, removes the directory, and returns whether all went well.
 * The trial's results must be in shared memory. If a signal asks the tool to stop meanwhile, this
 * ends the child and cleans up, and sets *stop_signal. */
bool isolate_trial(struct trial *trial, int *stop_signal);

#endif
