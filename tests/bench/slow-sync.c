// Preloaded, it makes each sync take 4 ms more, as on a laptop's disk.
#include <sys/syscall.h>
#include <unistd.h>

int fsync(int file) { return usleep(4000), syscall(SYS_fsync, file); }
int fdatasync(int file) { return usleep(4000), syscall(SYS_fdatasync, file); }
