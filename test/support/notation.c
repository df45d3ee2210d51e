#include "support/notation.h"

#include <ctype.h>
#include <inttypes.h>
#include <stdlib.h>

#include "support/fixture.h"

enum { SHOWN_BYTES = 64 };

static const char word_ends[] = " ,;[]}";

void notation_start(struct notation *in, const char *text)
{
    in->at = text;
    in->used_bytes = 0;
    in->used_items = 0;
}

bool notation_at_end(struct notation *in)
{
    in->at += strspn(in->at, " ");
    return *in->at == '\0';
}

static bool comes_next(struct notation *in, const char *word)
{
    size_t length = strlen(word);
    if (notation_at_end(in) || strncmp(in->at, word, length) != 0)
        return false;
    return !isalpha((unsigned char)word[0]) || strcspn(in->at, word_ends) == length;
}

bool notation_accept(struct notation *in, const char *word)
{
    if (!comes_next(in, word))
        return false;
    in->at += strlen(word);
    return true;
}

static char *take(struct notation *in, size_t length)
{
    REQUIRE(in->used_bytes + length < sizeof in->bytes);
    char *copy = in->bytes + in->used_bytes;
    memcpy(copy, in->at, length);
    copy[length] = '\0';
    in->used_bytes += length + 1;
    in->at += length;
    return copy;
}

const char *notation_word(struct notation *in)
{
    REQUIRE(!notation_at_end(in));
    return take(in, strcspn(in->at, word_ends));
}

const char *notation_type(struct notation *in)
{
    REQUIRE(!notation_at_end(in));
    size_t length = 0;
    for (int depth = 0; in->at[length] != '\0'; length++) {
        if (depth == 0 && strchr(word_ends, in->at[length]) != NULL)
            break;
        depth += (in->at[length] == '<') - (in->at[length] == '>');
    }
    return take(in, length);
}

static widecol_value read_hex(struct notation *in)
{
    char *digits = take(in, strcspn(in->at, word_ends));
    size_t size = strlen(digits) / 2;
    for (size_t i = 0; i < size; i++) {
        const char pair[] = {digits[2 * i], digits[(2 * i) + 1], '\0'};
        digits[i] = (char)strtol(pair, NULL, 16);
    }
    return widecol_bytes(digits, size);
}

static widecol_value read_number(struct notation *in)
{
    const char *word = notation_word(in);
    char *end;
    int64_t integer = strtoll(word, &end, 10);
    if (*end == '\0')
        return widecol_int(integer);
    double real = strtod(word, &end);
    if (*end != '\0')
        fixture_fail(__FILE__, __LINE__, "\"%s\" is not a value", word);
    return widecol_double(real);
}

static widecol_value read_items(struct notation *in, const char *end)
{
    widecol_value items[NOTATION_MAX_VALUES];
    size_t count = notation_values(in, items);
    REQUIRE(notation_accept(in, end));
    REQUIRE(in->used_items + count <= NOTATION_MAX_ITEMS);
    widecol_value *kept = memcpy(in->items + in->used_items, items, count * sizeof items[0]);
    in->used_items += count;
    return widecol_list(kept, count);
}

const widecol_value *notation_element(struct notation *in)
{
    if (*in->at != '[')
        return NULL;
    widecol_value list = notation_value(in);
    REQUIRE(list.size == 1);
    return list.items;
}

widecol_value notation_value(struct notation *in)
{
    if (notation_accept(in, "_"))
        return (widecol_value){0};
    if (notation_accept(in, "null"))
        return widecol_null();
    if (notation_accept(in, "0x"))
        return read_hex(in);
    if (notation_accept(in, "["))
        return read_items(in, "]");
    if (notation_accept(in, "{")) {
        widecol_value list = read_items(in, "}");
        REQUIRE(list.size % 2 == 0);
        return widecol_map(list.items, list.size / 2);
    }
    if (!notation_accept(in, "'"))
        return read_number(in);
    widecol_value text = widecol_text(take(in, strcspn(in->at, "'")));
    REQUIRE(notation_accept(in, "'"));
    return text;
}

static bool at_value(struct notation *in)
{
    if (notation_at_end(in))
        return false;
    return strchr("0123456789-'[{_", *in->at) != NULL || comes_next(in, "null") ||
           comes_next(in, "nan") || comes_next(in, "inf");
}

size_t notation_values(struct notation *in, widecol_value values[NOTATION_MAX_VALUES])
{
    size_t count = 0;
    while (at_value(in)) {
        REQUIRE(count < NOTATION_MAX_VALUES);
        values[count++] = notation_value(in);
    }
    return count;
}

static void print_double(FILE *out, double real)
{
    char text[40];
    for (int digits = 15; digits <= 17; digits++) {
        (void)snprintf(text, sizeof text, "%.*g", digits, real);
        if (strtod(text, NULL) == real)
            break;
    }
    (void)fprintf(out, "%s%s", text, strpbrk(text, ".en") == NULL ? ".0" : "");
}

static void print_bytes(FILE *out, const widecol_value *value)
{
    bool is_text = value->kind == WIDECOL_TEXT;
    (void)fputs(is_text ? "'" : "0x", out);
    for (size_t i = 0; i < value->size && i < SHOWN_BYTES; i++) {
        if (is_text && value->bytes[i] >= ' ')
            (void)fputc(value->bytes[i], out);
        else
            (void)fprintf(out, "%s%02x", is_text ? "\\x" : "", value->bytes[i]);
    }
    if (value->size > SHOWN_BYTES)
        (void)fprintf(out, "...(%" PRIu32 " bytes)", value->size);
    (void)fputs(is_text ? "'" : "", out);
}

static void print_value(FILE *out, const widecol_value *value)
{
    switch (value->kind) {
    case WIDECOL_UNSET:
        (void)fputs("_", out);
        break;
    case WIDECOL_NULL:
        (void)fputs("null", out);
        break;
    case WIDECOL_INT:
        (void)fprintf(out, "%" PRId64, value->integer);
        break;
    case WIDECOL_DOUBLE:
        print_double(out, value->real);
        break;
    case WIDECOL_TEXT:
    case WIDECOL_BYTES:
        print_bytes(out, value);
        break;
    case WIDECOL_LIST:
        (void)fputs("[", out);
        notation_print(out, value->items, value->size);
        (void)fputs("]", out);
        break;
    case WIDECOL_MAP:
        (void)fputs("{", out);
        notation_print(out, value->items, 2 * (size_t)value->size);
        (void)fputs("}", out);
        break;
    default:
        (void)fprintf(out, "(kind %" PRIu32 ")", value->kind);
    }
}

void notation_print(FILE *out, const widecol_value *values, size_t count)
{
    for (size_t i = 0; i < count; i++) {
        (void)fputs(i > 0 ? " " : "", out);
        print_value(out, &values[i]);
    }
}
