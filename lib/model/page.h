/* page.h - the one evaluator: turns merged rows into result rows.
 * It applies expiry, selection and filters. Rows are first put into the page with a slot for each
 * of the plan's selectors, from a merged row or by a caller that decodes them in bulk, and are then
 * accepted or dropped. */
#ifndef MODEL_PAGE_H
#define MODEL_PAGE_H

#include "model/plan.h"
#include "model/row.h"

/* Zeroed, it is empty. */
struct page {
    struct buffer values; /* The accepted rows, end to end. */
    size_t row_count;
    struct arena arena;
    bool has_partition;
    int64_t token;
    widecol_value partition[WIDECOL_MAX_KEY_COLUMNS];
};

static inline void page_clear(struct page *page)
{
    buffer_clear(&page->values);
    arena_reset(&page->arena);
    page->row_count = 0;
    page->has_partition = false;
}

void page_free(struct page *page);

/* The rows that follow belong to this partition. */
int page_enter(struct page *page, const struct schema *schema, const struct partition_key *key,
               struct error *err);

/* Gives the value of a selector that is the same for all of the partition, if it is one. */
static inline bool page_shared_value(const struct page *page, const struct selector *selector,
                                     widecol_value *value)
{
    if (selector->column == NULL)
        *value = widecol_int(page->token);
    else if (selector->column->role == WIDECOL_PARTITION_KEY)
        *value = page->partition[selector->column->place];
    else
        return false;
    return true;
}

/* Returns room for `count` rows of stored values, or NULL if memory runs out. */
static inline widecol_value *page_reserve(struct page *page, const struct plan *plan, size_t count)
{
    return (void *)buffer_reserve(&page->values,
                                  count * plan->selector_count * sizeof(widecol_value));
}

/* Keeps those of the rows in the room that pass the filters, in their public form. */
int page_accept(struct page *page, const struct plan *plan, size_t count, struct error *err);

/* Adds a merged row if it is live and passes the filters. Its bytes are copied. */
int page_add_row(struct page *page, const struct plan *plan, const struct row *row, int64_t now_s,
                 struct error *err);

#endif
