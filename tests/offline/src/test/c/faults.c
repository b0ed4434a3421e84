// Preloaded into the dredge command by the tests. It counts the calls that change files, and at the
// one that FAULT_AT names it does what FAULT says: "kill", "interrupt", "pause", or "full" for a
// disk that stays full. The count goes to the file FAULT_COUNT at the end.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdbool.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static atomic_long calls;

static bool is_disk_full(void) {
    long call = ++calls, at = atol(getenv("FAULT_AT"));
    const char *fault = getenv("FAULT");
    if (call == at && strcmp(fault, "kill") == 0) {
        kill(getpid(), SIGKILL);
    }
    if (call == at && strcmp(fault, "interrupt") == 0) {
        kill(getpid(), SIGINT);
    }
    if (call == at && (strcmp(fault, "interrupt") == 0 || strcmp(fault, "pause") == 0)) {
        // In several naps, since the signal may cut one short.
        for (int nap = 0; nap < 15; nap++) {
            usleep(100000);
        }
    }
    return call >= at && strcmp(fault, "full") == 0;
}

#define REAL(name) ((__typeof__(&name))dlsym(RTLD_NEXT, #name))
#define TAKES_SPACE(call) (is_disk_full() ? (errno = ENOSPC, -1) : call)
#define TAKES_NONE(call) (is_disk_full(), call)

ssize_t write(int fd, const void *bytes, size_t length) {
    return fd <= STDERR_FILENO ? REAL(write)(fd, bytes, length)
                               : TAKES_SPACE(REAL(write)(fd, bytes, length));
}

// A crash or a full disk can leave a part of a MANIFEST's record.
ssize_t pwrite64(int fd, const void *bytes, size_t length, off64_t offset) {
    return TAKES_SPACE(REAL(pwrite64)(fd, bytes, length > 40 ? length / 2 : length, offset));
}

int linkat(int from_fd, const char *from, int to_fd, const char *to, int flags) {
    return TAKES_SPACE(REAL(linkat)(from_fd, from, to_fd, to, flags));
}

int fsync(int fd) { return TAKES_NONE(REAL(fsync)(fd)); }

int rename(const char *from, const char *to) { return TAKES_NONE(REAL(rename)(from, to)); }

int unlink(const char *path) { return TAKES_NONE(REAL(unlink)(path)); }

__attribute__((destructor)) static void report(void) {
    FILE *file = fopen(getenv("FAULT_COUNT"), "w");
    if (file != NULL) {
        fprintf(file, "%ld", (long)calls);
        fclose(file);
    }
}
