/* duration.h - a duration's serialized form: months, days and nanoseconds, each as Cassandra's
 * signed vint. That is the zigzag of the number, big-endian, behind as many 1 bits as there are
 * bytes after the first. */
#ifndef MODEL_DURATION_H
#define MODEL_DURATION_H

#include "base/bytes.h"

enum { DURATION_PARTS = 3, DURATION_MAX_BYTES = DURATION_PARTS * 9 };

/* Returns the size. */
size_t duration_encode(const int64_t parts[DURATION_PARTS], uint8_t bytes[DURATION_MAX_BYTES]);

/* Returns false unless the bytes are exactly three vints. */
bool duration_decode(const uint8_t *bytes, size_t size, int64_t parts[DURATION_PARTS]);

#endif
