/* symbols_encoder.h - the encoder's look-up tables, which training fills and encoding reads. */
#ifndef ENGINE_SYMBOLS_ENCODER_H
#define ENGINE_SYMBOLS_ENCODER_H

#include "engine/symbols.h"

enum { SYMBOL_SLOT_BITS = 10, SYMBOL_SLOTS = 1 << SYMBOL_SLOT_BITS, SYMBOL_HASHED_BYTES = 3 };

/* A match is a code in its low byte, and in its high byte how much text that code covers. */
struct symbol_encoder {
    /* Symbols of three bytes or more, at most one to a slot. An empty slot matches no text. */
    uint64_t slot_words[SYMBOL_SLOTS];
    uint64_t slot_masks[SYMBOL_SLOTS];
    uint16_t slot_matches[SYMBOL_SLOTS];
    uint16_t byte_matches[256];       /* A symbol of one byte, or the escape. */
    uint16_t pair_matches[256 * 256]; /* A symbol of two bytes, or the first byte's match. */
    struct symbol_table table;
};

static inline size_t symbol_slot(uint64_t word)
{
    /* The factor's zero low byte shifts the fourth byte out. */
    return (uint32_t)word * UINT32_C(0x9e377900) >> (32 - SYMBOL_SLOT_BITS);
}

static inline uint16_t symbol_match(size_t code, size_t size)
{
    return (uint16_t)(code | size << 8);
}

#endif
