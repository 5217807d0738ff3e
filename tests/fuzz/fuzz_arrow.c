/* The FlatBuffer in the key ARROW:schema, which the writer rebuilds. The input is not yet base64,
 * so that a changed byte changes one field. What is rebuilt must rebuild to itself. */
#include <openssl/evp.h>

#include "fuzz.h"
#include "writer/arrow_schema.h"

#define FIXTURE PQ_TEST_DATA "/arrow_schema.parquet"

static bool rebuild(pq_bytes value, const pq_table *table, const pq_field *stored)
{
    PQ_AUTO pq_view *whole = pq_view_of_table(table), *some = NULL;
    FUZZ_CHECK(pq_view_select(whole, "path,_row,at", &some, &(pq_error){0}) == PQ_OK);
    PQ_AUTO_BUFFER pq_buffer once = {0}, twice = {0}, part = {0};
    bool has_some = pq_arrow_schema_project(value, stored, pq_view_shape_of(some), &part);
    if (!pq_arrow_schema_project(value, stored, pq_view_shape_of(whole), &once))
        return false;
    FUZZ_CHECK(
        pq_arrow_schema_project(pq_buffer_bytes(&once), stored, pq_view_shape_of(whole), &twice));
    FUZZ_CHECK(pq_bytes_equal(pq_buffer_bytes(&once), pq_buffer_bytes(&twice)));
    return has_some;
}

static bool rebuild_for_fixture(pq_bytes value, pq_runtime *runtime, pq_store *store)
{
    pq_error err = {0};
    pq_stat stat;
    PQ_AUTO pq_table *table = NULL;
    PQ_AUTO pq_file *file = NULL;
    FUZZ_CHECK(pq_store_stat(store, "", NULL, &stat, &err) == PQ_OK);
    FUZZ_CHECK(pq_table_open_file(runtime, store, "", &stat, NULL, &table, &err) == PQ_OK);
    FUZZ_CHECK(pq_table_part_open(table, 0, NULL, &file, &err) == PQ_OK);
    return rebuild(value, table, &file->footer->schema.root);
}

bool fuzz_one(pq_bytes input)
{
    PQ_AUTO_FREE uint8_t *text = pq_alloc(2 * input.size + 5, 1);
    size_t size = (size_t)EVP_EncodeBlock(text, input.data, (int)input.size);

    pq_runtime *runtime = pq_runtime_new(
        (pq_settings){.memory_bytes = 64 * PQ_MIB, .max_page_bytes = PQ_MIB, .threads = 1});
    pq_store *store = NULL;
    pq_error err = {0};
    FUZZ_CHECK(pq_store_open(runtime, FIXTURE, &(pq_store_options){0}, NULL, &store, &err) ==
               PQ_OK);
    bool accepted = rebuild_for_fixture((pq_bytes){text, size}, runtime, store);
    pq_store_close(store);
    pq_runtime_free(runtime);
    return accepted;
}

void fuzz_seeds(fuzz_sink *sink)
{
    PQ_AUTO fuzz_fixture *fixture = fuzz_fixture_open(FIXTURE);
    FUZZ_CHECK(fixture->footer->key_value_count == 1);
    pq_bytes text = fixture->footer->key_values[0].value;
    PQ_AUTO_FREE uint8_t *message = pq_alloc(text.size, 1);
    int size = EVP_DecodeBlock(message, text.data, (int)text.size);
    FUZZ_CHECK(size > 4);
    sink((pq_bytes){message, (size_t)size});
    sink((pq_bytes){message + 4, (size_t)size - 4}); /* as before Arrow 0.15 */
}
