/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* htj2kparse gives back an undamaged stream exactly, in any chunks. From any other it passes only
 * framed pieces of its input, in order and within the limit, and then finds its feet again. */
#include "tests/links/fuzz.h"

#define MOST_PARTS 6
#define LIMIT 20000
/* No marker segment reaches over this many zeros. */
#define GUARD_SIZE 65600

enum part { WHOLE, BOXED, PADDING, DAMAGED, RAW, FILE_START, PARTS };

/* False if it was damage. */
static gboolean add_part(struct bytes *script, GByteArray *input, GPtrArray *sent) {
    static const guint8 zeros[256];
    const enum part part = draw(script, PARTS);
    GBytes *sample = draw_sample(script);
    if (part == FILE_START)
        g_byte_array_append(input,
                            (const guint8 *)"\0\0\0\x0CjP  \r\n\x87\n\0\0\0\x12"
                                            "colr",
                            20);
    if (part == PADDING) {
        g_byte_array_append(input, zeros, draw(script, sizeof zeros));
    } else if (part >= RAW) {
        for (guint count = draw(script, 256); count-- && script->left;)
            g_byte_array_append(input, &(guint8){draw(script, 256)}, 1);
    } else {
        g_autoptr(GBytes) bytes =
            part == DAMAGED ? draw_damage(script, sample, 250) : g_bytes_ref(sample);
        if (part == BOXED)
            bytes = boxed(bytes);
        append_bytes(input, bytes);
        g_ptr_array_add(sent, sample);
    }
    return part < DAMAGED;
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    struct bytes script = {data, size};
    g_autoptr(Harness) harness = harness_new(
        "htj2kparse max-frame-size=" G_STRINGIFY(LIMIT),
        draw(&script, 2) ? HT_CAPS ", interlace-mode=alternate" : "image/x-j2c", "image/x-jpc");
    g_autoptr(GByteArray) input = g_byte_array_new();
    g_autoptr(GPtrArray) sent = g_ptr_array_new();
    const gsize chunk = 37 + draw(&script, 4096);
    GBytes *last = draw_sample(&script);
    gboolean intact = TRUE;
    for (int i = 0; i < MOST_PARTS && script.left; i++)
        intact &= add_part(&script, input, sent);
    harness_push_chunks(harness, input, chunk);

    g_autoptr(GBytes) guard = g_bytes_new_take(g_malloc0(GUARD_SIZE), GUARD_SIZE);
    harness_push_bytes(harness, guard);
    harness_push_bytes(harness, last);
    harness_push_eos(harness);
    append_bytes(input, guard);
    append_bytes(input, last);
    g_ptr_array_add(sent, last);

    g_autoptr(GPtrArray) frames = harness_pull_all(harness);
    const guint8 *at = input->data, *end = at + input->len;
    g_assert_cmpuint(frames->len, >, 0);
    g_assert_true(!intact || frames->len == sent->len);
    for (guint i = 0; i < frames->len; i++) {
        const gsize length = g_bytes_get_size(frames->pdata[i]);
        assert_framed(frames->pdata[i]);
        g_assert_cmpuint(length, <=, LIMIT);
        g_assert_true(!intact || g_bytes_equal(frames->pdata[i], sent->pdata[i]));
        at = memmem(at, end - at, data_at(frames, i), length);
        g_assert_nonnull(at);
        at += length;
    }
    /* With the guard, no frame within the limit reaches from the damage to the last one. */
    assert_same_bytes(frames->pdata[frames->len - 1], last);
    return 0;
}
