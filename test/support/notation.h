/* notation.h - values as text, parted by spaces:
 *   -12   2.5 -0.0 inf nan   'text'   0x00ff   [25 1] (a list)   {'k' 1} (a map)   null   _ (unset)
 */
#ifndef TEST_NOTATION_H
#define TEST_NOTATION_H

#include <stdbool.h>
#include <stdio.h>

#include "widecol.h"

enum { NOTATION_MAX_VALUES = 32, NOTATION_MAX_ITEMS = 256 };

/* Holds all that is read from the text, so it must outlive those words and values. */
struct notation {
    const char *at;
    size_t used_bytes;
    size_t used_items;
    char bytes[4096];
    widecol_value items[NOTATION_MAX_ITEMS];
};

void notation_start(struct notation *in, const char *text);
bool notation_at_end(struct notation *in);

/* Consumes `word` if it comes next. */
bool notation_accept(struct notation *in, const char *word);
const char *notation_word(struct notation *in);
widecol_value notation_value(struct notation *in);

/* Reads a word that may go on inside angle brackets, as "map<text, int>" does. */
const char *notation_type(struct notation *in);

/* Reads the "['key']" that touches a column's name, or returns NULL if there is none. */
const widecol_value *notation_element(struct notation *in);

/* Reads values up to the first thing that is not one, and returns their number. */
size_t notation_values(struct notation *in, widecol_value values[NOTATION_MAX_VALUES]);

/* Long text and bytes are cut short, and their size is given. */
void notation_print(FILE *out, const widecol_value *values, size_t count);

#endif
