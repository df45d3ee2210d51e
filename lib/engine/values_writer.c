#include "engine/values_writer.h"

#include "engine/ints.h"

enum {
    /* Counting at least a quarter of the text bounds what reading one block can decode. */
    MAX_SAVING = 192,
    /* Likewise for the values outside it, of which this share counts. */
    LARGE_VALUE_DISCOUNT = 128
};

size_t values_writer_add_large(struct values_writer *values, struct sstable_writer *writer,
                               const widecol_value *value)
{
    struct input stored = sstable_writer_compress(writer, value->bytes, value->size, NULL);
    if (input_left(&stored) > value->size - value->size / 8)
        stored = input_of(value->bytes, value->size);
    buffer_put(chunk_begin(writer), stored.next, input_left(&stored));
    buffer_put_varint(&values->large, strings_count(&values->strings));
    buffer_put_varint(&values->large, chunk_end(writer));
    buffer_put_varint(&values->large, value->size);
    writer->huge_count += value->size >= HUGE_VALUE_BYTES;
    strings_add(&values->strings, NULL, 0);
    return value->size / LARGE_VALUE_DISCOUNT;
}

/* Finds the integer that a reader divides by `factor` to get exactly these bits, if there is one.
 */
static bool scale_double(int64_t bits, double factor, int64_t *scaled)
{
    const double product = ((widecol_value){.integer = bits}).real * factor;
    if (!(product > -0x1p52 && product < 0x1p52))
        return false;
    *scaled = (int64_t)(product + (product < 0 ? -0.5 : 0.5));
    return widecol_double((double)*scaled / factor).integer == bits;
}

/* The search starts just below what the last block needed. */
static bool scale_doubles(const int64_t *bits, size_t count, unsigned *decimals, int64_t *scaled)
{
    *decimals -= *decimals > 0;
    for (unsigned tries = 0; tries <= MAX_DECIMALS; tries++) {
        const double factor = power_of_ten(*decimals);
        size_t done = 0;
        while (done < count && scale_double(bits[done], factor, &scaled[done]))
            done++;
        if (done == count)
            return true;
        *decimals = (*decimals + 1) % (MAX_DECIMALS + 1);
    }
    return false;
}

static void put_numbers(struct values_writer *values, struct buffer *out)
{
    const size_t count = BUFFER_COUNT(&values->numbers, int64_t);
    int64_t *scaled = values->kind == WIDECOL_DOUBLE
                          ? (void *)buffer_reserve(&values->numbers, count * sizeof *scaled)
                          : NULL;
    const int64_t *numbers = BUFFER_ITEMS(&values->numbers, int64_t);
    if (scaled != NULL && scale_doubles(numbers, count, &values->decimals, scaled)) {
        buffer_put_u8(out, ENCODING_SCALED);
        buffer_put_varint(out, values->decimals);
        numbers = scaled;
    } else {
        buffer_put_u8(out, ENCODING_INTS);
    }
    ints_put(out, numbers, count);
}

static void put_strings(struct values_writer *values, struct sstable_writer *writer,
                        struct buffer *out)
{
    const size_t tag_at = out->size;
    buffer_put_u8(out, 0);
    if (values->large.size > 0)
        buffer_put_sized(out, values->large.data, values->large.size);
    const enum encoding encoding = text_coder_put(&values->coder, writer, &values->strings, out);
    if (out->failed)
        return;
    out->data[tag_at] = (uint8_t)(encoding | (values->large.size > 0 ? ENCODING_HAS_LARGE : 0));
    const size_t kept = 256 * (out->size - tag_at) / (values->strings.text.size + 1);
    values->saving = (unsigned)MIN(256 - MIN(kept, 256), MAX_SAVING);
}

void values_writer_put(struct values_writer *values, struct sstable_writer *writer,
                       struct buffer *out)
{
    if (values->numbers.size > 0)
        put_numbers(values, out);
    else if (strings_count(&values->strings) > 0)
        put_strings(values, writer, out);
    (void)sstable_writer_expect(writer, !values->numbers.failed && !values->large.failed &&
                                            !values->strings.ends.failed);
    buffer_clear(&values->numbers);
    buffer_clear(&values->large);
    strings_clear(&values->strings);
}

void values_writer_finish(struct values_writer *values, struct sstable_writer *writer)
{
    text_coder_finish(&values->coder, writer);
    buffer_free(&values->numbers);
    buffer_free(&values->large);
    strings_free(&values->strings);
}
