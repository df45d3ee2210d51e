/* type_parse.h - what a keyspace needs of the parser, beyond type_parse. */
#ifndef MODEL_TYPE_PARSE_H
#define MODEL_TYPE_PARSE_H

#include "model/keyspace.h"

struct parsed_user {
    const struct type *frozen;
    const struct type *multi_cell; /* NULL if a field is a collection that is not frozen. */
    const char **spellings;        /* Of the fields' types as declared, which may be not frozen. */
    bool started;
};

/* Parses all of a keyspace's user types into `arena`, in their order. Fails as type_parse does. */
int type_parse_users(const struct keyspace *keyspace, struct arena *arena,
                     const struct parsed_user **users, struct error *err);

/* In any case. */
bool type_name_is_built_in(const char *name);

#endif
