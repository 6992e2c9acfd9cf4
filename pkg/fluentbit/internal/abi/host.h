/*
 * Every Fluent Bit internal that Weir relies on. Each struct is a part of one of
 * the host's, and is the same from 3.2.3 to 5.1. layout.go checks them at the
 * start, and finds the parts whose place varies.
 */
#ifndef WEIR_HOST_H
#define WEIR_HOST_H

#include <pthread.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#include "plugin.h"

/* Only pointers to these are used. */
typedef struct { char opaque; } weir_config; /* struct flb_config */
typedef struct { char opaque; } weir_output; /* struct flb_output_instance */
typedef struct weir_cmt weir_cmt;       /* struct cmt */
typedef struct weir_metric weir_metric; /* struct cmt_counter or struct cmt_gauge */

/* struct mk_list, in monkey's mk_list.h: a link of a circular list with a head of its own. */
typedef struct weir_link {
    struct weir_link *prev, *next;
} weir_link;

/* struct flb_kv, in flb_kv.h: one option. */
typedef struct {
    char *key, *value;
    weir_link link;
} weir_property;

/* struct flb_processor_unit, in flb_processor.h: a filter's place under processors:. */
typedef struct {
    int event_type, unit_type;
    char *name;
    size_t stage;
    void *instance;
    void *condition; /* only from 4.0 */
} weir_processor_unit;

/* struct flb_processor, in flb_processor.h: the processors of one input or output. */
typedef struct {
    int is_active;
    char *name;
    weir_link logs;
} weir_processors;

/* struct flb_filter_instance, in flb_filter.h. */
typedef struct {
    int event_type, id, log_level, log_suppress_interval;
    char name[32];
    char *alias, *match;
    void *match_regex; /* only with FLB_HAVE_REGEX */
    weir_processor_unit *unit; /* NULL under filters: */
    uintptr_t context;
    void *data;
    weir_filter_plugin *plugin;
    weir_link properties;
    void *config_map;
    weir_link link; /* in the pipeline's list of filters */
    weir_cmt *cmt;
} weir_filter;

/* struct flb_input_plugin, in flb_input.h. */
typedef struct {
    int type;
    void *proxy;
    int flags;
    const char *name, *description;
    void *config_map;
    int (*init)(void *input, void *config, void *data);
    void *pre_run, *collect, *notification, *flush_buf, *flush_end;
    void (*pause)(uintptr_t context, void *config);
    void (*resume)(uintptr_t context, void *config);
    void *later_fields[32]; /* these vary, and are all NULL for us */
} weir_input_plugin;

/* struct flb_input_instance, in flb_input.h. */
typedef struct {
    struct { /* struct mk_event, in monkey's mk_event.h */
        int fd, type;
        uint32_t mask;
        uint8_t status;
        void *data, *handler;
        weir_link link, priority_link;
        char priority;
    } event;
    void *processor;
    int flags, id;
    void *chunk_trace;                /* only with FLB_HAVE_CHUNK_TRACE */
    pthread_mutex_t chunk_trace_lock; /* likewise */
    int log_level, log_suppress_interval, channel[2], runs_in_coroutine;
    char name[32];
    char *alias;
    int test_mode;
    uintptr_t context;
    int events[2];
    weir_input_plugin *plugin;
    char *tag;
} weir_input;

/* Weir's own. It hangs from a private input, so that the plugins, each with a Go runtime of its own, see each other. */
typedef struct {
    weir_filter *filter;
    weir_input *owner;     /* of a processor */
    weir_input *principal; /* the input for which it is appending */
    uint32_t state;
} weir_peer;

/* The fields of struct flb_input_instance around mem_buf_limit. */
typedef struct {
    void *storage;
    int storage_type;
    size_t mem_chunks_size, mp_total_buf_size, mem_buf_limit;
    int mem_buf_status, storage_buf_status;
    weir_peer *peer; /* data, which a private input has no other use for */
    void *config_map;
    weir_link link, routes_direct, routes, properties, collectors, chunks, chunks_up, chunks_down, tasks;
} weir_input_buffer;

/* struct flb_task, in flb_task.h: a chunk that the outputs have. */
typedef struct {
    int id;
    uint64_t reference;
    uint8_t status;
    int users; /* the outputs that are working on it */
    void *event_chunk, *chunk;
    int records;
    weir_link routes, retries, link;
    void *later_fields[16];
} weir_task;

/* struct flb_task_retry, in flb_task.h. */
typedef struct {
    int attempts;
    weir_output *output;
    weir_task *task;
    weir_link link;
} weir_retry;

/* The start of struct cio_chunk, in chunkio's cio_chunk.h. */
typedef struct {
    int locked;
    char *name;
} weir_stored_chunk;

/* The start of struct flb_input_chunk, in flb_input_chunk.h. Its link comes later, at a place that varies. */
typedef struct {
    int event_type;
    bool counted;
    int busy, backlog, processed, records, added_records;
    weir_stored_chunk *stored;
    int64_t stream_offset;
    uintptr_t self, write; /* mp_pck */
    weir_input *input;
    weir_task *task;
} weir_chunk;

/* The start of struct flb_hash_table, in flb_hash_table.h. */
typedef struct {
    int numbers[5];
    size_t size;
} weir_hash_table;

/* struct cio_stats, in chunkio's cio_stats.h. */
typedef struct {
    int streams, chunks, in_memory, on_disk, up, down;
} weir_storage_counts;

/* The start of struct cmt_counter, in cmetrics's cmt_counter.h. */
typedef struct {
    char *space, *subsystem, *name;
} weir_counter;

/* The fields of struct flb_output_instance that follow its link. */
typedef struct {
    weir_link link;
    weir_cmt *cmt;
    weir_counter *records, *bytes, *errors, *retries, *failed_retries, *dropped;
} weir_output_counters;

/* The fields of struct flb_output_instance that end with storage.total_limit_size. */
typedef struct {
    int64_t used, backlog, limit;
} weir_output_storage;

/* Match and Match_Regex, in struct flb_output_instance. */
typedef struct {
    char *pattern;
    void *regex;
} weir_match;

/* The end of struct flb_input_collector, in flb_input.h. */
typedef struct {
    int (*collect)(weir_input *, weir_config *, uintptr_t context);
    weir_input *input;
    weir_link link;
} weir_collector;

static inline void weir_collect(weir_collector *c, weir_config *config) { c->collect(c->input, config, c->input->context); }

/* struct flb_route and struct flb_router_path, in flb_router.h, from 4.2. */
typedef struct {
    char *name;
    uint32_t signals;
    void *condition;
    int per_record_routing;
} weir_route;

typedef struct {
    weir_output *output;
    weir_route *route;
    weir_link link;
} weir_route_path;

/* struct flb_service_config, in flb_config.h: where struct flb_config keeps a [SERVICE] option. */
typedef struct {
    char *key;
    int kind;
    size_t offset;
} weir_service_option;

/* The fields of struct flb_config that lie just before the options Flush and storage.path. */
typedef struct {
    int is_shutting_down, is_running;
    double flush;
} weir_engine_state;

typedef struct {
    void *cio;
    char *path;
} weir_storage_state;

/* The fields of struct flb_config from the option Hot_Reload.Ensure_Thread_Safety on. */
typedef struct {
    int waits_for_outputs;
    unsigned reloads;
    int is_reloading;
} weir_reload_state;

/* struct flb_lib_ctx, in flb_lib.h: the host's public handle on a pipeline. */
typedef struct {
    int status;
    void *event_loop, *event_channel;
    weir_config *config;
} weir_pipeline;

/* struct flbgo_output_plugin, in proxy/go/go.h: what FLBPluginInit is given. */
typedef struct {
    void *name, *api;
    weir_output *output;
} weir_go_output;

/* The host's functions, under their own names. */
#define WEIR_HOST_FUNCTIONS(F) \
    F(void, flb_log_print, (int level, const char *file, int line, const char *format, ...)) \
    F(weir_pipeline *, flb_context_get, (void)) \
    F(int, flb_engine_flush, (weir_config *, weir_input_plugin *only)) \
    F(void *, flb_engine_evl_get, (void)) \
    F(void, flb_engine_evl_set, (void *event_loop)) \
    F(int, flb_router_match, (const char *tag, int length, const char *match, void *regex)) \
    F(weir_filter *, flb_filter_new, (weir_config *, const char *plugin, void *data)) \
    F(void, flb_filter_instance_destroy, (weir_filter *)) \
    F(void, flb_filter_set_context, (weir_filter *, uintptr_t)) \
    F(const char *, flb_filter_name, (weir_filter *)) \
    F(int, flb_processor_run, (void *, size_t stage, int type, void *tag, size_t, void *chunk, size_t, void **out, size_t *)) \
    F(weir_input *, flb_input_new, (weir_config *, const char *plugin, void *data, int public_only)) \
    F(void, flb_input_instance_destroy, (weir_input *)) \
    F(weir_input *, flb_input_get_instance, (weir_config *, int id)) \
    F(const char *, flb_input_name, (weir_input *)) \
    F(void, flb_input_set_context, (weir_input *, uintptr_t)) \
    F(int, flb_input_set_property, (weir_input *, const char *key, const char *value)) \
    F(int, flb_input_instance_init, (weir_input *, weir_config *)) \
    F(int, flb_storage_input_create, (void *cio, weir_input *)) \
    F(int, flb_input_set_collector_event, (weir_input *, void *callback, int fd, weir_config *)) \
    F(int, flb_input_collector_pause, (int collector, weir_input *)) \
    F(int, flb_input_log_append_skip_processor_stages, (weir_input *, size_t stage, void *tag, size_t, void *chunk, size_t)) \
    F(int, flb_input_chunk_append_raw, (weir_input *, int type, size_t records, void *tag, size_t, void *chunk, size_t)) \
    F(weir_chunk *, flb_hash_table_get_ptr, (weir_hash_table *, void *key, int length)) \
    F(long, cio_chunk_get_content_size, (weir_stored_chunk *)) \
    F(int, cio_chunk_lock, (weir_stored_chunk *)) \
    F(void, cio_stats_get, (void *cio, weir_storage_counts *)) \
    F(void, flb_task_destroy, (weir_task *, int with_chunk)) \
    F(int, cmt_counter_get_val, (weir_counter *, int labels, char **, double *)) \
    F(size_t, flb_input_chunk_total_size, (weir_input *)) \
    F(size_t, flb_input_chunk_set_limits, (weir_input *)) \
    F(void, flb_input_chunk_ring_buffer_collector, (weir_config *, void *unused)) \
    F(int, flb_mp_count, (void *chunk, size_t)) \
    F(int, flb_input_pause, (weir_input *)) \
    F(int, flb_input_resume, (weir_input *)) \
    F(weir_output *, flb_output_new, (weir_config *, const char *plugin, void *data, int public_only)) \
    F(int, flb_output_instance_destroy, (weir_output *)) \
    F(weir_output *, flb_output_get_instance, (weir_config *, int id)) \
    F(const char *, flb_output_name, (weir_output *)) \
    F(int, flb_output_enable_multi_threading, (weir_output *, weir_config *)) \
    F(int, flb_output_set_property, (weir_output *, const char *key, const char *value)) \
    F(int, flb_metrics_fluentbit_add, (weir_config *, weir_cmt *)) \
    F(weir_cmt *, cmt_create, (void)) \
    F(void, cmt_destroy, (weir_cmt *)) \
    F(char *, cmt_encode_text_create, (weir_cmt *)) \
    F(void, cmt_encode_text_destroy, (char *)) \
    F(weir_metric *, cmt_counter_create, (weir_cmt *, char *, char *, char *, char *, int, char **)) \
    F(weir_metric *, cmt_gauge_create, (weir_cmt *, char *, char *, char *, char *, int, char **)) \
    F(int, cmt_counter_set, (weir_metric *, uint64_t time, double value, int labels, char **)) \
    F(int, cmt_gauge_set, (weir_metric *, uint64_t time, double value, int labels, char **))

/* Only newer hosts have these. The first two are from 4.2, and the others are from 5.0.5. */
#define WEIR_NEWER_FUNCTIONS(F) \
    F(void, flb_supervisor_child_update_grace, (int grace, int for_inputs)) \
    F(int, flb_router_apply_config, (weir_config *)) \
    F(int, flb_input_chunk_append_raw_local, (weir_input *, int type, size_t records, void *tag, size_t, void *chunk, size_t)) \
    F(int, flb_input_log_append_processed, (weir_input *, size_t records, void *tag, size_t, void *chunk, size_t))

/* They are weak, so that the object loads anywhere and a missing one is a message. */
#define WEIR_DECLARE(result, name, parameters) result name parameters __attribute__((weak));
WEIR_HOST_FUNCTIONS(WEIR_DECLARE)
WEIR_NEWER_FUNCTIONS(WEIR_DECLARE)

#define WEIR_DETECT(result, name, parameters) static inline int weir_has_##name(void) { return name != NULL; }
WEIR_NEWER_FUNCTIONS(WEIR_DETECT)

static inline double weir_count(weir_counter *counter, weir_output *output) {
    char *name = (char *)flb_output_name(output);
    double value;
    return cmt_counter_get_val(counter, 1, &name, &value) == 0 ? value : 0;
}

/* Defined in host.c. */
const char *weir_missing_symbol(void);
weir_service_option *weir_service_options(void);
void weir_log(int level, const char *line);
extern weir_input_plugin weir_private_input;
extern void *const weir_tick_callback;

#endif
