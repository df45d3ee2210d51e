/* quickstart.c - stores a row and reads it back.
 * cc quickstart.c $(pkg-config --cflags --libs widecol) */
#include <stdio.h>
#include <widecol.h>

int main(void)
{
    const widecol_column columns[] = {{"sensor", "text", WIDECOL_PARTITION_KEY},
                                      {"time", "timestamp", WIDECOL_CLUSTERING_DESC},
                                      {"celsius", "double", WIDECOL_REGULAR}};
    const widecol_value row[] = {widecol_text("attic"), widecol_int(1700000000000),
                                 widecol_double(21.5)};
    widecol_db *db;
    widecol_table *table;
    const widecol_value *found;

    if (widecol_open(":memory:", NULL, &db) || /* Name a directory to keep the data. */
        widecol_keyspace_create(db, "home") ||
        widecol_table_create(db, "home", "readings", columns, 3, NULL, 0) ||
        widecol_table_open(db, "home", "readings", &table) ||
        widecol_insert(table, row, 3, NULL) || /* A row starts with its primary key, */
        widecol_get(table, row, 2, &found)) {  /* so it also serves to look itself up. */
        fprintf(stderr, "%s\n", widecol_errmsg(db));
        widecol_close(db);
        return 1;
    }
    printf("%.*s: %.1f\n", (int)found[0].size, found[0].text, found[2].real);
    return widecol_close(db);
}
