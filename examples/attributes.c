/* attributes.c - products with attributes that no schema declares, as in a DynamoDB item. Each
 * entry of a map is a cell of its own, so a product pays only for those that it has. */
#include <stdio.h>
#include <stdlib.h>
#include <widecol.h>

enum { SKU, ATTRIBUTES, COLUMN_COUNT };

static const widecol_column columns[COLUMN_COUNT] = {
    {"sku", "text", WIDECOL_PARTITION_KEY},
    {"attributes", "map<text, text>", WIDECOL_REGULAR},
};

static widecol_db *db;
static widecol_table *products;

static void check(int status)
{
    if (status == WIDECOL_OK)
        return;
    fprintf(stderr, "attributes: %s: %s\n", widecol_status_name(status), widecol_errmsg(db));
    exit(EXIT_FAILURE);
}

static void insert(const char *sku, const widecol_value *pairs, size_t pair_count)
{
    const widecol_value row[] = {widecol_text(sku), widecol_map(pairs, pair_count)};
    check(widecol_insert(products, row, COLUMN_COUNT, NULL));
}

/* Sets one attribute, or with NULL removes it, without reading or rewriting the others. */
static int set(const char *sku, const char *name, const char *text)
{
    const widecol_value key = widecol_text(sku);
    const widecol_value element = widecol_text(name);
    const widecol_value value = widecol_text(text);
    return widecol_edit_element(products, &key, 1, "attributes", &element, &value, NULL);
}

/* An attribute that is missing equals null. */
static void reserve(const char *sku, const char *customer)
{
    const widecol_value key = widecol_text(sku);
    const widecol_value element = widecol_text("reserved");
    const widecol_value nobody = widecol_null();
    check(widecol_batch_begin(db));
    widecol_if_present(products, &key, 1);
    widecol_if_column(products, &key, 1, "attributes", &element, WIDECOL_EQ, &nobody);
    set(sku, "reserved", customer);
    const int status = widecol_batch_commit(db); /* Reports a failure of any step above. */
    if (status != WIDECOL_CONFLICT)
        check(status);
    printf("%s %s the %s.\n", customer, status == WIDECOL_OK ? "reserves" : "cannot reserve", sku);
}

/* A map is read sorted by key. An empty one is null, which has a size of 0 too. */
static void print_product(const widecol_value *row)
{
    printf("  %.*s:", (int)row[SKU].size, row[SKU].text);
    for (size_t i = 0; i < row[ATTRIBUTES].size; i++) {
        const widecol_value *pair = &row[ATTRIBUTES].items[2 * i];
        printf(" %.*s=%.*s", (int)pair[0].size, pair[0].text, (int)pair[1].size, pair[1].text);
    }
    putchar('\n');
}

static void find(const char *name, const char *text)
{
    const widecol_value element = widecol_text(name);
    const widecol_value value = widecol_text(text);
    widecol_query *query;
    widecol_cursor *cursor;
    check(widecol_query_new(products, &query));
    widecol_query_where_element(query, "attributes", &element, WIDECOL_EQ, &value);
    check(widecol_query_run(query, NULL, &cursor));
    widecol_query_free(query);

    printf("With %s=%s:\n", name, text);
    const widecol_value *row;
    int status;
    while ((status = widecol_cursor_next(cursor, &row)) == WIDECOL_OK)
        print_product(row);
    if (status != WIDECOL_DONE)
        check(status);
    widecol_cursor_close(cursor);
}

int main(void)
{
    check(widecol_open(":memory:", NULL, &db));
    check(widecol_keyspace_create(db, "shop"));
    check(widecol_table_create(db, "shop", "products", columns, COLUMN_COUNT, NULL, 0));
    /* One index serves every attribute, even those that nobody has thought of yet. */
    check(widecol_index_create(db, "shop", "products", "by_attribute", "attributes",
                               WIDECOL_INDEX_ENTRIES));
    check(widecol_table_open(db, "shop", "products", &products));

    const widecol_value shirt[] = {widecol_text("size"), widecol_text("M"), widecol_text("colour"),
                                   widecol_text("red")};
    const widecol_value kettle[] = {widecol_text("watts"), widecol_text("2200")};
    insert("shirt", shirt, 2);
    insert("kettle", kettle, 1);
    find("colour", "red");

    puts("Move the colour from the shirt to the kettle.");
    check(set("shirt", "colour", NULL));
    check(set("kettle", "colour", "red"));
    find("colour", "red");
    find("size", "M");

    reserve("kettle", "ada");
    reserve("kettle", "bob");
    find("reserved", "ada");
    return widecol_close(db);
}
