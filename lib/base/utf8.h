/* utf8.h - checks text. Bytes may be NULL if there are none, and may include zeros. */
#ifndef BASE_UTF8_H
#define BASE_UTF8_H

#include "base/bytes.h"

/* As in RFC 3629: no overlong form, no surrogate and nothing past U+10FFFF. */
bool utf8_valid(const uint8_t *bytes, size_t size);
bool utf8_is_ascii(const uint8_t *bytes, size_t size);

#endif
