// Counts of what this process holds, on Linux.

#include <dirent.h>

static inline int entries_in(const char *path) {
    DIR *folder = opendir(path);
    int count = 0;
    while (readdir(folder)) count++;
    closedir(folder);
    return count;
}

static inline int threads(void) { return entries_in("/proc/self/task"); }
static inline int descriptors(void) { return entries_in("/proc/self/fd"); }
