/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/pictures.h"

#include <gio/gio.h>

Picture *picture_new_blank(const GstVideoInfo *info) {
    Picture *picture = g_new(Picture, 1);
    g_autoptr(GstBuffer) buffer = gst_buffer_new_allocate(NULL, info->size, NULL);
    gst_buffer_memset(buffer, 0, 0, info->size);
    g_assert_true(gst_video_frame_map(picture, info, buffer, GST_MAP_READWRITE));
    return picture;
}

static GstVideoInfo info_for(const char *format, int width, int height) {
    GstVideoInfo info;
    g_assert_true(
        gst_video_info_set_format(&info, gst_video_format_from_string(format), width, height));
    /* At some odd widths, GStreamer's default rows of UYVP are too short for their last sample. */
    if (info.finfo->format == GST_VIDEO_FORMAT_UYVP && width % 2) {
        info.stride[0] += 4;
        info.size += 4 * (gsize)height;
    }
    return info;
}

Picture *picture_new_for(const GstVideoInfo *info, GRand *random) {
    Picture *picture = picture_new_blank(info);
    for (gsize i = 0; i < info->size; i++)
        picture->map[0].data[i] = (guint8)g_rand_int(random);
    return picture;
}

void picture_paint(Picture *picture, sample_fn *sample, gpointer data) {
    const GstVideoFormatInfo *format = picture->info.finfo;
    const int width = picture->info.width;
    const gboolean deep = gst_video_format_get_info(format->unpack_format)->bits > 8;
    g_autofree guint16 *words = g_new0(guint16, 4 * (width + 6));
    guint8 *bytes = (guint8 *)words;
    for (int y = 0; y < picture->info.height; y++) {
        for (int i = 0; i < 4 * width; i++) {
            const guint16 value = sample((i + 3) % 4, i / 4, y, data); /* Alpha comes first. */
            if (deep)
                words[i] = value;
            else
                bytes[i] = value >> 8;
        }
        format->pack_func(format, GST_VIDEO_PACK_FLAG_NONE, words, 0, picture->data,
                          picture->info.stride, GST_VIDEO_CHROMA_SITE_UNKNOWN, y, width);
    }
}

struct pattern {
    enum content content;
    GRand *random;
};

static guint16 pattern_sample(int component, int x, int y, gpointer data) {
    const struct pattern *pattern = data;
    const guint32 random = g_rand_int(pattern->random);
    switch (pattern->content) {
    case CONTENT_SMOOTH:
        return ABS((x * (150 + 90 * component) + y * (400 - 70 * component)) % 120000 - 60000) +
               random % 1024;
    case CONTENT_EXTREMES:
        return random % 2 ? 0xFFFF : 0;
    case CONTENT_IMPULSES:
        return random % 300 ? 0x8000 : random >> 16;
    default:
        return 0;
    }
}

Picture *picture_new(const char *format, int width, int height, enum content content,
                     GRand *random) {
    const GstVideoInfo info = info_for(format, width, height);
    Picture *picture = picture_new_for(&info, random);
    if (content != CONTENT_NOISE)
        picture_paint(picture, pattern_sample, &(struct pattern){content, random});
    return picture;
}

Picture *picture_painted(const char *format, int width, int height, sample_fn *sample,
                         gpointer data) {
    const GstVideoInfo info = info_for(format, width, height);
    Picture *picture = picture_new_blank(&info);
    picture_paint(picture, sample, data);
    return picture;
}

enum { LETTERS = 32, SPACES = 5, PAGE_LETTERS = 4099, LETTER_WIDTH = 7, LINE_HEIGHT = 13 };

struct page {
    gboolean rgb;
    guint64 shapes[LETTERS]; /* Each has 5x9 dots, and the first few are spaces. */
    guint8 letters[PAGE_LETTERS];
};

static guint16 text_sample(int component, int x, int y, gpointer data) {
    const struct page *page = data;
    if (component == 3)
        return 0xFFFF;
    if (component > 0 && !page->rgb)
        return 0x8000;
    const guint64 shape =
        page->shapes[page->letters[(y / LINE_HEIGHT * 617 + x / LETTER_WIDTH) % PAGE_LETTERS]];
    const int column = x % LETTER_WIDTH, row = y % LINE_HEIGHT;
    const gboolean inked = column < 5 && row < 9 && (shape >> (5 * row + column) & 1);
    return inked ? 0x1000 : 0xEB00;
}

Picture *picture_of_text(const char *format, int width, int height, GRand *random) {
    struct page page = {.rgb = GST_VIDEO_FORMAT_INFO_IS_RGB(info_for(format, 2, 2).finfo)};
    for (int i = SPACES; i < LETTERS; i++) {
        page.shapes[i] = (guint64)g_rand_int(random) << 32;
        page.shapes[i] |= g_rand_int(random);
    }
    for (int i = 0; i < PAGE_LETTERS; i++)
        page.letters[i] = (guint8)g_rand_int_range(random, 0, LETTERS);
    return picture_painted(format, width, height, text_sample, &page);
}

static GstSample *decode_file(const char *path, const char *format) {
    g_autofree char *description =
        g_strdup_printf("filesrc name=file ! decodebin ! videoconvert dither=none ! "
                        "video/x-raw,format=%s ! fakesink name=sink",
                        format);
    g_autoptr(GstElement) pipeline = gst_parse_launch(description, NULL);
    g_autoptr(GstElement) file = gst_bin_get_by_name(GST_BIN(pipeline), "file");
    g_autoptr(GstElement) sink = gst_bin_get_by_name(GST_BIN(pipeline), "sink");
    GstSample *sample = NULL;
    g_object_set(file, "location", path, NULL);
    gst_element_set_state(pipeline, GST_STATE_PAUSED);
    if (gst_element_get_state(pipeline, NULL, NULL, 30 * GST_SECOND) == GST_STATE_CHANGE_SUCCESS)
        g_object_get(sink, "last-sample", &sample, NULL);
    gst_element_set_state(pipeline, GST_STATE_NULL);
    return sample;
}

/* Gives TRUE and the size if the file is a PNG with 16-bit colour or alpha. */
static gboolean is_deep_png(const char *path, int *width, int *height) {
    enum { WIDTH_AT = 16, HEIGHT_AT = 20, DEPTH_AT = 24, COLOUR_TYPE_AT = 25, GREY = 0 };
    g_autofree char *file = NULL;
    gsize size;
    if (!g_file_get_contents(path, &file, &size, NULL) || size <= COLOUR_TYPE_AT ||
        memcmp(file, "\x89PNG", 4) != 0)
        return FALSE;
    *width = (int)GST_READ_UINT32_BE(file + WIDTH_AT);
    *height = (int)GST_READ_UINT32_BE(file + HEIGHT_AT);
    return file[DEPTH_AT] == 16 && file[COLOUR_TYPE_AT] != GREY;
}

/* GStreamer's pngdec writes such a picture one sample too far on, which moves its channels. */
static Picture *load_with_ffmpeg(const char *path, const char *format, int width, int height) {
    const GstVideoInfo info = info_for("RGBA64_LE", width, height);
    g_autoptr(GSubprocess) ffmpeg =
        g_subprocess_new(G_SUBPROCESS_FLAGS_STDOUT_PIPE, NULL, "ffmpeg", "-v", "error", "-i", path,
                         "-pix_fmt", "rgba64le", "-f", "rawvideo", "-", NULL);
    g_autoptr(GBytes) samples = NULL;
    if (!ffmpeg || !g_subprocess_communicate(ffmpeg, NULL, NULL, &samples, NULL, NULL) ||
        g_bytes_get_size(samples) != info.size) {
        g_printerr("%s is a 16-bit PNG, and ffmpeg could not read it\n", path);
        return NULL;
    }
    g_autoptr(Picture) picture = picture_new_blank(&info);
    memcpy(picture->data[0], g_bytes_get_data(samples, NULL), info.size);
    return picture_convert(picture, format);
}

Picture *picture_load_whole(const char *path, const char *format) {
    int width, height;
    if (is_deep_png(path, &width, &height))
        return load_with_ffmpeg(path, format, width, height);
    g_autoptr(GstSample) sample = decode_file(path, format);
    GstVideoInfo info;
    Picture picture;
    if (sample && gst_video_info_from_caps(&info, gst_sample_get_caps(sample)) &&
        gst_video_frame_map(&picture, &info, gst_sample_get_buffer(sample), GST_MAP_READ))
        return g_memdup2(&picture, sizeof picture);
    g_printerr("%s cannot be read as a picture\n", path);
    return NULL;
}

Picture *picture_load(const char *path, int width, int height) {
    g_autoptr(Picture) whole = picture_load_whole(path, "RGB");
    if (!whole)
        return NULL;
    const GstVideoInfo info = whole->info;
    if (info.width < width || info.height < height) {
        g_printerr("%s is not a picture of at least %dx%d\n", path, width, height);
        return NULL;
    }
    const GstVideoInfo centre = info_for("RGB", width, height);
    Picture *picture = picture_new_blank(&centre);
    const gsize left = (info.width - width) / 2, top = (info.height - height) / 2;
    for (gsize y = 0; y < (gsize)height; y++)
        memcpy((guint8 *)picture->data[0] + y * centre.stride[0],
               (guint8 *)whole->data[0] + (top + y) * whole->info.stride[0] + 3 * left,
               3 * (gsize)width);
    return picture;
}

Picture *picture_convert(const Picture *picture, const char *format) {
    const GstVideoInfo info = info_for(format, picture->info.width, picture->info.height);
    Picture *converted = picture_new_blank(&info);
    GstStructure *config =
        gst_structure_new("config", GST_VIDEO_CONVERTER_OPT_DITHER_METHOD,
                          GST_TYPE_VIDEO_DITHER_METHOD, GST_VIDEO_DITHER_NONE, NULL);
    GstVideoConverter *converter = gst_video_converter_new(&picture->info, &info, config);
    gst_video_converter_frame(converter, picture, converted);
    gst_video_converter_free(converter);
    return converted;
}

static guint16 repeated_sample(int component, int x, int y, gpointer data) {
    const Picture *tile = data;
    const guint8 *row =
        (const guint8 *)tile->data[0] + (gsize)(y % tile->info.height) * tile->info.stride[0];
    return component == 3 ? 0xFFFF : row[3 * (x % tile->info.width) + component] * 0x101;
}

Picture *picture_repeat(const Picture *rgb, const char *format, int width, int height) {
    g_autoptr(Picture) whole =
        picture_painted("RGB", width, height, repeated_sample, (gpointer)rgb);
    return picture_convert(whole, format);
}

int plane_rows(const Picture *picture, guint plane) {
    int components[GST_VIDEO_MAX_COMPONENTS];
    gst_video_format_info_component(picture->info.finfo, plane, components);
    return GST_VIDEO_FRAME_COMP_HEIGHT(picture, components[0]);
}

void picture_free(Picture *picture) {
    gst_video_frame_unmap(picture);
    g_free(picture);
}

Picture *small_picture(const char *format, guint32 seed) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    return picture_new(format, 46, 34, CONTENT_SMOOTH, random);
}
