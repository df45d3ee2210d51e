/* symbols.h - compresses short strings one by one with a table of common substrings.
 * The method is FSST (Boncz, Neumann and Leis, 2020). Codes 0 to 254 each stand for a symbol of 1
 * to 8 bytes, and code 255 for the byte that follows it. Decoding is one table look-up a code, and
 * needs no other string. */
#ifndef ENGINE_SYMBOLS_H
#define ENGINE_SYMBOLS_H

#include "base/bytes.h"

enum { SYMBOL_ESCAPE = 255, SYMBOL_MAX_BYTES = 8 };

/* As it is stored, and read in place. An unused code, like the escape, has size 0. */
struct symbol_table {
    uint8_t bytes[256][SYMBOL_MAX_BYTES]; /* Padded with zeros. */
    uint8_t sizes[256];
};

struct symbol_encoder;

/* Learns a table from `count` strings laid end to end; string i ends at ends[i]. The same sample
 * gives the same table. Returns NULL if memory runs out. */
struct symbol_encoder *symbol_encoder_train(const uint8_t *sample, const uint32_t *ends,
                                            size_t count);
void symbol_encoder_free(struct symbol_encoder *encoder);
const struct symbol_table *symbol_encoder_table(const struct symbol_encoder *encoder);

/* Encodes `count` strings laid end to end, each by itself, and sets code_ends[i] to where the codes
 * of string i end. SYMBOL_MAX_BYTES after the last string must be readable. `codes` has room for
 * twice the text and SYMBOL_MAX_BYTES more. */
void symbols_encode(const struct symbol_encoder *encoder, const uint8_t *text, const uint32_t *ends,
                    size_t count, uint8_t *codes, uint32_t *code_ends);

/* Whether a stored table is safe to decode with. */
bool symbol_table_valid(const struct symbol_table *table);

/* Decodes `count` strings whose codes lie end to end, string i ending at ends[i], which must not
 * decrease. Replaces each of `ends` by where that string ends in `text`, which has room for
 * SYMBOL_MAX_BYTES a code and as many more. The byte after the last code must be readable. Wrong
 * codes give wrong text, but nothing worse. */
void symbols_decode(const struct symbol_table *table, const uint8_t *codes, uint32_t *ends,
                    size_t count, uint8_t *text);

#endif
