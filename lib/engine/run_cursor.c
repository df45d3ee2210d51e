#include "engine/run_cursor.h"

#include "model/token.h"

#define NO_BLOCK UINT64_MAX

/* A block that is larger than this is read by the hardware's own prefetching. */
enum { PREFETCH_MAX_LINES = 48 };

void run_cursor_start(struct run_cursor *cursor, const struct run *run, const struct layout *layout,
                      struct decompressor *decompressor)
{
    cursor->run = run;
    cursor->layout = layout;
    cursor->decompressor = decompressor;
    cursor->in_partition = false;
    cursor->on_row = false;
    cursor->block_number = NO_BLOCK;
    cursor->window_size = 1;
}

void run_cursor_free(struct run_cursor *cursor)
{
    arena_free(&cursor->row_arena);
    arena_free(&cursor->key_arena);
}

void run_cursor_trim(struct run_cursor *cursor)
{
    cursor->window_start = cursor->window_end = 0;
    arena_reset(&cursor->row_arena);
}

/* Ends the keys that were decoded before. */
static struct decoding key_decoding(struct run_cursor *cursor)
{
    arena_reset(&cursor->key_arena);
    return (struct decoding){&cursor->key_arena, cursor->decompressor, false};
}

static inline int read_entry(const struct run *run, uint64_t number, struct block_entry *entry,
                             struct error *err)
{
    const uint8_t *bytes = paged_item(run->file, &run->entries, number, sizeof *entry, err);
    if (unlikely(bytes == NULL))
        return WIDECOL_CORRUPT;
    memcpy(entry, bytes, sizeof *entry);
    return WIDECOL_OK;
}

static void prefetch_block(const struct sstable *file, const struct block_entry *entry)
{
    const uint64_t offset = entry->place >> ENTRY_OFFSET_SHIFT;
    const size_t lines = MIN((entry->place >> 1) & ENTRY_MAX_LINES, PREFETCH_MAX_LINES);
    const uint64_t end = MIN(offset + lines * CACHE_LINE_BYTES, file->mapping.size);
    for (uint64_t at = offset; at < end; at += CACHE_LINE_BYTES)
        __builtin_prefetch(file->mapping.bytes + at);
}

static int open_block(struct run_cursor *cursor, uint64_t number, struct error *err)
{
    if (number == cursor->block_number)
        return WIDECOL_OK;
    cursor->block_number = NO_BLOCK;
    cursor->in_partition = false;
    cursor->on_row = false;
    cursor->window_start = cursor->window_end = 0;
    struct block_entry entry;
    int rc = read_entry(cursor->run, number, &entry, err);
    if (rc != WIDECOL_OK)
        return rc;
    prefetch_block(cursor->run->file, &entry);
    rc = block_open(&cursor->block, cursor->run->file, cursor->layout,
                    entry.place >> ENTRY_OFFSET_SHIFT, err);
    if (rc != WIDECOL_OK)
        return rc;
    cursor->block_number = number;
    cursor->block_starts_partition = entry.place & ENTRY_STARTS_PARTITION;
    return WIDECOL_OK;
}

static inline int enter_partition(struct run_cursor *cursor, unsigned index, struct error *err)
{
    struct block_partition partition;
    const int rc = block_partition(&cursor->block, index, &partition, err);
    cursor->in_partition = rc == WIDECOL_OK;
    cursor->on_row = false;
    if (rc != WIDECOL_OK)
        return rc;
    cursor->partition.bytes = partition.key;
    cursor->partition.size = partition.key_size;
    cursor->has_token = false;
    cursor->partition_index = index;
    cursor->start = partition.start;
    cursor->end = partition.end;
    return WIDECOL_OK;
}

const struct partition_key *run_partition(struct run_cursor *cursor)
{
    /* Tokens are not stored, as they are eight bytes that nothing can compress. */
    if (!cursor->has_token)
        cursor->partition.token = token_of(cursor->partition.bytes, cursor->partition.size);
    cursor->has_token = true;
    return &cursor->partition;
}

static bool is_in(const struct run_cursor *cursor, const struct partition_key *key)
{
    return cursor->in_partition && cursor->partition.size == key->size &&
           (cursor->partition.bytes == key->bytes ||
            bytes_compare(cursor->partition.bytes, key->size, key->bytes, key->size) == 0);
}

static int compare_partition(struct run_cursor *cursor, const struct partition_key *key)
{
    return is_in(cursor, key) ? 0 : partition_compare(run_partition(cursor), key);
}

/* Sets *continues to whether the partition has more rows in the next block on the way. */
static inline int partition_continues(const struct run_cursor *cursor, bool reverse,
                                      bool *continues, struct error *err)
{
    *continues = reverse && cursor->start == 0 && !cursor->block_starts_partition &&
                 cursor->block_number > 0;
    if (reverse || cursor->end < cursor->block.row_count ||
        cursor->block_number + 1 == cursor->run->entries.count)
        return WIDECOL_OK;
    struct block_entry next;
    const int rc = read_entry(cursor->run, cursor->block_number + 1, &next, err);
    *continues = rc == WIDECOL_OK && !(next.place & ENTRY_STARTS_PARTITION);
    return rc;
}

/* Goes on from the edge of the partition's rows in this block. */
static int cross_block(struct run_cursor *cursor, bool reverse, struct error *err)
{
    cursor->on_row = false;
    bool continues;
    int rc = partition_continues(cursor, reverse, &continues, err);
    if (!continues)
        return rc;
    rc = open_block(cursor, reverse ? cursor->block_number - 1 : cursor->block_number + 1, err);
    if (rc == WIDECOL_OK)
        rc = enter_partition(cursor, reverse ? cursor->block.partition_count - 1 : 0, err);
    cursor->row = reverse ? cursor->end - 1 : cursor->start;
    cursor->on_row = rc == WIDECOL_OK;
    return rc;
}

/* What a search looks for. */
struct target {
    const struct partition_key *partition;
    const struct position *position;
    uint64_t abbreviation;
    bool exact; /* Whether an equal abbreviation means an equal prefix. */
};

/* The slow way to place a block, for when its entry does not tell. */
static int first_row_is_after(struct run_cursor *cursor, uint64_t number,
                              const struct target *target, bool *after, struct error *err)
{
    int rc = open_block(cursor, number, err);
    if (rc == WIDECOL_OK)
        rc = enter_partition(cursor, 0, err);
    if (rc != WIDECOL_OK)
        return rc;
    const int order = compare_partition(cursor, target->partition);
    *after = order > 0;
    if (order != 0 || cursor->block_starts_partition)
        return WIDECOL_OK;
    const struct decoding decoding = key_decoding(cursor);
    return block_row_is_after(&cursor->block, 0, target->position, &decoding, after, err);
}

/* A block that starts a partition counts as starting before all positions in it. */
static inline int block_is_after(struct run_cursor *cursor, uint64_t number,
                                 const struct target *target, bool *after, struct error *err)
{
    struct block_entry entry;
    const int rc = read_entry(cursor->run, number, &entry, err);
    if (unlikely(rc != WIDECOL_OK))
        return rc;
    const bool is_this_partition = !cursor->run->has_collisions;
    if (entry.token != target->partition->token || target->position == NULL)
        *after = entry.token >= target->partition->token;
    else if (is_this_partition && (entry.place & ENTRY_STARTS_PARTITION))
        *after = false;
    else if (is_this_partition && entry.abbreviation != target->abbreviation)
        *after = entry.abbreviation > target->abbreviation;
    else if (is_this_partition && target->exact)
        *after = target->position->side == SIDE_BEFORE;
    else
        return first_row_is_after(cursor, number, target, after, err);
    return WIDECOL_OK;
}

/* Counts the blocks that start at or before the target, whose token lies within the run's. With
 * no position, the target is before all partitions of that token. */
static int count_blocks_before(struct run_cursor *cursor, const struct target *target,
                               uint64_t *count, struct error *err)
{
    const struct run *run = cursor->run;
    const uint64_t slot = token_slot(&run->directory_scale, target->partition->token);
    const uint8_t *from = paged_item(run->file, &run->directory, slot, sizeof(uint32_t), err);
    const uint8_t *to = paged_item(run->file, &run->directory, slot + 1, sizeof(uint32_t), err);
    if (unlikely(from == NULL || to == NULL))
        return WIDECOL_CORRUPT;
    uint64_t high = MIN(load_u32(to), run->entries.count);
    uint64_t low = MIN(load_u32(from), high);
    while (low < high) {
        const uint64_t middle = (low + high) / 2;
        bool after;
        const int rc = block_is_after(cursor, middle, target, &after, err);
        if (unlikely(rc != WIDECOL_OK))
            return rc;
        if (after)
            high = middle;
        else
            low = middle + 1;
    }
    *count = low;
    return WIDECOL_OK;
}

/* Enters the partition if the open block has it. */
static int enter_by_key(struct run_cursor *cursor, const struct partition_key *key,
                        struct error *err)
{
    for (unsigned low = 0, high = cursor->block.partition_count; low < high;) {
        const unsigned middle = (low + high) / 2;
        const int rc = enter_partition(cursor, middle, err);
        if (rc != WIDECOL_OK)
            return rc;
        const int order = compare_partition(cursor, key);
        if (order == 0)
            return WIDECOL_OK;
        if (order > 0)
            high = middle;
        else
            low = middle + 1;
    }
    cursor->in_partition = false;
    return WIDECOL_OK;
}

/* Enters the partition, if the run has it, in the block where `position` lies. */
static int enter_at(struct run_cursor *cursor, const struct partition_key *key,
                    const struct position *position, struct error *err)
{
    cursor->in_partition = false;
    if (key->token < cursor->run->first_token || key->token > cursor->run->last_token)
        return WIDECOL_OK;
    const struct target target = {
        key, position, position_abbreviate(cursor->layout, position),
        position->count == 0 ||
            (position->count == 1 && cursor->layout->parts[0].type->stored_kind == WIDECOL_INT)};
    uint64_t count;
    int rc = count_blocks_before(cursor, &target, &count, err);
    cursor->in_partition = false;
    if (rc != WIDECOL_OK || count == 0)
        return rc;
    rc = open_block(cursor, count - 1, err);
    return rc != WIDECOL_OK ? rc : enter_by_key(cursor, key, err);
}

static int search_partition(struct run_cursor *cursor, const struct position *position,
                            unsigned *found, struct error *err)
{
    const struct decoding decoding = key_decoding(cursor);
    return block_search(&cursor->block, cursor->start, cursor->end, position, &decoding, found,
                        err);
}

int run_find(struct run_cursor *cursor, const struct partition_key *partition,
             const struct position *position, bool reverse, struct error *err)
{
    cursor->on_row = false;
    int rc = WIDECOL_OK;
    unsigned found = 0;
    bool elsewhere = !is_in(cursor, partition);
    if (!elsewhere) {
        /* Scans and index lookups mostly want the block that is already open. */
        rc = search_partition(cursor, position, &found, err);
        if (rc == WIDECOL_OK && (found == cursor->start || found == cursor->end))
            rc = partition_continues(cursor, found == cursor->start, &elsewhere, err);
    }
    if (rc == WIDECOL_OK && elsewhere) {
        cursor->window_size = 1;
        rc = enter_at(cursor, partition, position, err);
        if (rc == WIDECOL_OK && cursor->in_partition)
            rc = search_partition(cursor, position, &found, err);
    }
    if (rc != WIDECOL_OK || !cursor->in_partition)
        return rc;
    if (found == (reverse ? cursor->start : cursor->end))
        return cross_block(cursor, reverse, err);
    cursor->row = reverse ? found - 1 : found;
    cursor->on_row = true;
    return WIDECOL_OK;
}

/* Moves to the next partition of the block, or else to the first of the next block. */
static int enter_following(struct run_cursor *cursor, struct error *err)
{
    if (cursor->partition_index + 1 < cursor->block.partition_count)
        return enter_partition(cursor, cursor->partition_index + 1, err);
    cursor->in_partition = false;
    cursor->on_row = false;
    if (cursor->block_number + 1 == cursor->run->entries.count)
        return WIDECOL_OK;
    const int rc = open_block(cursor, cursor->block_number + 1, err);
    return rc != WIDECOL_OK ? rc : enter_partition(cursor, 0, err);
}

int run_seek_token(struct run_cursor *cursor, int64_t token, struct error *err)
{
    cursor->in_partition = false;
    cursor->on_row = false;
    if (token > cursor->run->last_token)
        return WIDECOL_OK;
    const struct partition_key key = {.token = MAX(token, cursor->run->first_token)};
    uint64_t count;
    int rc = count_blocks_before(cursor, &(struct target){.partition = &key}, &count, err);
    if (rc == WIDECOL_OK)
        rc = open_block(cursor, count == 0 ? 0 : count - 1, err);
    if (rc == WIDECOL_OK)
        rc = enter_partition(cursor, 0, err);
    while (rc == WIDECOL_OK && cursor->in_partition && run_partition(cursor)->token < token)
        rc = enter_following(cursor, err);
    return rc;
}

int run_next_partition(struct run_cursor *cursor, struct error *err)
{
    bool continues;
    int rc = partition_continues(cursor, false, &continues, err);
    if (continues) {
        const struct partition_key key = *run_partition(cursor);
        const uint64_t left_block = cursor->block_number;
        rc = enter_at(cursor, &key, &(struct position){.side = SIDE_AFTER}, err);
        if (rc == WIDECOL_OK && (!cursor->in_partition || cursor->block_number <= left_block))
            rc = sstable_damaged(cursor->run->file, cursor->run->entries.offset,
                                 "the blocks are out of order", err);
    }
    return rc != WIDECOL_OK ? rc : enter_following(cursor, err);
}

int run_seek_ordinal(struct run_cursor *cursor, uint64_t ordinal, struct error *err)
{
    const unsigned row = ordinal % BLOCK_MAX_ROWS;
    const bool has_block = ordinal / BLOCK_MAX_ROWS < cursor->run->entries.count;
    int rc = has_block ? open_block(cursor, ordinal / BLOCK_MAX_ROWS, err) : WIDECOL_OK;
    for (unsigned low = 0, high = has_block ? cursor->block.partition_count : 0;
         rc == WIDECOL_OK && low < high;) {
        const unsigned middle = (low + high) / 2;
        rc = enter_partition(cursor, middle, err);
        if (rc == WIDECOL_OK && row >= cursor->start && row < cursor->end) {
            cursor->row = row;
            cursor->on_row = true;
            cursor->window_size = 1;
            return WIDECOL_OK;
        }
        if (row < cursor->start)
            high = middle;
        else
            low = middle + 1;
    }
    if (rc != WIDECOL_OK)
        return rc;
    return sstable_damaged(cursor->run->file, 0, "its index names a row that it lacks", err);
}

int run_count_until(struct run_cursor *cursor, const struct position *position, bool reverse,
                    unsigned *count, struct error *err)
{
    if (*count == 1 || position->count == 0)
        return WIDECOL_OK;
    const struct decoding decoding = {&cursor->key_arena, cursor->decompressor, false};
    const unsigned low = reverse ? cursor->row + 1 - *count : cursor->row + 1;
    const unsigned high = low + *count - 1;
    /* Mostly all of the rows come before it, or just the present one. */
    bool far_is_after;
    bool near_is_after = false;
    int rc = block_row_is_after(&cursor->block, reverse ? low : high - 1, position, &decoding,
                                &far_is_after, err);
    if (rc != WIDECOL_OK || far_is_after == reverse)
        return rc;
    rc = block_row_is_after(&cursor->block, reverse ? high - 1 : low, position, &decoding,
                            &near_is_after, err);
    unsigned found = reverse ? high : low;
    if (rc == WIDECOL_OK && near_is_after == reverse)
        rc = block_search(&cursor->block, low, high, position, &decoding, &found, err);
    *count = 1 + (reverse ? high - found : found - low);
    return rc;
}

int run_step(struct run_cursor *cursor, unsigned count, bool reverse, struct error *err)
{
    if (unlikely(cursor->block.has_huge))
        run_cursor_trim(cursor);
    if (count >= run_rows_at_hand(cursor, reverse))
        return cross_block(cursor, reverse, err);
    cursor->row = reverse ? cursor->row - count : cursor->row + count;
    return WIDECOL_OK;
}

static bool row_is_decoded(const struct run_cursor *cursor)
{
    return cursor->row >= cursor->window_start && cursor->row < cursor->window_end;
}

int run_clustering(struct run_cursor *cursor, const widecol_value **clustering, struct error *err)
{
    if (row_is_decoded(cursor)) {
        *clustering = cursor->window[cursor->row].clustering;
        return WIDECOL_OK;
    }
    const struct decoding decoding = key_decoding(cursor);
    return block_clustering(&cursor->block, cursor->row, &decoding, clustering, err);
}

static int decode_window(struct run_cursor *cursor, const struct schema *schema, bool reverse,
                         struct error *err)
{
    const unsigned at_hand = reverse ? cursor->row + 1 : cursor->block.row_count - cursor->row;
    const unsigned count = cursor->block.has_huge ? 1 : MIN(cursor->window_size, at_hand);
    const unsigned first = reverse ? cursor->row + 1 - count : cursor->row;
    cursor->window_size = MIN(2 * cursor->window_size, BLOCK_MAX_ROWS);
    cursor->window_start = cursor->window_end = first;
    arena_reset(&cursor->row_arena);
    cursor->window = arena_alloc(&cursor->row_arena, (first + count) * sizeof *cursor->window);
    if (cursor->window == NULL)
        return error_nomem(err);
    const struct decoding decoding = {&cursor->row_arena, cursor->decompressor, false};
    const int rc = block_read_rows(&cursor->block, schema, first, count, cursor->window + first,
                                   &decoding, err);
    if (rc == WIDECOL_OK)
        cursor->window_end = first + count;
    return rc;
}

int run_row(struct run_cursor *cursor, const struct schema *schema, bool reverse, struct row *row,
            struct error *err)
{
    if (!row_is_decoded(cursor)) {
        const int rc = decode_window(cursor, schema, reverse, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
    *row = cursor->window[cursor->row];
    /* The caller may change the cells, so they are not handed out twice. */
    if (reverse)
        cursor->window_end = cursor->row;
    else
        cursor->window_start = cursor->row + 1;
    return WIDECOL_OK;
}
