/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/decode/unwrapping.h"

#include "common/base/error.h"

bool unwrap(struct unwrapped *found, const uint8_t *data, size_t size, htj2k_error *error) {
    *found = (struct unwrapped){.stream = data, .size = size};
    struct file_header *file = &found->file;
    struct box box;
    size_t start = 0;
    if (file_starts(data, size)) {
        if (file_read_header(file, data, size) != SCAN_WHOLE)
            return FAIL(error, HTJ2K_ERROR_UNREADABLE, "the file's boxes cannot be read: %s",
                        file->fault);
        start = file->size;
    } else if (box_read(&box, data, size) == SCAN_WHOLE && box_is_code_stream(&box)) {
        start = box.header_size;
    }
    found->stream += start;
    found->size -= start;
    if (file->code_stream_size && file->code_stream_size < found->size)
        found->size = file->code_stream_size;
    return true;
}
