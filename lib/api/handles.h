/* handles.h - what the opaque handles of widecol.h are. */
#ifndef API_HANDLES_H
#define API_HANDLES_H

#include "db/commit.h"
#include "db/cursor.h"

struct widecol_options {
    struct config config;
    struct error failure;
};

/* The start of each handle that belongs to a connection, which closes those that are left. */
struct child {
    widecol_db *db;
    struct child *next;
    struct child **link;
    void (*destroy)(struct child *child);
};

struct widecol_db {
    struct database *database; /* NULL if opening failed. */
    struct child *children;
    atomic_uint interrupts;

    struct batch batch;
    bool in_batch;
    struct error batch_failure;

    struct cursor getter;
    struct page got[2]; /* In turn, so that one row can be the key of the next. */
    unsigned got_count;
    widecol_cursor *spare_cursors;
    unsigned spare_count;
    struct arena listed; /* The last list. */
    struct error error;
};

/* An array that describes a table, and the schema that it points into. */
struct description {
    struct schema *schema;
    struct buffer items;
};

struct widecol_table {
    struct child child;
    struct schema *schema;  /* As it was when the handle was opened. */
    struct schema *present; /* As it was at `schema_generation`, or NULL. */
    uint64_t schema_generation;
    struct description columns;
    struct description settings;
    struct description indexes;
};

struct widecol_query {
    struct child child;
    struct query query;
    struct error failure;
};

struct widecol_cursor {
    struct child child;
    widecol_cursor *next_spare;
    int status;       /* WIDECOL_OK until it has ended or failed. */
    size_t next_row;  /* In the page. */
    size_t page_rows; /* How many to read ahead. It doubles while reading goes on. */
    struct page page;
    struct cursor cursor;
    struct error failure;
};

struct widecol_snapshot {
    struct child child;
    struct pin pin;
};

/* Allocates a zeroed handle that starts with a struct child. Returns NULL if memory runs out. */
void *child_new(widecol_db *db, size_t size, void (*destroy)(struct child *child));

/* Accepts NULL. */
void child_free(void *handle);

/* Whether an open connection has come into a forked child, which must leave it alone. */
static inline bool db_is_inherited(const widecol_db *db)
{
    return unlikely(!process_is_marked(&db->database->opener));
}

/* Checks that there is a connection, and that this process has opened it. */
static inline int db_check(widecol_db *db)
{
    if (unlikely(db == NULL))
        return WIDECOL_INVALID;
    if (unlikely(db->database == NULL))
        return error_set(&db->error, WIDECOL_INVALID, "the database did not open");
    if (db_is_inherited(db))
        return error_set(
            &db->error, WIDECOL_INVALID,
            "the database was opened before a fork, and belongs to the parent process");
    return WIDECOL_OK;
}

/* Checks a connection, and that a call has all the outputs it needs. */
static inline int db_check_outputs(widecol_db *db, bool has_outputs)
{
    const int rc = db_check(db);
    if (unlikely(rc == WIDECOL_OK && !has_outputs))
        return error_set(&db->error, WIDECOL_INVALID, "an output pointer is NULL");
    return rc;
}

/* The connection of a handle, which may be NULL. */
static inline widecol_db *db_of(const void *handle)
{
    return handle == NULL ? NULL : ((const struct child *)handle)->db;
}

int table_refresh(widecol_table *table);

/* Brings the handle's `present` up to date, or fails with WIDECOL_NOT_FOUND. */
static inline int table_check(widecol_table *table)
{
    if (likely(table->present != NULL &&
               table->schema_generation ==
                   atomic_load(&table->child.db->database->schema_generation)))
        return WIDECOL_OK;
    return table_refresh(table);
}

/* Outputs are cleared first, so that they are empty after any failure. */
#define CLEAR_OUTPUT(pointer) ((pointer) == NULL ? (void)0 : (void)(*(pointer) = 0))

#endif
