#include "fuse/caller.h"

#include <inttypes.h>
#include <signal.h>
#include <stdio.h>

#include "base/memory.h"

enum { NAME_BYTES = 15 }; /* the kernel keeps no more of a program's name */

#define BIT(signal) ((uint64_t)1 << ((signal)-1))
#define ENDING (BIT(SIGKILL) | BIT(SIGINT) | BIT(SIGTERM) | BIT(SIGHUP) | BIT(SIGQUIT))

static FILE *open_proc(pid_t thread, const char *name)
{
    PQ_AUTO_FREE char *path = pq_format("/proc/%d/%s", (int)thread, name);
    return fopen(path, "re");
}

bool pq_caller_is_named(pid_t thread, const char *names)
{
    FILE *file = open_proc(thread, "comm");
    if (!file)
        return false;
    uint8_t line[NAME_BYTES + 1];
    size_t size = fread(line, 1, sizeof line, file);
    fclose(file);
    if (size < 2)
        return false;

    pq_bytes own = {line, size - 1};
    while (*names) {
        size_t length = strcspn(names, ":");
        if (pq_bytes_equal(own, (pq_bytes){(const uint8_t *)names, PQ_MIN(length, NAME_BYTES)}))
            return true;
        names += length + (names[length] == ':');
    }
    return false;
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
