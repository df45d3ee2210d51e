/* pin.h - a snapshot: a view, the last commit to see in it, and the time.
 *
 * A pin keeps its view when it is closed, so opening it again writes to no shared memory unless the
 * view has changed. The database takes stale views from closed pins, and in need memtables from
 * open ones, so a reader locks its pin for the length of each call. */
#ifndef DB_PIN_H
#define DB_PIN_H

#include "db/database.h"

struct pin {
    struct database *db;
    bool is_snapshot;
    struct pin *next; /* Guarded by the pins lock. */
    struct pin *previous;
    atomic_bool is_locked;
    atomic_uint_least64_t open_generation; /* 0 while it is closed. */
    atomic_uint_least64_t doomed_generation;

    /* Guarded by `is_locked`. An evicted pin keeps its files, which returned rows may point into.
     */
    struct view view;
    bool catalog_expires;
    bool is_evicted;
    uint64_t sequence;
    int64_t now_s; /* 0 if nothing expires. */
};

void pin_init(struct pin *pin, struct database *db);
void pin_init_snapshot(struct pin *pin, struct database *db); /* It is then open, and unlocked. */
void pin_destroy(struct pin *pin);

/* Opens the pin on the present, or on what `snapshot` has if that is not NULL. Unless it fails, the
 * pin is then locked. */
int pin_open(struct pin *pin, struct pin *snapshot, struct error *err);

/* Locks the pin on the present, for a read that ends with pin_unlock and cannot be evicted. */
void pin_open_briefly(struct pin *pin);

/* Locks an open pin, or fails with WIDECOL_EVICTED. */
int pin_lock(struct pin *pin, struct error *err);
void pin_unlock(struct pin *pin);

/* Closes and unlocks a pin that is locked. */
void pin_close_locked(struct pin *pin);
void pin_close(struct pin *pin);

/* Frees what closed pins hold on to. If memory is short and it `may_evict`, it evicts the oldest
 * open ones too. */
void pins_sweep(struct database *db, bool may_evict);

#endif
