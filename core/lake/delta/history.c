/* A commit's time is its inCommitTimestamp, and without one its file's mtime. Copying a table
 * destroys those, so they are checked against commitInfo.timestamp, the writer's own clock, which
 * stands in for all of them if they do not agree. */
#include "lake/delta/history.h"

#include <inttypes.h>

#include "lake/delta/changes.h"
#include "lake/delta/witnesses.h"
#include "lake/version_name.h"

enum {
    SECOND_MS = 1000,
    SLOWEST_COMMIT_MS = 10 * 60 * SECOND_MS, /* from the writer's clock to the file's */
    MOST_SKEW_MS = 60 * SECOND_MS,           /* by which the writer's clock may be ahead of that */
    COARSEST_TIME_MS = 2 * SECOND_MS,        /* a zip's; a server gives whole seconds */
};

/* In milliseconds, and 0 where there is none. */
typedef struct {
    int64_t in_commit, writer, file;
    bool is_damaged; /* then it has none */
} commit_times;

typedef struct {
    const pq_delta_log *log;
    pq_history *history;
    commit_times *times;
    pq_delta_changes *changes; /* or NULL, if only times are wanted */
    bool has_damage;
} chronicle;

static void add_caveat(pq_history *history, const char *lead, const char *text)
{
    const char *before = history->caveat;
    PQ_AUTO_FREE char *all =
        pq_format("%s%s%s%s.", before ? before : "", before ? " " : "", lead, text);
    history->caveat = pq_arena_copy(&history->arena, pq_bytes_of(all));
}

static int64_t read_time(pq_bytes json)
{
    int64_t ms;
    return pq_json_integer(json, &ms) && ms > 0 && ms < INT64_MAX / 2 ? ms : 0;
}

static pq_status visit(void *context, const pq_delta_action *action, pq_error *err)
{
    (void)err;
    chronicle *self = context;
    size_t index = (size_t)(action->entry - self->log->commits.items);
    pq_commit *commit = &self->history->commits.items[index];
    commit_times *times = &self->times[index];
    times->file = action->file_time.tv_sec * SECOND_MS + action->file_time.tv_nsec / 1000000;
    if (action->commit_info.data && !commit->operation) {
        pq_bytes in_commit, writer, operation;
        PQ_JSON_PICK(action->commit_info, {"inCommitTimestamp", &in_commit}, {"timestamp", &writer},
                     {"operation", &operation});
        times->in_commit = read_time(in_commit);
        times->writer = read_time(writer);
        commit->operation =
            (const char *)pq_json_string_copy(operation, &self->history->arena).data;
    }
    if (self->changes)
        pq_delta_changes_note(self->changes, action);
    return PQ_OK;
}

/* Nothing of a damaged commit is believed, least of all its mtime. */
static void finish_commit(void *context, const pq_delta_entry *entry, const pq_error *damage)
{
    chronicle *self = context;
    size_t index = (size_t)(entry - self->log->commits.items);
    pq_commit *commit = &self->history->commits.items[index];
    if (self->changes)
        pq_delta_changes_total(self->changes, commit);
    if (!damage)
        return;
    commit->operation = NULL;
    commit->added_files = commit->removed_files = commit->added_rows = commit->removed_rows = -1;
    self->times[index] = (commit_times){.is_damaged = true};
    if (!self->has_damage)
        add_caveat(self->history, "Nothing is known of a commit that is damaged. The first is ",
                   damage->message);
    self->has_damage = true;
}

/* A true mtime comes soon after its writer's clock, and before the next commit's clock and mtime.
 */
static bool file_times_are_true(const commit_times *times, size_t count)
{
    const commit_times *end = times + count;
    for (const commit_times *now = times; now < end; now++) {
        if (now->in_commit || now->is_damaged)
            continue;
        if (now->file <= 0 || (now->writer && (now->file > now->writer + SLOWEST_COMMIT_MS ||
                                               now->file < now->writer - MOST_SKEW_MS)))
            return false;
        const commit_times *next = now + 1;
        while (next < end && next->is_damaged)
            next++;
        if (next == end)
            break;
        int64_t next_clock = next->in_commit ? next->in_commit : next->writer;
        if (next->file < now->file ||
            (next_clock && (next_clock < now->file || next->file == now->file)))
            return false;
    }
    return true;
}

/* Rounding can put a file before the clock reading that it holds. */
static int64_t file_time(const commit_times *times)
{
    bool may_be_rounded = times->writer < times->file + COARSEST_TIME_MS;
    return may_be_rounded ? PQ_MAX(times->writer, times->file) : times->file;
}

/* As in Spark, a commit that seems no later than the one before it is a millisecond later. */
static void settle_times(const commit_times *all, pq_history *history)
{
    bool uses_files = file_times_are_true(all, history->commits.count);
    int64_t last_ms = 0;
    const char *doubt = NULL;
    for (size_t i = 0; i < history->commits.count; i++) {
        const commit_times *times = &all[i];
        if (times->is_damaged)
            continue;
        pq_commit *commit = &history->commits.items[i];
        int64_t ms = uses_files ? file_time(times) : times->writer;
        commit->has_time = times->in_commit || ms;
        if (commit->has_time)
            commit->time_ms = last_ms =
                times->in_commit ? times->in_commit : PQ_MAX(ms, last_ms + 1);
        if (uses_files && !times->in_commit && !times->writer)
            doubt = "The times are those of the log's files, which a copy changes, and "
                    "some commits have no time of their own to check them by";
        if (!uses_files && !times->in_commit)
            doubt = "The times are those that the writers noted, since the log's files "
                    "do not have the times of their commits, as happens in a copy, or on a "
                    "server that gives whole seconds";
    }
    if (doubt)
        add_caveat(history, "", doubt);
}

static pq_status read_history(const pq_delta_log *known, pq_delta_changes *changes,
                              const pq_cancel *cancel, pq_history *out, pq_error *err)
{
    PQ_AUTO pq_delta_log *log = NULL;
    PQ_TRY(pq_delta_log_deepen(known, -1, cancel, &log, err));
    out->id_noun = "version";
    PQ_EACH (entry, &log->commits)
        pq_array_push(&out->commits, (pq_commit){.id = entry->version});
    PQ_AUTO_FREE commit_times *times = pq_alloc(log->commits.count + 1, sizeof *times);
    chronicle self = {.log = log, .history = out, .times = times, .changes = changes};
    pq_status status =
        pq_delta_read_json(log, log->commits.items, log->commits.count, false,
                           &(pq_delta_visitor){visit, &self, cancel, finish_commit}, err);
    settle_times(times, out);
    return status;
}

pq_status pq_delta_history(const pq_table_log *base, const pq_cancel *cancel, pq_history *out,
                           pq_error *err)
{
    const pq_delta_log *log = (const pq_delta_log *)base;
    pq_status status = pq_delta_check_end(log, cancel, err);
    if (status == PQ_CORRUPT)
        add_caveat(out, "Later versions are not shown. ", err->message);
    else
        PQ_TRY(status);
    pq_delta_changes changes = {.site = &log->site};
    status = read_history(log, &changes, cancel, out, err);
    pq_delta_changes_free(&changes);
    return status;
}

static pq_status refuse_early(const pq_commit *first, const char *text, pq_error *err)
{
    PQ_AUTO_BUFFER pq_buffer time = {0};
    PQ_TRY(pq_version_name_add_time(first->time_ms, &time, err));
    return pq_fail(err, PQ_INVALID,
                   "%s is before the oldest commit in the log, version %" PRId64 " of %s", text,
                   first->id, pq_buffer_text(&time));
}

/* The answer is sure only if the next version's time is known too. */
static pq_status choose(const pq_history *history, int64_t newest, const pq_version_name *wanted,
                        int64_t *out, pq_error *err)
{
    const pq_commit *found = NULL, *next = NULL; /* the nearest on each side that have times */
    for (size_t i = history->commits.count; !found && i--;) {
        const pq_commit *commit = &history->commits.items[i];
        if (commit->has_time)
            *(commit->time_ms <= wanted->number ? &found : &next) = commit;
    }
    if (found && found->id + 1 == (next ? next->id : newest + 1)) {
        *out = found->id;
        return PQ_OK;
    }
    if (!found && next && next == history->commits.items)
        return refuse_early(next, wanted->text, err);
    int64_t unknown = next ? next->id - 1 : newest;
    return pq_fail(err, PQ_INVALID,
                   "cannot tell the version of %s, since the time of version %" PRId64
                   " is lost; give a version's number",
                   wanted->text, unknown);
}

pq_status pq_delta_version_at(const pq_delta_log *log, const pq_version_name *wanted,
                              const pq_cancel *cancel, int64_t *out, pq_error *err)
{
    pq_history history = {0};
    pq_status status = read_history(log, NULL, cancel, &history, err);
    if (status == PQ_OK)
        status = choose(&history, log->newest, wanted, out, err);
    pq_array_free(&history.commits);
    pq_arena_free(&history.arena);
    return status;
}
