#include "engine/text_coder.h"

#include <stdlib.h>
#include <zdict.h>
#include <zstd.h>

#include "base/checksum.h"
#include "engine/ints.h"
#include "engine/symbols.h"

enum {
    DICTIONARY_MAX_STRINGS = 8192,
    DICTIONARY_MAX_BYTES = 32 * 1024,
    SLOT_COUNT = 2 * DICTIONARY_MAX_STRINGS,
    DICTIONARY_MIN_REPEATS = 3,
    ZSTD_CONTENT_BYTES = 16 * 1024,
    ZSTD_TABLE_BYTES = 1024,
    ZSTD_SAMPLE_BYTES = 2048,
    ZSTD_LEVEL = 3,
    REVIEW_BYTES = 2 * 1024 * 1024,
    GATHERING_MEMORY_BYTES = 128 * 1024,
    TRAINED_MEMORY_BYTES = 256 * 1024
};

/* Shares of the size without the method, above which it does not pay for its slower reads. */
static const double SYMBOLS_MAX_SHARE = 0.9;
static const double ZSTD_MAX_SHARE = 0.55;
static const double DRIFT_FACTOR = 1.25;

void strings_clear(struct strings *strings)
{
    buffer_clear(&strings->text);
    buffer_clear(&strings->ends);
}

void strings_free(struct strings *strings)
{
    buffer_free(&strings->text);
    buffer_free(&strings->ends);
}

static const uint32_t *ends_of(const struct strings *strings)
{
    return BUFFER_ITEMS(&strings->ends, uint32_t);
}

static widecol_value string_at(const struct strings *strings, size_t index)
{
    const uint32_t start = index == 0 ? 0 : ends_of(strings)[index - 1];
    return value_of_bytes(WIDECOL_BYTES, strings->text.data + start,
                          ends_of(strings)[index] - start);
}

/* Makes the text readable a little past its end, as the symbol encoder needs. */
static bool pad(struct strings *strings)
{
    uint8_t *padding = buffer_reserve(&strings->text, SYMBOL_MAX_BYTES);
    if (padding != NULL)
        memset(padding, 0, SYMBOL_MAX_BYTES);
    return !strings->text.failed && !strings->ends.failed;
}

/* Changes what the coder holds of the writer's memory, if there is enough. */
static bool charge(struct text_coder *coder, struct sstable_writer *writer, size_t bytes)
{
    if (bytes > writer->spare_bytes + coder->charged_bytes)
        return false;
    writer->spare_bytes = writer->spare_bytes + coder->charged_bytes - bytes;
    coder->charged_bytes = bytes;
    return true;
}

static void adopt(struct text_coder *coder, struct sstable_writer *writer, enum encoding encoding)
{
    coder->encoding = encoding;
    coder->text_bytes = coder->coded_bytes = 0;
    coder->first_ratio = 0;
    if (encoding == ENCODING_PLAIN)
        (void)charge(coder, writer, 0);
    else
        coder->number = sstable_writer_add_coder(writer, encoding);
}

static void drop_trained(struct text_coder *coder)
{
    symbol_encoder_free(coder->symbols);
    ZSTD_freeCDict(coder->zstd);
    coder->symbols = NULL;
    coder->zstd = NULL;
}

static void drop_dictionary(struct text_coder *coder)
{
    strings_free(&coder->dictionary);
    free(coder->slots);
    coder->slots = NULL;
}

static void start_gathering(struct text_coder *coder, struct sstable_writer *writer)
{
    drop_trained(coder);
    drop_dictionary(coder);
    if (charge(coder, writer, GATHERING_MEMORY_BYTES)) {
        coder->slots = calloc(SLOT_COUNT, sizeof *coder->slots);
        (void)sstable_writer_expect(writer, coder->slots != NULL && pad(&coder->dictionary));
    }
    adopt(coder, writer, coder->slots != NULL ? ENCODING_DICTIONARY : ENCODING_PLAIN);
}

/* Returns the string's place in the dictionary, or -1 if it is new and there is no room. */
static int64_t gather(struct text_coder *coder, widecol_value string)
{
    struct strings *dictionary = &coder->dictionary;
    size_t slot = hash_bytes(string.bytes, string.size) % SLOT_COUNT;
    for (; coder->slots[slot] != 0; slot = (slot + 1) % SLOT_COUNT) {
        const widecol_value known = string_at(dictionary, coder->slots[slot] - 1U);
        if (known.size == string.size && memcmp(known.bytes, string.bytes, string.size) == 0)
            return coder->slots[slot] - 1;
    }
    if (strings_count(dictionary) == DICTIONARY_MAX_STRINGS ||
        dictionary->text.size + string.size > DICTIONARY_MAX_BYTES)
        return -1;
    strings_add(dictionary, string.bytes, string.size);
    if (dictionary->text.failed || dictionary->ends.failed)
        return -1;
    coder->slots[slot] = (uint16_t)strings_count(dictionary);
    return coder->slots[slot] - 1;
}

static void write_dictionary(struct text_coder *coder, struct sstable_writer *writer)
{
    const struct strings *dictionary = &coder->dictionary;
    const uint32_t count = (uint32_t)strings_count(dictionary);
    const uint32_t text_start = (count + 2) * (uint32_t)sizeof(uint32_t);
    struct buffer *out = chunk_begin(writer);
    buffer_put_u32(out, count);
    buffer_put_u32(out, text_start);
    for (uint32_t i = 0; i < count; i++)
        buffer_put_u32(out, text_start + ends_of(dictionary)[i]);
    buffer_put(out, dictionary->text.data, dictionary->text.size);
    chunk_end_coder(writer, coder->number);
}

/* Leaves the codes and their ends in the coder. */
static bool encode_symbols(struct text_coder *coder, const struct strings *strings)
{
    const size_t count = strings_count(strings);
    buffer_clear(&coder->codes);
    uint8_t *codes = buffer_reserve(&coder->codes, 2 * strings->text.size + SYMBOL_MAX_BYTES);
    uint32_t *ends = (void *)buffer_reserve(&coder->code_ends, count * sizeof *ends);
    if (codes == NULL || ends == NULL)
        return false;
    symbols_encode(coder->symbols, strings->text.data, ends_of(strings), count, codes, ends);
    coder->codes.size = ends[count - 1];
    return true;
}

/* The end of the sample is the dictionary's content, and the start tunes its entropy tables.
 * zstd's own trainer does a little better, and takes fifty times as long. */
static bool train_zstd(struct text_coder *coder, struct sstable_writer *writer)
{
    const struct buffer *sample = &coder->dictionary.text;
    const size_t content_size = MIN(sample->size / 2, ZSTD_CONTENT_BYTES);
    size_t sizes[DICTIONARY_MAX_BYTES / ZSTD_SAMPLE_BYTES];
    const size_t count = (sample->size - content_size) / ZSTD_SAMPLE_BYTES;
    for (size_t i = 0; i < count; i++)
        sizes[i] = ZSTD_SAMPLE_BYTES;
    struct buffer *out = chunk_begin(writer);
    uint8_t *room = buffer_reserve(out, content_size + ZSTD_TABLE_BYTES);
    if (room == NULL || count == 0)
        return false;
    const size_t size = ZDICT_finalizeDictionary(
        room, content_size + ZSTD_TABLE_BYTES, sample->data + sample->size - content_size,
        content_size, sample->data, sizes, (unsigned)count, (ZDICT_params_t){ZSTD_LEVEL, 0, 0});
    coder->zstd = ZDICT_isError(size) ? NULL : ZSTD_createCDict(room, size, ZSTD_LEVEL);
    if (coder->zstd == NULL)
        return false;
    buffer_commit(out, room + size);
    return true;
}

/* Unless it returns ENCODING_PLAIN, it has begun the coder's chunk. */
static enum encoding train(struct text_coder *coder, struct sstable_writer *writer)
{
    struct strings *sample = &coder->dictionary;
    if (!sstable_writer_expect(writer, pad(sample)) || sample->text.size == 0 ||
        !charge(coder, writer, TRAINED_MEMORY_BYTES))
        return ENCODING_PLAIN;
    coder->symbols =
        symbol_encoder_train(sample->text.data, ends_of(sample), strings_count(sample));
    if (!sstable_writer_expect(writer, coder->symbols != NULL && encode_symbols(coder, sample)))
        return ENCODING_PLAIN;

    const size_t symbols_size = coder->codes.size;
    if (!coder->searched) {
        const struct input frame =
            sstable_writer_compress(writer, sample->text.data, sample->text.size, NULL);
        const double best = (double)MIN(symbols_size, sample->text.size);
        if ((double)input_left(&frame) < ZSTD_MAX_SHARE * best && train_zstd(coder, writer))
            return ENCODING_ZSTD;
    }
    if ((double)symbols_size > SYMBOLS_MAX_SHARE * (double)sample->text.size)
        return ENCODING_PLAIN;
    buffer_put(chunk_begin(writer), symbol_encoder_table(coder->symbols),
               sizeof(struct symbol_table));
    return ENCODING_SYMBOLS;
}

static void end_gathering(struct text_coder *coder, struct sstable_writer *writer)
{
    write_dictionary(coder, writer);
    if (coder->text_bytes > DICTIONARY_MIN_REPEATS * coder->dictionary.text.size) {
        start_gathering(coder, writer);
        return;
    }
    adopt(coder, writer, train(coder, writer));
    if (coder->encoding != ENCODING_PLAIN)
        chunk_end_coder(writer, coder->number);
    if (coder->encoding != ENCODING_SYMBOLS) {
        symbol_encoder_free(coder->symbols);
        coder->symbols = NULL;
    }
    drop_dictionary(coder);
    buffer_free(&coder->codes);
    buffer_free(&coder->code_ends);
}

static void review(struct text_coder *coder, struct sstable_writer *writer)
{
    const double ratio = (double)coder->coded_bytes / (double)coder->text_bytes;
    if (coder->first_ratio == 0)
        coder->first_ratio = ratio;
    coder->text_bytes = coder->coded_bytes = 0;
    if (ratio > SYMBOLS_MAX_SHARE || ratio > DRIFT_FACTOR * coder->first_ratio)
        start_gathering(coder, writer);
}

static bool gather_all(struct text_coder *coder, const struct strings *strings, int64_t *numbers)
{
    for (size_t i = 0; i < strings_count(strings); i++) {
        numbers[i] = gather(coder, string_at(strings, i));
        if (numbers[i] < 0)
            return false;
    }
    return true;
}

enum encoding text_coder_put(struct text_coder *coder, struct sstable_writer *writer,
                             struct strings *strings, struct buffer *out)
{
    const size_t count = strings_count(strings);
    int64_t *numbers = (void *)buffer_reserve(&coder->numbers, count * sizeof *numbers);
    if (!coder->started)
        start_gathering(coder, writer);
    else if (coder->encoding != ENCODING_DICTIONARY && coder->text_bytes >= REVIEW_BYTES)
        review(coder, writer);
    coder->started = true;
    if (!sstable_writer_expect(writer, numbers != NULL && pad(strings)) || numbers == NULL)
        return ENCODING_PLAIN;
    /* This ends, because a dictionary that fills within one block has not repeated. */
    while (coder->encoding == ENCODING_DICTIONARY && !gather_all(coder, strings, numbers))
        end_gathering(coder, writer);

    const uint32_t *ends = ends_of(strings);
    struct input bytes = input_of(strings->text.data, strings->text.size);
    if (coder->encoding == ENCODING_DICTIONARY) {
        bytes = input_of(NULL, 0);
    } else if (coder->encoding == ENCODING_ZSTD) {
        bytes = sstable_writer_compress(writer, bytes.next, input_left(&bytes), coder->zstd);
    } else if (coder->encoding == ENCODING_SYMBOLS) {
        if (!sstable_writer_expect(writer, encode_symbols(coder, strings)))
            return ENCODING_PLAIN;
        ends = BUFFER_ITEMS(&coder->code_ends, uint32_t);
        bytes = input_of(coder->codes.data, coder->codes.size);
    }
    for (size_t i = 0; coder->encoding != ENCODING_DICTIONARY && i < count; i++)
        numbers[i] = ends[i];

    if (coder->encoding != ENCODING_PLAIN)
        buffer_put_varint(out, coder->number);
    ints_put(out, numbers, count);
    buffer_put(out, bytes.next, input_left(&bytes));
    coder->text_bytes += strings->text.size;
    coder->coded_bytes += input_left(&bytes);
    return coder->encoding;
}

void text_coder_finish(struct text_coder *coder, struct sstable_writer *writer)
{
    if (coder->slots != NULL)
        write_dictionary(coder, writer);
    drop_dictionary(coder);
    drop_trained(coder);
    buffer_free(&coder->numbers);
    buffer_free(&coder->code_ends);
    buffer_free(&coder->codes);
    (void)charge(coder, writer, 0);
}
