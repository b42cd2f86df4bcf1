/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The decoder's CUDA back end. A host thread reads a job's headers and queues its work, so that the
 * headers of several jobs are read at once. Each workspace has a stream and memory of its own. */
#pragma once

#include "common/decode/decoder_backend.h"

extern const struct decoder_backend cuda_decoder;
