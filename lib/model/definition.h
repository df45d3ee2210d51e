/* definition.h - between a schema and the structs of widecol.h that define and describe it. */
#ifndef MODEL_DEFINITION_H
#define MODEL_DEFINITION_H

#include "model/schema.h"

enum { SETTING_COUNT = 2 };

/* Adds the columns to a draft, in `arena`. They are checked when it is sealed. */
int draft_add_columns(struct schema *draft, const widecol_column *columns, size_t count,
                      struct arena *arena, struct error *err);
/* These alter a draft of `schema`. */
int draft_add_column(struct schema *draft, const struct schema *schema,
                     const widecol_column *column, struct arena *arena, struct error *err);
int draft_drop_column(struct schema *draft, const struct schema *schema, const char *name,
                      struct arena *arena, struct error *err);
int draft_rename_column(struct schema *draft, const struct schema *schema, const char *from,
                        const char *to, struct arena *arena, struct error *err);
int draft_apply_settings(struct schema *draft, const widecol_setting *settings, size_t count,
                         struct error *err);

/* These fill an array that has room, and point into the schema. */
void describe_columns(const struct schema *schema, widecol_column *columns);
void describe_settings(const struct schema *schema, widecol_setting *settings);
size_t describe_indexes(const struct schema *schema,
                        widecol_index *indexes); /* Returns the count. */

#endif
