#include "table/recheck.h"

#include "table/table_format.h"

/* Two changes within one tick of a file system's clock give the same ctime. A clock of whole
 * seconds may tick only every other one. */
#define TICK_SECONDS 0.05
#define WHOLE_TICK_SECONDS 3.0

static bool is_settled(struct timespec ctime, struct timespec now)
{
    double age = (double)(now.tv_sec - ctime.tv_sec) + (double)(now.tv_nsec - ctime.tv_nsec) / 1e9;
    return age > (ctime.tv_nsec ? TICK_SECONDS : WHOLE_TICK_SECONDS);
}

bool pq_listing_can_be_rechecked(const pq_listing *listing, struct timespec started)
{
    if (!listing->has_sure_ctime || !is_settled(listing->ctime, started))
        return false;
    /* What a link or a log means depends on other directories. */
    for (size_t i = 0; i < listing->count; i++) {
        const pq_entry *entry = &listing->entries[i];
        if (entry->links || entry->partial || pq_table_format_names_log(entry->name))
            return false;
    }
    return true;
}

/* The first is the inventory's own, and each other comes after its parent. */
static bool has_same_directories(pq_store *store, const pq_inventory *inventory,
                                 const pq_cancel *cancel)
{
    pq_stat now;
    pq_error ignored;
    for (size_t i = 0; i < inventory->directory_count; i++) {
        const char *path = inventory->directories[i];
        bool is_found = i ? pq_store_restat(store, path, &now)
                          : pq_store_stat(store, path, cancel, &now, &ignored) == PQ_OK;
        if (!is_found || !pq_version_equal(now.version, inventory->directory_versions[i]) ||
            pq_cancel_requested(cancel))
            return false;
    }
    return true;
}

static bool are_same_files(const pq_store *store, const pq_manifest_file *files, size_t count,
                           const pq_cancel *cancel)
{
    pq_stat now;
    for (size_t i = 0; i < count; i++)
        if (!pq_store_restat(store, files[i].path, &now) ||
            !pq_version_equal(now.version, files[i].stat.version) || pq_cancel_requested(cancel))
            return false;
    return true;
}

/* A folder above the inventory's may have become a table. */
static bool has_no_log_above(pq_runtime *runtime, pq_store *store, const char *path,
                             const pq_cancel *cancel)
{
    PQ_AUTO_FREE char *above = NULL, *above_target = NULL;
    pq_error ignored;
    pq_status status =
        pq_table_format_detect_above(runtime, store, path, false, cancel, &above, &ignored);
    if (status == PQ_OK && *path)
        status = pq_table_format_detect_above(runtime, store, path, true, cancel, &above_target,
                                              &ignored);
    return status == PQ_OK && !above && !above_target;
}

bool pq_inventory_recheck(pq_runtime *runtime, pq_store *store, const pq_inventory *inventory,
                          const pq_cancel *cancel)
{
    return inventory->directory_versions && has_same_directories(store, inventory, cancel) &&
           are_same_files(store, inventory->files, inventory->file_count, cancel) &&
           are_same_files(store, inventory->left_out, inventory->left_out_count, cancel) &&
           (runtime->settings.ignores_logs ||
            has_no_log_above(runtime, store, inventory->path, cancel));
}
