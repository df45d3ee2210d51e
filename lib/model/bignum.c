/* bignum.c - compares and abbreviates varints and decimals.
 * An abbreviation is 2^63 + rank for a number from zero up, and 2^63 - 1 - rank for a negative
 * one. The rank has 63 bits and grows with the distance from zero:
 *   varint    n, or ~n if negative, while that is below 2^62; then 1 | size (14) | first 6 bytes
 *   decimal   0 for zero; otherwise biased exponent (13) | first 15 digits (50)
 * Numbers whose size or exponent does not fit share the rank at that end of the range. */
#include "model/bignum.h"

#include "base/word.h"

__extension__ typedef unsigned __int128 double_limb;

enum {
    LIMB_DIGITS = 19, /* 10^19 is the greatest power of ten in a limb. */
    VARINT_HEAD_BITS = 48,
    VARINT_MAX_SIZE_FIELD = (1 << 14) - 1,
    DECIMAL_HEAD_DIGITS = 15,
    DECIMAL_HEAD_BITS = 50,
    DECIMAL_EXPONENT_BIAS = 1 << 12,
    DECIMAL_MAX_EXPONENT_FIELD = (1 << 13) - 1
};

#define VARINT_LARGE_RANK ((uint64_t)1 << 62)

/* A varint in its shortest form, of at least one byte. */
struct integer {
    const uint8_t *bytes;
    size_t size;
};

struct decimal {
    struct integer unscaled;
    int64_t scale;
};

/* An absolute value, lowest limb first. The highest limb is not zero. */
struct magnitude {
    size_t count;
    uint64_t limbs[DECIMAL_MAX_UNSCALED_BYTES / 8 + 1];
};

size_t bignum_padding(const uint8_t *varint, size_t size)
{
    size_t count = 0;
    while (count + 1 < size && varint[count] == (varint[count + 1] < 0x80 ? 0x00 : 0xff))
        count++;
    return count;
}

/* Only a damaged file holds an empty varint. It counts as zero. */
static struct integer integer_of(const uint8_t *varint, size_t size)
{
    if (unlikely(size == 0))
        return (struct integer){(const uint8_t *)"", 1};
    const size_t padding = bignum_padding(varint, size);
    return (struct integer){varint + padding, size - padding};
}

/* Likewise for a decimal of impossible size. */
static struct decimal decimal_of(const uint8_t *bytes, size_t size)
{
    if (unlikely(size < DECIMAL_SCALE_BYTES ||
                 size > DECIMAL_SCALE_BYTES + DECIMAL_MAX_UNSCALED_BYTES))
        return (struct decimal){integer_of(NULL, 0), 0};
    return (struct decimal){integer_of(bytes + DECIMAL_SCALE_BYTES, size - DECIMAL_SCALE_BYTES),
                            word_load_signed(bytes, DECIMAL_SCALE_BYTES)};
}

static int sign_of(struct integer number)
{
    return number.bytes[0] >= 0x80 ? -1 : number.size > 1 || number.bytes[0] != 0;
}

static int compare_integers(struct integer a, struct integer b)
{
    const int sign = sign_of(a);
    if (sign != sign_of(b))
        return COMPARE(sign, sign_of(b));
    if (a.size != b.size)
        return sign * COMPARE(a.size, b.size);
    return memcmp(a.bytes, b.bytes, a.size);
}

int bignum_compare_varints(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size)
{
    return compare_integers(integer_of(a, a_size), integer_of(b, b_size));
}

static uint64_t power_of_ten(int64_t exponent)
{
    uint64_t power = 1;
    for (; exponent > 0; exponent--)
        power *= 10;
    return power;
}

static void magnitude_trim(struct magnitude *number)
{
    while (number->count > 0 && number->limbs[number->count - 1] == 0)
        number->count--;
}

static void magnitude_load(struct integer from, struct magnitude *out)
{
    const bool negative = sign_of(from) < 0;
    bool carry = negative;
    out->count = 0;
    for (size_t left = from.size; left > 0;) {
        const size_t size = MIN(left, 8);
        left -= size;
        const uint64_t limb = (uint64_t)word_load_signed(from.bytes + left, size);
        out->limbs[out->count++] = negative ? ~limb + carry : limb;
        carry = carry && limb == 0;
    }
    magnitude_trim(out);
}

static void magnitude_multiply(struct magnitude *number, uint64_t factor)
{
    uint64_t carry = 0;
    for (size_t i = 0; i < number->count; i++) {
        const double_limb product = (double_limb)number->limbs[i] * factor + carry;
        number->limbs[i] = (uint64_t)product;
        carry = (uint64_t)(product >> 64);
    }
    if (carry != 0)
        number->limbs[number->count++] = carry;
}

static void magnitude_divide(struct magnitude *number, uint64_t divisor)
{
    uint64_t remainder = 0;
    for (size_t i = number->count; i-- > 0;) {
        const double_limb part = (double_limb)remainder << 64 | number->limbs[i];
        number->limbs[i] = (uint64_t)(part / divisor);
        remainder = (uint64_t)part - number->limbs[i] * divisor;
    }
    magnitude_trim(number);
}

/* Compares |a| * 10^shift with |b|, where neither is zero. Each step lengthens `a` by about a limb
 * and the loop ends once it is the longer, so the work does not depend on the size of `shift`. */
static int compare_shifted(struct integer a, int64_t shift, struct integer b)
{
    struct magnitude left, right;
    magnitude_load(a, &left);
    magnitude_load(b, &right);
    for (; shift > 0 && left.count <= right.count; shift -= LIMB_DIGITS)
        magnitude_multiply(&left, power_of_ten(MIN(shift, LIMB_DIGITS)));
    if (left.count != right.count)
        return COMPARE(left.count, right.count);
    for (size_t i = left.count; i-- > 0;) {
        if (left.limbs[i] != right.limbs[i])
            return COMPARE(left.limbs[i], right.limbs[i]);
    }
    return 0;
}

int bignum_compare_decimals(const uint8_t *a, size_t a_size, const uint8_t *b, size_t b_size)
{
    const struct decimal left = decimal_of(a, a_size), right = decimal_of(b, b_size);
    const int sign = sign_of(left.unscaled);
    if (left.scale == right.scale || sign == 0 || sign != sign_of(right.unscaled))
        return compare_integers(left.unscaled, right.unscaled);
    if (left.scale < right.scale)
        return sign * compare_shifted(left.unscaled, right.scale - left.scale, right.unscaled);
    return -sign * compare_shifted(right.unscaled, left.scale - right.scale, left.unscaled);
}

static uint64_t abbreviation_of(bool negative, uint64_t rank)
{
    return unsigned_order(negative ? ~(int64_t)rank : (int64_t)rank);
}

uint64_t bignum_abbreviate_varint(const uint8_t *varint, size_t size)
{
    const struct integer number = integer_of(varint, size);
    const int64_t first = word_load_signed(number.bytes, MIN(number.size, 8));
    const uint64_t head = (uint64_t)(first < 0 ? ~first : first);
    if (number.size <= 8 && head < VARINT_LARGE_RANK)
        return abbreviation_of(first < 0, head);
    if (number.size > VARINT_MAX_SIZE_FIELD)
        return abbreviation_of(first < 0, INT64_MAX);
    return abbreviation_of(first < 0, VARINT_LARGE_RANK | number.size << VARINT_HEAD_BITS |
                                          head >> (64 - VARINT_HEAD_BITS));
}

/* Returns the first DECIMAL_HEAD_DIGITS digits of a number that is not zero, padded with zeros,
 * and sets *digit_count to how many it has in all. */
static uint64_t leading_digits(struct integer from, int64_t *digit_count)
{
    struct magnitude number;
    magnitude_load(from, &number);
    int64_t count = DECIMAL_HEAD_DIGITS;
    for (; number.count > 2; count += LIMB_DIGITS)
        magnitude_divide(&number, power_of_ten(LIMB_DIGITS));
    /* Two limbs have at least 20 digits, so this leaves enough of them. */
    for (; number.count > 1; count += 5)
        magnitude_divide(&number, power_of_ten(5));

    uint64_t head = number.count == 0 ? 1 : number.limbs[0];
    for (; head >= power_of_ten(DECIMAL_HEAD_DIGITS); count++)
        head /= 10;
    for (; head < power_of_ten(DECIMAL_HEAD_DIGITS - 1); count--)
        head *= 10;
    *digit_count = count;
    return head;
}

uint64_t bignum_abbreviate_decimal(const uint8_t *decimal, size_t size)
{
    const struct decimal number = decimal_of(decimal, size);
    const int sign = sign_of(number.unscaled);
    if (sign == 0)
        return abbreviation_of(false, 0);
    int64_t digit_count;
    const uint64_t head = leading_digits(number.unscaled, &digit_count);
    const int64_t exponent = digit_count - number.scale + DECIMAL_EXPONENT_BIAS;
    if (exponent < 0)
        return abbreviation_of(sign < 0, 0);
    if (exponent > DECIMAL_MAX_EXPONENT_FIELD)
        return abbreviation_of(sign < 0, INT64_MAX);
    return abbreviation_of(sign < 0, (uint64_t)exponent << DECIMAL_HEAD_BITS | head);
}
