/* Preloaded into the server by test_commits.py, to make one of its file operations go wrong.
 *
 * The file that SKEP_FAULT_PLAN names holds two native ints: what to do, and how many calls to let pass first. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <signal.h>
#include <stdatomic.h>
#include <stdlib.h>
#include <sys/mman.h>
#include <sys/types.h>

enum { NOTHING, FAIL_ONCE, FAIL_FROM_THEN_ON, KILL };

static struct {
    atomic_int fault, countdown;
} *plan;

__attribute__((constructor)) static void map_plan(void) {
    int file = open(getenv("SKEP_FAULT_PLAN"), O_RDWR | O_CLOEXEC);
    plan = mmap(NULL, sizeof *plan, PROT_READ | PROT_WRITE, MAP_SHARED, file, 0);
}

static int fails(void) {
    int fault = plan->fault;
    if (fault == NOTHING) return 0;
    int left = plan->countdown--;
    if (left > 0 || (left < 0 && fault == FAIL_ONCE)) return 0;
    if (fault == KILL) raise(SIGKILL);
    errno = ENOSPC;
    return 1;
}

#define REAL(name) ((typeof(&name))dlsym(RTLD_NEXT, #name))

int mkdir(const char *path, mode_t mode) { return fails() ? -1 : REAL(mkdir)(path, mode); }
int rename(const char *from, const char *to) { return fails() ? -1 : REAL(rename)(from, to); }
int fsync(int file) { return fails() ? -1 : REAL(fsync)(file); }
int fdatasync(int file) { return fails() ? -1 : REAL(fdatasync)(file); }
