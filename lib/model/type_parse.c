/* type_parse.c - from a type's text to its description.
 *   type = scalar | user | "user" | frozen<type> | list<type> | set<type> | map<type, type>
 *        | tuple<type, ...> | vector<type, digits>
 * One parse builds each user type once, and all that have it share the result. */
#include "model/type_parse.h"

#include "model/type_build.h"

static const char spaces[] = " \t\n\v\f\r";
static const char word_bytes[] = "ABCDEFGHIJKLMNOPQRSTUVWXYZabcdefghijklmnopqrstuvwxyz0123456789_";

struct parser {
    const struct keyspace *keyspace;
    struct arena *arena;
    struct arena *scratch;     /* For what the types do not point to. */
    struct parsed_user *users; /* One for each of the keyspace's, once any is needed. */
    uint32_t built_users;
    uint32_t depth;
    const char *next;
    bool named_field; /* Whether the message already says which field is wrong. */
    struct error *err;
};

static int parse_type(struct parser *parser, bool frozen, const struct type **out);

/* Whether the word at `text` is `keyword`, in any case. */
static bool word_is(const char *text, const char *keyword)
{
    const size_t size = strspn(text, word_bytes);
    if (size != strlen(keyword))
        return false;
    for (size_t i = 0; i < size; i++) {
        if (text[i] != keyword[i] && text[i] != keyword[i] - 'a' + 'A')
            return false;
    }
    return true;
}

/* Returns TYPE_USER if the word at `text` is not the keyword of a composite. */
static enum type_code keyword_code(const char *text)
{
    static const enum type_code codes[] = {TYPE_LIST, TYPE_SET, TYPE_MAP, TYPE_TUPLE, TYPE_VECTOR};
    for (size_t i = 0; i < COUNT_OF(codes); i++) {
        if (word_is(text, type_keyword(codes[i])))
            return codes[i];
    }
    return TYPE_USER;
}

bool type_name_is_built_in(const char *name)
{
    return type_named(name) != NULL || keyword_code(name) != TYPE_USER || word_is(name, "frozen");
}

/* Skips spaces, and returns the rest of the text. */
static const char *rest(struct parser *parser)
{
    return parser->next += strspn(parser->next, spaces);
}

static void skip_word(struct parser *parser)
{
    parser->next += strspn(parser->next, word_bytes);
}

static bool take(struct parser *parser, char symbol)
{
    const bool found = *rest(parser) == symbol;
    parser->next += found;
    return found;
}

static int unexpected(struct parser *parser, const char *expected)
{
    if (*parser->next == '\0')
        return error_set(parser->err, WIDECOL_INVALID, "expected %s at the end of the type",
                         expected);
    return error_set(parser->err, WIDECOL_INVALID, "expected %s in the type, at \"%.40s\"",
                     expected, parser->next);
}

static int expect(struct parser *parser, char symbol)
{
    const char quoted[] = {'\'', symbol, '\'', '\0'};
    return take(parser, symbol) ? WIDECOL_OK : unexpected(parser, quoted);
}

static int parse_text(struct parser *parser, const char *text, const struct type **out)
{
    if (text == NULL)
        return error_set(parser->err, WIDECOL_INVALID, "the type is missing");
    const char *outer = parser->next;
    parser->next = text;
    int rc = parse_type(parser, false, out);
    if (rc == WIDECOL_OK && *rest(parser) != '\0')
        rc = unexpected(parser, "nothing more");
    parser->next = outer;
    return rc;
}

/* Gives the type as it is declared. */
static int parse_field(struct parser *parser, const struct user_type *user, uint32_t index,
                       const struct type **out)
{
    parser->depth++;
    int rc = parse_text(parser, user->fields[index].type, out);
    parser->depth--;
    if (rc == WIDECOL_OK && (*out)->code == TYPE_COUNTER)
        rc = error_set(parser->err, WIDECOL_INVALID, "a user type cannot hold a counter");
    if (rc == WIDECOL_OK && (*out)->code == TYPE_USER && (*out)->multi_cell)
        rc = error_set(parser->err, WIDECOL_INVALID,
                       "a user type inside another must be frozen: frozen<%s>", (*out)->name);
    if (rc != WIDECOL_OK && !parser->named_field) {
        error_prefix(parser->err, "field \"%s\" of type \"%s\"", user->fields[index].name,
                     user->name);
        parser->named_field = true;
    }
    return rc;
}

static int build_user(struct parser *parser, const struct user_type *user,
                      struct parsed_user *parsed)
{
    struct arena *arena = parser->arena;
    const struct type **children = arena_alloc(arena, user->field_count * sizeof(void *));
    const char **names = arena_alloc(arena, user->field_count * sizeof *names);
    const char *user_name = arena_string(arena, user->name, strlen(user->name));
    parsed->spellings = arena_alloc(parser->scratch, user->field_count * sizeof *parsed->spellings);
    if (children == NULL || names == NULL || user_name == NULL || parsed->spellings == NULL)
        return error_nomem(parser->err);

    bool only_frozen = false;
    for (uint32_t i = 0; i < user->field_count; i++) {
        names[i] = arena_string(arena, user->fields[i].name, strlen(user->fields[i].name));
        if (names[i] == NULL)
            return error_nomem(parser->err);
        int rc = parse_field(parser, user, i, &children[i]);
        if (rc != WIDECOL_OK)
            return rc;
        parsed->spellings[i] = children[i]->name;
        only_frozen |= children[i]->multi_cell;
        rc = type_freeze(&children[i], arena, parser->err);
        if (rc != WIDECOL_OK)
            return rc;
    }
    const struct type draft = {.code = TYPE_USER,
                               .child_count = user->field_count,
                               .children = children,
                               .field_names = names,
                               .user_name = user_name,
                               .user_number = parser->built_users++};
    const int rc = type_build(&draft, arena, &parsed->frozen, parser->err);
    if (rc != WIDECOL_OK)
        return rc;
    parsed->multi_cell = only_frozen ? NULL : parsed->frozen;
    return type_freeze(&parsed->frozen, arena, parser->err);
}

static int resolve_user(struct parser *parser, const struct user_type *user, bool frozen,
                        const struct type **out)
{
    const struct keyspace *keyspace = parser->keyspace;
    if (parser->users == NULL)
        parser->users = arena_zalloc(parser->scratch, keyspace->type_count * sizeof *parser->users);
    if (parser->users == NULL)
        return error_nomem(parser->err);
    struct parsed_user *parsed = &parser->users[user - keyspace->types];
    if (parsed->frozen == NULL) {
        if (parsed->started)
            return error_set(parser->err, WIDECOL_INVALID, "type \"%s\" cannot hold itself",
                             user->name);
        if (parser->depth == WIDECOL_MAX_NESTING)
            return type_too_deep(parser->err);
        parsed->started = true;
        const int rc = build_user(parser, user, parsed);
        if (rc != WIDECOL_OK)
            return rc;
    }
    *out = frozen ? parsed->frozen : parsed->multi_cell;
    if (*out == NULL)
        return error_set(parser->err, WIDECOL_INVALID,
                         "a type with a collection that is not frozen must be frozen: frozen<%s>",
                         user->name);
    return WIDECOL_OK;
}

/* A scalar or a user type. */
static int parse_name(struct parser *parser, bool frozen, const struct type **out)
{
    const bool quoted = take(parser, '"');
    const size_t size = strspn(parser->next, word_bytes);
    if (size == 0)
        return unexpected(parser, "a name");
    if (size > WIDECOL_MAX_NAME_BYTES)
        return error_set(parser->err, WIDECOL_INVALID, "unknown type \"%.40s...\"", parser->next);
    char name[WIDECOL_MAX_NAME_BYTES + 1];
    memcpy(name, parser->next, size);
    name[size] = '\0';
    parser->next += size;
    if (quoted && *parser->next != '"')
        return unexpected(parser, "'\"'");
    parser->next += quoted;

    if (!quoted && (*out = type_named(name)) != NULL)
        return WIDECOL_OK;
    const struct user_type *user;
    if (parser->keyspace == NULL ||
        keyspace_find_type(parser->keyspace, name, &user, parser->err) != WIDECOL_OK)
        return error_set(parser->err, WIDECOL_INVALID, "unknown type \"%s\"", name);
    return resolve_user(parser, user, frozen, out);
}

static int parse_dimension(struct parser *parser, uint32_t *dimension)
{
    const int rc = expect(parser, ',');
    if (rc != WIDECOL_OK)
        return rc;
    const size_t size = strspn(rest(parser), "0123456789");
    uint64_t number = 0;
    for (size_t i = 0; i < size; i++)
        number = MIN(number * 10 + (uint64_t)(parser->next[i] - '0'), UINT32_MAX);
    if (number == 0)
        return unexpected(parser, "a dimension above 0");
    parser->next += size;
    *dimension = (uint32_t)number;
    return WIDECOL_OK;
}

static int parse_children(struct parser *parser, enum type_code code, bool frozen,
                          struct buffer *children)
{
    frozen |= code == TYPE_TUPLE || code == TYPE_VECTOR;
    const size_t least_count = code == TYPE_MAP ? 2 : 1;
    for (size_t i = 0; i < least_count || (code == TYPE_TUPLE && *rest(parser) == ','); i++) {
        if (i == WIDECOL_MAX_COLUMNS)
            return error_set(parser->err, WIDECOL_TOO_BIG, "a tuple has more than %d fields",
                             WIDECOL_MAX_COLUMNS);
        const struct type **child = buffer_extend(children, sizeof(void *));
        if (child == NULL)
            return error_nomem(parser->err);
        int rc = expect(parser, i == 0 ? '<' : ',');
        if (rc == WIDECOL_OK)
            rc = parse_type(parser, frozen, child);
        if (rc != WIDECOL_OK)
            return rc;
    }
    return WIDECOL_OK;
}

static int parse_composite(struct parser *parser, enum type_code code, bool frozen,
                           const struct type **out)
{
    if (parser->depth == WIDECOL_MAX_NESTING)
        return type_too_deep(parser->err);
    skip_word(parser);
    struct buffer children = {0};
    parser->depth++;
    int rc = parse_children(parser, code, frozen, &children);
    parser->depth--;
    struct type draft = {.code = code, .child_count = (uint32_t)BUFFER_COUNT(&children, void *)};
    draft.children = arena_copy(parser->arena, children.data, children.size);
    buffer_free(&children);

    if (rc == WIDECOL_OK && draft.children == NULL)
        rc = error_nomem(parser->err);
    if (rc == WIDECOL_OK && code == TYPE_VECTOR)
        rc = parse_dimension(parser, &draft.dimension);
    if (rc == WIDECOL_OK)
        rc = expect(parser, '>');
    if (rc == WIDECOL_OK)
        rc = type_build(&draft, parser->arena, out, parser->err);
    if (rc == WIDECOL_OK && frozen)
        rc = type_freeze(out, parser->arena, parser->err);
    return rc;
}

/* `frozen` tells whether the type lies inside a frozen one. */
static int parse_type(struct parser *parser, bool frozen, const struct type **out)
{
    /* A loop, since frozen<> adds no depth and so nothing would bound a recursion. */
    size_t wrappers = 0;
    for (; word_is(rest(parser), "frozen"); wrappers++) {
        skip_word(parser);
        if (!take(parser, '<'))
            return unexpected(parser, "'<'");
    }
    frozen |= wrappers > 0;
    const enum type_code code = keyword_code(parser->next);
    int rc = code == TYPE_USER ? parse_name(parser, frozen, out)
                               : parse_composite(parser, code, frozen, out);
    if (rc == WIDECOL_OK && wrappers > 0 && (*out)->child_count == 0)
        rc = error_set(parser->err, WIDECOL_INVALID, "type %s cannot be frozen", (*out)->name);
    for (; rc == WIDECOL_OK && wrappers > 0; wrappers--)
        rc = expect(parser, '>');
    return rc;
}

int type_parse(const struct keyspace *keyspace, const char *text, struct arena *arena,
               const struct type **type, struct error *err)
{
    struct arena scratch = {0};
    struct parser parser = {.keyspace = keyspace, .arena = arena, .scratch = &scratch, .err = err};
    const int rc = parse_text(&parser, text, type);
    arena_free(&scratch);
    if (rc != WIDECOL_OK)
        *type = NULL;
    return rc;
}

int type_parse_users(const struct keyspace *keyspace, struct arena *arena,
                     const struct parsed_user **users, struct error *err)
{
    struct parser parser = {.keyspace = keyspace, .arena = arena, .scratch = arena, .err = err};
    int rc = WIDECOL_OK;
    for (uint32_t i = 0; rc == WIDECOL_OK && i < keyspace->type_count; i++) {
        const struct type *type;
        rc = resolve_user(&parser, &keyspace->types[i], true, &type);
    }
    *users = rc == WIDECOL_OK ? parser.users : NULL;
    return rc;
}

/* `seen` has a byte for each user type, since a shared one can be reached by very many paths. If
 * it cannot grow, the search is only slower. */
static bool search_user_type(const struct type *type, const char *name, struct buffer *seen)
{
    if (type->code == TYPE_USER) {
        if (strcmp(type->user_name, name) == 0)
            return true;
        while (seen->size <= type->user_number && !seen->failed)
            buffer_put_u8(seen, false);
        if (type->user_number < seen->size) {
            if (seen->data[type->user_number])
                return false;
            seen->data[type->user_number] = true;
        }
    }
    for (uint32_t i = 0; i < type->child_count; i++) {
        if (search_user_type(type->children[i], name, seen))
            return true;
    }
    return false;
}

bool type_has_user_type(const struct type *type, const char *name)
{
    struct buffer seen = {0};
    const bool found = search_user_type(type, name, &seen);
    buffer_free(&seen);
    return found;
}
