/* run_writer.h - writes rows, given in key order, as one run of a file.
 * Several may write to one file at once. Memory does not grow with the size of the run. */
#ifndef ENGINE_RUN_WRITER_H
#define ENGINE_RUN_WRITER_H

#include "engine/sstable_writer.h"

struct run_writer;

/* Returns NULL, and fails the file, if memory runs out. */
struct run_writer *run_writer_new(struct sstable_writer *file, const struct schema *schema,
                                  enum section section, const struct layout *layout);

/* `starts_partition` says that the row is the first of its partition in this run. */
void run_writer_add(struct run_writer *run, const struct partition_key *partition,
                    bool starts_partition, const struct row *row);

/* Adds the run to the file if it has rows, and frees the writer. Accepts NULL. */
void run_writer_finish(struct run_writer *run);

#endif
