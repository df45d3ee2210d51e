#include "os/process.h"

#include <sys/mman.h>

void process_mark_init(struct process_mark *mark)
{
    *mark = (struct process_mark){NULL, getpid()};
#ifdef MADV_WIPEONFORK
    /* Reading a byte costs less than the system call that asks for the process's id. */
    uint8_t *page = mmap(NULL, 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
    if (page == MAP_FAILED)
        return;
    if (madvise(page, 1, MADV_WIPEONFORK) != 0) {
        (void)munmap(page, 1);
        return;
    }
    *page = 1;
    mark->page = page;
#endif
}

void process_mark_destroy(struct process_mark *mark)
{
    if (mark->page != NULL)
        (void)munmap(mark->page, 1);
}
