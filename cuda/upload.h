/* Gets a frame's pixels to where the kernels can read them. */
#pragma once

#include "gpu.h"
#include "input.h"
#include "pool.h"

/* A lane's room for frames that need a copy. It is allocated by the first such frame. */
struct upload {
    uint8_t *device, *pinned;
    size_t device_size, pinned_size;
};

/* Queues on `stream` whatever copies the input needs, and says in `planes` where the pixels will
 * be. `pool` copies pageable memory, and is opened by the first frame that has any. */
bool upload_frame(struct gpu *gpu, struct pool **pool, struct upload *upload,
                  const struct plan *plan, const struct input *input, CUstream stream,
                  struct plane *planes, htj2k_error *error);

void upload_free(struct gpu *gpu, struct upload *upload);
