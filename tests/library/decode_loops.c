/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A processor without AVX-512 or AVX2 runs other builds of the decoder's loops. Here a script is
 * run with those by hand, and must give the samples that the CPU back end gives. */
#include "common/base/instruction_sets.h"
#include "common/decode/cpu/ht_block.h"
#include "common/decode/cpu/inverse_wavelet.h"
#include "common/decode/cpu/pack_rows.h"
#include "common/decode/quad_table_builder.h"
#include "common/decode/script_pictures.h"
#include "common/decode/script_placing.h"
#include "common/decode/script_reading.h"
#include "tests/support/decode.h"

static struct quad_tables tables;

struct loops {
    decode_block_fn *decode_block;
    undo_level_fn *undo_level;
    pack_strips_fn *pack_strips;
};

static void undo_levels(const struct loops *loops, const struct script *script) {
    for (guint number = MOST_SWEEPS; number--;) {
        const struct sweep *sweep = &script->sweeps[number];
        const struct level_task *tasks = script->levels.at + sweep->first_task;
        for (guint strip = 0; strip < sweep->strip_count; strip++) {
            const guint task =
                task_with_strip(&tasks->first_strip, sizeof *tasks, sweep->task_count, strip);
            loops->undo_level(&tasks[task], sweep_kind_of(number), strip);
        }
    }
}

/* It takes few strips at a time, so that most runs of them start in the middle of a row. */
static void pack(const struct loops *loops, const struct script *script) {
    const struct pack_task *tasks = script->packs.at;
    for (guint strip = 0; strip < script->pack_strips;) {
        const guint task =
            task_with_strip(&tasks->first_strip, sizeof *tasks, script->packs.count, strip);
        strip += loops->pack_strips(&tasks[task], script->palettes.at, strip, 7);
    }
}

/* Gives the number of blocks that were damaged. */
static guint decode_with(const struct loops *loops, htj2k_picture picture) {
    struct decode_options options;
    options_read(NULL, &decode_option_table, &options);
    struct script script = {.style = {.strip_width = CPU_LEVEL_STRIP_WIDTH,
                                      .tallest_strip = CPU_LEVEL_STRIP_HEIGHT,
                                      .shortest_strip = CPU_LEVEL_STRIP_HEIGHT},
                            .options = &options};
    g_assert_true(script_take_pictures(&script, &picture, 1, NULL));
    script_read_picture(&script, 0, (uintptr_t)picture.data);
    g_assert_nonnull(script.pictures.at[0].plan);
    guint8 *bands = g_aligned_alloc0(script.bands_size + script.spare_size, 1, AREA_ALIGNMENT);
    g_assert_true(
        script_place(&script, (uintptr_t)bands, (uintptr_t)bands + script.bands_size, NULL));
    guint damaged = 0;
    for (gsize i = 0; i < script.blocks.count; i++)
        damaged += !loops->decode_block(&tables, &script.blocks.at[i], bands);
    undo_levels(loops, &script);
    pack(loops, &script);
    g_aligned_free(bands);
    script_free(&script);
    return damaged;
}

static guint decode_into_image(const struct loops *loops, GBytes *stream, Image *image) {
    htj2k_component_plane planes[4];
    for (int c = 0; c < image->components; c++)
        planes[c] = (htj2k_component_plane){image->at[c].samples,
                                            (ptrdiff_t)sizeof(gint32) * image->at[c].width};
    htj2k_picture picture = HTJ2K_PICTURE_INIT;
    picture.data = g_bytes_get_data(stream, &picture.size);
    picture.component_planes = planes;
    picture.component_plane_count = image->components;
    return decode_with(loops, picture);
}

/* Every other code-stream has some bytes near its end changed. */
static GBytes *stream_for(htj2k_device *cpu, const struct random_case *drawn, guint32 seed) {
    g_autofree char *options = g_strconcat(drawn->options, " block-coder=ht", NULL);
    GByteArray *bytes = g_bytes_unref_to_array(encode(cpu, drawn->picture, options));
    for (guint i = 0; seed % 2 && bytes->len > 2000 && i < 8; i++)
        bytes->data[bytes->len - 3 - 31 * i] ^= 1 << i;
    return g_byte_array_free_to_bytes(bytes);
}

static void test_loops(gconstpointer loops) {
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(htj2k_decoder) decoder = decoder_open(cpu, "");
    guint damaged = 0;
    for (guint32 seed = 0; seed < case_count(120); seed++) {
        struct random_case drawn = random_case_new(seed + 300000, seed % 40 ? 200 : 1200);
        g_test_message("%u: %s", seed, drawn.options);
        g_autoptr(GBytes) stream = stream_for(cpu, &drawn, seed);
        htj2k_status status;
        g_autoptr(Image) expected = decode_components(decoder, stream, 0, &status);
        if (expected) {
            g_autoptr(Image) image = g_new0(Image, 1);
            for (const struct image_component *like = expected->at;
                 like < expected->at + expected->components; like++)
                image_add(image, like->width, like->height, like->depth, like->sub_x, like->sub_y);
            damaged += decode_into_image(loops, stream, image);
            assert_near(image, expected, 0);
        }
        random_case_clear(&drawn);
    }
    g_assert_cmpuint(damaged, >, 0);
}

/* The rows are long enough for every format's layout to repeat several times. */
static void test_formats(gconstpointer loops) {
    g_autoptr(htj2k_device) cpu = device_open("backend=cpu");
    g_autoptr(GRand) random = g_rand_new_with_seed(1);
    for (gsize i = 0; known_format_at(i); i++) {
        const char *format = known_format_at(i);
        g_test_message("%s", format);
        g_autoptr(Picture) source = picture_new(format, 1201 + (int)i, 35, CONTENT_NOISE, random);
        g_autoptr(GBytes) stream = encode(cpu, source, "");
        g_autoptr(Picture) room = room_for(stream, format, 0);
        g_assert_cmpuint(decode_with(loops, picture_for(stream, room)), ==, 0);
        g_autoptr(Image) decoded = image_of(room);
        g_autoptr(Image) expected = image_of(source);
        assert_near(decoded, expected, 0);
    }
}

int main(int argc, char **argv) {
    test_init(&argc, &argv);
    quad_tables_build(&tables);
    static const struct loops baseline = {decode_ht_block_baseline, undo_level_baseline,
                                          pack_strips_baseline};
    g_test_add_data_func("/decode-loops/baseline", &baseline, test_loops);
    g_test_add_data_func("/decode-loops/formats/baseline", &baseline, test_formats);
#ifdef __x86_64__
    static const struct loops avx2 = {decode_ht_block_avx2, undo_level_avx2, pack_strips_avx2};
    if (cpu_has_avx512())
        g_test_add_data_func("/decode-loops/avx2", &avx2, test_loops);
    if (cpu_has_avx2())
        g_test_add_data_func("/decode-loops/formats/avx2", &avx2, test_formats);
    static const struct loops avx512 = {decode_ht_block_avx512, undo_level_avx512,
                                        pack_strips_avx512};
    if (cpu_has_avx512())
        g_test_add_data_func("/decode-loops/formats/avx512", &avx512, test_formats);
#endif
    return g_test_run();
}
