/* hits.h - the rows that one memtable's or one file's index names for a range of values. */
#ifndef DB_HITS_H
#define DB_HITS_H

#include "engine/memtable_order.h"
#include "engine/reader.h"
#include "model/plan.h"

/* Gathering an entry of a memtable costs as much as so many of a file. */
enum { MEMTABLE_EFFORT = 8 };

/* What all sources of one lookup share. */
struct search {
    const struct schema *schema;
    struct lookup lookup;
    bool by_term; /* Whether hits come in the index's order, and not the table's. */
    bool reverse;
    uint64_t sequence;
    struct layout layout; /* The index's. */
    struct decompressor *decompressor;
    size_t bitmap_bytes; /* What each source may use to sort its hits. */
    uint64_t
        *effort_left; /* Starting gives up, with WIDECOL_PENDING, when it has gathered this many. */
};

/* Zeroed, it is ready to start. It keeps its memory from one lookup to the next. */
struct hits {
    const struct search *search;
    bool has_hit;
    struct slice range; /* The terms being read. */
    struct hit hit;     /* It lasts until the next step. */

    /* If the search's order is not the index's, the hits are gathered and sorted. */
    struct buffer sorted; /* Of struct keyed, or a bitmap of ordinals. */
    size_t next;          /* The place of the next item or bit. */
    bool is_bitmap;
    uint64_t window_start; /* The ordinal of the first bit. */

    struct memtable_part *part; /* NULL in a file. */
    struct run_cursor entries;
    struct run_cursor rows;
    struct tree_cursor tree;
    widecol_value clustering[WIDECOL_MAX_KEY_COLUMNS];
};

/* These move to the first hit, if there is one. */
int hits_start_memtable(struct hits *hits, const struct search *search, struct memtable_part *part,
                        struct error *err);
int hits_start_file(struct hits *hits, const struct search *search, const struct run *base,
                    const struct run *entries, struct error *err);

int hits_step(struct hits *hits, struct error *err);

/* Moves towards a hit that lies ahead, and not past it, without reading what lies between. */
int hits_jump(struct hits *hits, const struct hit *target, struct error *err);
void hits_free(struct hits *hits);

#endif
