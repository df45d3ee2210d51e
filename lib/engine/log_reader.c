#include "engine/log_reader.h"

#include "engine/log_format.h"

struct record {
    uint64_t sequence;
    uint32_t lag;
    struct input batch;
};

/* Where the last commit that was replayed ends, which is where any damage begins. */
struct place {
    uint64_t segment;
    uint64_t offset;
};

/* Whether a whole record with a sequence number from `first` to before `end` lies at `offset`. */
static bool read_record(const struct replay *replay, const struct mapping *mapping,
                        struct place place, uint64_t first, uint64_t end, struct record *record)
{
    if (mapping->size < place.offset + RECORD_HEADER_BYTES)
        return false;
    const uint8_t *bytes = mapping->bytes + place.offset;
    const size_t size = load_u32(bytes + 8);
    const uint64_t sequence = load_u64(bytes + 16);
    if (sequence < first || sequence >= end ||
        size > mapping->size - place.offset - RECORD_HEADER_BYTES ||
        load_u64(bytes) != record_checksum(bytes, size, replay->salt, place.segment, place.offset))
        return false;
    *record = (struct record){sequence, load_u32(bytes + 12),
                              input_of(bytes + RECORD_HEADER_BYTES, size)};
    return true;
}

static int take_record(struct replay *replay, const struct record *record, const struct place *end,
                       struct error *err)
{
    if (record->sequence < replay->next_sequence)
        return WIDECOL_OK;
    replay->has_gap |= record->sequence > replay->next_sequence;
    if (!replay->has_gap)
        return replay->apply(replay->context, replay->next_sequence++, record->batch, err);
    if (record->lag == LOG_UNKNOWN_LAG || record->lag > record->sequence - replay->next_sequence)
        return WIDECOL_OK;
    return error_set(err, WIDECOL_CORRUPT,
                     "%s/%s is damaged at offset %llu: commit %llu was synced, but is not there",
                     replay->env->path,
                     file_name_of((struct file_id){FILE_LOG, end->segment, 0}).text,
                     (unsigned long long)end->offset, (unsigned long long)replay->next_sequence);
}

static int replay_segment(struct replay *replay, uint64_t number, uint64_t next_number,
                          struct place *good_end, struct error *err)
{
    const struct file_name name = file_name_of((struct file_id){FILE_LOG, number, 0});
    struct mapping mapping;
    int rc = replay->env->ops->map(replay->env, name.text, &mapping, err);
    if (rc != WIDECOL_OK)
        return rc;
    /* The header is no more durable than the first record, so a bad one is not yet damage. */
    struct record record;
    if (read_record(replay, &mapping, (struct place){number, 0}, 0, 1, &record) &&
        input_u64(&record.batch) == LOG_MAGIC)
        rc = file_check_version(replay->env, name.text, input_u32(&record.batch), err);
    if (number == replay->next_sequence)
        *good_end = (struct place){number, SEGMENT_HEADER_BYTES};

    /* Past a bad record every offset is tried, to find any later one that vouches for it. */
    for (struct place at = {number, SEGMENT_HEADER_BYTES};
         rc == WIDECOL_OK && at.offset < mapping.size;) {
        const uint64_t end = MIN(next_number, number + at.offset / RECORD_HEADER_BYTES);
        if (!read_record(replay, &mapping, at, number, end, &record)) {
            at.offset += RECORD_ALIGNMENT;
            continue;
        }
        at.offset += round_up(RECORD_HEADER_BYTES + input_left(&record.batch), RECORD_ALIGNMENT);
        rc = take_record(replay, &record, good_end, err);
        if (!replay->has_gap)
            *good_end = at;
    }
    replay->env->ops->unmap(replay->env, &mapping);
    return rc;
}

int log_replay(struct replay *replay, const uint64_t *segments, size_t count, struct error *err)
{
    struct place good_end = {replay->next_sequence, 0};
    int rc = WIDECOL_OK;
    for (size_t i = 0; rc == WIDECOL_OK && i < count; i++) {
        const uint64_t next_number = i + 1 < count ? segments[i + 1] : UINT64_MAX;
        if (next_number > replay->next_sequence)
            rc = replay_segment(replay, segments[i], next_number, &good_end, err);
    }
    return rc;
}
