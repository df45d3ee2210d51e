/* script_write.c - runs the statements of script.h. */
#include <stdarg.h>

#include "support/script.h"
#include "support/script_clause.h"

static int32_t read_role(struct notation *in)
{
    if (notation_accept(in, "key"))
        return WIDECOL_PARTITION_KEY;
    if (notation_accept(in, "asc"))
        return WIDECOL_CLUSTERING_ASC;
    if (notation_accept(in, "static"))
        return WIDECOL_STATIC;
    return notation_accept(in, "desc") ? WIDECOL_CLUSTERING_DESC : WIDECOL_REGULAR;
}

static int run_create(struct notation *in, widecol_db *db, const char *table)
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
            const char *type = notation_type(in);
            columns[column_count++] = (widecol_column){name, type, read_role(in)};
        }
    } while (notation_accept(in, ","));
    return widecol_table_create(db, "ks", table, columns, column_count, settings, setting_count);
}

static int run_type(struct notation *in, widecol_db *db, const char *type)
{
    widecol_field fields[NOTATION_MAX_VALUES];
    size_t count = 0;
    do {
        REQUIRE(count < NOTATION_MAX_VALUES);
        fields[count].name = notation_word(in);
        fields[count++].type = notation_type(in);
    } while (notation_accept(in, ","));
    return widecol_type_create(db, "ks", type, fields, count);
}

static int run_alter(struct notation *in, widecol_db *db, const char *table)
{
    const char *change = notation_word(in);
    const char *name = notation_word(in);
    if (strcmp(change, "drop") == 0)
        return widecol_column_drop(db, "ks", table, name);
    if (strcmp(change, "rename") == 0)
        return widecol_column_rename(db, "ks", table, name, notation_word(in));
    if (strcmp(change, "set") == 0) {
        const widecol_setting setting = {name, notation_value(in)};
        return widecol_table_configure(db, "ks", table, &setting, 1);
    }
    REQUIRE(strcmp(change, "add") == 0);
    const char *type = notation_type(in);
    const widecol_column column = {name, type, read_role(in)};
    return widecol_column_add(db, "ks", table, &column);
}

static int run_index(struct notation *in, widecol_db *db, const char *table)
{
    const char *index = notation_word(in);
    const char *column = notation_word(in);
    int kind = WIDECOL_INDEX_VALUES;
    if (notation_accept(in, "keys"))
        kind = WIDECOL_INDEX_KEYS;
    else if (notation_accept(in, "entries"))
        kind = WIDECOL_INDEX_ENTRIES;
    return widecol_index_create(db, "ks", table, index, column, kind);
}

static int run_view(struct notation *in, widecol_table *table)
{
    const char *view = notation_word(in);
    widecol_view_column columns[NOTATION_MAX_VALUES] = {0};
    size_t count = 0;
    do {
        REQUIRE(count < NOTATION_MAX_VALUES);
        widecol_view_column *column = &columns[count++];
        column->name = notation_word(in);
        column->role = read_role(in);
        if (notation_accept(in, "from")) {
            column->source = notation_word(in);
            const widecol_value *element = notation_element(in);
            if (element != NULL)
                column->element = *element;
        }
    } while (notation_accept(in, ","));
    widecol_query *filter = script_clauses(in, table);
    int status = widecol_view_create(filter, view, columns, count);
    if (status == WIDECOL_OK)
        widecol_query_free(filter);
    return status;
}

static int run_condition(struct notation *in, widecol_table *table)
{
    widecol_value key[NOTATION_MAX_VALUES];
    size_t count = notation_values(in, key);
    if (notation_accept(in, "absent"))
        return widecol_if_absent(table, key, count);
    if (notation_accept(in, "present"))
        return widecol_if_present(table, key, count);
    if (notation_accept(in, "unchanged"))
        return widecol_if_unchanged(table, key, count, notation_value(in).integer);
    const char *column = notation_word(in);
    const widecol_value *element = notation_element(in);
    int comparison = script_comparison(in);
    widecol_value value = notation_value(in);
    return widecol_if_column(table, key, count, column, element, comparison, &value);
}

static widecol_using read_using(struct notation *in)
{
    widecol_using with = {0};
    if (notation_accept(in, "@"))
        with.timestamp_us = notation_value(in);
    if (notation_accept(in, "ttl"))
        with.ttl_s = notation_value(in);
    return with;
}

/* An `edit` of 0 sets an element. */
static int run_edit(struct notation *in, int edit, widecol_table *table)
{
    widecol_value key[NOTATION_MAX_VALUES];
    size_t count = notation_values(in, key);
    const char *column = notation_word(in);
    const widecol_value *element = notation_element(in);
    widecol_value value = notation_value(in);
    const widecol_using given = read_using(in);
    bool is_default = given.timestamp_us.kind == WIDECOL_UNSET && given.ttl_s.kind == WIDECOL_UNSET;
    const widecol_using *with = is_default ? NULL : &given;
    if (edit == 0)
        return widecol_edit_element(table, key, count, column, element, &value, with);
    return widecol_edit(table, key, count, column, edit, &value, with);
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
    const widecol_using with = read_using(in);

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

static int run_on_table(struct notation *in, const char *verb, widecol_table *table)
{
    static const char *const edits[] = {
        "set", [WIDECOL_ADD] = "add", [WIDECOL_PREPEND] = "prepend", [WIDECOL_REMOVE] = "remove"};
    for (size_t edit = 0; edit < COUNT_OF(edits); edit++) {
        if (strcmp(verb, edits[edit]) == 0)
            return run_edit(in, (int)edit, table);
    }
    if (strcmp(verb, "if") == 0)
        return run_condition(in, table);
    if (strcmp(verb, "view") == 0)
        return run_view(in, table);
    return run_write(in, verb, table);
}

static int run_statement(struct notation *in, widecol_db *db)
{
    const char *verb = notation_word(in);
    const char *name = notation_word(in);
    if (strcmp(verb, "create") == 0)
        return run_create(in, db, name);
    if (strcmp(verb, "type") == 0)
        return run_type(in, db, name);
    if (strcmp(verb, "alter") == 0)
        return run_alter(in, db, name);
    if (strcmp(verb, "truncate") == 0)
        return widecol_table_truncate(db, "ks", name);
    if (strcmp(verb, "drop") == 0)
        return widecol_table_drop(db, "ks", name);
    if (strcmp(verb, "index") == 0)
        return run_index(in, db, name);
    widecol_table *table = fixture_table_on(db, name);
    int status = run_on_table(in, verb, table);
    if (status == WIDECOL_OK) /* A further call could replace a failure's message. */
        widecol_table_close(table);
    return status;
}

static int run_batch(struct notation *in, widecol_db *db)
{
    OK_ON(db, widecol_batch_begin(db));
    do
        run_statement(in, db); /* The commit repeats a failure. */
    while (notation_accept(in, ";"));
    return widecol_batch_commit(db);
}

int script_try_on(widecol_db *db, const char *format, ...)
{
    char text[2048];
    va_list arguments;
    va_start(arguments, format);
    int length = vsnprintf(text, sizeof text, format, arguments);
    va_end(arguments);
    REQUIRE(length > 0 && (size_t)length < sizeof text);

    struct notation in;
    notation_start(&in, text);
    int status = notation_accept(&in, "batch") ? run_batch(&in, db) : run_statement(&in, db);
    if (!notation_at_end(&in))
        fixture_fail(__FILE__, __LINE__, "cannot read \"%s\" in \"%s\"", in.at, text);
    return status;
}
