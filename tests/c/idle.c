// Polling and reading a connected client to which nothing has happened makes no system call.

#include <linux/filter.h>
#include <linux/seccomp.h>
#include <signal.h>
#include <sys/prctl.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "support.h"

static volatile sig_atomic_t system_calls;

static void count(int signal) { system_calls += signal == SIGSYS; }

// From here on, this thread's system calls are counted instead of made, so only the exit code can report.
static void trap_system_calls(void) {
    struct sock_filter filter[] = {
        BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_rt_sigreturn, 2, 0),
        BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, SYS_exit_group, 1, 0),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_TRAP),
        BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
    };
    CHECK(sigaction(SIGSYS, &(struct sigaction){.sa_handler = count}, NULL) == 0);
    CHECK(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0);
    CHECK(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &(struct sock_fprog){COUNT(filter), filter}) == 0);
}

enum { POLL_MADE_SYSTEM_CALLS = 10, THE_TRAP_COUNTS_NOTHING = 11 };

static void frame(tickwire_asobi *client) {
    const double *x;
    size_t count;
    poll_batch(client);
    CHECK(status_of(client).in_world);
    OK(client, tickwire_asobi_column(client, TICKWIRE_STR("x"), &x, &count));
}

int main(int argc, char **argv) {
    tickwire_asobi_config config = sandbox_config(argc, argv);
    config.datagram = true;
    tickwire_asobi *client = play(&config, "idle");
    UNTIL(status_of(client).plane == TICKWIRE_PLANE_ACTIVE, frame(client));
    frame(client);

    trap_system_calls();
    syscall(SYS_getppid);
    if (system_calls != 1) _exit(THE_TRAP_COUNTS_NOTHING);
    // A poll that meets the I/O thread at a keepalive waits for its lock, so one clean run in several will do.
    for (int run = 0; run < 10; run++) {
        system_calls = 0;
        for (int i = 0; i < 10000; i++) frame(client);
        if (system_calls == 0) _exit(EXIT_SUCCESS);
    }
    _exit(POLL_MADE_SYSTEM_CALLS);
}
