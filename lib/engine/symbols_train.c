/* symbols_train.c - learns a symbol table from a sample.
 * Each round encodes the sample with the table so far. The symbols that were used, and each joined
 * with what followed it, are the candidates; those that would cover the most text make the next
 * table. Symbols can thus double in size each round. The table that did best is kept. */
#include "engine/symbols.h"

#include <stdlib.h>

#include "base/word.h"
#include "engine/symbols_encoder.h"

enum {
    SAMPLE_BYTES = 48 * 1024,
    PIECE_BYTES = 512, /* Long strings are cut, so that all of their parts can be sampled. */
    MAX_PIECES = 4096,
    ROUNDS = 7,
    /* A unit is what one step of encoding gives: a code, or from 256 an escaped byte. */
    UNITS = 512,
    CANDIDATE_BITS = 12,
    CANDIDATE_SLOTS = 1 << CANDIDATE_BITS,
    MAX_CANDIDATES = CANDIDATE_SLOTS * 3 / 4,
    /* A missing byte costs an escape, which is also slow to decode. */
    BYTE_WEIGHT = 6
};

_Static_assert(SAMPLE_BYTES <= UINT16_MAX, "counts are short");

struct symbol {
    uint64_t word;
    uint32_t size; /* 0 in an empty slot. */
    uint32_t gain;
};

struct trainer {
    size_t piece_count;
    uint32_t ends[MAX_PIECES];
    uint32_t code_ends[MAX_PIECES];
    uint8_t text[SAMPLE_BYTES + SYMBOL_MAX_BYTES];
    uint8_t codes[2 * SAMPLE_BYTES + SYMBOL_MAX_BYTES];
    /* What followed each use of a unit, grouped by that unit; UNITS at the end of a piece. This
     * takes a fifth of the memory of a count for each pair. */
    uint16_t followers[SAMPLE_BYTES];
    uint16_t follower_ends[UNITS];
    uint16_t uses[UNITS];
    size_t candidate_count;
    struct symbol candidates[CANDIDATE_SLOTS]; /* A hash table, and then a heap. */
    struct symbol_table best;
};

/* Copies pieces from all over the sample, as many as there is room for. */
static void take_sample(struct trainer *trainer, const uint8_t *sample, const uint32_t *ends,
                        size_t count)
{
    const size_t total_bytes = count == 0 ? 0 : ends[count - 1];
    size_t size = 0, pieces = 0, at = 0;
    for (size_t string = 0; string < count; string++) {
        while (at < ends[string]) {
            const size_t piece_bytes = MIN(ends[string] - at, PIECE_BYTES);
            /* Neither kind of room may fill faster than the sample goes by. */
            const bool due =
                size * total_bytes <= at * SAMPLE_BYTES && pieces * total_bytes <= at * MAX_PIECES;
            if (due && size + piece_bytes <= SAMPLE_BYTES) {
                memcpy(trainer->text + size, sample + at, piece_bytes);
                size += piece_bytes;
                trainer->ends[pieces++] = (uint32_t)size;
            }
            at += piece_bytes;
        }
    }
    trainer->piece_count = pieces;
}

/* Fills the look-up tables from the encoder's symbol table. */
static void index_table(struct symbol_encoder *encoder)
{
    const struct symbol_table *table = &encoder->table;
    for (size_t slot = 0; slot < SYMBOL_SLOTS; slot++) {
        encoder->slot_words[slot] = 1;
        encoder->slot_masks[slot] = 0;
        encoder->slot_matches[slot] = 0;
    }
    for (size_t byte = 0; byte < 256; byte++)
        encoder->byte_matches[byte] = symbol_match(SYMBOL_ESCAPE, 1);
    for (size_t code = 0; code < SYMBOL_ESCAPE; code++) {
        if (table->sizes[code] == 1)
            encoder->byte_matches[table->bytes[code][0]] = symbol_match(code, 1);
    }
    for (size_t second = 0; second < 256; second++)
        memcpy(&encoder->pair_matches[second << 8], encoder->byte_matches,
               sizeof encoder->byte_matches);
    for (size_t code = 0; code < SYMBOL_ESCAPE; code++) {
        const unsigned size = table->sizes[code];
        const uint64_t word = load_u64(table->bytes[code]);
        if (size == 2) {
            encoder->pair_matches[word] = symbol_match(code, size);
        } else if (size >= SYMBOL_HASHED_BYTES) {
            const size_t slot = symbol_slot(word);
            encoder->slot_words[slot] = word;
            encoder->slot_masks[slot] = low_bits(8 * size);
            encoder->slot_matches[slot] = symbol_match(code, size);
        }
    }
}

/* Returns the size of the codes. */
static size_t encode_sample(struct trainer *trainer, struct symbol_encoder *encoder)
{
    index_table(encoder);
    symbols_encode(encoder, trainer->text, trainer->ends, trainer->piece_count, trainer->codes,
                   trainer->code_ends);
    return trainer->piece_count == 0 ? 0 : trainer->code_ends[trainer->piece_count - 1];
}

static inline size_t next_unit(const uint8_t *codes, size_t *at)
{
    const size_t code = codes[(*at)++];
    return code == SYMBOL_ESCAPE ? 256 + (size_t)codes[(*at)++] : code;
}

/* Fills `uses` and, by a counting sort, `followers`. */
static void count_units(struct trainer *trainer, size_t code_bytes)
{
    memset(trainer->uses, 0, sizeof trainer->uses);
    for (size_t at = 0; at < code_bytes;)
        trainer->uses[next_unit(trainer->codes, &at)]++;
    for (size_t unit = 0, start = 0; unit < UNITS; start += trainer->uses[unit++])
        trainer->follower_ends[unit] = (uint16_t)start;
    for (size_t piece = 0, at = 0; piece < trainer->piece_count; piece++) {
        size_t unit = next_unit(trainer->codes, &at);
        while (at < trainer->code_ends[piece]) {
            const size_t follower = next_unit(trainer->codes, &at);
            trainer->followers[trainer->follower_ends[unit]++] = (uint16_t)follower;
            unit = follower;
        }
        trainer->followers[trainer->follower_ends[unit]++] = UNITS;
    }
}

static struct symbol symbol_of(const struct symbol_table *table, size_t unit)
{
    if (unit >= 256)
        return (struct symbol){.word = unit - 256, .size = 1};
    return (struct symbol){.word = load_u64(table->bytes[unit]), .size = table->sizes[unit]};
}

/* `first` is not full. What does not fit of `second` is cut off. */
static struct symbol join(struct symbol first, struct symbol second)
{
    return (struct symbol){.word = first.word | second.word << (8 * first.size),
                           .size = MIN(first.size + second.size, SYMBOL_MAX_BYTES)};
}

static void propose(struct trainer *trainer, struct symbol symbol, uint32_t uses)
{
    size_t slot =
        (symbol.word + symbol.size) * UINT64_C(0x9e3779b97f4a7c15) >> (64 - CANDIDATE_BITS);
    for (; trainer->candidates[slot].size != 0; slot = (slot + 1) % CANDIDATE_SLOTS) {
        if (trainer->candidates[slot].word == symbol.word &&
            trainer->candidates[slot].size == symbol.size)
            break;
    }
    struct symbol *candidate = &trainer->candidates[slot];
    if (candidate->size == 0) {
        if (trainer->candidate_count == MAX_CANDIDATES)
            return;
        trainer->candidate_count++;
        *candidate = symbol;
    }
    candidate->gain += uses * (symbol.size == 1 ? BYTE_WEIGHT : symbol.size);
}

static void propose_joins(struct trainer *trainer, const struct symbol_table *table, size_t unit,
                          uint32_t min_uses)
{
    const struct symbol first = symbol_of(table, unit);
    const size_t count = trainer->uses[unit];
    if (count < min_uses || first.size == SYMBOL_MAX_BYTES)
        return;
    const uint16_t *followers = trainer->followers + trainer->follower_ends[unit] - count;
    uint16_t uses[UNITS + 1] = {0};
    for (size_t i = 0; i < count; i++)
        uses[followers[i]]++;
    for (size_t follower = 0; follower < UNITS; follower++) {
        if (uses[follower] >= min_uses)
            propose(trainer, join(first, symbol_of(table, follower)), uses[follower]);
    }
}

static void gather_candidates(struct trainer *trainer, const struct symbol_table *table,
                              size_t code_bytes, bool grow)
{
    memset(trainer->candidates, 0, sizeof trainer->candidates);
    trainer->candidate_count = 0;
    for (size_t unit = 0; unit < UNITS; unit++) {
        if (trainer->uses[unit] > 0)
            propose(trainer, symbol_of(table, unit), trainer->uses[unit]);
    }
    /* Rarer pairs than this would hardly be chosen, and might crowd out better ones. */
    const uint32_t min_uses = 2 + (uint32_t)(code_bytes / (2 * MAX_CANDIDATES));
    for (size_t unit = 0; grow && unit < UNITS; unit++)
        propose_joins(trainer, table, unit, min_uses);
}

static void sift_down(struct symbol *heap, size_t count, size_t at)
{
    const struct symbol moved = heap[at];
    for (size_t child; (child = 2 * at + 1) < count; at = child) {
        child += child + 1 < count && heap[child + 1].gain > heap[child].gain;
        if (heap[child].gain <= moved.gain)
            break;
        heap[at] = heap[child];
    }
    heap[at] = moved;
}

/* Takes the candidates by falling gain, but only one for each of the encoder's slots. */
static void choose_symbols(struct trainer *trainer, struct symbol_table *table)
{
    struct symbol *heap = trainer->candidates;
    size_t count = 0;
    for (size_t slot = 0; slot < CANDIDATE_SLOTS; slot++) {
        heap[count] = heap[slot];
        count += heap[count].size != 0;
    }
    for (size_t at = count / 2; at-- > 0;)
        sift_down(heap, count, at);

    bool taken[SYMBOL_SLOTS] = {false};
    memset(table, 0, sizeof *table);
    for (size_t code = 0; code < SYMBOL_ESCAPE && count > 0;) {
        const struct symbol symbol = heap[0];
        heap[0] = heap[--count];
        sift_down(heap, count, 0);
        if (symbol.size >= SYMBOL_HASHED_BYTES) {
            if (taken[symbol_slot(symbol.word)])
                continue;
            taken[symbol_slot(symbol.word)] = true;
        }
        store_u64(table->bytes[code], symbol.word);
        table->sizes[code++] = (uint8_t)symbol.size;
    }
}

static void train(struct trainer *trainer, struct symbol_encoder *encoder)
{
    size_t best_bytes = SIZE_MAX;
    memset(&encoder->table, 0, sizeof encoder->table);
    for (int round = 0;; round++) {
        const size_t code_bytes = encode_sample(trainer, encoder);
        if (code_bytes < best_bytes) {
            best_bytes = code_bytes;
            trainer->best = encoder->table;
        }
        if (round == ROUNDS)
            break;
        count_units(trainer, code_bytes);
        /* The last round only trades unused symbols for bytes that are still escaped. */
        gather_candidates(trainer, &encoder->table, code_bytes, round + 1 < ROUNDS);
        choose_symbols(trainer, &encoder->table);
    }
    encoder->table = trainer->best;
    index_table(encoder);
}

struct symbol_encoder *symbol_encoder_train(const uint8_t *sample, const uint32_t *ends,
                                            size_t count)
{
    struct symbol_encoder *encoder = malloc(sizeof *encoder);
    struct trainer *trainer = calloc(1, sizeof *trainer);
    if (encoder == NULL || trainer == NULL) {
        free(trainer);
        free(encoder);
        return NULL;
    }
    take_sample(trainer, sample, ends, count);
    train(trainer, encoder);
    free(trainer);
    return encoder;
}

void symbol_encoder_free(struct symbol_encoder *encoder)
{
    free(encoder);
}

const struct symbol_table *symbol_encoder_table(const struct symbol_encoder *encoder)
{
    return &encoder->table;
}
