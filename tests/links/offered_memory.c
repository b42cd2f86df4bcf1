/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The depayloader and the parser put code-streams into the memory that downstream offers. */
#include "tests/links/samples.h"

#define MOST_BLOCKS 64

/* Like the decoder's, this allocator gives memory that does not name it. */
typedef struct {
    GstAllocator parent;
    guint made;
    gint alive;
    gboolean refuses;
} TestAllocator;

typedef GstAllocatorClass TestAllocatorClass;

GType test_allocator_get_type(void);
G_DEFINE_TYPE(TestAllocator, test_allocator, GST_TYPE_ALLOCATOR)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(TestAllocator, gst_object_unref)

static void count_as_freed(gpointer allocator) {
    ((TestAllocator *)allocator)->alive--;
}

static GstMemory *allocate(GstAllocator *allocator, gsize size, GstAllocationParams *params) {
    TestAllocator *self = (TestAllocator *)allocator;
    if (self->refuses)
        return NULL;
    GstMemory *memory = gst_allocator_alloc(NULL, size, params);
    gst_mini_object_set_qdata(GST_MINI_OBJECT(memory), g_quark_from_static_string("test-owner"),
                              self, count_as_freed);
    self->made++;
    self->alive++;
    return memory;
}

static void test_allocator_class_init(TestAllocatorClass *klass) {
    klass->alloc = allocate;
}

static void test_allocator_init(TestAllocator *self) {}

static TestAllocator *allocator_new(void) {
    return gst_object_ref_sink(g_object_new(test_allocator_get_type(), NULL));
}

enum offer { OFFER_POOL_AND_ALLOCATOR, OFFER_POOL, OFFER_ALLOCATOR };

/* The element under test, and what lies on both sides of it. */
struct link {
    Harness *payloader; /* It is NULL where the parser comes first. */
    Harness *tested;
    TestAllocator *allocator;
    enum offer offer;
    guint queries;
};

static GstPadProbeReturn answer(GstPad *pad, GstPadProbeInfo *info, gpointer data) {
    struct link *link = data;
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION)
        return GST_PAD_PROBE_OK;
    link->queries++;
    g_autoptr(GstBufferPool) pool = gst_buffer_pool_new();
    if (link->offer == OFFER_POOL) {
        GstStructure *config = gst_buffer_pool_get_config(pool);
        gst_buffer_pool_config_set_allocator(config, &link->allocator->parent, NULL);
        g_assert_true(gst_buffer_pool_set_config(pool, config));
    } else {
        gst_query_add_allocation_param(query, &link->allocator->parent, NULL);
    }
    if (link->offer != OFFER_ALLOCATOR)
        gst_query_add_allocation_pool(query, pool, 0, 0, 0);
    return GST_PAD_PROBE_HANDLED;
}

static void link_open(struct link *link, const char *elements, enum offer offer) {
    const gboolean rtp = g_str_has_prefix(elements, "rtp");
    *link = (struct link){rtp ? harness_new("rtpj2ksclpay", HT_CAPS, NULL) : NULL,
                          harness_new(elements, rtp ? RTP_CAPS : HT_CAPS, NULL), allocator_new(),
                          offer, 0};
    gst_pad_add_probe(link->tested->pads->sinkpad, GST_PAD_PROBE_TYPE_QUERY_DOWNSTREAM, answer,
                      link, NULL);
}

static void link_close(struct link *link) {
    g_clear_pointer(&link->payloader, harness_free);
    harness_free(link->tested);
    g_assert_cmpint(link->allocator->alive, ==, 0);
    gst_object_unref(link->allocator);
}

static void assert_holds(GstBuffer *buffer, GBytes *stream) {
    g_autoptr(GBytes) bytes = bytes_of(buffer);
    assert_same_bytes(bytes, stream);
}

/* Gives the code-stream as it comes out. */
static GstBuffer *pass(struct link *link, GBytes *stream) {
    g_autoptr(GPtrArray) packets = link->payloader ? packets_of(link->payloader, stream) : NULL;
    for (guint i = 0; packets && i < packets->len; i++)
        harness_push_bytes(link->tested, packets->pdata[i]);
    if (!packets)
        harness_push_bytes(link->tested, stream);
    GstBuffer *buffer = harness_pull(link->tested);
    assert_holds(buffer, stream);
    return buffer;
}

static GstMiniObject *block_of(GstBuffer *buffer) {
    g_assert_cmpuint(gst_buffer_n_memory(buffer), ==, 1);
    GstMemory *memory = gst_buffer_peek_memory(buffer, 0);
    return GST_MINI_OBJECT(memory->parent ? memory->parent : memory);
}

static gboolean is_from(GstBuffer *buffer, const TestAllocator *allocator) {
    return gst_mini_object_get_qdata(block_of(buffer), g_quark_from_static_string("test-owner")) ==
           allocator;
}

static gboolean passes_in_offer(struct link *link, GBytes *stream) {
    g_autoptr(GstBuffer) buffer = pass(link, stream);
    return is_from(buffer, link->allocator);
}

static GBytes *small_stream(guint32 seed) {
    return sample_ht("I422_10LE", 32 + 2 * (int)(seed % 5), 16, seed, "");
}

/* The depayloader has no caps to ask with until it has had one code-stream. */
static void start(struct link *link) {
    g_autoptr(GBytes) stream = small_stream(0);
    gst_buffer_unref(pass(link, stream));
}

static void test_reuse(gconstpointer elements) {
    for (enum offer offer = OFFER_POOL_AND_ALLOCATOR; offer <= OFFER_POOL; offer++) {
        struct link link;
        link_open(&link, elements, offer);
        start(&link);
        for (guint32 seed = 1; seed < 8; seed++) {
            g_autoptr(GBytes) stream = small_stream(seed);
            g_assert_true(passes_in_offer(&link, stream));
        }
        g_assert_cmpuint(link.allocator->made, ==, 1);

        g_autoptr(GBytes) large = sample_ht("I422_10LE", 512, 256, 1, "");
        g_assert_cmpuint(g_bytes_get_size(large), >, 128 << 10);
        g_assert_true(passes_in_offer(&link, large));
        const guint made = link.allocator->made;
        g_assert_true(passes_in_offer(&link, large));
        g_assert_cmpuint(link.allocator->made, ==, made);
        link_close(&link);
    }
}

/* A block is not written while any part of it is downstream, and their number is bounded. */
static void test_held(gconstpointer elements) {
    struct link link;
    link_open(&link, elements, OFFER_POOL_AND_ALLOCATOR);
    start(&link);
    g_autoptr(GPtrArray) streams = bytes_array_new();
    g_autoptr(GPtrArray) held = g_ptr_array_new_with_free_func((GDestroyNotify)gst_buffer_unref);
    for (guint i = 0; i < MOST_BLOCKS + 2; i++) {
        g_autoptr(GBytes) stream = small_stream(i);
        g_autoptr(GstBuffer) buffer = pass(&link, stream);
        g_assert_cmpint(is_from(buffer, link.allocator), ==, i < MOST_BLOCKS);
        const gsize size = g_bytes_get_size(stream) - 1;
        g_ptr_array_add(streams, g_bytes_new_from_bytes(stream, 1, size));
        g_ptr_array_add(held, gst_buffer_copy_region(buffer, GST_BUFFER_COPY_MEMORY, 1, size));
    }
    for (guint i = 0; i < held->len; i++)
        assert_holds(held->pdata[i], streams->pdata[i]);
    g_ptr_array_set_size(held, 0);
    g_autoptr(GBytes) stream = small_stream(0);
    g_assert_true(passes_in_offer(&link, stream));
    g_assert_cmpuint(link.allocator->made, ==, MOST_BLOCKS);
    link_close(&link);
}

static void test_new_offer(gconstpointer elements) {
    struct link link;
    link_open(&link, elements, OFFER_POOL_AND_ALLOCATOR);
    start(&link);
    g_autoptr(GBytes) stream = small_stream(1);
    g_assert_true(passes_in_offer(&link, stream));
    g_autoptr(TestAllocator) former = link.allocator;
    link.allocator = allocator_new();
    gst_harness_push_upstream_event(link.tested->pads, gst_event_new_reconfigure());
    start(&link);
    g_assert_true(passes_in_offer(&link, stream));
    g_assert_cmpint(former->alive, ==, 0);
    link_close(&link);
}

/* A muxer answers only once it has the sound for the frames before, and a demuxer whose thread
 * waits in the parser sends none. */
static void test_asked_once(void) {
    struct link link;
    link_open(&link, "htj2kparse", OFFER_ALLOCATOR);
    start(&link);
    gst_harness_push_upstream_event(link.tested->pads, gst_event_new_reconfigure());
    start(&link);
    g_assert_cmpuint(link.queries, ==, 1);
    link_close(&link);
}

static void test_no_use(gconstpointer elements) {
    g_autoptr(GBytes) stream = small_stream(1);
    for (int refuses = 0; refuses < 2; refuses++) {
        struct link link;
        link_open(&link, elements, refuses ? OFFER_POOL : OFFER_ALLOCATOR);
        link.allocator->refuses = refuses;
        start(&link);
        g_assert_false(passes_in_offer(&link, stream));
        link_close(&link);
    }
}

/* The parser copies only the first code-stream. A later copy would be in the same, idle, block. */
static void test_both(void) {
    struct link link;
    link_open(&link, "rtpj2kscldepay ! htj2kparse", OFFER_POOL_AND_ALLOCATOR);
    g_autoptr(GBytes) stream = small_stream(1);
    gconstpointer blocks[2];
    for (gsize i = 0; i < G_N_ELEMENTS(blocks); i++) {
        g_autoptr(GstBuffer) buffer = pass(&link, stream);
        g_assert_true(is_from(buffer, link.allocator));
        blocks[i] = block_of(buffer);
    }
    g_assert_true(blocks[0] != blocks[1]);
    link_close(&link);
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    g_test_add_data_func("/offer/depayloader/reuse", "rtpj2kscldepay", test_reuse);
    g_test_add_data_func("/offer/depayloader/held", "rtpj2kscldepay", test_held);
    g_test_add_data_func("/offer/depayloader/new-offer", "rtpj2kscldepay", test_new_offer);
    g_test_add_data_func("/offer/depayloader/no-use", "rtpj2kscldepay", test_no_use);
    g_test_add_data_func("/offer/parser/reuse", "htj2kparse", test_reuse);
    g_test_add_data_func("/offer/parser/held", "htj2kparse", test_held);
    g_test_add_data_func("/offer/parser/new-offer", "htj2kparse", test_new_offer);
    g_test_add_data_func("/offer/parser/no-use", "htj2kparse", test_no_use);
    g_test_add_func("/offer/parser/asked-once", test_asked_once);
    g_test_add_func("/offer/both", test_both);
    return g_test_run();
}
