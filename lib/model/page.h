/* page.h - the one evaluator: turns merged rows into result rows.
 * It applies expiry, selection and filters. Rows are first put into the page with a slot for each
 * of the plan's selectors, from a merged row or by a caller that decodes them in bulk, and are then
 * accepted or dropped. */
#ifndef MODEL_PAGE_H
#define MODEL_PAGE_H

#include "model/plan.h"

/* Zeroed, it is empty. */
struct page {
    struct buffer values; /* The accepted rows, end to end. */
    size_t row_count;
    struct arena arena;

    bool has_partition;
    bool may_match; /* False if a filter rules out all of the partition. */
    struct whole_row whole;
    const widecol_value *shared; /* If the plan needs the head: a value for each shared selector. */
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

/* The rows that follow belong to this partition. `values` are its key's, or NULL to take them from
 * its bytes. The head must last as long as rows are added. */
int page_enter(struct page *page, const struct plan *plan, const struct partition_key *key,
               const widecol_value *values, const struct row *head, int64_t now_s,
               struct error *err);

/* Returns the value of a selector that is the same for all of the partition, or NULL. */
static inline const widecol_value *page_shared_value(const struct page *page,
                                                     const struct plan *plan, size_t slot)
{
    const struct selector *selector = &plan->selectors[slot];
    if (!selector_is_shared(selector))
        return NULL;
    return plan->needs_head ? &page->shared[slot]
                            : &page->partition[selector->operand.column->place];
}

/* Returns room for `count` rows of stored values, or NULL if memory runs out. */
static inline widecol_value *page_reserve(struct page *page, const struct plan *plan, size_t count)
{
    return (void *)buffer_reserve(&page->values,
                                  count * plan->selector_count * sizeof(widecol_value));
}

/* Keeps those of the rows in the room that pass the filters, in their public form. */
int page_accept(struct page *page, const struct plan *plan, size_t count, struct error *err);

/* Adds a merged row if it is live and passes the filters, or if it is NULL the partition's static
 * values alone. Its bytes are copied. */
int page_add_row(struct page *page, const struct plan *plan, const struct row *row,
                 struct error *err);

#endif
