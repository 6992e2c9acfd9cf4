/* The little that cannot be written in Go. */
#define _GNU_SOURCE
#include <dlfcn.h>
#include <stdio.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "_cgo_export.h"
#include "host.h"

/* weir_service_options returns the host's table of [SERVICE] options, which ends with a NULL key. */
weir_service_option *weir_service_options(void) { return dlsym(RTLD_DEFAULT, "service_configs"); }

/* weir_missing_symbol returns the name of something that the host does not export, or NULL. */
const char *weir_missing_symbol(void)
{
#define WEIR_REQUIRE(result, name, parameters) \
    if (!name)                                 \
        return #name;
    WEIR_HOST_FUNCTIONS(WEIR_REQUIRE)
    return weir_service_options() ? NULL : "service_configs";
}

void weir_log(int level, const char *line)
{
    if (flb_log_print)
        flb_log_print(level, NULL, 0, "%s", line);
    else
        fprintf(stderr, "%s\n", line);
}

/* The host sets an input up only if it has this callback. */
static int init_private_input(void *input, void *config, void *data) { return 0; }

weir_input_plugin weir_private_input = {
    .name = "weir",
    .description = "Carries a Weir filter's results",
    .init = init_private_input,
    .pause = weirPause,
    .resume = weirResume,
};

void *const weir_tick_callback = weirTick;

/*
 * Daemon On forks after the plugins are loaded, and Go's threads do not survive
 * a fork. The child has no terminal either, so this refuses just before it.
 * It is the only fork on the main thread: pipelines run on others.
 */
static void refuse_daemon(void)
{
    if (syscall(SYS_gettid) != getpid())
        return;
    fputs("[error] [weir] Daemon On cannot work with Go plugins; set Daemon Off (and drop -d), "
          "and let systemd or the container keep Fluent Bit running\n",
          stderr);
    _exit(1);
}

__attribute__((constructor)) static void watch_for_daemon(void) { pthread_atfork(refuse_daemon, NULL, NULL); }
