#include "model/paging.h"

#include "base/checksum.h"
#include "model/token.h"

enum { PAGING_VERSION = 1, CHECKSUM_BYTES = 8 };

bool mark_keep(struct mark *mark, const struct schema *table, struct arena *arena)
{
    mark->partition.bytes = arena_copy(arena, mark->partition.bytes, mark->partition.size);
    if (mark->clustering != NULL) {
        mark->clustering = values_keep(mark->clustering, schema_clustering(table)->count, arena);
        if (mark->clustering == NULL)
            return false;
    }
    return mark->partition.bytes != NULL && value_keep(&mark->term, arena) &&
           value_keep(&mark->group, arena);
}

/* Hashes all that the query asks, but not how it is answered: an index may come or go between
 * pages. It uses the room after the buffer's content. */
static uint64_t hash_query(const struct plan *plan, struct buffer *out)
{
    const size_t start = out->size;
    const struct query_bounds *bounds = &plan->bounds;
    const uint64_t numbers[] = {
        plan->schema->id,
        plan->schema->view_id,
        (uint64_t)bounds->first_token,
        (uint64_t)bounds->last_token,
        bounds->order_by == NULL ? 0 : 2 * (uint64_t)bounds->order_by->id + bounds->descending,
        bounds->distinct,
        bounds->limit,
        bounds->partition_limit,
        plan->restriction_count,
        plan->has_selection ? plan->width : 0,
        plan->key == NULL ? 0 : plan->key->clustering_count + 1};
    buffer_put(out, numbers, sizeof numbers);
    if (plan->key != NULL) {
        buffer_put_sized(out, plan->key->partition.bytes, plan->key->partition.size);
        bound_put(out,
                  &(struct position){plan->key->clustering, plan->key->clustering_count, SIDE_AT});
    }
    for (uint32_t i = 0; i < plan->restriction_count; i++)
        restriction_encode(&plan->restrictions[i], out);
    for (uint32_t i = 0; plan->has_selection && i < plan->width; i++) {
        buffer_put_u8(out, (uint8_t)plan->selectors[i].what);
        if (plan->selectors[i].operand.column != NULL)
            operand_encode(&plan->selectors[i].operand, out);
    }
    const uint64_t hash = out->failed ? 0 : hash_bytes(out->data + start, out->size - start);
    out->size = start;
    return hash;
}

void mark_encode(const struct mark *mark, const struct plan *plan, const struct schema *table,
                 struct buffer *out)
{
    buffer_clear(out);
    buffer_put_u8(out, PAGING_VERSION);
    buffer_put_varint(out, mark->rows_left);
    buffer_put_u8(out, mark->has_started);
    if (mark->has_started) {
        buffer_put_varint(out, mark->unit);
        value_put(out, &mark->term);
        buffer_put_sized(out, mark->partition.bytes, mark->partition.size);
        buffer_put_u8(out, mark->clustering != NULL);
        for (uint32_t i = 0; mark->clustering != NULL && i < schema_clustering(table)->count; i++)
            value_put(out, &mark->clustering[i]);
        buffer_put_sized(out, mark->group.bytes, mark->group.size);
        buffer_put_varint(out, mark->group_rows);
    }
    const uint64_t salt = hash_query(plan, out);
    if (!out->failed)
        buffer_put_u64(out, checksum(out->data, out->size, salt));
}

static widecol_value take_bytes(struct input *in)
{
    const struct input bytes = input_sized(in);
    return value_of_bytes(WIDECOL_BYTES, bytes.next, input_left(&bytes));
}

/* A checksum does not stop a forger, so all that reading relies on is checked. */
static void take_place(struct input *in, const struct layout *layout, const struct type *term_type,
                       widecol_value *clustering, struct mark *mark)
{
    mark->unit = input_varint(in);
    mark->term = value_take(in);
    if (mark->term.kind != (term_type == NULL ? WIDECOL_NULL : term_type->stored_kind))
        input_fail(in);
    const widecol_value key = take_bytes(in);
    mark->partition = (struct partition_key){token_of(key.bytes, key.size), key.bytes, key.size};
    mark->clustering = input_u8(in) != 0 ? clustering : NULL;
    for (uint32_t i = 0; mark->clustering != NULL && i < layout->count; i++) {
        clustering[i] = value_take(in);
        if (clustering[i].kind != layout->parts[i].type->stored_kind)
            input_fail(in);
    }
    mark->group = take_bytes(in);
    mark->group_rows = input_varint(in);
}

int mark_decode(const struct buffer *state, const struct plan *plan, const struct schema *table,
                const struct type *term_type, struct arena *arena, struct mark *mark,
                struct error *err)
{
    struct buffer scratch = {0};
    const uint64_t salt = hash_query(plan, &scratch);
    const bool has_memory = !scratch.failed;
    buffer_free(&scratch);
    if (!has_memory)
        return error_nomem(err);

    const size_t size = state->size - MIN(state->size, CHECKSUM_BYTES);
    struct input in = input_of(state->data, size);
    if (input_u8(&in) != PAGING_VERSION || load_u64(in.end) != checksum(state->data, size, salt))
        input_fail(&in);
    widecol_value clustering[WIDECOL_MAX_KEY_COLUMNS];
    *mark = (struct mark){.rows_left = input_bounded_u64(&in, plan->bounds.limit)};
    mark->has_started = input_u8(&in) != 0;
    if (mark->has_started)
        take_place(&in, schema_clustering(table), term_type, clustering, mark);
    if (in.failed || input_left(&in) > 0) {
        *mark = (struct mark){0};
        return error_set(err, WIDECOL_INVALID,
                         "the paging state is damaged, or is of another query");
    }
    return mark_keep(mark, table, arena) ? WIDECOL_OK : error_nomem(err);
}
