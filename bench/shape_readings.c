/* shape_readings.c - sensors that report in turn, a hundred times a day.
 * Key:   device | day, big-endian | ts, big-endian and inverted.
 * Value: temp | humidity | code, a varint | size of status, a byte | status | message. */
#include <endian.h>

#include "checksum.h"
#include "shape.h"
#include "support.h"

enum { DEVICE, DAY, TS, TEMP, HUMIDITY, CODE, STATUS, MESSAGE, COLUMN_COUNT };

static const widecol_column columns[COLUMN_COUNT] = {
    {"device", "text", WIDECOL_PARTITION_KEY}, {"day", "int", WIDECOL_PARTITION_KEY},
    {"ts", "bigint", WIDECOL_CLUSTERING_ASC},  {"temp", "double", WIDECOL_REGULAR},
    {"humidity", "double", WIDECOL_REGULAR},   {"code", "int", WIDECOL_REGULAR},
    {"status", "text", WIDECOL_REGULAR},       {"message", "text", WIDECOL_REGULAR},
};

#define DEVICE_STEM "sensor-"

enum {
    MAX_DEVICES = 50000,
    ROUNDS_PER_DAY = 100,
    DAY_MS = 86400000,
    ROUND_MS = DAY_MS / ROUNDS_PER_DAY,
    SLOT_MS = ROUND_MS / MAX_DEVICES,
    FIRST_DAY = 20000,
    STEM_BYTES = sizeof DEVICE_STEM - 1,
    DEVICE_BYTES = STEM_BYTES + 5,
    PREFIX_BYTES = DEVICE_BYTES + 4,
    KEY_BYTES = PREFIX_BYTES + 8,
    LINE_BYTES = 55,
    LINE_FIELDS = 6
};

/* Each "##" becomes two random digits. Their number sets how far zstd shrinks the text. */
static const char lines[][LINE_BYTES + 1] = {
    "INFO sample #### ok, battery=##% rssi=-##dBm in ##.##ms",
    "INFO heartbeat to gateway gw-## seq=###### rtt=##.## ms",
    "INFO uploaded ## readings (#### B) in ##.##ms, queue ##",
    "DEBUG adc ## calibrated, offset=0.#### gain=1.#### t=##",
    "WARN retry ## of msg ###### to broker-##, next in ##0ms",
    "INFO clock synced with 10.##.##.## drift=##.##ms age=##",
    "DEBUG woke after 8##.##s, heap free 1#### stack ## c=##",
    "ERROR i2c read 0x## failed, bus ## err=#### after ####s",
};

static const struct {
    const char *word;
    int code;
} statuses[] = {{"ok", 0}, {"idle", 100}, {"warning", 300}, {"error", 500}};

/* Filled by prepare(), and constant afterwards. */
static uint8_t field_offsets[COUNT_OF(lines)][LINE_FIELDS];
static widecol_value status_values[COUNT_OF(statuses)];
static char digit_pairs[100][2];

static void prepare(struct dataset *data)
{
    /* A small table has fewer devices, so that its partitions keep their size. */
    data->sources = min_u64((data->rows + ROUNDS_PER_DAY - 1) / ROUNDS_PER_DAY, MAX_DEVICES);
    data->row_bytes = DEVICE_BYTES + data->value_bytes + LINE_BYTES;

    for (size_t line = 0; line < COUNT_OF(lines); line++) {
        size_t field = 0;
        for (size_t at = 0; at < LINE_BYTES && field < LINE_FIELDS; at++) {
            if (lines[line][at] == '#')
                field_offsets[line][field++] = (uint8_t)at++;
        }
    }
    for (size_t i = 0; i < COUNT_OF(statuses); i++)
        status_values[i] = widecol_text(statuses[i].word);
    for (int i = 0; i < 100; i++) {
        digit_pairs[i][0] = (char)('0' + i / 10);
        digit_pairs[i][1] = (char)('0' + i % 10);
    }
}

static widecol_value text_value(const char *text, size_t size)
{
    widecol_value value = {.kind = WIDECOL_TEXT, .size = (uint32_t)size, .text = text};
    return value;
}

/* Takes a number below `bound` from the top of `bits`, and leaves the rest for the next one. */
static uint64_t draw(uint64_t *bits, uint64_t bound)
{
    uint64_t number = random_below(*bits, bound);
    *bits *= bound;
    return number;
}

/* Devices have even numbers; the odd ones between them are absent. */
static void fill_key(const struct dataset *data, uint64_t index, unsigned absent, char *text,
                     widecol_value *key)
{
    uint64_t round = index / data->sources;
    uint32_t device = (uint32_t)(index % data->sources);
    uint32_t number = 2 * device + absent;
    uint64_t jitter_ms = random_below(random_mix(index + data->seed), SLOT_MS);

    memcpy(text, DEVICE_STEM, STEM_BYTES);
    text[STEM_BYTES] = (char)('0' + number / 10000);
    memcpy(text + STEM_BYTES + 1, digit_pairs[number / 100 % 100], 2);
    memcpy(text + STEM_BYTES + 3, digit_pairs[number % 100], 2);
    key[DEVICE] = text_value(text, DEVICE_BYTES);
    key[DAY] = widecol_int(FIRST_DAY + (int64_t)(round / ROUNDS_PER_DAY));
    key[TS] = widecol_int((int64_t)FIRST_DAY * DAY_MS +
                          (int64_t)(round * ROUND_MS + (uint64_t)device * SLOT_MS + jitter_ms));
}

static void make_key(const struct dataset *data, uint64_t index, char *text, widecol_value *key)
{
    fill_key(data, index, 0, text, key);
}

static void make_absent_key(const struct dataset *data, uint64_t index, char *text,
                            widecol_value *key)
{
    fill_key(data, index, 1, text, key);
}

/* Writes whole lines, so it may run up to a line past `size`. */
static void fill_message(uint64_t state, size_t size, char *out)
{
    for (size_t at = 0; at < size; at += LINE_BYTES) {
        uint64_t bits = random_next(&state);
        size_t line = draw(&bits, COUNT_OF(lines));
        memcpy(out + at, lines[line], LINE_BYTES);
        for (size_t field = 0; field < LINE_FIELDS; field++)
            memcpy(out + at + field_offsets[line][field], digit_pairs[draw(&bits, 100)], 2);
    }
}

static void make_row(const struct dataset *data, uint64_t index, uint64_t version, char *text,
                     widecol_value *row)
{
    static const uint8_t status_odds[16] = {[12] = 1, [13] = 1, [14] = 2, [15] = 3};

    fill_key(data, index, 0, text, row);

    /* Each device has a climate of its own, a daily swing and some noise, all in tenths. */
    uint64_t climate = random_mix(index % data->sources + data->seed);
    uint64_t round = index / data->sources % ROUNDS_PER_DAY;
    uint64_t warmth = min_u64(round, ROUNDS_PER_DAY - round);
    uint64_t noise = random_mix((index ^ data->seed) + (version + 1) * 0x9e3779b97f4a7c15U);
    uint64_t bits = noise;
    uint64_t temp = 120 + draw(&climate, 120) + warmth + draw(&bits, 8);
    uint64_t humidity = 400 + draw(&climate, 350) - 2 * warmth + draw(&bits, 16);
    row[TEMP] = widecol_double((double)(int64_t)temp / 10);
    row[HUMIDITY] = widecol_double((double)(int64_t)humidity / 10);

    size_t status = status_odds[draw(&bits, COUNT_OF(status_odds))];
    row[CODE] = widecol_int(statuses[status].code + (int64_t)draw(&bits, 4));
    row[STATUS] = status_values[status];

    fill_message(noise, data->value_bytes, text + DEVICE_BYTES);
    row[MESSAGE] = text_value(text + DEVICE_BYTES, data->value_bytes);
}

static uint64_t digest(const widecol_value *rows, size_t count)
{
    uint64_t sum = 0;
    for (const widecol_value *row = rows; count > 0; count--, row += COLUMN_COUNT) {
        uint64_t state = checksum_bytes(0, &row[DEVICE]);
        state = checksum_number(state, &row[DAY]);
        state = checksum_number(state, &row[TS]);
        state = checksum_number(state, &row[TEMP]);
        state = checksum_number(state, &row[HUMIDITY]);
        state = checksum_number(state, &row[CODE]);
        state = checksum_bytes(state, &row[STATUS]);
        sum += checksum_finish(checksum_bytes(state, &row[MESSAGE]));
    }
    return sum;
}

static void encode_prefix(const widecol_value *key, char *out)
{
    uint32_t day = htobe32((uint32_t)key[DAY].integer);
    memcpy(out, key[DEVICE].text, DEVICE_BYTES);
    memcpy(out + DEVICE_BYTES, &day, sizeof day);
}

static size_t encode_key(const widecol_value *key, char *out)
{
    uint64_t ts = htobe64(~(uint64_t)key[TS].integer);
    encode_prefix(key, out);
    memcpy(out + PREFIX_BYTES, &ts, sizeof ts);
    return KEY_BYTES;
}

static size_t encode_value(const widecol_value *row, char *out)
{
    memcpy(out, &row[TEMP].real, sizeof(double));
    memcpy(out + sizeof(double), &row[HUMIDITY].real, sizeof(double));
    char *at = out + 2 * sizeof(double);

    uint32_t code = (uint32_t)row[CODE].integer;
    for (; code >= 0x80; code >>= 7)
        *at++ = (char)(code | 0x80);
    *at++ = (char)code;

    *at++ = (char)row[STATUS].size;
    at = mempcpy(at, row[STATUS].text, row[STATUS].size);
    at = mempcpy(at, row[MESSAGE].text, row[MESSAGE].size);
    return (size_t)(at - out);
}

static void decode(const char *key, const char *value, size_t value_bytes, widecol_value *row)
{
    uint32_t day;
    uint64_t ts;
    memcpy(&day, key + DEVICE_BYTES, sizeof day);
    memcpy(&ts, key + PREFIX_BYTES, sizeof ts);
    row[DEVICE] = text_value(key, DEVICE_BYTES);
    row[DAY] = widecol_int(be32toh(day));
    row[TS] = widecol_int((int64_t)~be64toh(ts));

    double reals[2];
    memcpy(reals, value, sizeof reals);
    row[TEMP] = widecol_double(reals[0]);
    row[HUMIDITY] = widecol_double(reals[1]);
    const char *at = value + sizeof reals;

    uint32_t code = *at & 0x7f;
    for (int shift = 7; *at++ & 0x80; shift += 7)
        code |= (uint32_t)(*at & 0x7f) << shift;
    row[CODE] = widecol_int((int32_t)code);

    size_t status_bytes = (uint8_t)*at++;
    row[STATUS] = text_value(at, status_bytes);
    at += status_bytes;
    row[MESSAGE] = text_value(at, value_bytes - (size_t)(at - value));
}

const struct shape shape_readings = {
    .name = "readings",
    .columns = columns,
    .column_count = COLUMN_COUNT,
    .partition_key_count = TS,
    .key_count = TS + 1,
    .prepare = prepare,
    .make_row = make_row,
    .make_key = make_key,
    .make_absent_key = make_absent_key,
    .digest = digest,
    .prefix_bytes = PREFIX_BYTES,
    .encode_prefix = encode_prefix,
    .encode_key = encode_key,
    .encode_value = encode_value,
    .decode = decode,
};
