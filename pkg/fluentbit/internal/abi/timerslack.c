/*
 * While a filter works, Go's monitor thread wakes every 20 microseconds, which can cost a third as
 * much as the work. Threads inherit how late the kernel may wake them, so Go's are started with more
 * slack, and the host's thread then gets its own back. No timer in Weir is finer than this.
 *
 * Go starts its first thread from a constructor without a priority, which is linked before this file.
 */
#include <sys/prctl.h>

enum { slack_ns = 2000000 };

static int host_slack_ns;

__attribute__((constructor(101))) static void widen_timer_slack(void)
{
    host_slack_ns = prctl(PR_GET_TIMERSLACK, 0, 0, 0, 0);
    if (host_slack_ns > 0 && host_slack_ns < slack_ns)
        prctl(PR_SET_TIMERSLACK, (unsigned long)slack_ns, 0, 0, 0);
}

__attribute__((constructor)) static void restore_timer_slack(void)
{
    if (host_slack_ns > 0)
        prctl(PR_SET_TIMERSLACK, (unsigned long)host_slack_ns, 0, 0, 0);
}
