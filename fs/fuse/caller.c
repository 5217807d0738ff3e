#include "fuse/caller.h"

#include <inttypes.h>
#include <limits.h>
#include <signal.h>
#include <stdio.h>
#include <unistd.h>

enum { NAME_BYTES = 15 }; /* the kernel keeps no more of a program's name */

#define BIT(signal) ((uint64_t)1 << ((signal)-1))
#define ENDING (BIT(SIGKILL) | BIT(SIGINT) | BIT(SIGTERM) | BIT(SIGHUP) | BIT(SIGQUIT))

static FILE *open_proc(pid_t thread, const char *name)
{
    PQ_AUTO_FREE char *path = pq_format("/proc/%d/%s", (int)thread, name);
    return fopen(path, "re");
}

static void read_proc(pid_t thread, const char *name, size_t most, pq_buffer *out)
{
    FILE *file = open_proc(thread, name);
    if (!file)
        return;
    for (size_t got = 1; got && most; most -= got) {
        size_t wanted = PQ_MIN(most, 64 * PQ_KIB);
        got = fread(pq_buffer_room(out, wanted), 1, wanted, file);
        out->size += got;
    }
    fclose(file);
}

char *pq_caller_name(pid_t thread)
{
    PQ_AUTO_BUFFER pq_buffer line = {0};
    read_proc(thread, "comm", NAME_BYTES + 1, &line);
    return line.size > 1 ? pq_format("%.*s", (int)line.size - 1, (const char *)line.data) : NULL;
}

char *pq_caller_executable(pid_t thread)
{
    PQ_AUTO_FREE char *link = pq_format("/proc/%d/exe", (int)thread);
    char path[PATH_MAX] = {0};
    return readlink(link, path, sizeof path - 1) > 0 ? pq_format("%s", basename(path)) : NULL;
}

bool pq_caller_executable_has(pid_t thread, const char *mark)
{
    PQ_AUTO_BUFFER pq_buffer start = {0};
    read_proc(thread, "exe", 512 * PQ_KIB, &start);
    return start.size && memmem(start.data, start.size, mark, strlen(mark));
}

bool pq_caller_name_is(const char *name, pq_bytes whole)
{
    return pq_bytes_is((pq_bytes){whole.data, PQ_MIN(whole.size, NAME_BYTES)}, name);
}

pid_t pq_caller_process(pid_t thread)
{
    PQ_AUTO_BUFFER pq_buffer status = {0};
    read_proc(thread, "status", PQ_KIB, &status);
    const char *line = strstr(pq_buffer_text(&status), "\nTgid:");
    return line ? (pid_t)strtol(line + strlen("\nTgid:"), NULL, 10) : 0;
}

void pq_caller_arguments(pid_t thread, size_t most, pq_buffer *out)
{
    read_proc(thread, "cmdline", most, out);
}

static bool read_mask(const char *line, const char *label, uint64_t *mask)
{
    if (strncmp(line, label, strlen(label)) != 0)
        return false;
    *mask = strtoull(line + strlen(label), NULL, 16);
    return true;
}

bool pq_caller_is_ending(pid_t thread)
{
    FILE *file = open_proc(thread, "status");
    if (!file)
        return true;
    uint64_t own = 0, shared = 0, blocked = 0;
    int found = 0;
    for (char line[256]; fgets(line, sizeof line, file);)
        found += read_mask(line, "SigPnd:", &own) + read_mask(line, "ShdPnd:", &shared) +
                 read_mask(line, "SigBlk:", &blocked);
    fclose(file);
    return found < 3 || ((own | shared) & ~blocked & ENDING);
}
