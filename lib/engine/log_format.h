/* log_format.h - the commit log's records.
 *
 * A segment is named by the sequence number of its first record, and ends where the next begins.
 * It is a header and then records, each at a multiple of eight bytes:
 *
 *   checksum u64 | size u32 | lag u32 | sequence u64 | a batch
 *
 * 1. A batch is exactly one record, so recovery replays all of it or none.
 * 2. The checksum is salted with the database, the segment and the offset. Bytes left from an
 *    earlier use of the file, or a record inside a user's value, cannot pass for a record.
 * 3. A record vouches that all up to `sequence - lag` had been synced before it was written. A bad
 *    record is damage if a later one vouches for it, and otherwise the torn tail.
 *
 * The header is a record with sequence number 0 whose batch is a magic number and the version. */
#ifndef ENGINE_LOG_FORMAT_H
#define ENGINE_LOG_FORMAT_H

#include "base/checksum.h"

#define LOG_MAGIC UINT64_C(0x676f6c2d6c6f6377) /* "wcol-log" */
#define LOG_UNKNOWN_LAG UINT32_MAX

enum { RECORD_HEADER_BYTES = 24, RECORD_ALIGNMENT = 8, SEGMENT_HEADER_BYTES = 40 };

static inline uint64_t record_checksum(const uint8_t *record, size_t batch_size, uint64_t log_salt,
                                       uint64_t segment, uint64_t offset)
{
    return checksum(record + 8, RECORD_HEADER_BYTES - 8 + batch_size,
                    log_salt + salt_of_number(segment) + offset);
}

#endif
