/* gen_value.c - random values of each scalar type. */
#include <float.h>
#include <math.h>
#include <stdio.h>

#include "gen.h"
#include "support/fixture.h"

static int64_t wild_integer(struct dice *dice, int64_t min, int64_t max)
{
    switch (dice_below(dice, 8)) {
    case 0:
        return dice_between(dice, min, min + 1);
    case 1:
        return dice_between(dice, max - 1, max);
    case 2:
        return dice_between(dice, min < 0 ? -1 : 0, 1);
    case 3: {
        int64_t divisor = INT64_C(1) << dice_below(dice, 63);
        return dice_between(dice, min / divisor, max / divisor);
    }
    default:
        return dice_between(dice, min, max);
    }
}

static int64_t close_integer(struct dice *dice, const struct ref_type *type, int64_t base)
{
    if (base < type->min || base > type->max)
        base = 0;
    int64_t high = base > type->max - 5000 ? type->max : base + 5000;
    return dice_between(dice, base, high);
}

static double wild_real(struct dice *dice, bool is_float)
{
    static const double edges[] = {0.0,     -0.0,      INFINITY, -INFINITY, NAN,  FLT_MAX,
                                   FLT_MIN, 0.1 + 0.2, 0x1p53,   -0x1p63,   1e22, DBL_TRUE_MIN};
    if (dice_percent(dice, 30))
        return edges[dice_below(dice, COUNT_OF(edges))];
    double real;
    float narrow;
    uint64_t bits = dice_next(dice);
    uint32_t narrow_bits = (uint32_t)bits;
    memcpy(&real, &bits, sizeof real);
    memcpy(&narrow, &narrow_bits, sizeof narrow);
    if (is_float)
        real = narrow;
    return isnan(real) ? NAN : real;
}

static widecol_value make_real(struct dice *dice, bool is_float, bool wild, int64_t base)
{
    static const double divisors[] = {1, 10, 100, 10000};
    double real = wild ? wild_real(dice, is_float)
                       : (double)dice_between(dice, -20000, 20000) / divisors[(uint64_t)base % 4];
    return widecol_double(is_float ? (float)real : real);
}

/* Strings of few characters are often prefixes of each other. The empty piece stands for NUL. */
static size_t put_piece(struct dice *dice, enum ref_family family, bool wild, uint8_t *out)
{
    static const char *const words[] = {"GET /", "status=", "error ", "sensor-", "timeout ", "ok "};
    static const char *const awkward[] = {
        "",     "\x01", "a", "b", "\x7f", "\xc3\xa9", "\xef\xbf\xbd", "\xf0\x9f\x98\x80",
        "\xff", "\xfe"};
    if (!wild) {
        const char *word = words[dice_below(dice, COUNT_OF(words))];
        return (size_t)snprintf((char *)out, 16, "%s%zu", word, dice_below(dice, 100));
    }
    size_t choices = family == REF_BLOB ? COUNT_OF(awkward) : 8;
    const char *piece = awkward[dice_below(dice, family == REF_ASCII ? 5 : choices)];
    size_t size = (size_t)snprintf((char *)out, 16, "%s", piece);
    return size == 0 ? 1 : size;
}

static widecol_value make_string(struct dice *dice, enum ref_family family, bool wild,
                                 size_t least_size)
{
    uint8_t *bytes = ref_alloc(least_size + 16);
    size_t size = 0;
    if (family == REF_BLOB && dice_percent(dice, 30)) {
        size = least_size;
        dice_fill(dice, bytes, size);
    }
    while (size < least_size)
        size += put_piece(dice, family, wild, bytes + size);
    widecol_value value = widecol_bytes(bytes, size);
    value.kind = family == REF_BLOB ? WIDECOL_BYTES : WIDECOL_TEXT;
    return value;
}

static size_t string_size(struct dice *dice, const struct gen_column *source, bool wild)
{
    if (source->may_be_huge && dice_below(dice, 300) == 0)
        return (size_t)100 * 1024;
    if (source->flavour == GEN_LONG && dice_percent(dice, 15))
        return 900 + dice_below(dice, 1500);
    return (source->is_never_empty ? 1 : 0) + dice_below(dice, wild ? 9 : 50);
}

/* A few bytes differ from zero, so that comparisons reach each field. */
static widecol_value make_address(struct dice *dice, enum ref_family family, bool wild)
{
    size_t size = family == REF_INET && dice_percent(dice, 60) ? 4 : 16;
    uint8_t *bytes = ref_alloc(size);
    if (wild)
        dice_fill(dice, bytes, size);
    for (int i = 0; i < 2; i++)
        dice_fill(dice, bytes + dice_below(dice, size), 1);
    if (family != REF_INET) {
        bool is_timed = family == REF_TIMEUUID || dice_percent(dice, 40);
        size_t version = is_timed ? 1 : 3 + dice_below(dice, 5);
        bytes[6] = (uint8_t)((bytes[6] & 0x0fU) | (version << 4));
    }
    return widecol_bytes(bytes, size);
}

static widecol_value make_varint(struct dice *dice, bool wild, bool may_pad)
{
    if (!wild)
        return widecol_int(dice_between(dice, -3000, 3000));
    uint8_t bytes[11];
    size_t size = 1 + dice_below(dice, 10);
    dice_fill(dice, bytes + 1, size);
    if (size > 1 && (bytes[1] == 0 || bytes[1] == 0xff))
        bytes[1] = 1;
    bytes[0] = bytes[1] >= 0x80 ? 0xff : 0;
    if (may_pad && dice_percent(dice, 20))
        return ref_varint(bytes, size + 1);
    return ref_varint(bytes + 1, size);
}

static widecol_value make_decimal(struct dice *dice, bool wild, bool one_spelling)
{
    widecol_value *parts = ref_alloc(2 * sizeof *parts);
    parts[0] = make_varint(dice, wild, false);
    parts[1] = widecol_int(one_spelling ? 2 : dice_between(dice, -3, 6));
    if (!one_spelling && dice_percent(dice, 30)) {
        bool longer = dice_percent(dice, 50);
        parts[0] = widecol_int(dice_between(dice, -2, 2) * (longer ? 50 : 5));
        parts[1] = widecol_int(longer ? 2 : 1);
    }
    return widecol_list(parts, 2);
}

static widecol_value make_duration(struct dice *dice, bool wild)
{
    widecol_value *parts = ref_alloc(3 * sizeof *parts);
    int64_t sign = dice_percent(dice, 30) ? -1 : 1;
    for (size_t i = 0; i < 3; i++) {
        int64_t max = i < 2 ? INT32_MAX : INT64_MAX;
        parts[i] = widecol_int(sign * wild_integer(dice, 0, wild ? max : 200));
    }
    return widecol_list(parts, 3);
}

widecol_value gen_scalar(struct dice *dice, const struct ref_type *type,
                         const struct gen_column *source)
{
    bool wild = source->flavour == GEN_WILD ||
                (source->flavour == GEN_MOSTLY_REGULAR && dice_percent(dice, 3));
    switch (type->family) {
    case REF_INTEGER:
    case REF_DATE:
        return widecol_int(wild ? wild_integer(dice, type->min, type->max)
                                : close_integer(dice, type, source->base));
    case REF_FLOAT:
    case REF_DOUBLE:
        return make_real(dice, type->family == REF_FLOAT, wild, source->base);
    case REF_ASCII:
    case REF_TEXT:
    case REF_BLOB:
        return make_string(dice, type->family, wild, string_size(dice, source, wild));
    case REF_VARINT:
        return make_varint(dice, wild, !source->is_exact);
    case REF_DECIMAL:
        return make_decimal(dice, wild, source->is_exact);
    case REF_DURATION:
        return make_duration(dice, wild);
    default:
        return make_address(dice, type->family, wild);
    }
}
