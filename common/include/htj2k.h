/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libcudahtj2k: an encoder of High-Throughput and classic JPEG 2000, for CUDA GPUs and for CPUs.
 *
 * Open a device, open an encoder on it for one format and size, then submit frames, one or many at
 * a time. Each submission is a job: wait for it, read its results and release it. Every device
 * writes the same bytes for the same input and options. htj2k_stages.h runs parts of the encoder on
 * the caller's own arrays, and docs/library.md is the reference for both.
 *
 * Errors: a call that can fail returns false or NULL and fills in `error`, which may be NULL.
 * The library never prints or aborts.
 *
 * Threads: a device may be used from any number of threads. One thread at a time may submit to an
 * encoder or update it; meanwhile other threads may poll, wait for and release its jobs, one
 * thread to a job.
 */
#ifndef HTJ2K_H
#define HTJ2K_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

#ifdef __cplusplus
extern "C" {
#endif

#define HTJ2K_API __attribute__((visibility("default")))

/* ---- Version ---- */

#define HTJ2K_VERSION_MAJOR 1
#define HTJ2K_VERSION_MINOR 0
#define HTJ2K_VERSION_PATCH 0

/* Makes one number of a version, which is larger for each later release. */
#define HTJ2K_MAKE_VERSION(major, minor, patch) ((major) << 16 | (minor) << 8 | (patch))

/* This is the version of the header that a program is compiled with. */
#define HTJ2K_VERSION                                                                              \
    HTJ2K_MAKE_VERSION(HTJ2K_VERSION_MAJOR, HTJ2K_VERSION_MINOR, HTJ2K_VERSION_PATCH)

/* Gives the HTJ2K_VERSION of the library that is running, which may be later than the header's. */
HTJ2K_API uint32_t htj2k_version(void);

/* ---- Errors ---- */

typedef enum htj2k_status {
    HTJ2K_OK,
    HTJ2K_ERROR_INVALID,     /* a bad argument or option, or options that conflict */
    HTJ2K_ERROR_LIMIT,       /* the picture is past one of the encoder's limits */
    HTJ2K_ERROR_MEMORY,      /* out of host or device memory, or of threads */
    HTJ2K_ERROR_CUDA,        /* CUDA is missing, or one of its calls failed */
    HTJ2K_ERROR_BUSY,        /* `async-depth` jobs are unreleased, or a job is not ready */
    HTJ2K_ERROR_OUTPUT_SIZE, /* the code-stream does not fit the frame's output */
    HTJ2K_ERROR_RANGE,       /* a sample or coefficient is too large for its stage */
    HTJ2K_ERROR_CANCELLED,   /* htj2k_job_cancel() was called */
    HTJ2K_ERROR_UNREADABLE,  /* the data is no code-stream, or its headers are broken */
    HTJ2K_ERROR_UNSUPPORTED, /* the code-stream is valid, but uses something that is not decoded */
} htj2k_status;

typedef struct htj2k_error {
    htj2k_status status;
    char message[508]; /* names the cause, for a person to read */
} htj2k_error;

/* ---- Options ---- */

typedef enum htj2k_option_type {
    HTJ2K_OPTION_CHOICE,
    HTJ2K_OPTION_INTEGER,
    HTJ2K_OPTION_NUMBER,  /* with a decimal point, whatever the locale */
    HTJ2K_OPTION_BOOLEAN, /* "true" or "false" */
    HTJ2K_OPTION_TEXT,
    HTJ2K_OPTION_FLAGS, /* any of its choices with "+" between, or "none"; choice n is bit n */
} htj2k_option_type;

/* When an option is read. */
typedef enum htj2k_option_scope {
    HTJ2K_SCOPE_DEVICE,  /* by htj2k_device_open() */
    HTJ2K_SCOPE_ENCODER, /* by htj2k_encoder_open() */
    HTJ2K_SCOPE_FRAME,   /* likewise, and htj2k_encoder_update() changes it between frames */
} htj2k_option_scope;

typedef struct htj2k_choice {
    const char *name;
    const char *help;
} htj2k_choice;

/* The library owns these, and later releases may add fields at the end. */
typedef struct htj2k_option_info {
    const char *name;
    const char *help;
    htj2k_option_type type;
    htj2k_option_scope scope;
    double initial, minimum, maximum; /* a choice's initial value is its index; text starts empty */
    const htj2k_choice *choices;      /* ends with a NULL name */
} htj2k_option_info;

/* Describes option 0, 1, 2...; NULL past the last. */
HTJ2K_API const htj2k_option_info *htj2k_option_at(size_t index);

/* A set of option values. Calls that take one copy what they need; NULL stands for the defaults. */
typedef struct htj2k_options htj2k_options;

HTJ2K_API htj2k_options *htj2k_options_new(htj2k_error *error);
HTJ2K_API void htj2k_options_free(htj2k_options *options);

/* On failure the option keeps its value. */
HTJ2K_API bool htj2k_options_set(htj2k_options *options, const char *name, const char *value,
                                 htj2k_error *error);

/* ---- Devices ---- */

typedef struct htj2k_device htj2k_device;

typedef enum htj2k_backend {
    HTJ2K_BACKEND_NONE,
    HTJ2K_BACKEND_CUDA,
    HTJ2K_BACKEND_CPU
} htj2k_backend;

/* Opens the back end that the option `backend` asks for. `cuda_context` is the CUcontext to work
 * in, which must outlive the device, or NULL for the primary context of `cuda-device-id`.
 * `error` is filled in on success too: with why `auto` did without CUDA, or else with HTJ2K_OK. */
HTJ2K_API htj2k_device *htj2k_device_open(const htj2k_options *options, void *cuda_context,
                                          htj2k_error *error);

/* The device lives on until its encoders are closed and its host memory is freed. */
HTJ2K_API void htj2k_device_close(htj2k_device *device);

HTJ2K_API htj2k_backend htj2k_device_backend(const htj2k_device *device);

/* Whether `backend=auto` settled for the CPU although there is a GPU: the description says why. It
 * is false if there is no driver or no GPU, or if the library was built without CUDA. */
HTJ2K_API bool htj2k_device_gpu_unusable(const htj2k_device *device);

/* Whether the GPU has failed to answer within `gpu-timeout`. It then stays failed. */
HTJ2K_API bool htj2k_device_gpu_hung(const htj2k_device *device);

/* What was chosen and why, as one line for a log. Valid as long as the device. */
HTJ2K_API const char *htj2k_device_description(const htj2k_device *device);

/* Host memory that the device reads and writes at full speed (pinned, for CUDA), aligned to 64
 * bytes. Any other host memory works too, at the cost of a copy. */
HTJ2K_API void *htj2k_device_alloc_host(htj2k_device *device, size_t size, htj2k_error *error);
HTJ2K_API void htj2k_device_free_host(htj2k_device *device, void *memory);

/* ---- Statistics ---- */

/* The name of statistic 0, 1, 2...; NULL past the last. Later releases may add some anywhere. */
HTJ2K_API const char *htj2k_statistic_at(size_t index);

/* A total over all that the device's encoders have done. False if there is none of that name. */
HTJ2K_API bool htj2k_device_statistic(const htj2k_device *device, const char *name,
                                      uint64_t *value);

/* Zeroes the times that `collect-timings` has gathered, and leaves the counters. */
HTJ2K_API void htj2k_device_reset_timings(htj2k_device *device);

/* ---- Encoders ---- */

/* In order; stage n is bit n of the option `cpu-stages`. */
typedef enum htj2k_stage {
    HTJ2K_STAGE_DEINTERLEAVE,
    HTJ2K_STAGE_COLOUR,
    HTJ2K_STAGE_WAVELET,
    HTJ2K_STAGE_QUANTISE,
    HTJ2K_STAGE_BLOCK_CODE,
    HTJ2K_STAGE_PACKETIZE,
} htj2k_stage;

/* The name of pixel format 0, 1, 2...; NULL past the last. Names and layouts are GStreamer's. */
HTJ2K_API const char *htj2k_format_at(size_t index);

/* Whether the options' profile and `alpha` let an encoder take this format. */
HTJ2K_API bool htj2k_options_check_format(const htj2k_options *options, const char *format,
                                          htj2k_error *error);

typedef struct htj2k_encoder htj2k_encoder;

HTJ2K_API htj2k_encoder *htj2k_encoder_open(htj2k_device *device, const char *format,
                                            uint32_t width, uint32_t height,
                                            const htj2k_options *options, htj2k_error *error);

/* Waits for the encoder's unreleased jobs and releases them. */
HTJ2K_API void htj2k_encoder_close(htj2k_encoder *encoder);

/* Takes over those options of HTJ2K_SCOPE_FRAME that have been set in `options`, from the next job
 * on: all of them, or on failure none. The rest keep their values. It refuses a new value for an
 * option of HTJ2K_SCOPE_ENCODER, and a quality or rate for an encoder that opened reversible. */
HTJ2K_API bool htj2k_encoder_update(htj2k_encoder *encoder, const htj2k_options *options,
                                    htj2k_error *error);

/* No code-stream of this encoder is longer, whatever the picture and the quality. An update changes
 * it only by asking for padding beyond it. */
HTJ2K_API size_t htj2k_encoder_max_size(const htj2k_encoder *encoder);

/* With the present rate, no code-stream is longer than this either. 0 if there is no rate. */
HTJ2K_API size_t htj2k_encoder_budget(const htj2k_encoder *encoder);

/* The level that its code-streams claim; see the option `profile-level`. 0 if there is none. */
HTJ2K_API uint32_t htj2k_encoder_profile_level(const htj2k_encoder *encoder);

/* ---- Jobs ---- */

#define HTJ2K_MAX_PLANES 4

typedef enum htj2k_memory {
    HTJ2K_MEMORY_HOST,
    HTJ2K_MEMORY_CUDA, /* planes are CUdeviceptr values, of any context; needs a CUDA device */
    /* Planes are CUarray handles of the device's context, and strides are not read. An array's rows
     * hold the plane's bytes, whatever its channels; a 1-D array is one row. */
    HTJ2K_MEMORY_CUDA_ARRAY,
} htj2k_memory;

/* Which rows of the planes make the picture. */
typedef enum htj2k_rows { HTJ2K_ROWS_ALL, HTJ2K_ROWS_EVEN, HTJ2K_ROWS_ODD } htj2k_rows;

/* A picture, and where its code-stream goes. Start from HTJ2K_FRAME_INIT. */
typedef struct htj2k_frame {
    size_t struct_size;
    htj2k_memory memory;        /* of the planes */
    htj2k_memory output_memory; /* host memory, or CUDA memory of the device's context */
    const void *planes[HTJ2K_MAX_PLANES];
    ptrdiff_t strides[HTJ2K_MAX_PLANES]; /* bytes to the next row; negative only in host memory */
    uint32_t left, top;                  /* the picture's corner in the planes, in pixels */
    /* A field is every other row of an interlaced frame, counted from `top`. Its encoder is half of
     * `frame_height` high, rounded up; a field that comes short repeats its last row. */
    htj2k_rows rows;
    uint32_t frame_height; /* read only for a field */
    /* A CUstream of the device's context: the planes are read, and the output is written, after the
     * work now queued on it. NULL if they are ready; CU_STREAM_LEGACY for the default stream. */
    void *cuda_stream;
    void *output;
    size_t output_capacity;
    /* NULL, or a place in the output's kind of memory for the code-stream's length. A length beyond
     * the capacity is the capacity needed, and the output is then untouched. */
    uint64_t *output_size;
} htj2k_frame;

#define HTJ2K_FRAME_INIT                                                                           \
    {                                                                                              \
        sizeof(htj2k_frame), HTJ2K_MEMORY_HOST, HTJ2K_MEMORY_HOST, {NULL}, {0}, 0, 0,              \
            HTJ2K_ROWS_ALL, 0, NULL, NULL, 0, NULL                                                 \
    }

#define HTJ2K_MAX_BATCH 65536

typedef struct htj2k_job htj2k_job;

/* Starts coding `count` frames, and returns without waiting for them. Their planes and outputs must
 * stay valid, and untouched, until the job is finished; the structs need not. If any frame is
 * refused, none is coded. */
HTJ2K_API htj2k_job *htj2k_encoder_submit(htj2k_encoder *encoder, const htj2k_frame *frames,
                                          size_t count, htj2k_error *error);

/* Allocates now all that later jobs of one frame like this one would allocate at the present rate.
 */
HTJ2K_API bool htj2k_encoder_reserve(htj2k_encoder *encoder, const htj2k_frame *like,
                                     htj2k_error *error);

/* Drops the work of the job that has not begun. Any thread may call this until the job is released.
 */
HTJ2K_API void htj2k_job_cancel(htj2k_job *job);

/* Whether the frames are coded, or have failed, so that waiting would at most copy bytes. */
HTJ2K_API bool htj2k_job_poll(htj2k_job *job);

/* Sleeps until the job is finished, with every code-stream in its output. False, with the first
 * failure, unless every frame succeeded. It may be called again. */
HTJ2K_API bool htj2k_job_wait(htj2k_job *job, htj2k_error *error);

/* The same if the job is ready; else false at once, with HTJ2K_ERROR_BUSY. */
HTJ2K_API bool htj2k_job_try_wait(htj2k_job *job, htj2k_error *error);

/* Waits if need be, and tells how one frame fared. `size` may be NULL; it gets the code-stream's
 * length, or with HTJ2K_ERROR_OUTPUT_SIZE the capacity needed. */
HTJ2K_API bool htj2k_job_result(htj2k_job *job, size_t index, size_t *size, htj2k_error *error);

/* Work that is queued on this CUstream from now on runs after the job, and sees its outputs and
 * their sizes. The host does not wait if every stage runs on the GPU and every output is in CUDA
 * memory; otherwise it waits here. Frames that fail do not make this fail. */
HTJ2K_API bool htj2k_job_order_before(htj2k_job *job, void *cuda_stream, htj2k_error *error);

/* Waits if need be, and makes room for another job. The pointer must not be used again. */
HTJ2K_API void htj2k_job_release(htj2k_job *job);

/* ---- Launch plans ---- */

/* The library owns these two, and later releases may add fields at the end. */
typedef struct htj2k_launch {
    const char *kernel; /* for a person to read: it may change between releases */
    htj2k_stage first_stage, last_stage;
    size_t wave;
    size_t first_frame, frames;
    uint64_t items;  /* warps that have work */
    uint64_t blocks; /* thread blocks */
    uint32_t threads_per_block;
} htj2k_launch;

typedef struct htj2k_launch_plan {
    size_t waves; /* groups of frames that share their launches */
    uint64_t items, blocks;
    size_t launch_count;
    const htj2k_launch *const *launches; /* in the order in which they run */
} htj2k_launch_plan;

/* The kernel launches of a job of `count` frames, with the present options. It has none if such a
 * job runs on the CPU whatever its memory. */
HTJ2K_API htj2k_launch_plan *htj2k_launch_plan_new(const htj2k_encoder *encoder, size_t count,
                                                   htj2k_error *error);
HTJ2K_API void htj2k_launch_plan_free(htj2k_launch_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
