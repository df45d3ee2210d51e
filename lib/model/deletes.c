#include "model/deletes.h"

static bool is_passed(const struct boundary_list *list, size_t index, const widecol_value *bound)
{
    return type_compare(list->type, &list->boundaries[index].bound, bound) <= 0;
}

static int locate_in_list(struct delete_source *source, const widecol_value *bound,
                          struct stretch *stretch, struct error *err)
{
    (void)err;
    struct boundary_list *list = (struct boundary_list *)source;
    size_t low = 0;
    size_t high = list->count;
    if (list->passed > 0 && is_passed(list, list->passed - 1, bound)) {
        low = list->passed;
        if (low + 1 < high && !is_passed(list, low + 1, bound))
            high = low + 1;
    }
    while (low < high) {
        const size_t middle = low + (high - low) / 2;
        if (is_passed(list, middle, bound))
            low = middle + 1;
        else
            high = middle;
    }
    list->passed = low;
    *stretch = (struct stretch){.life = LIFE_NONE};
    if (low > 0) {
        stretch->from = list->boundaries[low - 1].bound;
        stretch->life = list->boundaries[low - 1].life;
    }
    if (low < list->count)
        stretch->until = list->boundaries[low].bound;
    return WIDECOL_OK;
}

void boundary_list_init(struct boundary_list *list, const struct schema *schema,
                        const struct boundary *boundaries, size_t count)
{
    *list = (struct boundary_list){.source.locate = locate_in_list,
                                   .type = &schema->bound_type.type,
                                   .boundaries = boundaries,
                                   .count = count};
}

/* Moves `end` to `other` if that lies in `direction` of it. */
static void narrow(const struct type *type, widecol_value *end, const widecol_value *other,
                   int direction)
{
    if (other->kind != WIDECOL_UNSET &&
        (end->kind == WIDECOL_UNSET || type_compare(type, other, end) * direction > 0))
        *end = *other;
}

int deletes_locate(const struct schema *schema, struct delete_source *sources,
                   const widecol_value *bound, struct stretch *stretch, struct error *err)
{
    *stretch = (struct stretch){.life = LIFE_NONE};
    for (struct delete_source *source = sources; source != NULL; source = source->next) {
        struct stretch own;
        const int rc = source->locate(source, bound, &own, err);
        if (rc != WIDECOL_OK)
            return rc;
        narrow(&schema->bound_type.type, &stretch->from, &own.from, 1);
        narrow(&schema->bound_type.type, &stretch->until, &own.until, -1);
        if (life_compare(&own.life, &stretch->life) > 0)
            stretch->life = own.life;
    }
    return WIDECOL_OK;
}

int deletes_unite(const struct schema *schema, struct delete_source *sources,
                  delete_filter_fn filter, boundary_fn emit, void *context, struct error *err)
{
    struct buffer at = {0};
    bound_put(&at, &(struct position){.side = SIDE_BEFORE});
    struct life in_force = LIFE_NONE;
    int rc = WIDECOL_OK;
    while (rc == WIDECOL_OK && !at.failed) {
        const widecol_value bound = value_of_bytes(WIDECOL_BYTES, at.data, at.size);
        struct stretch stretch;
        rc = deletes_locate(schema, sources, &bound, &stretch, err);
        if (rc != WIDECOL_OK)
            break;
        if (filter != NULL && !life_is_none(&stretch.life))
            filter(context, &stretch.life);
        if (!life_equal(&stretch.life, &in_force))
            rc = emit(context, &(struct boundary){stretch.from, stretch.life}, err);
        in_force = stretch.life;
        if (stretch.until.kind == WIDECOL_UNSET)
            break;
        if (type_compare(&schema->bound_type.type, &stretch.until, &bound) <= 0)
            rc = error_set(err, WIDECOL_CORRUPT, "the range deletes of %s.%s are out of order",
                           schema->keyspace, schema->name);
        buffer_clear(&at);
        buffer_put(&at, stretch.until.bytes, stretch.until.size);
    }
    if (at.failed)
        rc = error_nomem(err);
    buffer_free(&at);
    return rc;
}
