#include "engine/summary.h"

enum { CELL_WEIGHT = 4 };

/* Far past any real time, and small enough that sums of two cannot overflow. */
#define MAX_SECOND (INT64_C(1) << 48)

struct summary summary_start(int64_t now_s, bool purged)
{
    return (struct summary){
        .written_s = now_s, .purged = purged, .oldest = STAMP_MAX, .newest = STAMP_MIN};
}

static void add_dead(struct dead_cells *dead, int64_t second)
{
    dead->first_s = dead->weight == 0 ? second : MIN(dead->first_s, second);
    dead->last_s = MAX(dead->last_s, second);
    dead->weight += CELL_WEIGHT;
}

static uint64_t weight_of(const struct cell *cell)
{
    return CELL_WEIGHT + (uint64_t)cell->value.size + cell->path.size;
}

/* `replaces` says that the cell is a collection's tombstone with elements after it. Every write of
 * a whole collection makes one, so it is no sign that anything was deleted. */
static void add_mortal(struct summary *summary, enum section section, const struct cell *cell,
                       bool replaces)
{
    const int64_t expiry_s = cell->life.expiry_s;
    if (expiry_s < 0) {
        add_dead(&summary->tombstones, -expiry_s);
        if (cell->column != COLUMN_DELETION)
            summary->deleted_cells += !replaces;
        else if (section == SECTION_ROWS)
            summary->deleted_rows++;
        else
            summary->deleted_spans++;
    } else if (cell->value.kind == WIDECOL_NULL) {
        add_dead(&summary->expired, expiry_s);
    } else {
        const unsigned bits = bit_width((uint64_t)MAX(expiry_s - summary->written_s, 0));
        struct expiry_bucket *bucket = &summary->expiring[MIN(bits, EXPIRY_BUCKETS - 1U)];
        bucket->weight += weight_of(cell);
        bucket->last_s = MAX(bucket->last_s, expiry_s);
        summary->live_until_s = MAX(summary->live_until_s, expiry_s);
        if (summary->first_expiry_s == 0 || expiry_s < summary->first_expiry_s)
            summary->first_expiry_s = expiry_s;
    }
}

static void add_stamp(struct summary *summary, struct stamp stamp)
{
    summary->oldest = stamp_min(summary->oldest, stamp);
    summary->newest = stamp_max(summary->newest, stamp);
}

bool summary_add(struct summary *summary, enum section section, const struct row *row)
{
    if (row->cell_count == 0)
        return false;
    const struct cell *end = row->cells + row->cell_count;
    const struct stamp first = row->cells[0].life.stamp;
    uint64_t weight = 0;
    uint64_t differences = 0;
    for (const struct cell *cell = row->cells; cell < end; cell++) {
        weight += weight_of(cell);
        differences |= (uint64_t)(cell->life.stamp.time_us ^ first.time_us) |
                       (cell->life.stamp.counter ^ first.counter) | (uint64_t)cell->life.expiry_s;
    }
    summary->weight += weight;
    for (const struct cell *cell = row->cells; cell < (differences == 0 ? row->cells + 1 : end);
         cell++) {
        add_stamp(summary, cell->life.stamp);
        if (cell->life.expiry_s == 0)
            summary->live_until_s = INT64_MAX;
        else
            add_mortal(summary, section, cell,
                       !cell_has_path(cell) && cell + 1 < end && cell[1].column == cell->column);
    }
    return differences == 0;
}

static void put_stamp(struct buffer *out, struct stamp stamp)
{
    buffer_put_signed(out, stamp.time_us);
    buffer_put_varint(out, stamp.counter);
}

static void put_dead(struct buffer *out, const struct dead_cells *dead)
{
    buffer_put_varint(out, dead->weight);
    buffer_put_signed(out, dead->first_s);
    buffer_put_signed(out, dead->last_s);
}

void summary_encode(const struct summary *summary, struct buffer *out)
{
    buffer_put_signed(out, summary->written_s);
    buffer_put_u8(out, summary->purged);
    buffer_put_varint(out, summary->dropped_columns);
    put_stamp(out, summary->oldest);
    put_stamp(out, summary->newest);
    buffer_put_signed(out, summary->live_until_s);
    buffer_put_varint(out, summary->weight);
    buffer_put_varint(out, summary->deleted_cells);
    buffer_put_varint(out, summary->deleted_rows);
    buffer_put_varint(out, summary->deleted_spans);
    put_dead(out, &summary->tombstones);
    put_dead(out, &summary->expired);
    for (size_t i = 0; i < EXPIRY_BUCKETS; i++) {
        buffer_put_varint(out, summary->expiring[i].weight);
        buffer_put_signed(out, summary->expiring[i].last_s);
    }
    buffer_put_signed(out, summary->first_expiry_s);
}

static struct stamp take_stamp(struct input *in)
{
    const int64_t time_us = input_signed(in);
    return (struct stamp){time_us, input_bounded(in, UINT32_MAX)};
}

static int64_t take_second(struct input *in)
{
    const int64_t second = input_signed(in);
    if (second >= 0 && second <= MAX_SECOND)
        return second;
    input_fail(in);
    return 0;
}

static void take_dead(struct input *in, struct dead_cells *dead)
{
    dead->weight = input_varint(in);
    dead->first_s = take_second(in);
    dead->last_s = take_second(in);
}

void summary_decode(struct input *in, struct summary *summary)
{
    summary->written_s = take_second(in);
    summary->purged = input_u8(in) != 0;
    summary->dropped_columns = input_bounded(in, UINT32_MAX);
    summary->oldest = take_stamp(in);
    summary->newest = take_stamp(in);
    summary->live_until_s = input_signed(in);
    summary->weight = input_varint(in);
    summary->deleted_cells = input_varint(in);
    summary->deleted_rows = input_varint(in);
    summary->deleted_spans = input_varint(in);
    take_dead(in, &summary->tombstones);
    take_dead(in, &summary->expired);
    for (size_t i = 0; i < EXPIRY_BUCKETS; i++) {
        summary->expiring[i].weight = input_varint(in);
        summary->expiring[i].last_s = take_second(in);
    }
    summary->first_expiry_s = take_second(in);
}
