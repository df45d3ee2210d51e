/* terms.h - what an index, or a view, lists a row under.
 * A term is one value: a column's, an element's, or for a map's entry and a view's key a bound. It
 * comes from the row as one source has it. */
#ifndef MODEL_TERMS_H
#define MODEL_TERMS_H

#include "model/restriction.h"

/* Checks an index of a schema that is being sealed, and derives the rest of it. */
int index_seal(struct schema *schema, const struct keyspace *keyspace, struct index *index,
               struct error *err);

bool index_has_column(const struct index *index, uint32_t column_id);

/* Whether its terms are bounds, which are made for it, and not values that lie in the row. */
static inline bool index_makes_terms(const struct index *index)
{
    return index->kind == WIDECOL_INDEX_ENTRIES || index->kind == INDEX_VIEW;
}

/* Whether an index has terms from a section. */
static inline bool index_covers(const struct schema *schema, const struct index *index,
                                enum section section)
{
    if (!index->names_partitions)
        return section == SECTION_ROWS;
    return section == SECTION_HEADS ||
           (section == SECTION_ROWS && column_is_key(schema_column(schema, index->column_id)));
}

/* Appends the terms of a row or a head to a buffer of widecol_value. They point into the row, the
 * key or `arena`. Values count as long as they are there, whether or not they have expired. */
int index_terms(const struct schema *schema, const struct index *index,
                const struct partition_key *partition, const struct row *row, struct arena *arena,
                struct buffer *terms, struct error *err);

/* Bounds, roughly, the memory that listing a write in all indexes takes. */
size_t index_entry_bytes(const struct schema *schema, size_t cell_count, size_t write_bytes);

/* Makes the term of a map's entry. Returns false if memory runs out. */
bool entry_term(const widecol_value *key, const widecol_value *value, struct arena *arena,
                widecol_value *term);

#endif
