/* mutation.h - what changes in one partition, as bytes. docs/formats.md has the layout.
 *
 * A batch is mutations end to end. They are encoded before the commit lock is taken, so each body
 * starts with a fixed-size origin that the commit fills in, from which its cells take their
 * lives. Memtables keep bodies as they are. */
#ifndef MODEL_MUTATION_H
#define MODEL_MUTATION_H

#include "model/row.h"

enum { ORIGIN_BYTES = 16 };

/* When a body was written: its stamp, and the second of database time. */
struct origin {
    struct stamp stamp;
    int64_t second;
};

static inline struct origin origin_load(const uint8_t *body)
{
    const uint64_t rest = load_u64(body + 8);
    return (struct origin){{(int64_t)load_u64(body), (uint16_t)rest}, (int64_t)(rest >> 16)};
}

static inline void origin_store(uint8_t *body, struct origin origin)
{
    store_u64(body, (uint64_t)origin.stamp.time_us);
    store_u64(body + 8, (uint64_t)origin.second << 16 | origin.stamp.counter);
}

/* Stands for an automatic stamp until the commit gives one. */
#define STAMP_AUTOMATIC ((struct stamp){0, COUNTER_FIRST})

enum {
    MUTATION_EXPIRES = 1,
    MUTATION_DELETES_ROWS = 2,
    MUTATION_NEW_PATHS = 4,
    MUTATION_RAISED =
        8 /* Its stamp is above what a condition saw, and not the database's latest. */
};

struct mutation {
    uint32_t table_id;
    enum section section;
    uint32_t traits; /* MUTATION_ flags. */
    struct partition_key partition;
    const uint8_t *body; /* A row, or for SECTION_RANGES an origin and two bounds. */
    uint32_t body_size;
};

/* Appends a mutation of one row or head. As far as their forms say, the cells have `stamp`, and
 * `ttl_s` unless they are null and so tombstones. */
void mutation_put_row(struct buffer *out, const struct schema *schema, enum section section,
                      const struct partition_key *partition, const struct row *row,
                      struct stamp stamp, int64_t ttl_s);

void mutation_put_range(struct buffer *out, const struct schema *schema,
                        const struct partition_key *partition, const struct slice *slice,
                        struct stamp stamp);

/* Appends a stamped mutation again, with another row whose cells have any lives. */
void mutation_put_again(struct buffer *out, const struct schema *schema,
                        const struct mutation *mutation, const struct row *row);

/* Adds a trait to the mutation that starts at `bytes`. */
void mutation_add_trait(uint8_t *bytes, uint32_t trait);

/* Reads the next mutation, but not its body. Returns false at the end, or if `in` has failed. */
ALWAYS_INLINE bool mutation_take(struct input *in, struct mutation *mutation)
{
    if (input_left(in) == 0)
        return false;
    mutation->table_id = input_bounded(in, UINT32_MAX);
    const uint8_t kind = input_u8(in);
    mutation->section = kind & 3;
    mutation->traits = kind >> 2;
    mutation->partition.token = (int64_t)input_u64(in);
    mutation->partition.size = input_bounded(in, WIDECOL_MAX_KEY_BYTES);
    mutation->partition.bytes = input_take(in, mutation->partition.size);
    mutation->body_size = input_u32(in);
    mutation->body = input_take(in, mutation->body_size);
    if (unlikely(mutation->body_size < ORIGIN_BYTES || mutation->section >= SECTION_COUNT))
        input_fail(in);
    return !in->failed;
}

/* Checks a mutation that came from outside this process. Fails with WIDECOL_CORRUPT or _NOMEM. */
int mutation_check(const struct schema *schema, const struct mutation *mutation,
                   struct arena *scratch, struct error *err);

/* Appends the body of a row whose cells have any lives. */
void body_put(struct buffer *out, const struct layout *layout, const struct row *row);

/* The functions below take a body that is known to be well-formed. */

static inline void body_clustering(const uint8_t *body, size_t size, uint32_t count,
                                   widecol_value *values)
{
    struct input in = {body + ORIGIN_BYTES, body + size, false};
    for (uint32_t i = 0; i < count; i++)
        values[i] = value_take(&in);
}

uint32_t body_cell_count(const uint8_t *body, size_t size, uint32_t clustering_count);

/* Leaves out the cells of columns that are gone. The row lies in `arena`, and points into the body.
 * Returns false if memory runs out. */
bool body_row(const struct schema *schema, const struct layout *layout, const uint8_t *body,
              size_t size, struct arena *arena, struct row *row);

/* Returns the life of a range delete, and sets its two bounds. */
struct life body_range(const uint8_t *body, size_t size, widecol_value bounds[2]);

#endif
