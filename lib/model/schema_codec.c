/* schema_codec.c - a schema as bytes, laid out in docs/formats.md. */
#include "model/schema.h"

void schema_encode(const struct schema *schema, struct buffer *out)
{
    buffer_put_varint(out, schema->id);

    buffer_put_string(out, schema->name);
    buffer_put_signed(out, schema->default_ttl_s);
    buffer_put_signed(out, schema->gc_grace_s);
    buffer_put_varint(out, schema->next_column_id);
    buffer_put_varint(out, schema->column_count);
    for (uint32_t i = 0; i < schema->column_count; i++) {
        const struct column *column = &schema->columns[i];
        buffer_put_string(out, column->name);
        buffer_put_string(out, column->type->name);
        buffer_put_u8(out, (uint8_t)column->role);
        buffer_put_varint(out, column_is_key(column) ? 0 : column->id);
    }
    buffer_put_varint(out, schema->index_count);
    for (uint32_t i = 0; i < schema->index_count; i++) {
        const struct index *index = &schema->indexes[i];
        buffer_put_string(out, index->name);
        buffer_put_varint(out, index->id);
        buffer_put_u8(out, (uint8_t)index->kind);
        buffer_put_varint(out, index->column_id);
        buffer_put_sized(out, index->definition.next, input_left(&index->definition));
        buffer_put_u8(out, index->is_building);
    }
}

static bool take_columns(struct input *in, struct schema *draft, struct arena *arena)
{
    draft->column_count = input_bounded(in, WIDECOL_MAX_COLUMNS);
    struct column *columns = arena_zalloc(arena, draft->column_count * sizeof *columns);
    draft->columns = columns;
    for (uint32_t i = 0; columns != NULL && i < draft->column_count; i++) {
        columns[i].name = input_string(in);
        columns[i].type_text = input_string(in);
        columns[i].role = input_u8(in);
        columns[i].id = input_bounded(in, MAX_COLUMN_ID);
    }
    return columns != NULL;
}

static bool take_indexes(struct input *in, struct schema *draft, struct arena *arena)
{
    draft->index_count = input_bounded(in, input_left(in));
    struct index *indexes = arena_zalloc(arena, draft->index_count * sizeof *indexes);
    draft->indexes = indexes;
    for (uint32_t i = 0; indexes != NULL && i < draft->index_count; i++) {
        indexes[i].name = input_string(in);
        indexes[i].id = input_bounded(in, UINT32_MAX);
        indexes[i].kind = (int32_t)input_bounded(in, INDEX_VIEW);
        indexes[i].column_id = input_bounded(in, UINT32_MAX);
        indexes[i].definition = input_sized(in);
        indexes[i].is_building = input_u8(in) != 0;
    }
    return indexes != NULL;
}

int schema_decode(struct input *in, const struct keyspace *keyspace, struct schema **out,
                  struct error *err)
{
    *out = NULL;
    struct arena arena = {0};
    struct schema draft = {.id = input_bounded(in, UINT32_MAX)};

    draft.name = input_string(in);
    draft.default_ttl_s = input_signed(in);
    draft.gc_grace_s = input_signed(in);
    draft.next_column_id = input_bounded(in, MAX_COLUMN_ID);

    int rc;
    if (!take_columns(in, &draft, &arena) || !take_indexes(in, &draft, &arena))
        rc = error_nomem(err);
    else if (in->failed)
        rc = error_set(err, WIDECOL_CORRUPT, "a table's definition is malformed");
    else
        rc = schema_seal(&draft, keyspace, out, err);
    arena_free(&arena);
    if (rc != WIDECOL_OK && rc != WIDECOL_NOMEM)
        rc = err->status = WIDECOL_CORRUPT;
    return rc;
}
