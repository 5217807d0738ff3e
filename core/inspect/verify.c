/* A file's checks run a window at a time. The pool's threads may take no lease, so the caller takes
 * one for the window, and runs as many checks at once as the lease covers. Faults are reported when
 * their window ends, which keeps them in the order of the file. */
#include "inspect/verify.h"

#include <stdarg.h>
#include <stdio.h>

#include "inspect/verify_private.h"
#include "table/datafile.h"

enum { WINDOW_CHECKS = 256 };
#define CHECK_OVERHEAD_BYTES (4 * PQ_MIB) /* vectors, and rendered text */

void pq_check_keep(pq_check *check, const char *message)
{
    pq_buffer_add(&check->faults, message, strlen(message) + 1);
}

void pq_check_fault(pq_check *check, const char *format, ...)
{
    pq_error fault = {.status = PQ_CORRUPT};
    va_list args;
    va_start(args, format);
    vsnprintf(fault.message, sizeof fault.message, format, args);
    va_end(args);
    pq_file_blame_chunk(check->file, check->group, check->field->first_leaf, &fault);
    pq_check_keep(check, fault.message);
}

pq_status pq_check_absorb(pq_check *check, pq_status status, const pq_error *err)
{
    if (!pq_datafile_is_bad(status))
        return status;
    pq_check_keep(check, err->message);
    return PQ_OK;
}

typedef struct {
    pq_check check;
    bool of_rows;
    pq_range stored; /* of the chunk, unless it is a check of rows */
} task;

typedef struct {
    const pq_file *file;
    const pq_verify_listener *listener;
    pq_cancel stop; /* the caller's token, and the failure of a check */

    task tasks[WINDOW_CHECKS];
    size_t count;
    uint64_t largest_bytes; /* the memory that one of them needs */
    atomic_size_t next;
    _Atomic uint64_t untold_bytes, done_bytes;
    atomic_flag telling;
    pq_error failure;
    atomic_flag failed;
} window;

static void tell_progress(window *w, uint64_t bytes)
{
    w->untold_bytes += bytes;
    if (!w->listener->progress || atomic_flag_test_and_set(&w->telling))
        return;
    /* The sizes that a damaged footer states may add up to more than the file. */
    uint64_t untold = atomic_exchange(&w->untold_bytes, 0);
    untold = PQ_MIN(untold, w->file->size - w->done_bytes);
    w->done_bytes += untold;
    w->listener->progress(w->listener->context, untold);
    atomic_flag_clear(&w->telling);
}

static pq_status work(void *context, size_t worker, pq_error *err)
{
    (void)worker;
    window *w = context;
    for (size_t i; (i = w->next++) < w->count;) {
        task *t = &w->tasks[i];
        if ((t->of_rows ? pq_check_rows : pq_check_chunk)(&t->check, err) != PQ_OK) {
            if (!atomic_flag_test_and_set(&w->failed))
                w->failure = *err;
            pq_cancel_request(&w->stop);
            return pq_error_status(err);
        }
        tell_progress(w, t->stored.size);
    }
    return PQ_OK;
}

/* A remote source merges these into a few requests. A larger chunk reads ahead for itself. */
static void ask_for_small_chunks(const window *w)
{
    pq_range ranges[WINDOW_CHECKS];
    size_t count = 0;
    for (const task *t = w->tasks; t < w->tasks + w->count; t++)
        if (t->stored.size && t->stored.size <= PQ_SMALL_CHUNK_BYTES)
            ranges[count++] = t->stored;
    pq_object_prefetch(w->file->object, ranges, count);
}

static pq_status run_tasks(window *w, pq_error *err)
{
    ask_for_small_chunks(w);
    pq_runtime *runtime = w->file->runtime;
    uint64_t affordable = pq_budget_look(runtime->budget).capacity_bytes / w->largest_bytes;
    uint64_t wanted = (uint64_t)runtime->settings.threads * w->file->io.reads_per_thread;
    size_t workers = PQ_MAX(PQ_MIN(PQ_MIN(affordable, wanted), w->count), 1);

    pq_lease lease = {0};
    PQ_TRY(pq_lease_take(runtime->budget, &lease,
                         (pq_lease_size){.page_bytes = workers * w->largest_bytes}, &w->stop, err));
    pq_status status = pq_pool_for(w->file->io.pool, workers, work, w, err);
    pq_lease_end(runtime->budget, &lease);
    if (status == PQ_OK)
        return PQ_OK;
    *err = w->failure; /* and not the cancelling that it caused */
    return pq_error_status(err);
}

static pq_status flush(window *w, pq_error *err)
{
    pq_status status = w->count ? run_tasks(w, err) : PQ_OK;
    for (size_t i = 0; i < w->count; i++) {
        pq_buffer *faults = &w->tasks[i].check.faults;
        for (size_t at = 0; at < faults->size; at += strlen((char *)faults->data + at) + 1)
            w->listener->fault(w->listener->context, (char *)faults->data + at);
        pq_buffer_free(faults);
    }
    w->count = w->largest_bytes = 0;
    w->next = 0;
    return status;
}

static pq_status add_task(window *w, size_t group, const pq_field *field, bool of_rows,
                          pq_error *err)
{
    task *t = &w->tasks[w->count++];
    *t =
        (task){{.file = w->file, .group = group, .field = field, .cancel = &w->stop}, of_rows, {0}};
    uint64_t memory = CHECK_OVERHEAD_BYTES;
    for (uint32_t i = 0; i < field->leaf_count; i++) {
        pq_chunk_info info;
        pq_error damage; /* the check will meet it */
        if (pq_footer_chunk(w->file->footer, group, field->first_leaf + i, &info, &damage) != PQ_OK)
            continue;
        pq_chunk_memory need = pq_chunk_estimate(&info);
        memory += need.shared_bytes + need.column_bytes + need.loading_bytes;
        if (pq_file_holds(w->file, info.bloom_filter))
            memory += (uint64_t)info.bloom_filter.size;
        if (!of_rows && pq_file_holds(w->file, info.pages))
            t->stored = (pq_range){(uint64_t)info.pages.offset, (uint64_t)info.pages.size, NULL};
    }
    w->largest_bytes = PQ_MAX(w->largest_bytes, memory);
    return w->count == WINDOW_CHECKS ? flush(w, err) : PQ_OK;
}

static pq_status add_group(window *w, size_t group, pq_error *err)
{
    const pq_schema *schema = &w->file->footer->schema;
    for (uint32_t i = 0; i < schema->root.child_count; i++) {
        const pq_field *column = &schema->root.children[i];
        for (uint32_t leaf = 0; leaf < column->leaf_count; leaf++)
            PQ_TRY(add_task(w, group, schema->leaves[column->first_leaf + leaf], false, err));
        if (pq_check_needs_rows(column))
            PQ_TRY(add_task(w, group, column, true, err));
    }
    return PQ_OK;
}

pq_status pq_verify(const pq_file *file, const pq_verify_listener *listener,
                    const pq_cancel *cancel, pq_error *err)
{
    const pq_footer *footer = file->footer;
    if (footer->stated_rows >= 0 && (uint64_t)footer->stated_rows != footer->rows) {
        PQ_AUTO_FREE char *message =
            pq_format("%s: the footer counts %s, but its row groups have %s", file->name,
                      pq_human_many((uint64_t)footer->stated_rows, "row").text,
                      pq_human_count(footer->rows).text);
        listener->fault(listener->context, message);
    }

    if (footer->keys && pq_file_key_is_locked(&footer->keys->footer)) {
        PQ_AUTO_FREE char *message = pq_format("%s: the footer's signature cannot be checked: %s",
                                               file->name, footer->keys->footer.why);
        listener->fault(listener->context, message);
    }

    if (footer->keys && footer->keys->encryption.has_ctr_pages)
        pq_log_add_once(file->runtime->log, "pages under AES_GCM_CTR_V1 have no tag, so a change "
                                            "to one that has no CRC may not be found");

    PQ_AUTO_FREE window *w = pq_alloc(1, sizeof *w);
    w->file = file;
    w->listener = listener;
    w->stop.parent = cancel;
    for (size_t group = 0; group < footer->group_count; group++)
        if (footer->groups[group].rows)
            PQ_TRY(add_group(w, group, err));
    PQ_TRY(flush(w, err));
    tell_progress(w, file->size);
    return PQ_OK;
}
