// Preloaded into the server. While a file of the given name is in its folder, the disk fails that way.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <unistd.h>

static int fails(const char *flag, int error) {
    if (access(flag, F_OK) != 0) return 0;
    errno = error;
    return 1;
}

ssize_t pwrite64(int fd, const void *bytes, size_t count, off64_t offset) {
    ssize_t (*real)(int, const void *, size_t, off64_t) = dlsym(RTLD_NEXT, "pwrite64");
    return fails("disk-full", ENOSPC) ? -1 : real(fd, bytes, count, offset);
}

// The data does reach the disk, and only the report is a failure.
int fsync(int fd) {
    int (*real)(int) = dlsym(RTLD_NEXT, "fsync");
    int result = real(fd);
    return fails("sync-lies", EIO) ? -1 : result;
}

int fdatasync(int fd) { return fsync(fd); }
