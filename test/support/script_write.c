/* script_write.c - runs the statements of script.h. */
#include <stdarg.h>

#include "support/notation.h"
#include "support/script.h"

static int32_t read_role(struct notation *in)
{
    if (notation_accept(in, "key"))
        return WIDECOL_PARTITION_KEY;
    if (notation_accept(in, "asc"))
        return WIDECOL_CLUSTERING_ASC;
    return notation_accept(in, "desc") ? WIDECOL_CLUSTERING_DESC : WIDECOL_REGULAR;
}

static int run_create(struct notation *in, const char *table)
{
    widecol_column columns[NOTATION_MAX_VALUES];
    widecol_setting settings[NOTATION_MAX_VALUES];
    size_t column_count = 0;
    size_t setting_count = 0;
    do {
        REQUIRE(column_count + setting_count < NOTATION_MAX_VALUES);
        const char *name = notation_word(in);
        widecol_value values[NOTATION_MAX_VALUES];
        if (notation_values(in, values) > 0) {
            settings[setting_count++] = (widecol_setting){name, values[0]};
        } else {
            const char *type = notation_word(in);
            columns[column_count++] = (widecol_column){name, type, read_role(in)};
        }
    } while (notation_accept(in, ","));
    return widecol_table_create(fx.db, "ks", table, columns, column_count, settings, setting_count);
}

static widecol_value read_bound(struct notation *in, const char *sign, uint32_t exclude,
                                uint32_t *flags)
{
    if (!notation_accept(in, sign))
        return (widecol_value){0};
    if (!notation_accept(in, "="))
        *flags |= exclude;
    return notation_value(in);
}

static int run_write(struct notation *in, const char *verb, widecol_table *table)
{
    widecol_value row[NOTATION_MAX_VALUES];
    size_t count = notation_values(in, row);
    uint32_t flags = 0;
    widecol_value low = read_bound(in, ">", WIDECOL_EXCLUDE_LOW, &flags);
    widecol_value high = read_bound(in, "<", WIDECOL_EXCLUDE_HIGH, &flags);
    widecol_using with = {0};
    if (notation_accept(in, "@"))
        with.timestamp_us = notation_value(in);
    if (notation_accept(in, "ttl"))
        with.ttl_s = notation_value(in);

    if (strcmp(verb, "insert") == 0)
        return widecol_insert(table, row, count, &with);
    if (strcmp(verb, "update") == 0)
        return widecol_update(table, row, count, &with);
    REQUIRE(strcmp(verb, "delete") == 0);
    if (low.kind == WIDECOL_UNSET && high.kind == WIDECOL_UNSET)
        return widecol_delete(table, row, count, &with);
    return widecol_delete_range(table, row, count, low.kind == WIDECOL_UNSET ? NULL : &low,
                                high.kind == WIDECOL_UNSET ? NULL : &high, flags, &with);
}

static int run_statement(struct notation *in)
{
    const char *verb = notation_word(in);
    const char *name = notation_word(in);
    if (strcmp(verb, "create") == 0)
        return run_create(in, name);
    if (strcmp(verb, "truncate") == 0)
        return widecol_table_truncate(fx.db, "ks", name);
    if (strcmp(verb, "drop") == 0)
        return widecol_table_drop(fx.db, "ks", name);
    if (strcmp(verb, "index") == 0) {
        const char *index = notation_word(in);
        return widecol_index_create(fx.db, "ks", name, index, notation_word(in));
    }
    widecol_table *table = fixture_table(name);
    int status = run_write(in, verb, table);
    if (status == WIDECOL_OK) /* A further call could replace a failure's message. */
        widecol_table_close(table);
    return status;
}

int script_try(const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    REQUIRE(length > 0 && (size_t)length < sizeof text);

    struct notation in;
    notation_start(&in, text);
    int status = run_statement(&in);
    if (!notation_at_end(&in))
        fixture_fail(__FILE__, __LINE__, "cannot read \"%s\" in \"%s\"", in.at, text);
    return status;
}
