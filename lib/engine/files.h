/* files.h - the names and the format version of the files in a database's directory. */
#ifndef ENGINE_FILES_H
#define ENGINE_FILES_H

#include "os/env.h"

#define MANIFEST_NAME "MANIFEST"
#define NEXT_MANIFEST_NAME "MANIFEST.next"

enum { FORMAT_VERSION = 1 };

enum file_kind {
    FILE_FOREIGN, /* Not ours, or not numbered. */
    FILE_LOG,     /* 000123.log, by its first sequence number. */
    FILE_TABLE,   /* 000123.sst */
    FILE_INDEX,   /* 000123-7.idx, by its table file and the index's id. */
    FILE_SCRATCH  /* 000123-2.tmp, by the file being written and a serial number. */
};

struct file_id {
    enum file_kind kind;
    uint64_t number;
    uint32_t part;
};

struct file_name {
    char text[40];
};

struct file_name file_name_of(struct file_id id);
struct file_id file_id_of(const char *name);

/* Removes a file that nothing refers to. If that fails, the next open sweeps it up. */
void file_discard(struct env *env, struct file_id id);

/* Fails with WIDECOL_UNSUPPORTED. */
int file_check_version(const struct env *env, const char *name, uint32_t version,
                       struct error *err);

/* Index id 0 stands for the table file itself. */
static inline struct file_id file_id_of_sstable(uint64_t number, uint32_t index_id)
{
    return (struct file_id){index_id == 0 ? FILE_TABLE : FILE_INDEX, number, index_id};
}

#endif
