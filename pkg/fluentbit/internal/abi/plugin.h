/* What a plugin's main package needs in order to be loaded as a filter. */
#ifndef WEIR_PLUGIN_H
#define WEIR_PLUGIN_H

/* struct flb_filter_plugin, in Fluent Bit's flb_filter.h. */
typedef struct {
    int event_type, flags;
    const char *name, *description;
    void *config_map; /* none, so that Weir checks the options itself */
    void *pre_run, *init, *filter, *exit;
    void *later_fields[16]; /* the host copies the struct by its own size */
} weir_filter_plugin;

#define WEIR_LOGS 1 /* FLB_FILTER_LOGS */

/* One Weir filter knows another by the start of its description. */
#define WEIR_DESCRIPTION "See: weir help "

/*
 * Fluent Bit loads flb-filter_NAME.so by its symbol filter_NAME_plugin.
 * The callbacks are exported by callbacks.go.
 */
#define WEIR_FILTER(NAME)                                                               \
    void weirCheck(), weirInit(), weirFilter(), weirExit();                             \
    weir_filter_plugin filter_##NAME##_plugin = {                                       \
        .event_type = WEIR_LOGS, .name = #NAME, .description = WEIR_DESCRIPTION #NAME,  \
        .pre_run = weirCheck, .init = weirInit, .filter = weirFilter, .exit = weirExit, \
    };

#endif
