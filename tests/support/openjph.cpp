/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/peers.h"

#include <algorithm>
#include <cmath>
#include <openjph/ojph_codestream.h>
#include <openjph/ojph_file.h>
#include <openjph/ojph_mem.h>
#include <openjph/ojph_params.h>
#include <openjph/ojph_version.h>
#include <stdexcept>
#include <vector>

static void read_headers(ojph::codestream &codec, ojph::mem_infile &file, GBytes *stream,
                         guint reduce = 0) {
    file.open(static_cast<const ojph::ui8 *>(g_bytes_get_data(stream, nullptr)),
              g_bytes_get_size(stream));
    codec.read_headers(&file);
    codec.restrict_input_resolution(reduce, reduce);
    codec.set_planar(!codec.access_cod().is_using_color_transform());
    codec.create();
}

static void read_stream(GBytes *stream, guint reduce, Image *image) {
    ojph::mem_infile file;
    ojph::codestream codec;
    read_headers(codec, file, stream, reduce);
    const ojph::param_siz siz = codec.access_siz();
    int rows = 0;
    for (ojph::ui32 c = 0; c < siz.get_num_components(); c++) {
        const ojph::point subsampling = siz.get_downsampling(c);
        rows +=
            image_add(image, static_cast<int>(siz.get_recon_width(c)),
                      static_cast<int>(siz.get_recon_height(c)),
                      static_cast<int>(siz.get_bit_depth(c)), subsampling.x > 1, subsampling.y > 1)
                ->height;
    }
    for (size_t next_row[4] = {}; rows > 0; rows--) {
        ojph::ui32 c = 0;
        const ojph::line_buf *line = codec.pull(c);
        const image_component &out = image->at[c];
        std::transform(line->i32, line->i32 + out.width, out.samples + next_row[c]++ * out.width,
                       [&](int sample) { return std::clamp(sample, 0, (1 << out.depth) - 1); });
    }
}

Image *openjph_decode(GBytes *stream) {
    return openjph_decode_reduced(stream, 0);
}

Image *openjph_decode_reduced(GBytes *stream, guint reduce) {
    Image *image = g_new0(Image, 1);
    try {
        read_stream(stream, reduce, image);
        return image;
    } catch (const std::runtime_error &) {
        image_free(image);
        return nullptr;
    }
}

static void read_stacked(GBytes *stream, Image *image, struct stack *stack) {
    ojph::mem_infile file;
    ojph::codestream codec;
    read_headers(codec, file, stream);
    const ojph::param_siz siz = codec.access_siz();
    *stack = {static_cast<int>(siz.get_num_components()), siz.is_signed(0)};
    const int height = static_cast<int>(siz.get_recon_height(0));
    const image_component &out =
        *image_add(image, static_cast<int>(siz.get_recon_width(0)), height * stack->components,
                   static_cast<int>(siz.get_bit_depth(0)), 0, 0);
    const int least = stack->is_signed ? -(1 << (out.depth - 1)) : 0;
    std::vector<size_t> next_row(stack->components);
    for (int row = 0; row < out.height; row++) {
        ojph::ui32 c = 0;
        const ojph::line_buf *line = codec.pull(c);
        std::transform(
            line->i32, line->i32 + out.width,
            out.samples + (size_t{c} * height + next_row[c]++) * out.width,
            [&](int sample) { return std::clamp(sample, least, least + (1 << out.depth) - 1); });
    }
}

Image *openjph_decode_stacked(GBytes *stream, struct stack *stack) {
    Image *image = g_new0(Image, 1);
    try {
        read_stacked(stream, image, stack);
        return image;
    } catch (const std::runtime_error &) {
        image_free(image);
        return nullptr;
    }
}

struct openjph_decoder {
    ojph::codestream codec;
};

OpenjphDecoder *openjph_decoder_open() {
    return new OpenjphDecoder;
}

void openjph_decode_into(OpenjphDecoder *decoder, GBytes *stream, Picture *into) {
    ojph::mem_infile file;
    read_headers(decoder->codec, file, stream);
    int rows = 0;
    for (guint c = 0; c < GST_VIDEO_FRAME_N_COMPONENTS(into); c++)
        rows += GST_VIDEO_FRAME_COMP_HEIGHT(into, c);
    for (ptrdiff_t next_row[4] = {}; rows > 0; rows--) {
        ojph::ui32 c = 0;
        const ojph::line_buf *line = decoder->codec.pull(c);
        guint8 *row = GST_VIDEO_FRAME_COMP_DATA(into, c) +
                      next_row[c]++ * GST_VIDEO_FRAME_COMP_STRIDE(into, c);
        const int most = (1 << GST_VIDEO_FRAME_COMP_DEPTH(into, c)) - 1;
        std::transform(line->i32, line->i32 + GST_VIDEO_FRAME_COMP_WIDTH(into, c),
                       reinterpret_cast<guint16 *>(row),
                       [most](int sample) { return std::clamp(sample, 0, most); });
    }
    decoder->codec.restart();
}

void openjph_decoder_close(OpenjphDecoder *decoder) {
    delete decoder;
}

struct openjph_encoder {
    const Image *image;
    std::vector<guint16> planes[4]; /* A video frame would hold them like this. */
    bool rgb;
    float step;
    ojph::codestream codec;
    ojph::mem_outfile file;
    size_t size;
};

OpenjphEncoder *openjph_open(const Image *image, gboolean rgb, double step) {
    auto *encoder = new openjph_encoder{image, {}, rgb != 0, static_cast<float>(step), {}, {}, 0};
    for (int c = 0; c < image->components; c++) {
        const image_component &in = image->at[c];
        encoder->planes[c].assign(in.samples,
                                  in.samples + static_cast<size_t>(in.width) * in.height);
    }
    return encoder;
}

static void configure(OpenjphEncoder *encoder) {
    const Image &image = *encoder->image;
    ojph::param_siz siz = encoder->codec.access_siz();
    siz.set_image_extent(ojph::point(image.at[0].width, image.at[0].height));
    siz.set_num_components(image.components);
    for (int c = 0; c < image.components; c++)
        siz.set_component(c, ojph::point(1 << image.at[c].sub_x, 1 << image.at[c].sub_y),
                          image.at[c].depth, false);
    ojph::param_cod cod = encoder->codec.access_cod();
    cod.set_num_decomposition(5);
    cod.set_block_dims(64, 64);
    cod.set_color_transform(encoder->rgb);
    cod.set_reversible(encoder->step == 0);
    if (encoder->step != 0)
        encoder->codec.access_qcd().set_irrev_quant(encoder->step);
    encoder->codec.set_planar(!encoder->rgb);
}

void openjph_encode(OpenjphEncoder *encoder) {
    configure(encoder);
    encoder->file.open();
    encoder->codec.write_headers(&encoder->file);
    size_t done[4] = {};
    ojph::ui32 c = 0;
    for (ojph::line_buf *line = encoder->codec.exchange(nullptr, c); line;
         line = encoder->codec.exchange(line, c)) {
        std::copy_n(&encoder->planes[c][done[c]], encoder->image->at[c].width, line->i32);
        done[c] += encoder->image->at[c].width;
    }
    encoder->codec.flush();
    encoder->size = encoder->file.tell();
    encoder->codec.close();
    encoder->codec.restart();
}

GBytes *openjph_last_stream(OpenjphEncoder *encoder) {
    return g_bytes_new(encoder->file.get_data(), encoder->size);
}

void openjph_close(OpenjphEncoder *encoder) {
    delete encoder;
}

static void lay_out(ojph::codestream &codec, const Image *image, const openjph_layout *layout) {
    ojph::param_siz siz = codec.access_siz();
    siz.set_image_offset(ojph::point(layout->left, layout->top));
    siz.set_image_extent(ojph::point(layout->left + layout->width, layout->top + layout->height));
    siz.set_tile_offset(ojph::point(layout->tile_left, layout->tile_top));
    siz.set_tile_size(ojph::size(layout->tile_width, layout->tile_height));
    siz.set_num_components(image->components);
    ojph::param_cod cod = codec.access_cod();
    cod.set_progression_order(layout->progression);
    cod.set_color_transform(layout->colour_transform != 0);
    cod.set_reversible(layout->components[0].reversible != 0);
    cod.set_num_decomposition(layout->components[0].levels);
    cod.set_block_dims(layout->components[0].block_side, layout->components[0].block_side);
    for (int c = 0; c < image->components; c++) {
        const auto &own = layout->components[c];
        siz.set_component(c, ojph::point(own.dx, own.dy), image->at[c].depth, own.is_signed != 0);
        if (c == 0)
            continue;
        cod.set_reversible(c, own.reversible != 0);
        cod.set_num_decomposition(c, own.levels);
        cod.set_block_dims(c, own.block_side, own.block_side);
    }
    codec.set_planar(!layout->colour_transform);
}

GBytes *openjph_encode_laid_out(const Image *image, const openjph_layout *layout) {
    ojph::codestream codec;
    ojph::mem_outfile file;
    lay_out(codec, image, layout);
    file.open();
    codec.write_headers(&file);
    size_t done[4] = {};
    ojph::ui32 c = 0;
    for (ojph::line_buf *line = codec.exchange(nullptr, c); line; line = codec.exchange(line, c)) {
        std::copy_n(image->at[c].samples + done[c], image->at[c].width, line->i32);
        done[c] += image->at[c].width;
    }
    codec.flush();
    return g_bytes_new(file.get_data(), file.tell());
}

const char *openjph_version() {
    return G_STRINGIFY(OPENJPH_VERSION_MAJOR) "." G_STRINGIFY(
        OPENJPH_VERSION_MINOR) "." G_STRINGIFY(OPENJPH_VERSION_PATCH);
}

static GBytes *stream_at_step(const Image *image, gboolean rgb, double step) {
    OpenjphEncoder *encoder = openjph_open(image, rgb, step);
    openjph_encode(encoder);
    GBytes *stream = openjph_last_stream(encoder);
    openjph_close(encoder);
    return stream;
}

double openjph_psnr_at(const Image *image, gboolean rgb, gsize size) {
    double steps[2] = {1e-4, 0.5}, sizes[2], psnrs[2];
    for (int i = 0; i < 13; i++) {
        const double step = std::sqrt(steps[0] * steps[1]);
        g_autoptr(GBytes) stream = stream_at_step(image, rgb, step);
        if (g_bytes_get_size(stream) <= size)
            steps[1] = step;
        else
            steps[0] = step;
    }
    for (int i = 0; i < 2; i++) {
        g_autoptr(GBytes) stream = stream_at_step(image, rgb, steps[i]);
        sizes[i] = static_cast<double>(g_bytes_get_size(stream));
        psnrs[i] = psnr_of(stream, image);
    }
    const double part = (static_cast<double>(size) - sizes[1]) / (sizes[0] - sizes[1]);
    g_assert_true(part >= 0 && part <= 1);
    return psnrs[1] + part * (psnrs[0] - psnrs[1]);
}
