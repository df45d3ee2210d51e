/* engine.c - the list of engines, and which of them this build has. */
#include "engine.h"

#include "support.h"

const struct engine_entry engine_catalog[] = {
    {"widecol", &engine_widecol},
#ifdef BENCH_HAVE_ROCKSDB
    {"rocksdb", &engine_rocksdb},
    {"rocksdb-raw", &engine_rocksdb_raw},
#else
    {"rocksdb", NULL},
    {"rocksdb-raw", NULL},
#endif
#ifdef BENCH_HAVE_LMDB
    {"lmdb", &engine_lmdb},
#else
    {"lmdb", NULL},
#endif
#ifdef BENCH_HAVE_SQLITE
    {"sqlite", &engine_sqlite},
#else
    {"sqlite", NULL},
#endif
    {NULL, NULL},
};

/* The last entry's place is the floor's. */
_Static_assert(COUNT_OF(engine_catalog) <= MAX_ENGINES, "a run must have room for every engine");
