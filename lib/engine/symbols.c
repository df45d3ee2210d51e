/* symbols.c - encodes and decodes strings with a symbol table.
 * Strings are short and their sizes irregular, so a branch at each one's end would be mispredicted.
 * Both directions therefore run straight through many strings. */
#include "engine/symbols.h"

#include "base/word.h"
#include "engine/symbols_encoder.h"

enum { LANES = 4, PIECE_CODES = 1024 };

struct encoding {
    const struct symbol_encoder *encoder;
    const uint8_t *text;
    const uint32_t *ends;
    uint8_t *codes;
    uint32_t *code_ends;
};

/* Works through a run of strings. Each step waits for the look-ups of the one before it, so
 * several lanes take turns. */
struct lane {
    size_t string;
    size_t text_at;
    size_t code_at;
};

/* Compilers turn `?:` into a branch, which no processor could predict here. */
ALWAYS_INLINE size_t choose(bool condition, size_t yes, size_t no)
{
    return no ^ ((yes ^ no) & (0 - (size_t)condition));
}

/* Writes the code of the longest symbol that the rest of the lane's string starts with. */
ALWAYS_INLINE void encode_step(const struct encoding *job, struct lane *lane)
{
    const struct symbol_encoder *encoder = job->encoder;
    const size_t end = job->ends[lane->string];
    const size_t left = end - lane->text_at;
    if (likely(left > 0)) {
        const uint64_t word = load_u64(job->text + lane->text_at);
        const size_t slot = symbol_slot(word);
        const size_t long_match = encoder->slot_matches[slot];
        const bool found = ((word & encoder->slot_masks[slot]) == encoder->slot_words[slot]) &
                           (long_match >> 8 <= left);
        const size_t short_match = choose(left > 1, encoder->pair_matches[(uint16_t)word],
                                          encoder->byte_matches[(uint8_t)word]);
        const size_t match = choose(found, long_match, short_match);
        /* The second byte counts only after an escape. */
        job->codes[lane->code_at] = (uint8_t)match;
        job->codes[lane->code_at + 1] = (uint8_t)word;
        lane->code_at += 1 + ((uint8_t)match == SYMBOL_ESCAPE);
        lane->text_at += match >> 8;
    }
    job->code_ends[lane->string] = (uint32_t)lane->code_at;
    lane->string += lane->text_at == end;
}

/* A lane writes at twice its place in the text, where not even escapes can reach the next lane. */
static struct lane lane_at(const uint32_t *ends, size_t string)
{
    const size_t text_at = string == 0 ? 0 : ends[string - 1];
    return (struct lane){string, text_at, 2 * text_at};
}

/* Finishes the lane that has the strings from `first` to before `stop`, and moves its codes down to
 * `to`. Returns their new end. */
ALWAYS_INLINE size_t finish_lane(const struct encoding *job, struct lane lane, size_t first,
                                 size_t stop, size_t to)
{
    while (lane.string < stop)
        encode_step(job, &lane);
    const size_t from = lane_at(job->ends, first).code_at;
    if (from != to) {
        memmove(job->codes + to, job->codes + from, lane.code_at - from);
        for (size_t i = first; i < stop; i++)
            job->code_ends[i] -= (uint32_t)(from - to);
    }
    return to + lane.code_at - from;
}

void symbols_encode(const struct symbol_encoder *encoder, const uint8_t *text, const uint32_t *ends,
                    size_t count, uint8_t *codes, uint32_t *code_ends)
{
    const struct encoding job = {encoder, text, ends, codes, code_ends};
    const size_t second = count / LANES, third = 2 * count / LANES, fourth = 3 * count / LANES;
    struct lane a = lane_at(ends, 0), b = lane_at(ends, second);
    struct lane c = lane_at(ends, third), d = lane_at(ends, fourth);
    while (a.string < second && b.string < third && c.string < fourth && d.string < count) {
        encode_step(&job, &a);
        encode_step(&job, &b);
        encode_step(&job, &c);
        encode_step(&job, &d);
    }
    size_t size = finish_lane(&job, a, 0, second, 0);
    size = finish_lane(&job, b, second, third, size);
    size = finish_lane(&job, c, third, fourth, size);
    finish_lane(&job, d, fourth, count, size);
}

bool symbol_table_valid(const struct symbol_table *table)
{
    uint8_t longest = 0;
    for (size_t code = 0; code < COUNT_OF(table->sizes); code++)
        longest = MAX(longest, table->sizes[code]);
    return longest <= SYMBOL_MAX_BYTES && table->sizes[SYMBOL_ESCAPE] == 0;
}

struct progress {
    size_t code_count;
    size_t text_bytes;
};

/* Decodes `count` codes, and one more if the last is an escape. If there is `starts`, it receives
 * where the text of each code starts, and then where the text ends. */
ALWAYS_INLINE struct progress decode_run(const struct symbol_table *table, const uint8_t *codes,
                                         size_t count, uint8_t *text, uint16_t *starts)
{
    size_t at = 0, size = 0;
    while (at < count) {
        const size_t code = codes[at];
        if (starts != NULL)
            starts[at] = (uint16_t)size;
        at++;
        if (unlikely(code == SYMBOL_ESCAPE)) {
            if (starts != NULL)
                starts[at] = (uint16_t)size;
            text[size++] = codes[at++];
            continue;
        }
        store_u64(text + size, load_u64(table->bytes[code]));
        size += table->sizes[code];
    }
    if (starts != NULL)
        starts[at] = (uint16_t)size;
    return (struct progress){at, size};
}

void symbols_decode(const struct symbol_table *table, const uint8_t *codes, uint32_t *ends,
                    size_t count, uint8_t *text)
{
    if (count <= 1) {
        if (count == 1)
            ends[0] = (uint32_t)decode_run(table, codes, ends[0], text, NULL).text_bytes;
        return;
    }
    _Static_assert(PIECE_CODES * SYMBOL_MAX_BYTES <= UINT16_MAX, "a piece's offsets are short");
    uint16_t starts[PIECE_CODES + 2];
    const size_t code_count = ends[count - 1];
    size_t code_at = 0, text_at = 0;
    for (size_t string = 0; string < count;) {
        const struct progress piece = decode_run(
            table, codes + code_at, MIN(code_count - code_at, PIECE_CODES), text + text_at, starts);
        for (; string < count && ends[string] <= code_at + piece.code_count; string++)
            ends[string] = (uint32_t)(text_at + starts[ends[string] - code_at]);
        code_at += piece.code_count;
        text_at += piece.text_bytes;
    }
}
