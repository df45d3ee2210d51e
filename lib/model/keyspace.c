/* keyspace.c - each change edits a shallow draft, which is then checked as a whole and copied.
 * As bytes: name | type count | (name | field count | (name | type)...)... */
#include "model/keyspace.h"

#include <stdlib.h>

#include "base/utf8.h"
#include "model/schema.h"
#include "model/type_parse.h"

static int check_field_name(const char *name, struct error *err)
{
    if (name == NULL || name[0] == '\0')
        return error_set(err, WIDECOL_INVALID, "the field name is missing or empty");
    const size_t size = strnlen(name, WIDECOL_MAX_NAME_BYTES + 1);
    if (size > WIDECOL_MAX_NAME_BYTES)
        return error_set(err, WIDECOL_TOO_BIG, "the field name is longer than %d bytes",
                         WIDECOL_MAX_NAME_BYTES);
    if (!utf8_valid((const uint8_t *)name, size))
        return error_set(err, WIDECOL_INVALID, "the field name is not UTF-8");
    return WIDECOL_OK;
}

static int compare_fields(const void *a, const void *b)
{
    return strcmp(((const widecol_field *)a)->name, ((const widecol_field *)b)->name);
}

/* Checks all but the fields' types. */
static int check_type(const struct user_type *type, struct arena *scratch, struct error *err)
{
    int rc = name_check("type", type->name, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (type_name_is_built_in(type->name))
        return error_set(err, WIDECOL_INVALID, "the type name \"%s\" is built in", type->name);
    if (type->fields == NULL || type->field_count == 0)
        return error_set(err, WIDECOL_INVALID, "type \"%s\" has no fields", type->name);
    if (type->field_count > WIDECOL_MAX_COLUMNS)
        return error_set(err, WIDECOL_TOO_BIG, "type \"%s\" has more than %d fields", type->name,
                         WIDECOL_MAX_COLUMNS);
    for (uint32_t i = 0; rc == WIDECOL_OK && i < type->field_count; i++)
        rc = check_field_name(type->fields[i].name, err);
    if (rc != WIDECOL_OK)
        return rc;

    widecol_field *sorted = arena_copy(scratch, type->fields, type->field_count * sizeof *sorted);
    if (sorted == NULL)
        return error_nomem(err);
    qsort(sorted, type->field_count, sizeof *sorted, compare_fields);
    for (uint32_t i = 1; i < type->field_count; i++) {
        if (compare_fields(&sorted[i - 1], &sorted[i]) == 0)
            return error_set(err, WIDECOL_INVALID, "type \"%s\" has two fields named \"%s\"",
                             type->name, sorted[i].name);
    }
    return WIDECOL_OK;
}

static const char *keep_name(struct arena *arena, const char *name)
{
    return arena_string(arena, name, strlen(name));
}

/* Returns false if memory runs out. */
static bool keep_type(const struct user_type *type, const struct parsed_user *parsed,
                      struct arena *arena, struct user_type *kept)
{
    widecol_field *fields = arena_alloc(arena, type->field_count * sizeof *fields);
    *kept = (struct user_type){keep_name(arena, type->name), fields, type->field_count};
    bool ok = fields != NULL && kept->name != NULL;
    for (uint32_t i = 0; ok && i < type->field_count; i++) {
        fields[i].name = keep_name(arena, type->fields[i].name);
        fields[i].type = keep_name(arena, parsed->spellings[i]);
        ok = fields[i].name != NULL && fields[i].type != NULL;
    }
    return ok;
}

/* Checks types that are sorted by name, and makes a keyspace of a deep copy. */
static int seal(const char *name, const struct user_type *types, uint32_t count,
                struct arena *scratch, struct keyspace **out, struct error *err)
{
    const struct keyspace draft = {.name = name, .types = types, .type_count = count};
    const struct parsed_user *parsed = NULL;
    int rc = name_check("keyspace", name, err);
    for (uint32_t i = 0; rc == WIDECOL_OK && i < count; i++)
        rc = check_type(&types[i], scratch, err);
    if (rc == WIDECOL_OK)
        rc = type_parse_users(&draft, scratch, &parsed, err);
    if (rc != WIDECOL_OK)
        return rc;

    struct keyspace *keyspace = calloc(1, sizeof *keyspace);
    if (keyspace == NULL)
        return error_nomem(err);
    refs_init(&keyspace->refs);
    struct user_type *kept = arena_alloc(&keyspace->arena, count * sizeof *kept);
    keyspace->name = keep_name(&keyspace->arena, name);
    keyspace->types = kept;
    keyspace->type_count = count;
    bool ok = kept != NULL && keyspace->name != NULL;
    for (uint32_t i = 0; ok && i < count; i++)
        ok = keep_type(&types[i], &parsed[i], &keyspace->arena, &kept[i]);
    if (!ok) {
        arena_free(&keyspace->arena);
        free(keyspace);
        return error_nomem(err);
    }
    *out = keyspace;
    return WIDECOL_OK;
}

int keyspace_make(const char *name, struct keyspace **out, struct error *err)
{
    *out = NULL;
    struct arena scratch = {0};
    const int rc = seal(name, NULL, 0, &scratch, out, err);
    arena_free(&scratch);
    return rc;
}

struct keyspace *keyspace_retain(struct keyspace *keyspace)
{
    refs_add(&keyspace->refs);
    return keyspace;
}

void keyspace_release(struct keyspace *keyspace)
{
    if (keyspace == NULL || !refs_drop(&keyspace->refs))
        return;
    arena_free(&keyspace->arena);
    free(keyspace);
}

/* Returns the place of the first type whose name is not below `name`. */
static uint32_t place_of(const struct keyspace *keyspace, const char *name)
{
    uint32_t low = 0, high = keyspace->type_count;
    while (low < high) {
        const uint32_t middle = low + (high - low) / 2;
        if (strcmp(keyspace->types[middle].name, name) < 0)
            low = middle + 1;
        else
            high = middle;
    }
    return low;
}

int keyspace_find_type(const struct keyspace *keyspace, const char *name,
                       const struct user_type **type, struct error *err)
{
    *type = NULL;
    if (name_check("type", name, err) != WIDECOL_OK)
        return err->status = WIDECOL_INVALID;
    const uint32_t place = place_of(keyspace, name);
    if (place == keyspace->type_count || strcmp(keyspace->types[place].name, name) != 0)
        return error_set(err, WIDECOL_NOT_FOUND, "keyspace \"%s\" has no type \"%s\"",
                         keyspace->name, name);
    *type = &keyspace->types[place];
    return WIDECOL_OK;
}

/* Makes a copy in which `type`, unless it is NULL, takes the place of any that has this name. */
static int replace_type(const struct keyspace *keyspace, const char *name,
                        const struct user_type *type, struct keyspace **out, struct error *err)
{
    struct arena scratch = {0};
    struct user_type *types = arena_alloc(&scratch, (keyspace->type_count + 1) * sizeof *types);
    if (types == NULL)
        return error_nomem(err);
    const uint32_t place = place_of(keyspace, name);
    uint32_t count = 0;
    for (uint32_t i = 0; i <= keyspace->type_count; i++) {
        if (i == place && type != NULL)
            types[count++] = *type;
        if (i < keyspace->type_count && strcmp(keyspace->types[i].name, name) != 0)
            types[count++] = keyspace->types[i];
    }
    const int rc = seal(keyspace->name, types, count, &scratch, out, err);
    arena_free(&scratch);
    return rc;
}

int keyspace_create_type(const struct keyspace *keyspace, const char *name,
                         const widecol_field *fields, size_t count, struct keyspace **out,
                         struct error *err)
{
    *out = NULL;
    const int rc = name_check("type", name, err);
    if (rc != WIDECOL_OK)
        return rc;
    const struct user_type *old;
    struct error absent;
    if (keyspace_find_type(keyspace, name, &old, &absent) == WIDECOL_OK)
        return error_set(err, WIDECOL_EXISTS, "keyspace \"%s\" already has a type \"%s\"",
                         keyspace->name, name);
    const struct user_type type = {name, fields, (uint32_t)MIN(count, UINT32_MAX)};
    return replace_type(keyspace, name, &type, out, err);
}

/* Returns the count of fields if none has this name. */
static uint32_t field_index(const struct user_type *type, const char *name)
{
    uint32_t index = 0;
    while (index < type->field_count && strcmp(type->fields[index].name, name) != 0)
        index++;
    return index;
}

/* Puts a field with a new name at `index`, which may be just past the last. */
static int put_field(const struct keyspace *keyspace, const struct user_type *old, uint32_t index,
                     const widecol_field *field, struct keyspace **out, struct error *err)
{
    int rc = check_field_name(field->name, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (field_index(old, field->name) < old->field_count)
        return error_set(err, WIDECOL_EXISTS, "type \"%s\" already has a field \"%s\"", old->name,
                         field->name);
    widecol_field *fields = malloc((old->field_count + 1) * sizeof *fields);
    if (fields == NULL)
        return error_nomem(err);
    memcpy(fields, old->fields, old->field_count * sizeof *fields);
    fields[index] = *field;
    const struct user_type type = {old->name, fields, MAX(old->field_count, index + 1)};
    rc = replace_type(keyspace, old->name, &type, out, err);
    free(fields);
    return rc;
}

int keyspace_add_field(const struct keyspace *keyspace, const char *name,
                       const widecol_field *field, struct keyspace **out, struct error *err)
{
    *out = NULL;
    const struct user_type *type;
    const int rc = keyspace_find_type(keyspace, name, &type, err);
    if (rc != WIDECOL_OK)
        return rc;
    if (field == NULL)
        return error_set(err, WIDECOL_INVALID, "the field is missing");
    return put_field(keyspace, type, type->field_count, field, out, err);
}

int keyspace_rename_field(const struct keyspace *keyspace, const char *name, const char *from,
                          const char *to, struct keyspace **out, struct error *err)
{
    *out = NULL;
    const struct user_type *type;
    int rc = keyspace_find_type(keyspace, name, &type, err);
    if (rc == WIDECOL_OK)
        rc = check_field_name(from, err);
    if (rc != WIDECOL_OK)
        return rc;
    const uint32_t index = field_index(type, from);
    if (index == type->field_count)
        return error_set(err, WIDECOL_NOT_FOUND, "type \"%s\" has no field \"%s\"", name, from);
    const widecol_field field = {to, type->fields[index].type};
    return put_field(keyspace, type, index, &field, out, err);
}

static int check_unused(const struct keyspace *keyspace, const struct user_type *type,
                        struct error *err)
{
    struct arena scratch = {0};
    const struct parsed_user *parsed;
    int rc = type_parse_users(keyspace, &scratch, &parsed, err);
    for (uint32_t i = 0; rc == WIDECOL_OK && i < keyspace->type_count; i++) {
        if (&keyspace->types[i] != type && type_has_user_type(parsed[i].frozen, type->name))
            rc = error_set(err, WIDECOL_INVALID, "type \"%s\" is still used by type \"%s\"",
                           type->name, keyspace->types[i].name);
    }
    arena_free(&scratch);
    return rc;
}

int keyspace_drop_type(const struct keyspace *keyspace, const char *name, struct keyspace **out,
                       struct error *err)
{
    *out = NULL;
    const struct user_type *type;
    int rc = keyspace_find_type(keyspace, name, &type, err);
    if (rc == WIDECOL_OK)
        rc = check_unused(keyspace, type, err);
    return rc == WIDECOL_OK ? replace_type(keyspace, name, NULL, out, err) : rc;
}

void keyspace_encode(const struct keyspace *keyspace, struct buffer *out)
{
    buffer_put_string(out, keyspace->name);
    buffer_put_varint(out, keyspace->type_count);
    for (uint32_t i = 0; i < keyspace->type_count; i++) {
        const struct user_type *type = &keyspace->types[i];
        buffer_put_string(out, type->name);
        buffer_put_varint(out, type->field_count);
        for (uint32_t j = 0; j < type->field_count; j++) {
            buffer_put_string(out, type->fields[j].name);
            buffer_put_string(out, type->fields[j].type);
        }
    }
}

/* Returns NULL if memory runs out. The names point into the input. */
static const struct user_type *take_types(struct input *in, uint32_t count, struct arena *arena)
{
    struct user_type *types = arena_alloc(arena, count * sizeof *types);
    for (uint32_t i = 0; types != NULL && i < count && !in->failed; i++) {
        const char *name = input_string(in);
        const uint32_t field_count = input_bounded(in, WIDECOL_MAX_COLUMNS);
        widecol_field *fields = arena_alloc(arena, field_count * sizeof *fields);
        if (fields == NULL)
            return NULL;
        for (uint32_t j = 0; j < field_count; j++) {
            fields[j].name = input_string(in);
            fields[j].type = input_string(in);
        }
        types[i] = (struct user_type){name, fields, field_count};
        if (i > 0 && strcmp(types[i - 1].name, name) >= 0)
            input_fail(in);
    }
    return types;
}

int keyspace_decode(struct input *in, struct keyspace **out, struct error *err)
{
    enum { LEAST_TYPE_BYTES = 10 }; /* Three names of one letter, and a count. */
    *out = NULL;
    struct arena scratch = {0};
    const char *name = input_string(in);
    const uint32_t count = input_bounded(in, input_left(in) / LEAST_TYPE_BYTES);
    const struct user_type *types = take_types(in, count, &scratch);

    int rc;
    if (types == NULL)
        rc = error_nomem(err);
    else if (in->failed)
        rc = error_set(err, WIDECOL_CORRUPT, "a keyspace's definition is malformed");
    else
        rc = seal(name, types, count, &scratch, out, err);
    arena_free(&scratch);
    if (rc != WIDECOL_OK && rc != WIDECOL_NOMEM)
        rc = err->status = WIDECOL_CORRUPT;
    return rc;
}
