/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any option is set to any text. A refusal names the option and changes nothing; options that are
 * taken either open no encoder, with a reason, or code a picture that decodes. */
#include "tests/fuzz/bytes.h"

static htj2k_device *device;
static Picture *picture;
static Image *source;

int LLVMFuzzerInitialize(int *argc, char ***argv) {
    test_init_fuzzer();
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    device = device_open("backend=cpu threads=1");
    picture = picture_new("GRAY8", 9, 7, CONTENT_NOISE, random);
    source = image_of(picture);
    return 0;
}

/* Mixes the input's own bytes with pieces of valid values. */
static char *next_text(struct bytes *bytes, const htj2k_option_info *option) {
    static const char *const pieces[] = {"0", "1", "2", "16", "64",  "x",
                                         ",", "/", "+", ".",  "true"};
    GString *text = g_string_new(NULL);
    for (guint length = next_byte(bytes) % 24 / (next_byte(bytes) % 8 + 1); length--;) {
        const guint byte = next_byte(bytes);
        if (byte < 128)
            g_string_append_c(text, (char)next_byte(bytes));
        else if (option->choices && byte < 224)
            g_string_append(text, next_choice(bytes, option->choices));
        else
            g_string_append(text, pieces[byte % G_N_ELEMENTS(pieces)]);
    }
    return g_string_free(text, FALSE);
}

/* Gives NULL if the options are refused, or ask for more padding than is quick to write. */
static GBytes *try_encode(const htj2k_options *options) {
    htj2k_error error;
    g_autoptr(htj2k_encoder) encoder = htj2k_encoder_open(device, "GRAY8", 9, 7, options, &error);
    if (!encoder)
        assert_clean_refusal(&error);
    if (!encoder || htj2k_encoder_max_size(encoder) >= 1 << 20)
        return NULL;
    return encode_frame(encoder, frame_of(picture));
}

int LLVMFuzzerTestOneInput(const guint8 *data, size_t size) {
    struct bytes bytes = {data, size};
    g_autoptr(htj2k_options) all = options_from("async-depth=1");
    g_autoptr(htj2k_options) taken = options_from("async-depth=1");
    for (int i = 0; i < 16 && bytes.left; i++) {
        const htj2k_option_info *option = next_option(&bytes);
        g_autofree char *text = next_text(&bytes, option);
        htj2k_error error;
        if (htj2k_options_set(all, option->name, text, &error)) {
            g_assert_true(htj2k_options_set(taken, option->name, text, NULL));
            continue;
        }
        assert_clean_refusal(&error);
        ASSERT_CONTAINS(error.message, option->name);
        /* The text is tried as a name too. */
        if (!htj2k_options_set(all, text, "", &error))
            assert_clean_refusal(&error);
        else
            g_assert_true(htj2k_options_set(taken, text, "", NULL));
    }
    g_autoptr(GBytes) stream = try_encode(all);
    g_autoptr(GBytes) expected = try_encode(taken);
    g_assert_cmpint(stream == NULL, ==, expected == NULL);
    if (stream) {
        assert_same_bytes(stream, expected);
        assert_decodes_to(stream, source);
    }
    return 0;
}
