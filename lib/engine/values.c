#include "engine/values.h"

#include <zstd.h>

#include "engine/symbols.h"

enum { PIECE_COUNT = BLOCK_MAX_ROWS };

void decompressor_free(struct decompressor *decompressor)
{
    ZSTD_freeDCtx(decompressor->zstd);
    decompressor->zstd = NULL;
}

static int open_coder(struct values *values, uint64_t number, struct error *err)
{
    const struct sstable *file = values->file;
    if (number >= file->coder_count || file->coders[number].encoding != values->encoding)
        return input_damaged(file, values->rest, err);
    struct coder *coder = &file->coders[number];
    while ((values->coder = atomic_load_explicit(&coder->loaded, memory_order_acquire)) == NULL) {
        const int rc = sstable_load_coder(file, coder, err);
        if (rc != WIDECOL_OK)
            return rc;
    }
    return WIDECOL_OK;
}

int values_open_strings(struct values *values, struct error *err)
{
    struct input in = values->rest;
    const uint8_t tag = input_u8(&in);
    const enum encoding encoding = values->encoding = tag & ~ENCODING_HAS_LARGE;
    values->large = unlikely(tag & ENCODING_HAS_LARGE) ? input_sized(&in) : input_of(NULL, 0);
    const uint64_t coder_number = encoding == ENCODING_PLAIN ? 0 : input_varint(&in);
    ints_take(&in, values->count, &values->ints);
    values->rest = in;
    if (unlikely(in.failed || encoding < ENCODING_PLAIN || encoding > ENCODING_ZSTD))
        return input_damaged(values->file, in, err);
    return encoding == ENCODING_PLAIN ? WIDECOL_OK : open_coder(values, coder_number, err);
}

static int read_dictionary(const struct values *values, size_t first, size_t count,
                           struct value_slots slots, const struct decoding *decoding,
                           struct error *err)
{
    const struct ints ints = values->ints;
    const uint32_t kind = values->kind;
    const uint8_t *dictionary = values->coder;
    const uint32_t string_count = load_u32(dictionary);
    for (size_t i = 0; i < count; i++) {
        const uint64_t number = (uint64_t)ints_get(&ints, first + i);
        if (unlikely(number >= string_count))
            return input_damaged(values->file, values->rest, err);
        const uint32_t start = load_u32(dictionary + 4 + 4 * number);
        const uint32_t end = load_u32(dictionary + 8 + 4 * number);
        *value_slot(slots, i) = value_of_bytes(kind, dictionary + start, end - start);
    }
    for (size_t i = 0; decoding->detach && i < count; i++)
        if (!value_keep(value_slot(slots, i), decoding->arena))
            return error_nomem(err);
    return WIDECOL_OK;
}

static int decompress(const struct values *values, struct input frame, const ZSTD_DDict *dictionary,
                      uint64_t size, const struct decoding *decoding, struct input *text,
                      struct error *err)
{
    if (size > UINT32_MAX || size != ZSTD_getFrameContentSize(frame.next, input_left(&frame)))
        return input_damaged(values->file, frame, err);
    struct decompressor *decompressor = decoding->decompressor;
    if (decompressor->zstd == NULL)
        decompressor->zstd = ZSTD_createDCtx();
    uint8_t *bytes = arena_alloc(decoding->arena, size);
    if (decompressor->zstd == NULL || bytes == NULL)
        return error_nomem(err);
    if (ZSTD_decompress_usingDDict(decompressor->zstd, bytes, size, frame.next, input_left(&frame),
                                   dictionary) != size)
        return input_damaged(values->file, frame, err);
    *text = input_of(bytes, size);
    return WIDECOL_OK;
}

/* Reads up to PIECE_COUNT strings, or their codes, that lie end to end in `source`. */
static int read_piece(const struct values *values, struct input source, size_t first, size_t count,
                      struct value_slots slots, const struct decoding *decoding, struct error *err)
{
    const struct ints ints = values->ints;
    const uint64_t start = first == 0 ? 0 : (uint64_t)ints_get(&ints, first - 1);
    uint32_t ends[PIECE_COUNT];
    uint64_t end = start;
    bool in_order = true;
    for (size_t i = 0; i < count; i++) {
        const uint64_t next = (uint64_t)ints_get(&ints, first + i);
        in_order &= next >= end;
        end = next;
        ends[i] = (uint32_t)(end - start);
    }
    if (unlikely(!in_order || end > input_left(&source)))
        return input_damaged(values->file, values->rest, err);

    const uint8_t *text = source.next + start;
    if (values->encoding == ENCODING_SYMBOLS) {
        const size_t room = (end - start + 1) * SYMBOL_MAX_BYTES;
        uint8_t *decoded = arena_alloc(decoding->arena, room);
        if (decoded != NULL) {
            symbols_decode(values->coder, text, ends, count, decoded);
            arena_shrink(decoding->arena, decoded, room, ends[count - 1]);
        }
        text = decoded;
    } else if (values->encoding == ENCODING_PLAIN && decoding->detach) {
        text = arena_copy(decoding->arena, text, end - start);
    }
    if (text == NULL)
        return error_nomem(err);
    const uint32_t kind = values->kind;
    for (size_t i = 0, at = 0; i < count; at = ends[i++])
        *value_slot(slots, i) = value_of_bytes(kind, text + at, ends[i] - at);
    return WIDECOL_OK;
}

static int read_strings(const struct values *values, size_t first, size_t count,
                        struct value_slots slots, const struct decoding *decoding,
                        struct error *err)
{
    struct input source = values->rest;
    int rc = WIDECOL_OK;
    if (values->encoding == ENCODING_ZSTD)
        rc = decompress(values, values->rest, values->coder,
                        (uint64_t)ints_get(&values->ints, values->count - 1), decoding, &source,
                        err);
    for (size_t done = 0; rc == WIDECOL_OK && done < count; done += PIECE_COUNT)
        rc = read_piece(values, source, first + done, MIN(count - done, PIECE_COUNT),
                        (struct value_slots){value_slot(slots, done), slots.stride}, decoding, err);
    return rc;
}

/* Replaces the empty strings that stand in for values outside the block. */
static int read_large(const struct values *values, size_t first, size_t count,
                      struct value_slots slots, const struct decoding *decoding, struct error *err)
{
    struct input list = values->large;
    while (input_left(&list) > 0) {
        const uint64_t index = input_varint(&list);
        const uint64_t offset = input_varint(&list);
        const uint32_t size = input_bounded(&list, UINT32_MAX);
        if (list.failed)
            return input_damaged(values->file, list, err);
        if (index < first || index - first >= count)
            continue;
        struct input bytes;
        int rc = sstable_chunk(values->file, offset, &bytes, err);
        const bool compressed = rc == WIDECOL_OK && input_left(&bytes) != size;
        if (compressed)
            rc = decompress(values, bytes, NULL, size, decoding, &bytes, err);
        if (rc != WIDECOL_OK)
            return rc;
        widecol_value *value = value_slot(slots, index - first);
        *value = value_of_bytes(values->kind, bytes.next, size);
        if (decoding->detach && !compressed && !value_keep(value, decoding->arena))
            return error_nomem(err);
    }
    return WIDECOL_OK;
}

int values_read_strings(const struct values *values, size_t first, size_t count,
                        struct value_slots slots, const struct decoding *decoding,
                        struct error *err)
{
    const int rc = values->encoding == ENCODING_DICTIONARY
                       ? read_dictionary(values, first, count, slots, decoding, err)
                       : read_strings(values, first, count, slots, decoding, err);
    if (likely(rc != WIDECOL_OK || input_left(&values->large) == 0))
        return rc;
    return read_large(values, first, count, slots, decoding, err);
}
