/* shape_by_id.c - orders, accounts and page counters: single-row partitions under random ids.
 * Key:   id, big-endian.
 * Value: two numbers of 32 bits | note; for a page, its hits in 64 bits, little-endian. */
#include <endian.h>

#include "checksum.h"
#include "shape.h"

enum { ID, FIRST, SECOND, NOTE, COLUMN_COUNT };
enum { HITS = 1, PAGE_COLUMN_COUNT };

static const widecol_column order_columns[COLUMN_COUNT] = {
    {"id", "bigint", WIDECOL_PARTITION_KEY},
    {"customer", "bigint", WIDECOL_REGULAR},
    {"cents", "bigint", WIDECOL_REGULAR},
    {"note", "text", WIDECOL_REGULAR},
};

static const widecol_column account_columns[COLUMN_COUNT] = {
    {"id", "bigint", WIDECOL_PARTITION_KEY},
    {"version", "bigint", WIDECOL_REGULAR},
    {"cents", "bigint", WIDECOL_REGULAR},
    {"note", "text", WIDECOL_REGULAR},
};

static const widecol_column page_columns[PAGE_COLUMN_COUNT] = {
    {"id", "bigint", WIDECOL_PARTITION_KEY},
    {"hits", "counter", WIDECOL_REGULAR},
};

enum {
    ROWS_DIVISOR = 4, /* Random keys and indexes make a row dear, and a full run should be short. */
    ORDERS_PER_CUSTOMER = 10,
    MAX_BALANCE_CENTS = 1000000,
    KEY_BYTES = 8,
    NUMBERS_BYTES = 8,
    WORD_BYTES = 8
};

static void prepare(struct dataset *data)
{
    data->rows = (data->rows + ROWS_DIVISOR - 1) / ROWS_DIVISOR;
    data->sources = data->rows;
    data->row_bytes = NUMBERS_BYTES + data->value_bytes + WORD_BYTES;
}

/* The mix is a bijection, so no two rows share an id. */
static widecol_value id_of(const struct dataset *data, uint64_t index)
{
    return widecol_int((int64_t)random_mix(index + data->seed));
}

/* Writes whole words, so it may run up to a word past the note's end. */
static widecol_value make_note(uint64_t state, size_t size, char *out)
{
    static const char words[][WORD_BYTES + 1] = {
        "deliver ", "express ", "fragile ", "invoice ", "payment ", "pending ",
        "receipt ", "refund, ", "courier ", "voucher ", "weekend ", "address ",
        "changed ", "checked ", "monthly ", "urgent, ",
    };
    for (size_t at = 0; at < size; at += WORD_BYTES)
        memcpy(out + at, words[random_below(random_next(&state), sizeof words / sizeof *words)],
               WORD_BYTES);
    return (widecol_value){.kind = WIDECOL_TEXT, .size = (uint32_t)size, .text = out};
}

static widecol_value draw(uint64_t *state, uint64_t bound)
{
    return widecol_int((int64_t)random_below(random_next(state), bound));
}

/* There are as many amounts as orders, so a range finds about as many rows as it is wide. */
static void make_order(const struct dataset *data, uint64_t index, uint64_t version, char *text,
                       widecol_value *row)
{
    row[ID] = id_of(data, index);
    uint64_t state = (uint64_t)row[ID].integer + version;
    row[FIRST] = draw(&state, (data->rows + ORDERS_PER_CUSTOMER - 1) / ORDERS_PER_CUSTOMER);
    row[SECOND] = draw(&state, data->rows);
    row[NOTE] = make_note(state, data->value_bytes, text);
}

static void make_account(const struct dataset *data, uint64_t index, uint64_t version, char *text,
                         widecol_value *row)
{
    row[ID] = id_of(data, index);
    uint64_t state = (uint64_t)row[ID].integer + version;
    row[FIRST] = widecol_int((int64_t)version);
    row[SECOND] = draw(&state, MAX_BALANCE_CENTS);
    row[NOTE] = make_note(state, data->value_bytes, text);
}

static void make_page(const struct dataset *data, uint64_t index, uint64_t version, char *text,
                      widecol_value *row)
{
    (void)text;
    row[ID] = id_of(data, index);
    row[HITS] = widecol_int((int64_t)version + 1);
}

static uint64_t digest(const widecol_value *rows, size_t count)
{
    uint64_t sum = 0;
    for (const widecol_value *row = rows; count > 0; count--, row += COLUMN_COUNT) {
        uint64_t state = checksum_number(0, &row[ID]);
        state = checksum_number(state, &row[FIRST]);
        state = checksum_number(state, &row[SECOND]);
        sum += checksum_finish(checksum_bytes(state, &row[NOTE]));
    }
    return sum;
}

static uint64_t digest_pages(const widecol_value *rows, size_t count)
{
    uint64_t sum = 0;
    for (const widecol_value *row = rows; count > 0; count--, row += PAGE_COLUMN_COUNT)
        sum += checksum_finish(checksum_number(checksum_number(0, &row[ID]), &row[HITS]));
    return sum;
}

static size_t encode_key(const widecol_value *key, char *out)
{
    uint64_t id = htobe64((uint64_t)key[ID].integer);
    memcpy(out, &id, KEY_BYTES);
    return KEY_BYTES;
}

static widecol_value decode_key(const char *key)
{
    uint64_t id;
    memcpy(&id, key, KEY_BYTES);
    return widecol_int((int64_t)be64toh(id));
}

static size_t encode_value(const widecol_value *row, char *out)
{
    const uint32_t numbers[] = {(uint32_t)row[FIRST].integer, (uint32_t)row[SECOND].integer};
    memcpy(out, numbers, NUMBERS_BYTES);
    memcpy(out + NUMBERS_BYTES, row[NOTE].text, row[NOTE].size);
    return NUMBERS_BYTES + row[NOTE].size;
}

static void decode(const char *key, const char *value, size_t value_bytes, widecol_value *row)
{
    uint32_t numbers[2];
    memcpy(numbers, value, NUMBERS_BYTES);
    row[ID] = decode_key(key);
    row[FIRST] = widecol_int(numbers[0]);
    row[SECOND] = widecol_int(numbers[1]);
    row[NOTE] = widecol_bytes(value + NUMBERS_BYTES, value_bytes - NUMBERS_BYTES);
}

/* This is the form that RocksDB's own adding operator takes. */
static size_t encode_hits(const widecol_value *row, char *out)
{
    uint64_t hits = htole64((uint64_t)row[HITS].integer);
    memcpy(out, &hits, sizeof hits);
    return sizeof hits;
}

static void decode_page(const char *key, const char *value, size_t value_bytes, widecol_value *row)
{
    (void)value_bytes;
    uint64_t hits;
    memcpy(&hits, value, sizeof hits);
    row[ID] = decode_key(key);
    row[HITS] = widecol_int((int64_t)le64toh(hits));
}

#define KEYED_BY_ID                                                                                \
    .partition_key_count = 1, .key_count = 1, .keyed_by_id = true, .prepare = prepare,             \
    .prefix_bytes = KEY_BYTES, .encode_key = encode_key

const struct shape shape_orders = {
    KEYED_BY_ID,
    .name = "orders",
    .columns = order_columns,
    .column_count = COLUMN_COUNT,
    .index_count = 2,
    .indexed = {[ORDERS_BY_CUSTOMER] = FIRST, [ORDERS_BY_CENTS] = SECOND},
    .make_row = make_order,
    .digest = digest,
    .encode_value = encode_value,
    .decode = decode,
};

const struct shape shape_accounts = {
    KEYED_BY_ID,
    .name = "accounts",
    .columns = account_columns,
    .column_count = COLUMN_COUNT,
    .make_row = make_account,
    .digest = digest,
    .encode_value = encode_value,
    .decode = decode,
};

const struct shape shape_pages = {
    KEYED_BY_ID,
    .name = "pages",
    .columns = page_columns,
    .column_count = PAGE_COLUMN_COUNT,
    .has_counter = true,
    .make_row = make_page,
    .digest = digest_pages,
    .encode_value = encode_hits,
    .decode = decode_page,
};
