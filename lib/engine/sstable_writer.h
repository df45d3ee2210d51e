/* sstable_writer.h - writes the chunks and the footer of a table or index file.
 * The first failure sticks: later calls do nothing, and sstable_writer_status reports it. That lets
 * the encoders above append freely. */
#ifndef ENGINE_SSTABLE_WRITER_H
#define ENGINE_SSTABLE_WRITER_H

#include "engine/appender.h"
#include "engine/sstable.h"

struct ZSTD_CDict_s;

struct sstable_writer {
    struct appender out;
    uint64_t salt;
    size_t spare_bytes; /* What the text coders may still allocate. */
    uint32_t scratch_count;
    uint64_t huge_count; /* How many values of HUGE_VALUE_BYTES it has. */
    struct summary summary;
    struct buffer chunk;  /* The one being built. */
    struct buffer coders; /* Of struct coder_place. */
    struct buffer runs;   /* Their descriptions, for the footer. */
    size_t run_count;
    struct ZSTD_CCtx_s *zstd;
    struct buffer compressed;
    struct error failure;
};

/* `memory_bytes` bounds what the writer, and all that write through it, allocate. */
void sstable_writer_init(struct sstable_writer *writer, struct env *env, struct file_id id,
                         size_t memory_bytes, struct summary summary);

/* Syncs the file, but not its name, and opens it. */
int sstable_writer_finish(struct sstable_writer *writer, struct sstable **out, struct error *err);

/* Likewise, and appends it to `files`, a buffer of struct sstable *. */
int sstable_writer_finish_into(struct sstable_writer *writer, struct buffer *files,
                               struct error *err);

/* Removes the file, unless it was finished. */
void sstable_writer_free(struct sstable_writer *writer);

static inline bool sstable_writer_failed(const struct sstable_writer *writer)
{
    return writer->failure.status != WIDECOL_OK;
}

static inline int sstable_writer_status(const struct sstable_writer *writer, struct error *err)
{
    return sstable_writer_failed(writer) ? error_copy(err, &writer->failure) : WIDECOL_OK;
}

/* Fails the writer with WIDECOL_NOMEM unless `allocated`. Returns whether it can go on. */
bool sstable_writer_expect(struct sstable_writer *writer, bool allocated);

/* Returns a buffer to which the caller appends one chunk's payload. */
struct buffer *chunk_begin(struct sstable_writer *writer);

/* Writes that chunk, and returns its offset. */
uint64_t chunk_end(struct sstable_writer *writer);

/* Numbers a coder at once, so that blocks can refer to it while it still grows. */
uint32_t sstable_writer_add_coder(struct sstable_writer *writer, enum encoding encoding);

/* Writes the chunk that was begun as that coder's content. */
void chunk_end_coder(struct sstable_writer *writer, uint32_t number);

/* Returns a zstd frame that lasts until the next call. `dictionary` may be NULL. */
struct input sstable_writer_compress(struct sstable_writer *writer, const uint8_t *bytes,
                                     size_t size, const struct ZSTD_CDict_s *dictionary);

/* Makes a scratch file for what must be written later than it is known. */
struct appender sstable_writer_spool(struct sstable_writer *writer);

#endif
