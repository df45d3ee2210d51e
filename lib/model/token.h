/* token.h - where a partition lies on the ring. */
#ifndef MODEL_TOKEN_H
#define MODEL_TOKEN_H

#include "base/bytes.h"

/* The token of a serialized partition key, bit for bit as in Cassandra's Murmur3Partitioner. */
int64_t token_of(const uint8_t *key, size_t size);

#endif
