/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/bench/chain.h"

#include "tests/bench/costs.h"

#define LIVE_WARM_UP_SECONDS 3

void inputs_clear(struct inputs *inputs) {
    for (int i = 0; i < INPUT_COPIES; i++)
        gst_buffer_unref(inputs->buffers[i]);
    gst_caps_unref(inputs->caps);
    g_clear_pointer(&inputs->context, gst_context_unref);
}

static GstPadProbeReturn note_arrival(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct chain *chain = data;
    const gint64 now = g_get_monotonic_time();
    g_mutex_lock(&chain->lock);
    g_array_append_val(chain->arrivals, now);
    if (chain->arrivals->len == chain->awaited)
        g_cond_signal(&chain->arrived);
    g_mutex_unlock(&chain->lock);
    return GST_PAD_PROBE_OK;
}

void chain_open(struct chain *chain, const struct inputs *inputs, const char *elements) {
    g_autofree char *description =
        g_strdup_printf("appsrc name=source format=time max-bytes=0 ! %s ! "
                        "fakesink name=sink sync=false async=false",
                        elements);
    g_autoptr(GError) error = NULL;
    *chain = (struct chain){.pipeline = gst_parse_launch(description, &error),
                            .inputs = inputs,
                            .arrivals = g_array_new(FALSE, FALSE, sizeof(gint64))};
    g_assert_no_error(error);
    chain->source = gst_bin_get_by_name(GST_BIN(chain->pipeline), "source");
    chain->sink = gst_bin_get_by_name(GST_BIN(chain->pipeline), "sink");
    gst_pad_add_probe(chain->sink->sinkpads->data, GST_PAD_PROBE_TYPE_BUFFER, note_arrival, chain,
                      NULL);
    gst_app_src_set_caps(GST_APP_SRC(chain->source), inputs->caps);
    if (inputs->context)
        gst_element_set_context(chain->pipeline, inputs->context);
    g_assert_cmpint(gst_element_set_state(chain->pipeline, GST_STATE_PLAYING), !=,
                    GST_STATE_CHANGE_FAILURE);
}

void chain_push(struct chain *chain) {
    gst_app_src_push_buffer(GST_APP_SRC(chain->source),
                            gst_buffer_ref(chain->inputs->buffers[chain->pushed++ % INPUT_COPIES]));
}

static void stop_on_error(const struct chain *chain) {
    GstMessage *message = gst_bus_pop_filtered(GST_ELEMENT_BUS(chain->pipeline), GST_MESSAGE_ERROR);
    if (!message)
        return;
    GError *error;
    char *details;
    gst_message_parse_error(message, &error, &details);
    g_error("%s (%s)", error->message, details);
}

gint64 chain_await(struct chain *chain, guint count) {
    const gint64 deadline = g_get_monotonic_time() + PULL_TIMEOUT;
    g_mutex_lock(&chain->lock);
    chain->awaited = count;
    while (chain->arrivals->len < count) {
        g_assert_cmpint(g_get_monotonic_time(), <, deadline);
        if (!g_cond_wait_until(&chain->arrived, &chain->lock,
                               g_get_monotonic_time() + G_TIME_SPAN_SECOND))
            stop_on_error(chain);
    }
    const gint64 time = g_array_index(chain->arrivals, gint64, count - 1);
    g_mutex_unlock(&chain->lock);
    return time;
}

void chain_close(struct chain *chain) {
    gst_element_set_state(chain->pipeline, GST_STATE_NULL);
    gst_object_unref(chain->source);
    gst_object_unref(chain->sink);
    gst_object_unref(chain->pipeline);
    g_array_unref(chain->arrivals);
}

double chain_rate(struct chain *chain, guint warm_up, guint frames) {
    const guint first = chain->pushed + warm_up;
    while (chain->pushed < first + frames)
        chain_push(chain);
    const gint64 end = chain_await(chain, first + frames), start = chain_await(chain, first);
    return 1e6 * frames / (double)(end - start);
}

/* Slots go round the chains, and a round is one frame period. */
static gint64 slot_time(struct live_load load, gint64 start, gint64 slot) {
    return start + slot * G_TIME_SPAN_SECOND / ((gint64)load.rate * load.chains);
}

static int compare_times(gconstpointer a, gconstpointer b) {
    return (*(const gint64 *)a > *(const gint64 *)b) - (*(const gint64 *)a < *(const gint64 *)b);
}

/* A frame's latency runs from when it was due to be pushed. It is late if that passes a frame
 * period. */
void chains_report_live(struct chain *chains, struct live_load load, int seconds) {
    const guint before = chains[0].pushed;
    const int skipped = LIVE_WARM_UP_SECONDS * load.rate * load.chains,
              slots = skipped + seconds * load.rate * load.chains;
    const gint64 start = g_get_monotonic_time();
    double cpu = 0;
    for (int slot = 0; slot < slots; slot++) {
        g_usleep(MAX(slot_time(load, start, slot) - g_get_monotonic_time(), 0));
        if (slot == skipped)
            cpu = cpu_seconds();
        chain_push(&chains[slot % load.chains]);
    }
    cpu = cpu_seconds() - cpu;

    g_autoptr(GArray) latencies = g_array_new(FALSE, FALSE, sizeof(gint64));
    int late = 0;
    for (int slot = skipped; slot < slots; slot++) {
        const gint64 latency =
            chain_await(&chains[slot % load.chains], before + slot / load.chains + 1) -
            slot_time(load, start, slot);
        late += latency > G_TIME_SPAN_SECOND / load.rate;
        g_array_append_val(latencies, latency);
    }
    g_array_sort(latencies, compare_times);
    const gint64 *sorted = (const gint64 *)(void *)latencies->data;
    const gsize count = latencies->len, median = count / 2, high = count * 999 / 1000;
    g_print("\n%d live %s at %d frames/s for %d s: %d of %zu frames late; "
            "latency %.2f ms median, %.2f at 99.9 %%, %.2f at most; %.2f cores\n",
            load.chains, load.what, load.rate, seconds, late, count, (double)sorted[median] / 1e3,
            (double)sorted[high] / 1e3, (double)sorted[count - 1] / 1e3, cpu / seconds);
}
