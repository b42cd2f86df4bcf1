/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "common/syntax/extensions.h"

#include "common/base/error.h"

/* The first announces CAP, and the others DFS and the two kinds of ATK. The flag of DFS stands for
 * ADS too, which is found by its segment. */
#define RSIZ_DECODED_FLAGS (0x4000 | 0x0020 | 0x0040 | 0x0080)

/* CAP has a bit for each part of the standard, from the top, and then 16 for each that is set. */
#define CAP_PARTS_SIZE 4
#define CAP_BIT(part) (1U << (32 - (part)))

static const struct {
    const char *name;
    uint32_t marker, rsiz_flag; /* Each is 0 if there is none. */
} extensions[EXTENSIONS] = {
    [EXTENSION_DCO] = {"a variable DC offset (DCO)", MARKER_DCO, 0x0001},
    [EXTENSION_DEAD_ZONES] = {"variable scalar quantisation", 0, 0x0002},
    [EXTENSION_TRELLIS] = {"trellis-coded quantisation", 0, 0x0004},
    [EXTENSION_STEPS] = {"trellis-coded or variable scalar quantisation", 0, 0},
    [EXTENSION_VMS] = {"visual masking (VMS)", MARKER_VMS, 0x0008},
    [EXTENSION_OVERLAP] = {"single-sample overlap", 0, 0x0010},
    [EXTENSION_ADS] = {"an arbitrary decomposition style (ADS)", MARKER_ADS, 0},
    [EXTENSION_MCT] = {"a transform over many components (MCT)", MARKER_MCT, 0x0100},
    [EXTENSION_MCC] = {"a transform over many components (MCC)", MARKER_MCC, 0},
    [EXTENSION_MCO] = {"a transform over many components (MCO)", MARKER_MCO, 0},
    [EXTENSION_CBD] = {"new depths for its components (CBD)", MARKER_CBD, 0},
    [EXTENSION_NLT] = {"a non-linear point transform (NLT)", MARKER_NLT, 0x0200},
    [EXTENSION_SHAPED_ROI] = {"a region of interest with a shape", 0, 0x0400},
    [EXTENSION_QPD] = {"steps that depend on the precinct (QPD)", MARKER_QPD, 0x0800},
    [EXTENSION_QPC] = {"steps that depend on the precinct (QPC)", MARKER_QPC, 0},
    [EXTENSION_ANCHORS] = {"shifted code-block anchors", 0, 0},
};

#define UNSUPPORTED(error, ...) FAIL(error, HTJ2K_ERROR_UNSUPPORTED, __VA_ARGS__)

bool refuse_extension(enum extension extension, htj2k_error *error) {
    return UNSUPPORTED(error, "the code-stream uses %s, from Part 2 of JPEG 2000",
                       extensions[extension].name);
}

static bool check_cap(struct marker_segment cap, htj2k_error *error) {
    const uint32_t parts = cap.size < CAP_PARTS_SIZE ? 0 : big_32(cap.body);
    const uint32_t unknown = parts & ~(CAP_BIT(2) | CAP_BIT(15));
    if (unknown)
        return UNSUPPORTED(error, "CAP announces Part %u of JPEG 2000, which is not decoded",
                           leading_zeros(unknown) + 1);
    if ((parts & CAP_BIT(2)) && cap.size >= CAP_PARTS_SIZE + 2 && big_16(cap.body + CAP_PARTS_SIZE))
        return UNSUPPORTED(
            error,
            "CAP announces the capabilities 0x%04X of Part 2 of JPEG 2000, which are not decoded",
            big_16(cap.body + CAP_PARTS_SIZE));
    return true;
}

bool check_extension_segments(struct segment_walk header, htj2k_error *error) {
    for (struct marker_segment segment; next_segment(&header, &segment);) {
        if (segment.marker == MARKER_CAP && !check_cap(segment, error))
            return false;
        for (enum extension extension = 0; extension < EXTENSIONS; extension++) {
            if (segment.marker == extensions[extension].marker)
                return refuse_extension(extension, error);
        }
    }
    return true;
}

bool check_extension_flags(uint32_t rsiz, htj2k_error *error) {
    const uint32_t flags = rsiz & RSIZ_PART_2 ? rsiz & ~(RSIZ_PART_2 | RSIZ_DECODED_FLAGS) : 0;
    for (enum extension extension = 0; extension < EXTENSIONS; extension++) {
        if (flags & extensions[extension].rsiz_flag)
            return refuse_extension(extension, error);
    }
    if (flags)
        return UNSUPPORTED(
            error, "Rsiz announces the unknown extensions 0x%04X of Part 2 of JPEG 2000", flags);
    return true;
}
