// Preloaded into a process, this makes Linux behave as the system that ACT_AS names.
#define _GNU_SOURCE
#include <dlfcn.h>
#include <errno.h>
#include <fcntl.h>
#include <poll.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

static int acts_as(const char *name) { return getenv("ACT_AS") && !strcmp(getenv("ACT_AS"), name); }

// "no-locks" is NFS without its lock service. "nfs" is a machine that sees no other's flock, as for a directory on NFS.
int flock(int fd, int operation) {
  if (acts_as("no-locks"))
    return errno = ENOLCK, -1;
  if (acts_as("nfs"))
    return 0;
  return ((int (*)(int, int))dlsym(RTLD_NEXT, "flock"))(fd, operation);
}

int fcntl64(int fd, int command, ...) {
  va_list rest;
  va_start(rest, command);
  void *argument = va_arg(rest, void *);
  va_end(rest);
  if (acts_as("no-locks") && (command == F_SETLK || command == F_SETLKW))
    return errno = ENOLCK, -1;
  return ((int (*)(int, int, ...))dlsym(RTLD_NEXT, "fcntl64"))(fd, command, argument);
}

// "busy" is a machine that is slow to wake a process whose wait has timed out.
int poll(struct pollfd *fds, nfds_t count, int timeout) {
  int ready = ((int (*)(struct pollfd *, nfds_t, int))dlsym(RTLD_NEXT, "poll"))(fds, count, timeout);
  if (acts_as("busy") && ready == 0 && timeout > 0)
    sleep(1);
  return ready;
}

// "macos" takes the dynamic linker's variables away from the system's shell.
__attribute__((constructor)) static void protect_shell(void) {
  if (acts_as("macos") && !strcmp(program_invocation_short_name, "sh"))
    unsetenv("DYLD_LIBRARY_PATH");
}
