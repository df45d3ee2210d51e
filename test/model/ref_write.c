/* ref_write.c - turns writes into cells, and merges those into the reference model. */
#include "ref_table.h"

#include "support/fixture.h"

/* A write's effect on one row, made on a copy so that it can be given up. */
struct change {
    struct ref_table *table;
    const struct ref_write *write;
    struct ref_clock clock; /* Its counter is this change's own. */
    struct ref_row row;
    struct ref_slot *slot; /* The column in hand. */
    const struct ref_type *type;
    bool stored;
    enum ref_outcome outcome;
};

static struct ref_cell make_cell(const struct change *change, widecol_value value)
{
    const widecol_using *with = &change->write->with;
    struct ref_cell cell = {value, change->clock.now_us, change->clock.counter,
                            change->clock.now_us / SECOND_US, REF_NEVER};
    if (with->timestamp_us.kind == WIDECOL_INT) {
        cell.timestamp_us = with->timestamp_us.integer;
        cell.counter = value.kind == WIDECOL_NULL ? UINT32_MAX : 0;
    }
    int64_t ttl_s =
        with->ttl_s.kind == WIDECOL_INT ? with->ttl_s.integer : change->table->schema.default_ttl_s;
    if (ttl_s > 0 && value.kind != WIDECOL_NULL)
        cell.expires_s = cell.written_s + ttl_s;
    return cell;
}

/* Equal stamps are both tombstones or both values, as the counter tells the two apart.
 * `type` is NULL for markers and deletions. */
static bool beats(struct change *change, const struct ref_type *type, const struct ref_cell *a,
                  const struct ref_cell *b)
{
    if (b->value.kind == WIDECOL_UNSET)
        return true;
    if (ref_compare_stamps(a, b) != 0)
        return ref_compare_stamps(a, b) > 0;
    if (a->expires_s != b->expires_s)
        return b->expires_s == REF_NEVER ||
               (a->expires_s != REF_NEVER && a->expires_s > b->expires_s);
    if (type == NULL || a->value.kind == WIDECOL_NULL)
        return false;
    if (ref_has_open_end(type, &a->value) || ref_has_open_end(type, &b->value))
        change->outcome = REF_AMBIGUOUS;
    widecol_value a_bytes = ref_serialize(type, &a->value);
    widecol_value b_bytes = ref_serialize(type, &b->value);
    return ref_compare_bytes(&a_bytes, &b_bytes) > 0;
}

/* As in Cassandra, the grace of an expired cell counts from when it was written. */
static bool may_be_purged(const struct ref_table *table, const struct ref_cell *cell, int64_t now_s)
{
    bool grace_is_over = now_s >= cell->written_s + table->least_grace_s;
    if (cell->value.kind == WIDECOL_NULL)
        return grace_is_over;
    return now_s >= cell->expires_s &&
           (grace_is_over || cell->expires_s <= table->first_explicit_s);
}

static void note_loss(struct change *change, const struct ref_cell *loser,
                      const struct ref_cell *winner)
{
    if (loser->value.kind != WIDECOL_NULL && may_be_purged(change->table, winner, loser->written_s))
        change->outcome = REF_AMBIGUOUS;
}

static void merge(struct change *change, const struct ref_type *type, struct ref_cell *held,
                  struct ref_cell offered)
{
    change->stored = true;
    if (ref_shadows(&change->row.deletion, &offered))
        note_loss(change, &offered, &change->row.deletion);
    if (beats(change, type, &offered, held))
        *held = offered;
    else
        note_loss(change, &offered, held);
}

/* Gives the column a new slot with room to grow, and leaves out what its tombstone shadows. */
static void open_slot(struct change *change, size_t column, size_t extra)
{
    static const struct ref_slot empty;
    const struct ref_slot *old = change->row.slots[column];
    if (old == NULL)
        old = &empty;
    struct ref_slot *slot =
        ref_alloc(sizeof *slot + ((old->count + extra) * sizeof slot->elements[0]));
    slot->cell = old->cell;
    for (size_t i = 0; i < old->count; i++) {
        if (!ref_shadows(&old->cell, &old->elements[i].cell))
            slot->elements[slot->count++] = old->elements[i];
    }
    change->row.slots[column] = slot;
    change->slot = slot;
    change->type = change->table->schema.columns[column].type;
}

static int compare_paths(const struct ref_type *type, const widecol_value *a,
                         const widecol_value *b)
{
    if (type->family == REF_LIST || type->family == REF_USER)
        return REF_ORDER(a->integer, b->integer);
    return ref_compare(type->parts[0], a, b);
}

static void put_element(struct change *change, widecol_value path, widecol_value value)
{
    const struct ref_type *type = change->type;
    struct ref_slot *slot = change->slot;
    size_t at = 0;
    while (at < slot->count && compare_paths(type, &slot->elements[at].path, &path) < 0)
        at++;
    struct ref_element *element = &slot->elements[at];
    if (at == slot->count || compare_paths(type, &element->path, &path) != 0) {
        memmove(element + 1, element, (slot->count++ - at) * sizeof *element);
        *element = (struct ref_element){.path = path};
    }
    struct ref_cell cell = make_cell(change, value);
    if (ref_shadows(&slot->cell, &cell))
        note_loss(change, &cell, &slot->cell);
    size_t part = type->family == REF_USER ? (size_t)path.integer : type->part_count - 1;
    merge(change, type->family == REF_SET ? NULL : type->parts[part], &element->cell, cell);
}

static void add_items(struct change *change, const widecol_value *value)
{
    const widecol_value *items = value->items;
    enum ref_family family = change->type->family;
    for (size_t i = 0; i < (family == REF_USER ? change->type->part_count : value->size); i++) {
        if (family == REF_USER)
            put_element(change, widecol_int((int64_t)i),
                        i < value->size ? items[i] : widecol_null());
        else if (family == REF_LIST)
            put_element(change, widecol_int(++change->table->list_items), items[i]);
        else if (family == REF_SET)
            put_element(change, items[i], items[i]);
        else
            put_element(change, items[2 * i], items[(2 * i) + 1]);
    }
}

static bool is_live_element(const struct change *change, size_t at)
{
    return ref_element_is_live(&change->row, change->slot, at, change->clock.now_us / SECOND_US);
}

static void remove_item(struct change *change, const widecol_value *item)
{
    if (change->type->family != REF_LIST) {
        put_element(change, *item, widecol_null());
        return;
    }
    for (size_t i = 0; i < change->slot->count; i++) {
        const struct ref_element *element = &change->slot->elements[i];
        if (is_live_element(change, i) &&
            ref_compare(change->type->parts[0], &element->cell.value, item) == 0)
            put_element(change, element->path, widecol_null());
    }
}

static void set_position(struct change *change, int64_t position, widecol_value value)
{
    for (size_t i = 0; i < change->slot->count; i++) {
        if (is_live_element(change, i) && position-- == 0) {
            put_element(change, change->slot->elements[i].path, value);
            return;
        }
    }
    change->outcome = REF_PAST_THE_END;
}

static void increment(struct change *change, int64_t amount)
{
    struct ref_cell *held = &change->slot->cell;
    uint64_t total = (uint64_t)amount;
    if (held->value.kind == WIDECOL_INT && !ref_shadows(&change->row.deletion, held))
        total += (uint64_t)held->value.integer;
    *held = make_cell(change, widecol_int((int64_t)total));
}

static void edit(struct change *change)
{
    const struct ref_write *write = change->write;
    const widecol_value *operand = &write->operand;
    open_slot(change, write->column, write->verb == REF_EDIT ? operand->size : 1);
    if (change->type == &ref_counter) {
        increment(change, operand->integer);
    } else if (write->verb == REF_EDIT_ELEMENT) {
        if (change->type->family == REF_LIST)
            set_position(change, write->element.integer, *operand);
        else if (change->type->family == REF_USER)
            put_element(change, widecol_int((int64_t)ref_field_position(&write->element)),
                        *operand);
        else
            put_element(change, write->element, *operand);
    } else if (write->edit == WIDECOL_ADD) {
        add_items(change, operand);
    } else if (write->edit == WIDECOL_PREPEND) {
        for (size_t i = operand->size; i > 0; i--)
            put_element(change, widecol_int(-++change->table->list_items), operand->items[i - 1]);
    } else {
        for (size_t i = 0; i < operand->size; i++)
            remove_item(change, &operand->items[i]);
    }
}

static void set_column(struct change *change, size_t column, const widecol_value *value)
{
    if (!change->table->schema.columns[column].is_multi_cell || value->kind == WIDECOL_NULL) {
        open_slot(change, column, 0);
        merge(change, change->type, &change->slot->cell, make_cell(change, *value));
        return;
    }
    open_slot(change, column, value->size + REF_MAX_PARTS);
    struct ref_cell tombstone = make_cell(change, widecol_null());
    if (change->write->with.timestamp_us.kind == WIDECOL_INT)
        tombstone.timestamp_us--;
    else
        tombstone.counter--;
    merge(change, NULL, &change->slot->cell, tombstone);
    add_items(change, value);
}

/* Takes the write's static columns, or its others. */
static void change_row(struct change *change, bool statics)
{
    const struct ref_schema *schema = &change->table->schema;
    const struct ref_write *write = change->write;
    if (write->verb == REF_EDIT || write->verb == REF_EDIT_ELEMENT) {
        if (ref_is_static(schema, write->column) == statics)
            edit(change);
        return;
    }
    if (write->verb == REF_INSERT && !statics)
        merge(change, NULL, &change->row.marker, make_cell(change, widecol_int(0)));
    for (size_t i = schema->key_count; i < write->count; i++) {
        if (write->values[i].kind != WIDECOL_UNSET && ref_is_static(schema, i) == statics)
            set_column(change, i, &write->values[i]);
    }
}

static void upsert(struct change *change)
{
    const struct ref_schema *schema = &change->table->schema;
    const struct ref_write *write = change->write;
    struct ref_partition *partition = ref_add_partition(change->table, write->values);
    change->row = partition->statics;
    change_row(change, true);
    struct ref_row statics = change->row;
    if (write->count >= schema->key_count &&
        write->values[schema->key_count - 1].kind != WIDECOL_UNSET) {
        struct ref_row *row = ref_add_row(schema, partition, write->values);
        change->clock.counter += change->stored;
        change->row = *row;
        change_row(change, false);
        if (change->outcome == REF_APPLIED)
            *row = change->row;
    }
    if (change->outcome == REF_APPLIED)
        partition->statics = statics;
}

enum ref_outcome ref_apply(struct ref_table *table, const struct ref_write *write,
                           struct ref_clock *clock)
{
    struct change change = {
        .table = table, .write = write, .clock = {clock->now_us, clock->counter + 1}};
    if (write->verb == REF_DELETE || write->verb == REF_DELETE_RANGE)
        change.stored = ref_delete(table, write, make_cell(&change, widecol_null()));
    else
        upsert(&change);
    if (change.outcome != REF_APPLIED)
        return change.outcome;
    if (change.stored && write->with.timestamp_us.kind == WIDECOL_INT &&
        table->first_explicit_s == REF_NEVER)
        table->first_explicit_s = clock->now_us / SECOND_US;
    *clock = change.clock;
    return REF_APPLIED;
}
