/* text_coder.h - chooses, and keeps choosing, how one column's strings are stored in a file.
 *
 * It starts by gathering distinct strings into a dictionary. If they repeat well, it goes on with a
 * new dictionary when that is full. If not, the dictionary was a sample: from it the coder trains a
 * symbol table or, where that shrinks the text much further, a zstd dictionary. When the text
 * drifts from the sample, it gathers again. No row is held back or read twice for any of this. */
#ifndef ENGINE_TEXT_CODER_H
#define ENGINE_TEXT_CODER_H

#include "engine/sstable_writer.h"

/* Strings end to end. */
struct strings {
    struct buffer text;
    struct buffer ends; /* Of uint32_t. */
};

static inline size_t strings_count(const struct strings *strings)
{
    return BUFFER_COUNT(&strings->ends, uint32_t);
}

static inline void strings_add(struct strings *strings, const uint8_t *bytes, size_t size)
{
    buffer_put(&strings->text, bytes, size);
    buffer_put_u32(&strings->ends, (uint32_t)strings->text.size);
}

void strings_clear(struct strings *strings);
void strings_free(struct strings *strings);

/* Zeroed but for `searched`, it is ready for use. */
struct text_coder {
    bool searched; /* Whether single strings must be cheap to read, which rules out zstd. */
    bool started;
    enum encoding encoding;
    uint32_t number;      /* Of its coder in the file. */
    size_t charged_bytes; /* What it has taken of the writer's memory. */
    struct strings dictionary;
    uint16_t *slots; /* A hash table of places in the dictionary, plus one. */
    struct symbol_encoder *symbols;
    struct ZSTD_CDict_s *zstd;
    uint64_t text_bytes;  /* Since the encoding was last chosen or reviewed. */
    uint64_t coded_bytes; /* Likewise. */
    double first_ratio;   /* Of coded to text bytes, at the first review. */
    struct buffer numbers;
    struct buffer code_ends;
    struct buffer codes;
};

/* Appends the strings, and returns their encoding. The coder may write chunks of its own. */
enum encoding text_coder_put(struct text_coder *coder, struct sstable_writer *writer,
                             struct strings *strings, struct buffer *out);

/* Writes what blocks still refer to, and frees the coder. */
void text_coder_finish(struct text_coder *coder, struct sstable_writer *writer);

#endif
