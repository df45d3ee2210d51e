/* trial_schema.c - creates, alters and drops types, tables and indexes. */
#include <inttypes.h>

#include "support/fixture.h"
#include "trial.h"

static widecol_field describe_field(const struct trial *trial, const struct ref_type *type,
                                    size_t at)
{
    widecol_field field = {ref_field_names[at], ref_frozen_name(type->parts[at])};
    trial_trace(trial, "type %s has %s %s", type->name, field.name, field.type);
    return field;
}

void trial_create_types(struct trial *trial)
{
    struct gen_types *types = &trial->types;
    while (!types->is_plain && types->user_count < GEN_USER_TYPES) {
        struct ref_type *type = gen_user_type(&trial->dice, types);
        types->users[types->user_count++] = type;
        widecol_field fields[REF_MAX_PARTS];
        for (size_t i = 0; i < type->part_count; i++)
            fields[i] = describe_field(trial, type, i);
        TRIAL_OK(trial, widecol_type_create(fx.db, "ks", type->name, fields, type->part_count));
    }
}

static widecol_column describe_column(const struct ref_column *column)
{
    const char *type = column->is_multi_cell ? column->type->name : ref_frozen_name(column->type);
    return (widecol_column){column->name, type, column->role};
}

static bool takes_index(const struct ref_schema *schema, size_t at)
{
    const struct ref_column *column = &schema->columns[at];
    return !schema->has_counters && ref_has_order(column->type) &&
           !(column->is_multi_cell && column->type->family == REF_USER) &&
           (at > 0 || schema->partition_count > 1);
}

static void toggle_index(struct trial *trial, struct trial_table *table)
{
    struct ref_schema *schema = &table->gen.ref.schema;
    size_t at = dice_below(&trial->dice, schema->column_count);
    if (at < schema->key_count && dice_percent(&trial->dice, 60))
        at = dice_below(&trial->dice, schema->column_count);
    struct ref_column *column = &schema->columns[at];
    int kind = WIDECOL_INDEX_VALUES;
    if (column->is_multi_cell && column->type->family == REF_MAP)
        kind = (int)dice_below(&trial->dice, REF_INDEX_KINDS);
    unsigned *id = &column->index_ids[kind];
    char name[16];
    (void)snprintf(name, sizeof name, "i%u", *id != 0 ? *id : trial->last_id + 1);
    if (*id != 0) {
        trial_trace(trial, "drop index %s", name);
        TRIAL_OK(trial, widecol_index_drop(fx.db, "ks", name));
        *id = 0;
    } else if (takes_index(schema, at)) {
        trial_trace(trial, "index %s %s %s, of kind %d", schema->name, name, column->name, kind);
        TRIAL_OK(trial, widecol_index_create(fx.db, "ks", schema->name, name, column->name, kind));
        *id = ++trial->last_id;
    }
}

void trial_index(struct trial *trial)
{
    toggle_index(trial, trial_any_table(trial));
}

enum { SETTING_COUNT = 2 };

static void describe_settings(const struct ref_schema *schema, widecol_setting *settings)
{
    settings[0] = (widecol_setting){"default_time_to_live", widecol_int(schema->default_ttl_s)};
    settings[1] = (widecol_setting){"gc_grace_seconds", widecol_int(schema->gc_grace_s)};
}

/* Only the first table can be large. */
void trial_create_table(struct trial *trial, struct trial_table *table)
{
    const char name[] = {'t', (char)('0' + (table - trial->tables)), '\0'};
    size_t shape = table == trial->tables ? trial->seed % 4 : dice_below(&trial->dice, 2);
    *table = (struct trial_table){0};
    gen_table(&trial->dice, &trial->types, name, (enum gen_shape)shape, &table->gen);
    const struct ref_schema *schema = &table->gen.ref.schema;
    widecol_column columns[REF_MAX_COLUMNS];
    for (size_t i = 0; i < schema->column_count; i++)
        columns[i] = describe_column(&schema->columns[i]);
    widecol_setting settings[SETTING_COUNT];
    describe_settings(schema, settings);
    trial_trace_schema(trial, schema);
    TRIAL_OK(trial, widecol_table_create(fx.db, "ks", name, columns, schema->column_count, settings,
                                         SETTING_COUNT));
    trial_open(trial, name, &table->handles);
    while (dice_percent(&trial->dice, 45))
        toggle_index(trial, table);
    if (dice_percent(&trial->dice, 25))
        trial_toggle_view(trial, table);
    if (shape != GEN_FEW_ROWS)
        trial_load(trial, table);
}

void trial_recreate(struct trial *trial)
{
    struct trial_table *table = trial_any_table(trial);
    trial_drop_views(trial, table);
    trial_trace(trial, "drop %s", table->gen.ref.schema.name);
    TRIAL_OK(trial, widecol_table_drop(fx.db, "ks", table->gen.ref.schema.name));
    trial_close(&table->handles);
    for (size_t i = 0; i < TRIAL_MAX_SNAPSHOTS; i++)
        trial->snapshots[i].dropped[table - trial->tables] = true;
    trial_create_table(trial, table);
}

static void forget_versions(struct trial_table *table)
{
    memset(table->versions, 0, sizeof table->versions);
}

void trial_truncate(struct trial *trial)
{
    struct trial_table *table = trial_any_table(trial);
    trial_trace(trial, "truncate %s", table->gen.ref.schema.name);
    TRIAL_OK(trial, widecol_table_truncate(fx.db, "ks", table->gen.ref.schema.name));
    ref_truncate(&table->gen.ref);
    forget_versions(table);
}

static void cover_if_filled(const struct trial_table *table, const char *feature)
{
    trial_cover(feature, table->gen.ref.partitions.count > 0);
}

/* A name that was dropped mostly comes back, often with its old type and role. */
static void add_column(struct trial *trial, struct trial_table *table)
{
    struct ref_schema *schema = &table->gen.ref.schema;
    size_t at = schema->column_count;
    if (at + GEN_MAX_VIEW_EXTRAS == REF_MAX_COLUMNS)
        return;
    bool is_again = table->dropped.type != NULL && dice_percent(&trial->dice, 80);
    char name[sizeof table->dropped.name];
    (void)snprintf(name, sizeof name, "n%u", ++trial->last_id);
    gen_add_column(&trial->dice, &trial->types, is_again ? table->dropped.name : name, &table->gen);
    if (is_again && dice_percent(&trial->dice, 60)) {
        schema->columns[at] = table->dropped;
        gen_fill_pools(&trial->dice, &table->dropped, GEN_ITEM_COUNT, &table->gen.columns[at]);
    }
    if (is_again)
        table->dropped.type = NULL;
    widecol_column column = describe_column(&schema->columns[at]);
    trial_trace(trial, "add to %s %s %s, in role %d", schema->name, column.name, column.type,
                (int)column.role);
    TRIAL_OK(trial, widecol_column_add(fx.db, "ks", schema->name, &column));
    cover_if_filled(table, is_again ? "add a column again" : "add a column");
}

/* Lists where the table's views hold the positions of its columns, and returns how many. */
static size_t list_view_uses(struct trial_table *table, size_t **uses)
{
    size_t count = 0;
    for (size_t v = 0; v < TRIAL_MAX_VIEWS; v++) {
        struct ref_view *view = &table->views[v].ref;
        if (table->views[v].id == 0)
            continue;
        for (size_t i = 0; i < view->schema.column_count; i++)
            uses[count++] = &view->sources[i].column;
        for (size_t i = 0; i < view->filter.condition_count; i++)
            uses[count++] = &view->filter.conditions[i].column;
    }
    return count;
}

enum { MAX_VIEW_USES = TRIAL_MAX_VIEWS * (REF_MAX_COLUMNS + REF_MAX_CONDITIONS) };

static void drop_column(struct trial *trial, struct trial_table *table)
{
    struct ref_schema *schema = &table->gen.ref.schema;
    size_t cell_count = schema->column_count - schema->key_count;
    if (cell_count <= (schema->has_counters ? 1 : 0))
        return;
    size_t at = schema->key_count + dice_below(&trial->dice, cell_count);
    const struct ref_column *column = &schema->columns[at];
    size_t *uses[MAX_VIEW_USES];
    size_t use_count = list_view_uses(table, uses);
    bool in_use = false;
    for (size_t i = 0; i < use_count; i++)
        in_use = in_use || *uses[i] == at;
    for (size_t kind = 0; kind < REF_INDEX_KINDS; kind++)
        in_use = in_use || column->index_ids[kind] != 0;
    trial_trace(trial, "drop from %s %s%s", schema->name, column->name, in_use ? " (refused)" : "");
    trial_expect(trial, "dropping a column",
                 widecol_column_drop(fx.db, "ks", schema->name, column->name),
                 in_use ? WIDECOL_INVALID : WIDECOL_OK);
    if (in_use)
        return;
    table->dropped = *column;
    ref_drop_column(&table->gen.ref, at);
    for (size_t i = at; i < schema->column_count; i++)
        table->gen.columns[i] = table->gen.columns[i + 1];
    for (size_t i = 0; i < use_count; i++)
        *uses[i] -= *uses[i] > at;
    cover_if_filled(table, "drop a column");
    if (dice_percent(&trial->dice, 40))
        add_column(trial, table);
}

/* Whether a view's column takes on the new name is left open. */
static void rename_column(struct trial *trial, struct trial_table *table)
{
    struct ref_schema *schema = &table->gen.ref.schema;
    size_t *uses[MAX_VIEW_USES];
    if (list_view_uses(table, uses) > 0)
        return;
    struct ref_column *column = &schema->columns[dice_below(&trial->dice, schema->key_count)];
    char name[sizeof column->name];
    (void)snprintf(name, sizeof name, "r%u", ++trial->last_id);
    trial_trace(trial, "rename in %s %s to %s", schema->name, column->name, name);
    TRIAL_OK(trial, widecol_column_rename(fx.db, "ks", schema->name, column->name, name));
    memcpy(column->name, name, sizeof name);
    cover_if_filled(table, "rename a column");
}

static void configure(struct trial *trial, struct trial_table *table)
{
    struct ref_table *ref = &table->gen.ref;
    gen_settings(&trial->dice, &ref->schema);
    if (ref->schema.gc_grace_s < ref->least_grace_s)
        ref->least_grace_s = ref->schema.gc_grace_s;
    widecol_setting settings[SETTING_COUNT];
    describe_settings(&ref->schema, settings);
    trial_trace(trial, "configure %s default_time_to_live %" PRId64 ", gc_grace_seconds %" PRId64,
                ref->schema.name, ref->schema.default_ttl_s, ref->schema.gc_grace_s);
    TRIAL_OK(trial,
             widecol_table_configure(fx.db, "ks", ref->schema.name, settings, SETTING_COUNT));
    cover_if_filled(table, "change settings");
}

void trial_alter(struct trial *trial)
{
    static void (*const changes[])(struct trial *, struct trial_table *) = {
        add_column, add_column, drop_column, drop_column, rename_column, configure};
    struct trial_table *table = trial_any_table(trial);
    trial_close_snapshots(trial);
    changes[dice_below(&trial->dice, COUNT_OF(changes))](trial, table);
    forget_versions(table);
    trial_renew_handles(trial, table);
    trial_compare_query(trial, table, NULL);
}

static bool has_type(const struct ref_schema *schema, size_t count, const struct ref_type *type)
{
    for (size_t i = 0; i < count; i++) {
        if (ref_has_type(schema->columns[i].type, type))
            return true;
    }
    return false;
}

/* The field has an order, since the type may be in a key, and names no user type, to avoid cycles.
 */
void trial_add_field(struct trial *trial)
{
    if (trial->types.user_count == 0)
        return;
    struct ref_type *type = trial->types.users[dice_below(&trial->dice, trial->types.user_count)];
    bool can_grow = type->part_count < REF_MAX_PARTS;
    for (size_t i = 0; i < trial->table_count; i++) {
        const struct ref_schema *schema = &trial->tables[i].gen.ref.schema;
        can_grow = can_grow && !has_type(schema, schema->partition_count, type);
    }
    if (!can_grow)
        return;
    trial_close_snapshots(trial);
    const struct gen_types none = {0};
    type->parts[type->part_count] = gen_inner_type(&trial->dice, &none, true);
    widecol_field field = describe_field(trial, type, type->part_count++);
    TRIAL_OK(trial, widecol_type_add_field(fx.db, "ks", type->name, &field));
    for (size_t i = 0; i < trial->table_count; i++) {
        struct trial_table *table = &trial->tables[i];
        const struct ref_schema *schema = &table->gen.ref.schema;
        if (has_type(schema, schema->column_count, type))
            cover_if_filled(table, "add a field");
        forget_versions(table);
        trial_renew_handles(trial, table);
    }
}
