/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/links/fuzz.h"

static GPtrArray *samples;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    test_init_fuzzer();
    g_log_set_always_fatal(G_LOG_LEVEL_WARNING | G_LOG_LEVEL_CRITICAL);
    gst_object_unref(gst_plugin_load_by_name("cudahtj2k"));
    samples = samples_new();
    return 0;
}

guint32 draw(struct bytes *script, guint32 limit) {
    guint32 value = 0;
    for (guint32 rest = limit - 1; rest; rest >>= 8)
        value = value << 8 | next_byte(script);
    return value % limit;
}

GBytes *draw_sample(struct bytes *script) {
    return samples->pdata[draw(script, samples->len)];
}

GBytes *draw_damage(struct bytes *script, GBytes *bytes, guint32 near) {
    const guint32 size = g_bytes_get_size(bytes);
    if (draw(script, 8) == 7)
        return g_bytes_new_from_bytes(bytes, 0, draw(script, size));
    guint8 *data = g_memdup2(g_bytes_get_data(bytes, NULL), size);
    for (guint changes = 1 + draw(script, 8); changes--;) {
        const guint32 at = draw(script, draw(script, 4) == 3 ? size : MIN(near, size));
        data[at] = draw(script, 256);
    }
    return g_bytes_new_take(data, size);
}

void assert_framed(GBytes *stream) {
    gsize size;
    const guint8 *data = g_bytes_get_data(stream, &size);
    g_assert_cmpuint(size, >, 6);
    g_assert_cmphex(read_32(data), ==, 0xFF4FFF51);
    g_assert_cmphex(read_16(data + size - 2), ==, 0xFFD9);
}

static const guint8 *peek(gpointer data, gint64 offset, guint size) {
    const GByteArray *file = data;
    return offset + size <= file->len ? file->data + offset : NULL;
}

static void suggest(gpointer data, guint probability, GstCaps *caps) {}

void find_type(const char *finder_name, GByteArray *file) {
    g_autoptr(GstPluginFeature) finder =
        gst_registry_lookup_feature(gst_registry_get(), finder_name);
    gst_type_find_factory_call_function(
        GST_TYPE_FIND_FACTORY(finder),
        &(GstTypeFind){.peek = peek, .suggest = suggest, .data = file});
}
