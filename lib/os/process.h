/* process.h - tells a process from its forked children.
 * A child has copies of the library's locks but none of its threads, and shares its files, so using
 * a database there could hang it or damage the parent's data. */
#ifndef OS_PROCESS_H
#define OS_PROCESS_H

#include <unistd.h>

#include "base/bytes.h"

struct process_mark {
    uint8_t *page; /* A child sees it zeroed. NULL where the system cannot do that. */
    pid_t id;
};

void process_mark_init(struct process_mark *mark);
void process_mark_destroy(struct process_mark *mark);

/* Whether this process made the mark. */
static inline bool process_is_marked(const struct process_mark *mark)
{
    return likely(mark->page != NULL) ? *mark->page != 0 : getpid() == mark->id;
}

#endif
