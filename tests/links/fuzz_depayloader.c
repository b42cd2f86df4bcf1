/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* After loss, copies and reordering, rtpj2kscldepay passes only frames that were sent. After any
 * damage it passes only framed code-streams within the limit. The next whole frame comes through.
 */
#include "tests/links/fuzz.h"

#define FRAMES 3
#define MOST_MISHAPS 12
#define LIMIT 20000

enum mishap { LOSS, COPY, MOVE, DAMAGE, MISHAPS };

/* False if it changed bytes. */
static gboolean add_mishap(struct bytes *script, GPtrArray *packets) {
    const enum mishap mishap = draw(script, MISHAPS);
    const guint from = draw(script, packets->len), to = draw(script, packets->len);
    g_autoptr(GBytes) packet =
        mishap == COPY ? g_bytes_ref(packets->pdata[from]) : g_ptr_array_steal_index(packets, from);
    if (mishap == DAMAGE && g_bytes_get_size(packet))
        g_ptr_array_insert(packets, (int)from, draw_damage(script, packet, HEADERS_SIZE + 12));
    else if (mishap != LOSS)
        g_ptr_array_insert(packets, (int)to, g_bytes_ref(packet));
    return mishap != DAMAGE;
}

static void deliver(Harness *depayloader, const GPtrArray *packets) {
    for (guint i = 0; i < packets->len; i++)
        harness_push_bytes(depayloader, packets->pdata[i]);
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    struct bytes script = {data, size};
    g_autofree char *element =
        g_strdup_printf("rtpj2ksclpay ssrc=1 timestamp-offset=4294960000 mtu=%u seqnum-offset=%u",
                        200 + draw(&script, 1024), 65535 - draw(&script, 64));
    g_autoptr(Harness) payloader = harness_new(element, HT_CAPS ", colorimetry=bt709", NULL);
    g_autoptr(Harness) depayloader =
        harness_new("rtpj2kscldepay max-frame-size=" G_STRINGIFY(LIMIT), RTP_CAPS, NULL);
    g_autoptr(GPtrArray) sent = g_ptr_array_new(), packets = bytes_array_new();
    for (int i = 0; i < FRAMES; i++) {
        g_ptr_array_add(sent, draw_sample(&script));
        g_ptr_array_extend_and_steal(packets, packets_of(payloader, sent->pdata[i]));
    }
    gboolean intact = TRUE;
    for (guint i = draw(&script, MOST_MISHAPS); i-- && packets->len > 1;)
        intact &= add_mishap(&script, packets);
    deliver(depayloader, packets);

    g_autoptr(GPtrArray) frames = harness_pull_all(depayloader);
    g_assert_cmpuint(harness_counter(depayloader, "frames-complete"), ==, frames->len);
    for (guint i = 0; i < frames->len; i++) {
        assert_framed(frames->pdata[i]);
        g_assert_cmpuint(g_bytes_get_size(frames->pdata[i]), <=, LIMIT);
        g_assert_true(!intact || g_ptr_array_find_with_equal_func(sent, frames->pdata[i],
                                                                  g_bytes_equal, NULL));
    }

    /* Forged numbers can make the old sender's next packets look late, so then a new one sends. */
    g_autoptr(Harness) other =
        intact ? NULL
               : harness_new("rtpj2ksclpay ssrc=2863311530 seqnum-offset=30000 timestamp-offset=0",
                             HT_CAPS, NULL);
    g_autoptr(GPtrArray) next = packets_of(intact ? payloader : other, sent->pdata[0]);
    deliver(depayloader, next);
    harness_expect_bytes(depayloader, sent->pdata[0]);
    return 0;
}
