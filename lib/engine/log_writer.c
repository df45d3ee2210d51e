#include "engine/log_writer.h"

enum {
    /* From this size one system call costs less than the page faults or zeros it replaces. */
    LARGE_RECORD_BYTES = 16 * 1024,
    ZERO_BYTES = 16 * 1024,
    MAX_AHEAD_BYTES = 1024 * 1024
};

void log_init(struct log *log, struct env *env, bool durable)
{
    *log = (struct log){.env = env, .durable = durable};
    mutex_init(&log->sync_lock);
    mutex_init(&log->lock);
}

static struct file_id id_of(const struct segment *segment)
{
    return (struct file_id){FILE_LOG, segment->number, 0};
}

static void close_segment(const struct segment *segment)
{
    if (segment->file != NULL)
        segment->file->ops->close(segment->file);
}

static void discard_segment(struct log *log, const struct segment *segment)
{
    close_segment(segment);
    if (segment->file != NULL)
        file_discard(log->env, id_of(segment));
}

static struct segment swap_segment(struct log *log, struct segment *place, struct segment next)
{
    mutex_lock(&log->lock);
    const struct segment previous = *place;
    *place = next;
    mutex_unlock(&log->lock);
    return previous;
}

void log_drop_spare(struct log *log)
{
    const struct segment spare = swap_segment(log, &log->spare, (struct segment){0});
    discard_segment(log, &spare);
}

void log_destroy(struct log *log)
{
    log_drop_spare(log);
    close_segment(&log->active);
    close_segment(&log->sealed);
    mutex_destroy(&log->sync_lock);
    mutex_destroy(&log->lock);
}

static void fill_header(const struct log *log, uint8_t *record, size_t size, uint64_t segment,
                        uint64_t offset, uint64_t sequence, uint64_t lag)
{
    store_u32(record + 8, (uint32_t)(size - RECORD_HEADER_BYTES));
    store_u32(record + 12, (uint32_t)MIN(lag, LOG_UNKNOWN_LAG));
    store_u64(record + 16, sequence);
    store_u64(record,
              record_checksum(record, size - RECORD_HEADER_BYTES, log->salt, segment, offset));
}

static int start_segment(struct log *log, uint64_t number, struct error *err)
{
    const struct env_ops *ops = log->env->ops;
    struct segment segment = swap_segment(log, &log->spare, (struct segment){0});
    const struct file_name name = file_name_of((struct file_id){FILE_LOG, number, 0});
    int rc = segment.file == NULL
                 ? ops->create(log->env, name.text, &segment.file, err)
                 : ops->rename(log->env, file_name_of(id_of(&segment)).text, name.text, err);
    if (rc == WIDECOL_OK) {
        segment = (struct segment){segment.file, number, segment.ready_bytes, true, false};
        uint8_t header[SEGMENT_HEADER_BYTES];
        store_u64(header + RECORD_HEADER_BYTES, LOG_MAGIC);
        store_u64(header + RECORD_HEADER_BYTES + 8, FORMAT_VERSION);
        fill_header(log, header, sizeof header, number, 0, 0, 0);
        rc = segment.file->ops->write(segment.file, 0, header, sizeof header, err);
    }
    if (rc != WIDECOL_OK) {
        discard_segment(log, &segment);
        return rc;
    }
    (void)swap_segment(log, &log->active, segment);
    log->offset = SEGMENT_HEADER_BYTES;
    log->ready_bytes = segment.ready_bytes;
    log->window_end = 0;
    return WIDECOL_OK;
}

/* How far to prepare the file beyond a record. It grows, so that a small log stays small. */
static uint64_t ahead_of(uint64_t end)
{
    return round_up(end + MIN(end, MAX_AHEAD_BYTES), FILE_WINDOW_UNIT);
}

/* A sync that also has to record new blocks and a new size takes half as long again. */
static int write_zeros(struct log *log, uint64_t end, struct error *err)
{
    static const uint8_t zeros[ZERO_BYTES];
    struct file *file = log->active.file;
    uint64_t offset = MAX(log->ready_bytes, log->offset);
    for (const uint64_t goal = ahead_of(end); offset < goal; log->ready_bytes = offset) {
        const size_t size = ZERO_BYTES - offset % ZERO_BYTES;
        const int rc = file->ops->write(file, offset, zeros, size, err);
        if (rc != WIDECOL_OK)
            return rc;
        offset += size;
    }
    return WIDECOL_OK;
}

static int move_window(struct log *log, uint64_t end, struct error *err)
{
    struct file *file = log->active.file;
    log->window_start = log->offset - log->offset % FILE_WINDOW_UNIT;
    log->window_end = 0;
    const int rc = file->ops->window(file, log->window_start, ahead_of(end) - log->window_start,
                                     &log->window, err);
    if (rc == WIDECOL_OK && log->window != NULL)
        log->window_end = ahead_of(end);
    log->lacks_windows = rc == WIDECOL_OK && log->window == NULL;
    return rc;
}

static int write_record(struct log *log, const struct buffer *record, struct error *err)
{
    const uint64_t end = log->offset + record->size;
    const bool large = record->size >= LARGE_RECORD_BYTES;
    int rc = WIDECOL_OK;
    if (!large && log->durable && end > log->ready_bytes)
        rc = write_zeros(log, end, err);
    else if (!large && !log->durable && end > log->window_end && !log->lacks_windows)
        rc = move_window(log, end, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (end <= log->window_end) {
        memcpy(log->window + (log->offset - log->window_start), record->data, record->size);
        return WIDECOL_OK;
    }
    struct file *file = log->active.file;
    rc = file->ops->write(file, log->offset, record->data, record->size, err);
    /* The device can work on it while the batch goes into the memtable. */
    if (rc == WIDECOL_OK && large && log->durable)
        file->ops->start_sync(file, log->offset, record->size);
    return rc;
}

int log_append(struct log *log, struct buffer *record, uint64_t sequence, uint64_t synced_sequence,
               struct error *err)
{
    if (!log->env->persistent)
        return WIDECOL_OK;
    int rc = log->active.file == NULL ? start_segment(log, sequence, err) : WIDECOL_OK;
    if (rc != WIDECOL_OK)
        return rc;
    fill_header(log, record->data, record->size, log->active.number, log->offset, sequence,
                sequence - synced_sequence);
    rc = write_record(log, record, err);
    if (rc == WIDECOL_OK)
        log->offset += round_up(record->size, RECORD_ALIGNMENT);
    return rc;
}

void log_seal(struct log *log)
{
    mutex_lock(&log->lock);
    log->sealed = log->active;
    log->sealed.ready_bytes = MAX(log->ready_bytes, log->offset);
    log->active = (struct segment){0};
    mutex_unlock(&log->lock);
}

int log_sync(struct log *log, struct error *err)
{
    mutex_lock(&log->sync_lock);
    mutex_lock(&log->lock);
    const struct segment segments[] = {log->sealed, log->active};
    log->sealed.needs_sync = false;
    log->sealed.name_is_synced = log->active.name_is_synced = true;
    mutex_unlock(&log->lock);

    int rc = WIDECOL_OK;
    bool names_are_synced = true;
    for (size_t i = 0; rc == WIDECOL_OK && i < COUNT_OF(segments); i++) {
        if (!segments[i].needs_sync)
            continue;
        rc = segments[i].file->ops->sync(segments[i].file, err);
        names_are_synced &= segments[i].name_is_synced;
    }
    if (rc == WIDECOL_OK && !names_are_synced)
        rc = log->env->ops->sync_names(log->env, err);
    mutex_unlock(&log->sync_lock);
    return rc;
}

void log_retire(struct log *log)
{
    mutex_lock(&log->sync_lock);
    struct segment retired = swap_segment(log, &log->sealed, (struct segment){0});
    mutex_unlock(&log->sync_lock);
    /* Writing over a used file needs no zeros first, which durable commits gain from. */
    if (log->durable && retired.file != NULL)
        retired = swap_segment(log, &log->spare, retired);
    discard_segment(log, &retired);
}
