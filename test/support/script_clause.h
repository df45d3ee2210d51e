/* script_clause.h - the parts of a query's text that statements have too. */
#ifndef TEST_SCRIPT_CLAUSE_H
#define TEST_SCRIPT_CLAUSE_H

#include "support/notation.h"

int script_comparison(struct notation *in);

/* Makes a query from the rest of the text. */
widecol_query *script_clauses(struct notation *in, widecol_table *table);

#endif
