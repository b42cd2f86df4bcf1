/* libcudahtj2k: a High-Throughput JPEG 2000 encoder for CUDA GPUs and for CPUs.
 *
 * Open a device, open an encoder on it for one format and size, then for each frame submit a job,
 * wait for it and release it. Every device writes the same bytes for the same input and options.
 *
 * Errors: a call that can fail returns false or NULL and fills in `error`, which may be NULL.
 * The library never prints or aborts.
 *
 * Threads: a device may be used from any number of threads. One thread at a time may submit to an
 * encoder or update it; meanwhile other threads may poll, wait for and release its jobs, one
 * thread to a job.
 *
 * SPDX-License-Identifier: LGPL-2.1-or-later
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

/* ---- Errors ---- */

typedef enum htj2k_status {
    HTJ2K_OK,
    HTJ2K_ERROR_INVALID,     /* a bad argument or option, or options that conflict */
    HTJ2K_ERROR_LIMIT,       /* the picture is past one of the encoder's limits */
    HTJ2K_ERROR_MEMORY,      /* out of host or device memory, or of threads */
    HTJ2K_ERROR_CUDA,        /* CUDA is missing, or one of its calls failed */
    HTJ2K_ERROR_BUSY,        /* `async-depth` jobs are unreleased */
    HTJ2K_ERROR_OUTPUT_SIZE, /* the code-stream does not fit the frame's output */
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

typedef enum htj2k_backend { HTJ2K_BACKEND_CUDA = 1, HTJ2K_BACKEND_CPU } htj2k_backend;

/* Opens the back end that the option `backend` asks for. `cuda_context` is the CUcontext to work
 * in, which must outlive the device, or NULL for the primary context of `cuda-device-id`. */
HTJ2K_API htj2k_device *htj2k_device_open(const htj2k_options *options, void *cuda_context,
                                          htj2k_error *error);

/* The device lives on until its encoders are closed and its host memory is freed. */
HTJ2K_API void htj2k_device_close(htj2k_device *device);

HTJ2K_API htj2k_backend htj2k_device_backend(const htj2k_device *device);

/* What was chosen and why, as one line for a log. Valid as long as the device. */
HTJ2K_API const char *htj2k_device_description(const htj2k_device *device);

/* Host memory that the device reads and writes at full speed (pinned, for CUDA), aligned to 64
 * bytes. Any other host memory works too, at the cost of a copy. */
HTJ2K_API void *htj2k_device_alloc_host(htj2k_device *device, size_t size, htj2k_error *error);
HTJ2K_API void htj2k_device_free_host(htj2k_device *device, void *memory);

/* ---- Encoders ---- */

/* The name of pixel format 0, 1, 2...; NULL past the last. Names and layouts are GStreamer's. */
HTJ2K_API const char *htj2k_format_at(size_t index);

/* Whether the options' profile and `alpha` let an encoder take this format. */
HTJ2K_API bool htj2k_options_allow_format(const htj2k_options *options, const char *format,
                                          htj2k_error *error);

typedef struct htj2k_encoder htj2k_encoder;

HTJ2K_API htj2k_encoder *htj2k_encoder_open(htj2k_device *device, const char *format,
                                            uint32_t width, uint32_t height,
                                            const htj2k_options *options, htj2k_error *error);

/* Waits for the encoder's unreleased jobs and releases them. */
HTJ2K_API void htj2k_encoder_close(htj2k_encoder *encoder);

/* Takes over the options of HTJ2K_SCOPE_FRAME, from the next job on: all of them, or on failure
 * none. An encoder stays reversible or irreversible for life: a value that needs the other mode is
 * refused. */
HTJ2K_API bool htj2k_encoder_update(htj2k_encoder *encoder, const htj2k_options *options,
                                    htj2k_error *error);

/* No code-stream of this encoder is longer, whatever the picture and the quality. An update changes
 * it only by asking for padding beyond it. */
HTJ2K_API size_t htj2k_encoder_max_size(const htj2k_encoder *encoder);

/* With the present rate, no code-stream is longer than this either. 0 if there is no rate. */
HTJ2K_API size_t htj2k_encoder_budget(const htj2k_encoder *encoder);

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
    htj2k_memory memory;
    const void *planes[HTJ2K_MAX_PLANES];
    ptrdiff_t strides[HTJ2K_MAX_PLANES]; /* bytes to the next row; negative only in host memory */
    uint32_t left, top;                  /* the picture's corner in the planes, in pixels */
    /* A field is every other row of an interlaced frame, counted from `top`. Its encoder is half of
     * `frame_height` high, rounded up; a field that comes short repeats its last row. */
    htj2k_rows rows;
    uint32_t frame_height; /* read only for a field */
    /* A CUstream of the device's context: the planes are read after the work now queued on it.
     * NULL if they are ready; CU_STREAM_LEGACY for the default stream. */
    void *cuda_stream;
    void *output; /* host memory */
    size_t output_capacity;
} htj2k_frame;

#define HTJ2K_FRAME_INIT                                                                           \
    { sizeof(htj2k_frame), HTJ2K_MEMORY_HOST, {NULL}, {0}, 0, 0, HTJ2K_ROWS_ALL, 0, NULL, NULL, 0 }

typedef struct htj2k_job htj2k_job;

/* Starts coding a frame. Its planes and output must stay valid, and untouched, until the job has
 * been waited for; the struct itself need not. */
HTJ2K_API htj2k_job *htj2k_encoder_submit(htj2k_encoder *encoder, const htj2k_frame *frame,
                                          htj2k_error *error);

/* Whether the device has coded the frame, or failed to, so that waiting would at most copy bytes.
 */
HTJ2K_API bool htj2k_job_poll(htj2k_job *job);

/* Sleeps until the code-stream is in the frame's output, and gives its length. With
 * HTJ2K_ERROR_OUTPUT_SIZE, `size` is the capacity needed and the output is untouched. */
HTJ2K_API bool htj2k_job_wait(htj2k_job *job, size_t *size, htj2k_error *error);

/* Waits if need be, and makes room for another job. */
HTJ2K_API void htj2k_job_release(htj2k_job *job);

#ifdef __cplusplus
}
#endif

#endif
