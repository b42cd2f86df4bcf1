/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/transcode/file_copy.h"

#include "common/base/error.h"
#include "common/syntax/boxes.h"

#define BRAND_SIZE 4

#define UNSUPPORTED(error, ...) FAIL(error, HTJ2K_ERROR_UNSUPPORTED, __VA_ARGS__)

/* JPX's fragment tables and JPIP's indices hold places in the file, which would become wrong. */
static bool check_box(const struct box *box, htj2k_error *error) {
    static const char *const with_places[] = {"ftbl", "iptr", "cidx", "fidx"};
    for (size_t i = 0; i < sizeof with_places / sizeof *with_places; i++) {
        if (box_is(box, with_places[i]))
            return UNSUPPORTED(error, "the file has a box, %s, that points into its code-stream",
                               with_places[i]);
    }
    if (box_is_code_stream(box))
        return UNSUPPORTED(error, "the file has more than one code-stream");
    return true;
}

/* What is no box is left alone. */
static bool check_boxes(const uint8_t *data, size_t size, htj2k_error *error) {
    for (struct box box; box_read(&box, data, size) == SCAN_WHOLE;) {
        if (!check_box(&box, error))
            return false;
        if (!box.size || box.size > size)
            break;
        data += box.size;
        size -= box.size;
    }
    return true;
}

static bool check_nothing_follows(const struct headers *headers, htj2k_error *error) {
    const size_t parts = headers->parts.count;
    const size_t end = parts ? headers->parts.at[parts - 1].end : headers->size;
    if (stream_find(headers->data + end, headers->size - end) < headers->size - end)
        return UNSUPPORTED(error, "a second code-stream follows the first");
    return true;
}

/* The boxes before the code-stream's have all been found sound. */
static size_t start_of_stream_box(const uint8_t *data, size_t size) {
    size_t at = 0;
    for (struct box box;
         box_read(&box, data + at, size - at) == SCAN_WHOLE && !box_is_code_stream(&box);)
        at += box.size;
    return at;
}

bool file_copy_make(struct file_copy *copy, const uint8_t *data, size_t size,
                    const struct headers *headers, htj2k_error *error) {
    *copy = (struct file_copy){0};
    if (headers->data != data) {
        const uint8_t *after = headers->data + headers->size;
        *copy = (struct file_copy){.before = data,
                                   .before_size = start_of_stream_box(data, size),
                                   .after = after,
                                   .after_size = (size_t)(data + size - after),
                                   .box_header_size = BOX_HEADER_SIZE};
    }
    return check_nothing_follows(headers, error) &&
           check_boxes(copy->before, copy->before_size, error) &&
           check_boxes(copy->after, copy->after_size, error);
}

/* The file type box follows the signature. It has a brand, a version, and more brands (I.5.2). */
static void change_brands(uint8_t *boxes, size_t size, bool classic) {
    struct box box;
    if (size < FILE_SIGNATURE_SIZE ||
        box_read(&box, boxes + FILE_SIGNATURE_SIZE, size - FILE_SIGNATURE_SIZE) != SCAN_WHOLE ||
        !box_is(&box, "ftyp"))
        return;
    for (size_t at = box.header_size; at + BRAND_SIZE <= box.size; at += BRAND_SIZE) {
        uint8_t *brand = boxes + FILE_SIGNATURE_SIZE + at;
        if (memcmp(brand, classic ? "jph " : "jp2 ", BRAND_SIZE) == 0)
            memcpy(brand, classic ? "jp2 " : "jph ", BRAND_SIZE);
    }
}

uint8_t *file_copy_write(const struct file_copy *copy, bool classic, size_t stream_size,
                         uint8_t *to) {
    if (!copy->before)
        return to;
    uint8_t *stream = to + copy->before_size + copy->box_header_size;
    memcpy(to, copy->before, copy->before_size);
    change_brands(to, copy->before_size, classic);
    box_write_code_stream_header(to + copy->before_size, stream_size);
    memcpy(stream + stream_size, copy->after, copy->after_size);
    return stream;
}
