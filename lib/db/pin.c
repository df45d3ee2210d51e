#include "db/pin.h"

#include "db/view.h"

static void enlist(struct pin *pin, struct database *db, bool is_snapshot)
{
    *pin = (struct pin){.db = db, .is_snapshot = is_snapshot};
    mutex_lock(&db->pins_lock);
    pin->next = db->pins;
    if (pin->next != NULL)
        pin->next->previous = pin;
    db->pins = pin;
    mutex_unlock(&db->pins_lock);
}

void pin_init(struct pin *pin, struct database *db)
{
    enlist(pin, db, false);
}

void pin_destroy(struct pin *pin)
{
    struct database *db = pin->db;
    mutex_lock(&db->pins_lock);
    *(pin->previous == NULL ? &db->pins : &pin->previous->next) = pin->next;
    if (pin->next != NULL)
        pin->next->previous = pin->previous;
    mutex_unlock(&db->pins_lock);
    view_release(&pin->view);
}

static bool try_lock(struct pin *pin)
{
    return !atomic_exchange_explicit(&pin->is_locked, true, memory_order_acquire);
}

static void lock(struct pin *pin)
{
    while (unlikely(!try_lock(pin)))
        thread_yield();
}

/* Lets go of what the pin should not have. The pin is locked. */
static inline void shed(struct pin *pin, struct view *garbage)
{
    const uint64_t generation = pin->view.generation;
    if (atomic_load_explicit(&pin->open_generation, memory_order_relaxed) == 0) {
        if (unlikely(generation != atomic_load(&pin->db->generation))) {
            *garbage = pin->view;
            pin->view = (struct view){0};
        }
    } else if (unlikely(generation == atomic_load(&pin->doomed_generation))) {
        memcpy(garbage->memtables, pin->view.memtables, sizeof garbage->memtables);
        memset(pin->view.memtables, 0, sizeof pin->view.memtables);
        pin->is_evicted = true;
    }
}

void pin_unlock(struct pin *pin)
{
    /* Unmapping files takes a while, and the pin's owner should not wait for that. */
    struct view garbage = {0};
    shed(pin, &garbage);
    atomic_store_explicit(&pin->is_locked, false, memory_order_release);
    if (unlikely(garbage.catalog != NULL || garbage.memtables[ACTIVE] != NULL))
        view_release(&garbage);
}

int pin_lock(struct pin *pin, struct error *err)
{
    lock(pin);
    if (likely(!pin->is_evicted))
        return WIDECOL_OK;
    pin_unlock(pin);
    return error_set(err, WIDECOL_EVICTED,
                     "the snapshot was evicted: with others it held too much of the memory budget");
}

static void replace_view(struct pin *pin, struct view view)
{
    view_release(&pin->view);
    pin->view = view;
    pin->catalog_expires = false;
    for (size_t i = 0; i < view.catalog->table_count; i++)
        pin->catalog_expires |= view.catalog->tables[i]->expires;
}

static void open_on_present(struct pin *pin)
{
    struct database *db = pin->db;
    /* The view must be no older than the sequence number, and the time no older than the view. */
    for (;;) {
        pin->sequence = database_visible_sequence(db);
        if (likely(pin->view.generation == atomic_load(&db->generation)))
            break;
        replace_view(pin, view_acquire(db));
    }
    bool expires = pin->catalog_expires;
    for (size_t i = 0; i < MAX_MEMTABLES && pin->view.memtables[i] != NULL; i++)
        expires |= atomic_load_explicit(&pin->view.memtables[i]->expires, memory_order_relaxed);
    pin->now_s = expires ? timekeeper_now_s(&db->time) : 0;
}

void pin_open_briefly(struct pin *pin)
{
    lock(pin);
    open_on_present(pin);
}

int pin_open(struct pin *pin, struct pin *snapshot, struct error *err)
{
    if (snapshot == NULL) {
        pin_open_briefly(pin);
    } else {
        const int rc = pin_lock(snapshot, err);
        if (rc != WIDECOL_OK)
            return rc;
        lock(pin);
        if (pin->view.generation != snapshot->view.generation)
            replace_view(pin, view_retain(&snapshot->view));
        pin->sequence = snapshot->sequence;
        pin->now_s = snapshot->now_s;
        pin_unlock(snapshot);
    }
    pin->is_evicted = false;
    atomic_store_explicit(&pin->open_generation, pin->view.generation, memory_order_relaxed);
    return WIDECOL_OK;
}

void pin_init_snapshot(struct pin *pin, struct database *db)
{
    enlist(pin, db, true);
    struct error none;
    (void)pin_open(pin, NULL, &none);
    pin->now_s = timekeeper_now_us(&db->time) / US_PER_S;
    pin_unlock(pin);
}

void pin_close_locked(struct pin *pin)
{
    atomic_store_explicit(&pin->open_generation, 0, memory_order_relaxed);
    pin_unlock(pin);
}

void pin_close(struct pin *pin)
{
    if (atomic_load_explicit(&pin->open_generation, memory_order_relaxed) == 0)
        return;
    lock(pin);
    pin_close_locked(pin);
}

/* Returns the generation of the oldest open pins, or 0 unless later ones have lasted too. */
static uint64_t find_victims(struct database *db)
{

    uint64_t oldest = UINT64_MAX;
    uint64_t newest = 0;
    for (struct pin *pin = db->pins; pin != NULL; pin = pin->next) {
        const uint64_t generation = atomic_load(&pin->open_generation);
        if (generation == 0 || generation == atomic_load(&pin->doomed_generation))
            continue;
        oldest = MIN(oldest, generation);
        if (generation < db->flushed_generations[pin->is_snapshot ? 0 : PASSING_READ_FLUSHES - 1])
            newest = MAX(newest, generation);
    }
    return oldest < newest ? oldest : 0;
}

/* A pin that is locked does this for itself when it is unlocked. Returns whether there was none
 * among those that are doomed. */
static bool visit_pins(struct database *db, uint64_t doomed_generation)
{
    bool all_evicted = true;
    for (struct pin *pin = db->pins; pin != NULL; pin = pin->next) {
        const bool is_doomed =
            doomed_generation != 0 && atomic_load(&pin->open_generation) == doomed_generation;
        if (is_doomed)
            atomic_store(&pin->doomed_generation, doomed_generation);
        if (try_lock(pin))
            pin_unlock(pin);
        else
            all_evicted &= !is_doomed;
    }
    return all_evicted;
}

void pins_sweep(struct database *db, bool may_evict)
{
    mutex_lock(&db->pins_lock);
    uint64_t victims = 0;
    while (visit_pins(db, victims) && may_evict &&
           atomic_load(&db->memory.retired_bytes) > db->config.memory_bytes / 2) {
        victims = find_victims(db);
        if (victims == 0)
            break;
    }
    if (may_evict) {
        uint64_t *generations = db->flushed_generations;
        memmove(generations + 1, generations, (PASSING_READ_FLUSHES - 1) * sizeof *generations);
        generations[0] = atomic_load(&db->generation);
    }
    mutex_unlock(&db->pins_lock);
}
