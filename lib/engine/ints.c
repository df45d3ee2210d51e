#include "engine/ints.h"

/* A wider number could span more than one 8-byte load, so it takes all 64 bits. */
enum { MAX_PACKED_WIDTH = 57, HEADER_MAX_BYTES = 2 + 8 + 8 + VARINT_MAX_BYTES };

struct fit {
    uint64_t base;
    uint64_t step;
    uint64_t scale;
    uint64_t range;
};

static uint64_t off_line(const int64_t *numbers, size_t index, uint64_t step)
{
    return (uint64_t)numbers[index] - step * index;
}

static struct fit fit_line(const int64_t *numbers, size_t count, uint64_t step)
{
    int64_t low = numbers[0];
    int64_t high = low;
    for (size_t i = 1; i < count; i++) {
        const int64_t number = (int64_t)off_line(numbers, i, step);
        low = MIN(low, number);
        high = MAX(high, number);
    }
    return (struct fit){(uint64_t)low, step, 1, (uint64_t)high - (uint64_t)low};
}

static struct fit fit_scale(const int64_t *numbers, size_t count, struct fit fit)
{
    uint64_t divisor = fit.range;
    for (size_t i = 0; i < count && divisor > 1; i++) {
        for (uint64_t rest = ((uint64_t)numbers[i] - fit.base) % divisor; rest != 0;) {
            const uint64_t next = divisor % rest;
            divisor = rest;
            rest = next;
        }
    }
    fit.scale = divisor;
    fit.range /= divisor;
    return fit;
}

static unsigned packed_width(const struct fit *fit)
{
    const unsigned width = bit_width(fit->range);
    return width > MAX_PACKED_WIDTH ? 64 : width;
}

static unsigned signed_bytes(uint64_t number)
{
    return (bit_width(zigzag((int64_t)number)) + 7) / 8;
}

static size_t cost_bits(const struct fit *fit, size_t count)
{
    const size_t scale_bytes = fit->scale == 1 ? 0 : bit_width(fit->scale) / 7 + 1;
    return count * packed_width(fit) + 8 * (signed_bytes(fit->step) + scale_bytes);
}

static struct fit cheaper(struct fit a, struct fit b, size_t count)
{
    return cost_bits(&b, count) < cost_bits(&a, count) ? b : a;
}

static struct fit best_fit(const int64_t *numbers, size_t count)
{
    const struct fit flat = fit_line(numbers, count, 0);
    if (flat.range <= 1)
        return flat;
    const struct fit best = cheaper(flat, fit_scale(numbers, count, flat), count);
    /* A line is only worth trying if its ends span most of the range. */
    const int64_t rise = (int64_t)((uint64_t)numbers[count - 1] - (uint64_t)numbers[0]);
    if (zigzag(rise) / 2 < flat.range - flat.range / 4 - 1)
        return best;
    return cheaper(best, fit_line(numbers, count, (uint64_t)(rise / (int64_t)(count - 1))), count);
}

static uint8_t *store_signed(uint8_t *to, uint64_t number)
{
    store_u64(to, zigzag((int64_t)number));
    return to + signed_bytes(number);
}

void ints_put(struct buffer *out, const int64_t *numbers, size_t count)
{
    uint8_t *to = buffer_reserve(out, HEADER_MAX_BYTES + (count + 1) * sizeof *numbers);
    if (to == NULL)
        return;
    const struct fit fit = count == 0 ? (struct fit){.scale = 1} : best_fit(numbers, count);
    const unsigned width = packed_width(&fit);
    *to++ = (uint8_t)(width | (fit.scale == 1 ? 0 : INTS_HAS_SCALE));
    *to++ = (uint8_t)(signed_bytes(fit.base) | signed_bytes(fit.step) << 4);
    to = store_signed(store_signed(to, fit.base), fit.step);
    if (fit.scale != 1)
        to = store_varint(to, fit.scale);

    uint64_t pending = 0;
    unsigned pending_bits = 0;
    for (size_t i = 0; width > 0 && i < count; i++) {
        uint64_t bits = off_line(numbers, i, fit.step) - fit.base;
        if (fit.scale != 1)
            bits /= fit.scale;
        pending |= bits << pending_bits;
        pending_bits += width;
        store_u64(to, pending);
        to += pending_bits / 8;
        pending = pending_bits == 64 ? 0 : pending >> (pending_bits & ~7U);
        pending_bits %= 8;
    }
    buffer_commit(out, to + (pending_bits > 0));
}
