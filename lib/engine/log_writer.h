/* log_writer.h - appends batches to the commit log. Each memtable has one segment. */
#ifndef ENGINE_LOG_WRITER_H
#define ENGINE_LOG_WRITER_H

#include "base/buffer.h"
#include "base/input.h"
#include "engine/files.h"
#include "engine/log_format.h"
#include "os/thread.h"

struct segment {
    struct file *file; /* NULL if there is no segment. */
    uint64_t number;
    uint64_t ready_bytes; /* How much of the file has been written before, if only with zeros. */
    bool needs_sync;
    bool name_is_synced;
};

struct log {
    struct env *env;
    uint64_t salt; /* Set before the first append. */
    bool durable;  /* Whether every commit will wait for a sync. */

    /* Guarded by the commit lock. */
    uint64_t offset;
    uint64_t ready_bytes; /* As in struct segment, for the active one. */
    uint8_t *window;
    uint64_t window_start;
    uint64_t window_end;
    bool lacks_windows;

    struct mutex sync_lock; /* Held while files are synced, so that none is closed meanwhile. */
    struct mutex lock;      /* Guards the segments. Only the committer changes `active`. */
    struct segment active;
    struct segment sealed;
    struct segment spare;
};

void log_init(struct log *log, struct env *env, bool durable);

/* Closes the files, and removes the spare. */
void log_destroy(struct log *log);

static inline struct input batch_of_record(const struct buffer *record)
{
    return (struct input){record->data + RECORD_HEADER_BYTES, record->data + record->size, false};
}

/* Appends `record`, which is RECORD_HEADER_BYTES of room and then a batch. After a failure the next
 * record takes the same place and number. The caller holds the commit lock. */
int log_append(struct log *log, struct buffer *record, uint64_t sequence, uint64_t synced_sequence,
               struct error *err);

/* Ends the active segment. There must be no sealed one. The caller holds the commit lock. */
void log_seal(struct log *log);

/* Makes all that was appended durable. After a failure nothing is known of it any more. */
int log_sync(struct log *log, struct error *err);

/* Lets go of the sealed segment, now that its commits are in table files. */
void log_retire(struct log *log);

/* Removes the file that is kept for reuse, and with it the old values in it. */
void log_drop_spare(struct log *log);

#endif
