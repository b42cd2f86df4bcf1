/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* rtpj2ksclpay sends either nothing, with a warning, or the code-stream exactly, in packets that
 * fit and that the depayloader takes. */
#include "tests/links/fuzz.h"

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    struct bytes script = {data, size};
    const guint mtu = 100 + draw(&script, 1500);
    g_autofree char *element = g_strdup_printf("rtpj2ksclpay mtu=%u", mtu);
    g_autoptr(Harness) payloader = harness_new(
        element, draw(&script, 2) ? HT_CAPS ", interlace-mode=alternate" : HT_CAPS, NULL);
    g_autoptr(GBytes) input = draw_damage(&script, draw_sample(&script), 200);
    harness_push_bytes(payloader, input);
    g_autoptr(GPtrArray) packets = harness_pull_all(payloader);
    if (!packets->len) {
        harness_expect_warning(payloader, "no whole code-stream");
        return 0;
    }

    g_autoptr(GBytes) sent = payloads_of(packets);
    g_autoptr(GBytes) start = g_bytes_new_from_bytes(input, 0, g_bytes_get_size(sent));
    assert_framed(sent);
    assert_same_bytes(sent, start);
    g_autoptr(Harness) depayloader = harness_new("rtpj2kscldepay", RTP_CAPS, NULL);
    for (guint i = 0; i < packets->len; i++) {
        g_assert_cmpuint(g_bytes_get_size(packets->pdata[i]), >, HEADERS_SIZE);
        g_assert_cmpuint(g_bytes_get_size(packets->pdata[i]), <=, mtu);
        harness_push_bytes(depayloader, packets->pdata[i]);
    }
    harness_expect_bytes(depayloader, sent);
    return 0;
}
