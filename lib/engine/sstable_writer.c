#include "engine/sstable_writer.h"

#include <zstd.h>

#include "base/checksum.h"

enum { LARGE_VALUE_LEVEL = 1, SPOOL_BUFFER_BYTES = 64 * 1024 };

struct coder_place {
    enum encoding encoding;
    uint64_t offset;
};

void sstable_writer_init(struct sstable_writer *writer, struct env *env, struct file_id id,
                         size_t memory_bytes, struct summary summary)
{
    const size_t buffer_bytes = MIN((size_t)1 << bit_width(memory_bytes / 8), 2 * MIB);
    *writer = (struct sstable_writer){.out = appender_of(env, id, buffer_bytes),
                                      .salt = salt_of_number(id.number ^ (uint64_t)id.part << 40),
                                      .spare_bytes = memory_bytes - buffer_bytes,
                                      .summary = summary};
}

void sstable_writer_free(struct sstable_writer *writer)
{
    appender_free(&writer->out);
    buffer_free(&writer->chunk);
    buffer_free(&writer->coders);
    buffer_free(&writer->runs);
    buffer_free(&writer->compressed);
    ZSTD_freeCCtx(writer->zstd);
    writer->zstd = NULL;
}

bool sstable_writer_expect(struct sstable_writer *writer, bool allocated)
{
    if (unlikely(!allocated) && !sstable_writer_failed(writer))
        (void)error_nomem(&writer->failure);
    return allocated && !sstable_writer_failed(writer);
}

struct buffer *chunk_begin(struct sstable_writer *writer)
{
    buffer_trim(&writer->chunk, MIB);
    (void)buffer_extend(&writer->chunk, CHUNK_HEADER_BYTES);
    return &writer->chunk;
}

uint64_t chunk_end(struct sstable_writer *writer)
{
    const uint64_t offset = appender_size(&writer->out);
    struct buffer *chunk = &writer->chunk;
    if (!sstable_writer_expect(writer, !chunk->failed))
        return offset;
    if (chunk->size - CHUNK_HEADER_BYTES > UINT32_MAX) {
        (void)error_set(&writer->failure, WIDECOL_TOO_BIG, "a row has grown past 4 GiB");
        return offset;
    }
    store_u32(chunk->data + 8, (uint32_t)(chunk->size - CHUNK_HEADER_BYTES));
    store_u64(chunk->data, checksum(chunk->data + 8, chunk->size - 8, writer->salt + offset));
    (void)appender_put(&writer->out, chunk->data, chunk->size, &writer->failure);
    return offset;
}

uint32_t sstable_writer_add_coder(struct sstable_writer *writer, enum encoding encoding)
{
    const size_t number = BUFFER_COUNT(&writer->coders, struct coder_place);
    buffer_put(&writer->coders, &(struct coder_place){encoding, 0}, sizeof(struct coder_place));
    (void)sstable_writer_expect(writer, !writer->coders.failed);
    return (uint32_t)number;
}

void chunk_end_coder(struct sstable_writer *writer, uint32_t number)
{
    const uint64_t offset = chunk_end(writer);
    if (!sstable_writer_failed(writer))
        BUFFER_ITEMS(&writer->coders, struct coder_place)[number].offset = offset;
}

struct input sstable_writer_compress(struct sstable_writer *writer, const uint8_t *bytes,
                                     size_t size, const ZSTD_CDict *dictionary)
{
    if (writer->zstd == NULL)
        writer->zstd = ZSTD_createCCtx();
    buffer_trim(&writer->compressed, MIB);
    const size_t room = ZSTD_compressBound(size);
    uint8_t *frame = buffer_reserve(&writer->compressed, room);
    if (!sstable_writer_expect(writer, writer->zstd != NULL && frame != NULL))
        return input_of(NULL, 0);
    (void)ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_compressionLevel, LARGE_VALUE_LEVEL);
    (void)ZSTD_CCtx_setParameter(writer->zstd, ZSTD_c_dictIDFlag, 0);
    (void)ZSTD_CCtx_refCDict(writer->zstd, dictionary);
    const size_t frame_size = ZSTD_compress2(writer->zstd, frame, room, bytes, size);
    /* With room for the worst case, only an allocation can fail. */
    if (!sstable_writer_expect(writer, !ZSTD_isError(frame_size)))
        return input_of(NULL, 0);
    return input_of(frame, frame_size);
}

struct appender sstable_writer_spool(struct sstable_writer *writer)
{
    const struct file_id owner = writer->out.id;
    /* A scratch file's own spools are numbered apart from it and its siblings. */
    const uint32_t part = (owner.kind == FILE_SCRATCH ? 1U << 31 : 0) + ++writer->scratch_count;
    return appender_of(writer->out.env, (struct file_id){FILE_SCRATCH, owner.number, part},
                       SPOOL_BUFFER_BYTES);
}

static uint64_t write_footer(struct sstable_writer *writer)
{
    struct buffer *out = chunk_begin(writer);
    summary_encode(&writer->summary, out);
    const size_t coder_count = BUFFER_COUNT(&writer->coders, struct coder_place);
    buffer_put_varint(out, coder_count);
    for (size_t i = 0; i < coder_count; i++) {
        const struct coder_place *place = &BUFFER_ITEMS(&writer->coders, struct coder_place)[i];
        buffer_put_u8(out, (uint8_t)place->encoding);
        buffer_put_varint(out, place->offset);
    }
    buffer_put_varint(out, writer->run_count);
    buffer_put(out, writer->runs.data, writer->runs.size);
    (void)sstable_writer_expect(writer, !writer->runs.failed);
    return chunk_end(writer);
}

int sstable_writer_finish(struct sstable_writer *writer, struct sstable **out, struct error *err)
{
    *out = NULL;
    uint8_t trailer[TRAILER_BYTES];
    store_u64(trailer, write_footer(writer));
    store_u64(trailer + 8, writer->salt);
    store_u32(trailer + 16, FORMAT_VERSION);
    store_u64(trailer + 20, SSTABLE_MAGIC);
    store_u64(trailer + 28, checksum(trailer, 28, appender_size(&writer->out)));

    int rc = sstable_writer_status(writer, err);
    if (rc == WIDECOL_OK)
        rc = appender_put(&writer->out, trailer, sizeof trailer, err);
    if (rc == WIDECOL_OK)
        rc = appender_finish(&writer->out, err);
    if (rc != WIDECOL_OK)
        return rc;
    rc = sstable_open(writer->out.env, writer->out.id, out, err);
    if (rc != WIDECOL_OK)
        file_discard(writer->out.env, writer->out.id);
    return rc;
}

int sstable_writer_finish_into(struct sstable_writer *writer, struct buffer *files,
                               struct error *err)
{
    struct sstable **file = (void *)buffer_reserve(files, sizeof(void *));
    const int rc = file == NULL ? error_nomem(err) : sstable_writer_finish(writer, file, err);
    if (rc == WIDECOL_OK)
        buffer_commit(files, file + 1);
    return rc;
}
