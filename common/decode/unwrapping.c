/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/unwrapping.h"

#include "common/base/error.h"
#include "common/syntax/boxes.h"

static bool check_channels(const struct file_header *file, htj2k_error *error) {
    if (file->palette_entries)
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED, "the file has a palette, which is not applied");
    if (file->mapped_channels)
        return FAIL(error, HTJ2K_ERROR_UNSUPPORTED,
                    "the file's cmap box maps its channels, which is not applied");
    for (uint32_t index = 0; index < min_u32(file->defined_channels, 3); index++) {
        const struct channel channel = file_channel(file, index);
        const bool in_order =
            channel.type == CHANNEL_COLOUR ? channel.colour == index + 1 : index > 0;
        if (!in_order)
            return FAIL(
                error, HTJ2K_ERROR_UNSUPPORTED,
                "the file's cdef box puts its channels in another order, which is not applied");
    }
    return true;
}

static bool says_rgb(const struct file_colour *colour) {
    if (colour->method == COLOUR_H273)
        return colour->h273.matrix == 0;
    return colour->method == COLOUR_ICC ||
           (colour->method == COLOUR_ENUMERATED && colour->space == COLOUR_SPACE_SRGB);
}

bool unwrap(struct unwrapped *found, const uint8_t *data, size_t size, htj2k_error *error) {
    *found = (struct unwrapped){data, size, false};
    struct box box;
    if (file_starts(data, size)) {
        struct file_header file;
        if (file_read_header(&file, data, size) != SCAN_WHOLE)
            return FAIL(error, HTJ2K_ERROR_UNREADABLE, "the file's boxes cannot be read: %s",
                        file.fault);
        if (!check_channels(&file, error))
            return false;
        *found = (struct unwrapped){data + file.size, size - file.size, says_rgb(&file.colour)};
        if (file.code_stream_size && file.code_stream_size < found->size)
            found->size = file.code_stream_size;
    } else if (box_read(&box, data, size) == SCAN_WHOLE && box_is_code_stream(&box)) {
        *found = (struct unwrapped){data + box.header_size, size - box.header_size, false};
    }
    return true;
}
