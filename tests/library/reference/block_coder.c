/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The HT cleanup pass, a bit at a time (T.814, clause 7). */
#include "tests/library/reference/reference.h"

/* Writes bytes; `used` bits of `byte` are taken, out of `room`. */
struct packer {
    GByteArray *bytes;
    guint8 byte, last;
    int used, room;
};

struct coder {
    const guint32 *codes;
    const gint32 *samples;
    int width, height;
    struct packer magsgn, mel, vlc;
    int mel_state, mel_run;
};

static void emit(struct packer *packer) {
    g_byte_array_append(packer->bytes, &packer->byte, 1);
    *packer = (struct packer){packer->bytes, 0, packer->byte, 0, packer->byte == 0xFF ? 7 : 8};
}

static void put_magsgn(struct packer *packer, guint32 bits, int count) {
    for (int i = 0; i < count; i++) {
        packer->byte |= (bits >> i & 1) << packer->used++;
        if (packer->used == packer->room)
            emit(packer);
    }
}

static void put_mel(struct packer *packer, guint32 bits, int count) {
    while (count--) {
        packer->byte |= (bits >> count & 1) << (packer->room - ++packer->used);
        if (packer->used == packer->room)
            emit(packer);
    }
}

static void put_vlc(struct packer *packer, guint32 bits, int count) {
    for (int i = 0; i < count; i++) {
        if (packer->used == 7 && packer->byte == 0x7F && packer->last > 0x8F)
            emit(packer);
        packer->byte |= (bits >> i & 1) << packer->used++;
        if (packer->used == 8)
            emit(packer);
    }
}

static void mel_symbol(struct coder *coder, gboolean hit) {
    static const int exponents[] = {0, 0, 0, 1, 1, 1, 2, 2, 2, 3, 3, 4, 5};
    const int exponent = exponents[coder->mel_state];
    if (hit) {
        put_mel(&coder->mel, coder->mel_run, 1 + exponent);
        coder->mel_state = MAX(coder->mel_state - 1, 0);
        coder->mel_run = 0;
    } else if (++coder->mel_run == 1 << exponent) {
        put_mel(&coder->mel, 1, 1);
        coder->mel_state = MIN(coder->mel_state + 1, 12);
        coder->mel_run = 0;
    }
}

static gint32 sample_at(const struct coder *coder, int x, int y) {
    return x >= 0 && x < coder->width && y >= 0 && y < coder->height
               ? coder->samples[y * coder->width + x]
               : 0;
}

static int exponent_at(const struct coder *coder, int x, int y) {
    const gint32 sample = sample_at(coder, x, y);
    return sample ? (int)g_bit_storage(2 * ABS(sample) - 1) : 0;
}

static int context_at(const struct coder *c, int x, int y) {
    if (y == 0)
        return (sample_at(c, x - 2, 0) || sample_at(c, x - 2, 1)) + 2 * !!sample_at(c, x - 1, 0) +
               4 * !!sample_at(c, x - 1, 1);
    return (sample_at(c, x - 1, y - 1) || sample_at(c, x, y - 1)) +
           2 * (sample_at(c, x - 1, y) || sample_at(c, x - 1, y + 1)) +
           4 * (sample_at(c, x + 1, y - 1) || sample_at(c, x + 2, y - 1));
}

/* Gives the quad's u. */
static int code_quad(struct coder *coder, int x, int y) {
    int rho = 0, significant = 0, largest = 0, above = 0, at_bound = 0;
    for (int n = 0; n < 4; n++) {
        const int exponent = exponent_at(coder, x + n / 2, y + n % 2),
                  over = exponent_at(coder, x - 1 + n, y - 1);
        rho |= (exponent > 0) << n;
        significant += exponent > 0;
        largest = MAX(largest, exponent);
        above = MAX(above, over);
    }
    const int kappa = significant > 1 ? MAX(1, above - 1) : 1, bound = MAX(kappa, largest);
    for (int n = 0; n < 4 && bound > kappa; n++)
        at_bound |= (exponent_at(coder, x + n / 2, y + n % 2) == bound) << n;

    const int context = context_at(coder, x, y);
    const guint32 entry = coder->codes[(y > 0) << 11 | context << 8 | rho << 4 | at_bound];
    if (context == 0)
        mel_symbol(coder, rho != 0);
    put_vlc(&coder->vlc, entry >> 16 & 0x7F, entry & 7);
    for (int n = 0; n < 4; n++) {
        const gint32 sample = sample_at(coder, x + n / 2, y + n % 2);
        if (sample)
            put_magsgn(&coder->magsgn, 2 * (ABS(sample) - 1) + (sample < 0),
                       bound - (entry >> (8 * n + 7) & 1));
    }
    return bound - kappa;
}

static void put_u_prefix(struct coder *coder, int u) {
    static const int prefixes[] = {0, 1, 2, 4, 4};
    put_vlc(&coder->vlc, u <= 4 ? prefixes[u] : 0, MIN(u, 3));
}

static void put_u_suffix(struct coder *coder, int u) {
    if (u > 2)
        put_vlc(&coder->vlc, u <= 4 ? u - 3 : u - 5, u <= 4 ? 1 : 5);
}

static void code_pair(struct coder *coder, int x, int y) {
    int first = code_quad(coder, x, y),
        second = x + 2 < coder->width ? code_quad(coder, x + 2, y) : 0;
    const gboolean both = y == 0 && first && second, both_large = both && first > 2 && second > 2;
    if (both)
        mel_symbol(coder, both_large);
    first -= 2 * both_large;
    second -= 2 * both_large;
    put_u_prefix(coder, first);
    if (both && !both_large && first > 2)
        put_vlc(&coder->vlc, second - 1, 1);
    else
        put_u_prefix(coder, second);
    put_u_suffix(coder, first);
    put_u_suffix(coder, second);
}

static void end_mel_and_vlc(struct coder *coder) {
    struct packer *mel = &coder->mel, *vlc = &coder->vlc;
    if (coder->mel_run)
        put_mel(mel, 1, 1);
    if (vlc->used)
        emit(&(struct packer){vlc->bytes, vlc->byte, 0, 0, 0});
    guint8 *vlc_last = &vlc->bytes->data[vlc->bytes->len - 1];
    const int mel_mask = 0xFF & 0xFF << (mel->room - mel->used),
              vlc_mask = vlc->used ? (1 << vlc->used) - 1 : 0xFF;
    const int fused = mel->byte | *vlc_last;
    if (vlc->bytes->len > 2 && fused != 0xFF && (fused & mel_mask) == mel->byte &&
        (fused & vlc_mask) == *vlc_last)
        *vlc_last = fused;
    else if (mel_mask)
        emit(mel);
}

GByteArray *reference_block(const guint32 *codes, const gint32 *samples, int width, int height) {
    GByteArray *segment = g_byte_array_new();
    g_autoptr(GByteArray) mel = g_byte_array_new();
    g_autoptr(GByteArray) vlc = g_byte_array_new();
    struct coder coder = {
        codes, samples, width, height, {segment, 0, 0, 0, 8}, {mel, 0, 0, 0, 8}, {vlc, 0, 0, 0, 8},
        0,     0};
    gboolean any = FALSE;
    for (int i = 0; i < width * height; i++)
        any |= samples[i] != 0;
    if (!any)
        return segment;

    put_vlc(&coder.vlc, 0xFFF, 12);
    for (int y = 0; y < height; y += 2) {
        for (int x = 0; x < width; x += 4)
            code_pair(&coder, x, y);
    }
    while (coder.magsgn.used)
        put_magsgn(&coder.magsgn, 1, 1);
    if (coder.magsgn.last == 0xFF)
        g_byte_array_set_size(segment, segment->len - 1);
    end_mel_and_vlc(&coder);

    const guint suffix = mel->len + vlc->len;
    vlc->data[0] = suffix >> 4;
    vlc->data[1] = (vlc->data[1] & 0xF0) | (suffix & 15);
    g_byte_array_append(segment, mel->data, mel->len);
    for (guint i = vlc->len; i--;)
        g_byte_array_append(segment, &vlc->data[i], 1);
    return segment;
}
