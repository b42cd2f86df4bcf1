/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* libcudahtj2k: an encoder of High-Throughput and classic JPEG 2000, for CUDA GPUs and for CPUs.
 *
 * Open a device, open an encoder on it for one format and size, then submit frames, one or many at
 * a time. Each submission is a job: wait for it, read its results and release it. Every device
 * writes the same bytes for the same input and options. htj2k_stages.h runs parts of the encoder on
 * the caller's own arrays, and docs/library.md is the manual for both.
 *
 * Errors: a call that can fail returns false or NULL and fills in `error`, which may be NULL. The
 * library never prints or aborts. Given a NULL object, a call that can fail does so, a call that
 * only reads gives zero, and a call that frees does nothing.
 *
 * Threads: the comment on each type says which threads may use it.
 *
 * The host program: no call changes the calling thread's floating-point modes, signal mask or CUDA
 * context, and none depends on them. The library's threads take no signals. In the child of a
 * fork(), calls that work with the parent's objects fail, and closing those does nothing.
 *
 * Later releases: a struct that starts with `struct_size` may gain fields at its end. The library
 * reads the fields that a caller's struct lacks as zero, and accepts fields that it does not know
 * as long as they are zero. All entries of an array must have the same `struct_size`.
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

/* These three numbers make up the version of this header. */
#define HTJ2K_VERSION_MAJOR 1
#define HTJ2K_VERSION_MINOR 1
#define HTJ2K_VERSION_PATCH 0

/* Makes one number of a version, which is larger for each later release. */
#define HTJ2K_MAKE_VERSION(major, minor, patch) ((major) << 16 | (minor) << 8 | (patch))

/* This is the version of the header that a program is compiled with. */
#define HTJ2K_VERSION                                                                              \
    HTJ2K_MAKE_VERSION(HTJ2K_VERSION_MAJOR, HTJ2K_VERSION_MINOR, HTJ2K_VERSION_PATCH)

/* Gives the HTJ2K_VERSION of the library that is running, which may be later than the header's. */
HTJ2K_API uint32_t htj2k_version(void);

/* ---- Errors ---- */

/* A status says what kind of failure a call had. Later releases may add more at the end. */
typedef enum htj2k_status {
    HTJ2K_OK,
    HTJ2K_ERROR_INVALID,     /* An argument or option is bad, or options conflict. */
    HTJ2K_ERROR_LIMIT,       /* The picture or the job is past one of the limits. */
    HTJ2K_ERROR_MEMORY,      /* Host memory, device memory or threads have run out. */
    HTJ2K_ERROR_CUDA,        /* CUDA is missing, a call to it failed, or the GPU hung. */
    HTJ2K_ERROR_BUSY,        /* `async-depth` jobs are unreleased, or a job is not ready. */
    HTJ2K_ERROR_OUTPUT_SIZE, /* The result does not fit the frame's output. */
    HTJ2K_ERROR_RANGE,       /* A sample or coefficient is too large for its stage. */
    HTJ2K_ERROR_CANCELLED,   /* The job was cancelled by htj2k_job_cancel(). */
    HTJ2K_ERROR_UNREADABLE,  /* The data is no code-stream, or its headers are broken. */
    HTJ2K_ERROR_UNSUPPORTED, /* The code-stream is valid, but uses what is not decoded. */
    HTJ2K_ERROR_DAMAGED,     /* The picture was decoded, but parts of it are lost. */
} htj2k_status;

/* An error says why a call failed. The caller owns it, and need not initialise it. */
typedef struct htj2k_error {
    htj2k_status status;
    char message[508]; /* The message names the cause, for a person to read. */
} htj2k_error;

/* ---- Options ---- */

/* An option's type says how its value is written as text. */
typedef enum htj2k_option_type {
    HTJ2K_OPTION_CHOICE,  /* The value is the name of one of the option's choices. */
    HTJ2K_OPTION_INTEGER, /* The value is a whole number. */
    HTJ2K_OPTION_NUMBER,  /* The value may have a decimal point, whatever the locale. */
    HTJ2K_OPTION_BOOLEAN, /* The value is "true" or "false". */
    HTJ2K_OPTION_TEXT,    /* The option's help says what the value looks like. */
    HTJ2K_OPTION_FLAGS,   /* The value is "none", or choices joined by "+". Choice n is bit n. */
} htj2k_option_type;

/* An option's scope says which call reads it. */
typedef enum htj2k_option_scope {
    HTJ2K_SCOPE_DEVICE,  /* htj2k_device_open() reads the option. */
    HTJ2K_SCOPE_ENCODER, /* htj2k_encoder_open() reads the option. */
    HTJ2K_SCOPE_FRAME,   /* htj2k_encoder_open() and htj2k_encoder_update() read the option. */
} htj2k_option_scope;

/* A choice is one value that an option can take, with a line of help for a person. */
typedef struct htj2k_choice {
    const char *name;
    const char *help;
} htj2k_choice;

/* This describes an option. The library owns it for as long as it is loaded, and later releases may
 * add fields at the end. */
typedef struct htj2k_option_info {
    const char *name;
    const char *help;
    htj2k_option_type type;
    htj2k_option_scope scope;
    double initial;              /* This is the default. A choice's is its index; text is empty. */
    double minimum, maximum;     /* A number must lie in this range, ends included. */
    const htj2k_choice *choices; /* Choices and flags have this list. It ends with a NULL name. */
} htj2k_option_info;

/* Describes option number `index` of devices and encoders, counted from 0, or gives NULL past the
 * last. Later releases may add options anywhere in the list. */
HTJ2K_API const htj2k_option_info *htj2k_option_at(size_t index);

/* This is a set of option values. A call that takes one copies what it needs, and reads NULL as the
 * defaults. Several threads may read one at once, while none sets it. */
typedef struct htj2k_options htj2k_options;

/* Makes a set in which every option has its default. Free it with htj2k_options_free(). */
HTJ2K_API htj2k_options *htj2k_options_new(htj2k_error *error);

/* Frees a set of options. Objects that were opened with it are not affected. */
HTJ2K_API void htj2k_options_free(htj2k_options *options);

/* Sets the option of this name from text. On failure the option keeps its value. */
HTJ2K_API bool htj2k_options_set(htj2k_options *options, const char *name, const char *value,
                                 htj2k_error *error);

/* ---- Devices ---- */

/* A device is the CPU's threads, and a GPU if there is one. Any number of threads may use it at
 * once. */
typedef struct htj2k_device htj2k_device;

/* A back end is the kind of processor that does a device's work. */
typedef enum htj2k_backend {
    HTJ2K_BACKEND_NONE, /* Only a NULL device has no back end. */
    HTJ2K_BACKEND_CUDA,
    HTJ2K_BACKEND_CPU,
} htj2k_backend;

/* Gives the number of GPUs that CUDA sees, which `cuda-device-id` counts from 0. Only opening one
 * shows that it is usable. If there is none, or CUDA does not start, this gives 0 and an error. */
HTJ2K_API uint32_t htj2k_gpu_count(htj2k_error *error);

/* Opens the back end that the option `backend` asks for. Close it with htj2k_device_close().
 * `cuda_context` is the CUcontext to work in, which must outlive the device, or NULL for the
 * primary context of `cuda-device-id`. `error` is filled in on success too: it says why
 * `backend=auto` did without CUDA, or else has HTJ2K_OK. */
HTJ2K_API htj2k_device *htj2k_device_open(const htj2k_options *options, void *cuda_context,
                                          htj2k_error *error);

/* Gives up the caller's hold on a device. The device lives on until its encoders are closed and its
 * host memory is freed. */
HTJ2K_API void htj2k_device_close(htj2k_device *device);

/* Tells which back end the device has. That never changes once it is open. */
HTJ2K_API htj2k_backend htj2k_device_backend(const htj2k_device *device);

/* Tells whether `backend=auto` settled for the CPU because CUDA would not work, as with a wrong
 * `cuda-device-id`, a mismatched driver or missing kernels. htj2k_device_description() then says
 * why. It is false where there is no driver, no GPU, or no CUDA in the library's build. */
HTJ2K_API bool htj2k_device_gpu_unusable(const htj2k_device *device);

/* Where `backend=auto` settled for the CPU, this says what a person can do to have the GPU used.
 * Otherwise it is empty. The library owns the text. */
HTJ2K_API const char *htj2k_device_gpu_advice(const htj2k_device *device);

/* Tells whether the GPU has failed to answer within the option `gpu-timeout`. All work on that GPU
 * then fails with HTJ2K_ERROR_CUDA, and closing leaks its memory rather than wait. Should the GPU
 * wake, it may still use the CUDA or pinned memory of the jobs that failed. */
HTJ2K_API bool htj2k_device_gpu_hung(const htj2k_device *device);

/* Says which back end was chosen and why, as one line for a log. The device owns the text. */
HTJ2K_API const char *htj2k_device_description(const htj2k_device *device);

/* Allocates host memory that the device reads and writes at full speed: it is aligned to 64 bytes,
 * and pinned if there is a GPU. Free it with htj2k_device_free_host(). Any other host memory works
 * too, at the cost of a copy. */
HTJ2K_API void *htj2k_device_alloc_host(htj2k_device *device, size_t size, htj2k_error *error);

/* Frees memory that htj2k_device_alloc_host() gave for this device, even after
 * htj2k_device_close(). No job may be using the memory. */
HTJ2K_API void htj2k_device_free_host(htj2k_device *device, void *memory);

/* ---- Statistics ---- */

/* Names statistic number `index`, counted from 0, or gives NULL past the last. The library owns the
 * text. Later releases may add statistics anywhere in the list. */
HTJ2K_API const char *htj2k_statistic_at(size_t index);

/* Sets `value` to a statistic's total over all that the device has done. It gives false if there is
 * no statistic of that name. */
HTJ2K_API bool htj2k_device_statistic(const htj2k_device *device, const char *name,
                                      uint64_t *value);

/* Zeroes the times that the option `collect-timings` has gathered, and leaves the other statistics.
 */
HTJ2K_API void htj2k_device_reset_timings(htj2k_device *device);

/* ---- Samples ---- */

/* This describes one component of a picture. */
typedef struct htj2k_component_info {
    uint32_t width, height; /* These count the component's own samples, after any reduction. */
    uint32_t depth;
    uint32_t dx, dy; /* The component has a sample at every dx-th column and dy-th row. */
    bool is_signed;
} htj2k_component_info;

/* This says what a picture's colours are. Later releases may add more at the end. */
typedef enum htj2k_colour_space {
    HTJ2K_COLOUR_UNKNOWN,
    HTJ2K_COLOUR_GREY,
    HTJ2K_COLOUR_RGB,
    HTJ2K_COLOUR_YCBCR,
    HTJ2K_COLOUR_XYZ,   /* Digital cinema's X, Y and Z take the places of R, G and B. */
    HTJ2K_COLOUR_OTHER, /* A file names another, such as CMYK or Lab. */
} htj2k_colour_space;

/* This says whether the component after the colours is their opacity. */
typedef enum htj2k_alpha {
    HTJ2K_ALPHA_NONE,
    HTJ2K_ALPHA_STRAIGHT,
    HTJ2K_ALPHA_PREMULTIPLIED, /* The colours have been multiplied by it, and stay so. */
} htj2k_alpha;

/* No picture has more components than this. */
#define HTJ2K_MAX_COMPONENTS 16384

/* This says how a picture's components lie in the planes of an htj2k_frame. */
typedef enum htj2k_layout {
    HTJ2K_LAYOUT_INTERLEAVED, /* The first plane has each pixel's components side by side. */
    HTJ2K_LAYOUT_PLANAR,      /* Component n has plane n, so there are at most HTJ2K_MAX_PLANES. */
    /* The first plane has all rows of one component, then all rows of the next, and so on. Such a
     * picture has no fields. */
    HTJ2K_LAYOUT_STACKED,
} htj2k_layout;

/* This describes samples that need no pixel format. All components have one size and one depth.
 * Start from HTJ2K_SAMPLES_INIT. */
typedef struct htj2k_samples {
    size_t struct_size;
    uint32_t components; /* There are 1 to HTJ2K_MAX_COMPONENTS. */
    /* A sample is the low 1 to 16 bits of its bytes. The bits above are not read. */
    uint32_t depth;
    /* A sample takes 1 or 2 bytes. With 0, it takes the fewest that hold its depth. */
    uint32_t sample_bytes;
    htj2k_layout layout;
    /* The first component may be grey, or the first three RGB or YCbCr. RGB gets a colour
     * transform. With HTJ2K_COLOUR_UNKNOWN all components are coded alike. No other value is taken.
     */
    htj2k_colour_space colour_space;
    /* Any alpha is the last component, and must directly follow the colours. */
    htj2k_alpha alpha;
    bool is_signed;  /* Samples are in two's complement. */
    bool big_endian; /* The first of two bytes is the high one. */
} htj2k_samples;

/* This initialises an htj2k_samples that is interleaved and unsigned, with no components yet. */
#define HTJ2K_SAMPLES_INIT                                                                         \
    {                                                                                              \
        sizeof(htj2k_samples), 0, 0, 0, HTJ2K_LAYOUT_INTERLEAVED, HTJ2K_COLOUR_UNKNOWN,            \
            HTJ2K_ALPHA_NONE, false, false                                                         \
    }

/* ---- Encoders ---- */

/* These are the encoder's stages, in order. Stage n is bit n of the option `cpu-stages`. */
typedef enum htj2k_stage {
    HTJ2K_STAGE_DEINTERLEAVE,
    HTJ2K_STAGE_COLOUR,
    HTJ2K_STAGE_WAVELET,
    HTJ2K_STAGE_QUANTISE,
    HTJ2K_STAGE_BLOCK_CODE,
    HTJ2K_STAGE_PACKETIZE,
} htj2k_stage;

/* Names the encoder's pixel format number `index`, counted from 0, or gives NULL past the last.
 * Names and layouts are GStreamer's. The library owns the text. */
HTJ2K_API const char *htj2k_format_at(size_t index);

/* Tells whether the options `profile` and `alpha` let an encoder take this pixel format. */
HTJ2K_API bool htj2k_options_check_format(const htj2k_options *options, const char *format,
                                          htj2k_error *error);

/* An encoder codes frames of one format and size. One thread at a time may call it. Meanwhile other
 * threads may use its jobs. */
typedef struct htj2k_encoder htj2k_encoder;

/* Opens an encoder for pictures of this size, in a format that htj2k_format_at() names. Close it
 * with htj2k_encoder_close(). It keeps its device alive. */
HTJ2K_API htj2k_encoder *htj2k_encoder_open(htj2k_device *device, const char *format,
                                            uint32_t width, uint32_t height,
                                            const htj2k_options *options, htj2k_error *error);

/* Does what htj2k_encoder_open() does, for samples that are described rather than named. */
HTJ2K_API htj2k_encoder *htj2k_encoder_open_samples(htj2k_device *device,
                                                    const htj2k_samples *samples, uint32_t width,
                                                    uint32_t height, const htj2k_options *options,
                                                    htj2k_error *error);

/* Finishes and releases the encoder's unreleased jobs, and frees the encoder. No other thread may
 * be using it or its jobs. To close promptly, call htj2k_job_cancel() on each job first. */
HTJ2K_API void htj2k_encoder_close(htj2k_encoder *encoder);

/* Takes over the options of HTJ2K_SCOPE_FRAME that have been set in `options`, from the next job
 * on. It takes all of them, or on failure none, and the rest keep their values. It refuses a new
 * value for an option of HTJ2K_SCOPE_ENCODER, and a quality or rate for an encoder that opened
 * reversible. */
HTJ2K_API bool htj2k_encoder_update(htj2k_encoder *encoder, const htj2k_options *options,
                                    htj2k_error *error);

/* Gives a length that no code-stream of this encoder exceeds, whatever the picture and the quality.
 * An update changes it only by asking for padding beyond it. */
HTJ2K_API size_t htj2k_encoder_max_size(const htj2k_encoder *encoder);

/* Gives a length that no code-stream exceeds at the encoder's present rate, or 0 if there is no
 * rate. */
HTJ2K_API size_t htj2k_encoder_budget(const htj2k_encoder *encoder);

/* Gives the level of the profile that the encoder's code-streams claim, or 0 if they claim none.
 * The option `profile-level` chooses it. */
HTJ2K_API uint32_t htj2k_encoder_profile_level(const htj2k_encoder *encoder);

/* ---- Jobs ---- */

/* No pixel format has more planes than this. */
#define HTJ2K_MAX_PLANES 4

/* This says what kind of memory a pointer refers to. */
typedef enum htj2k_memory {
    HTJ2K_MEMORY_HOST, /* Pointers are to host memory, whether pinned or not. */
    HTJ2K_MEMORY_CUDA, /* Pointers are CUdeviceptr values, and the device must have a GPU. */
    /* Planes are CUarray handles of the device's context, and strides are not read. An array's rows
     * hold the plane's bytes, whatever its channels; a 1-D array is one row. */
    HTJ2K_MEMORY_CUDA_ARRAY,
} htj2k_memory;

/* This says which rows of the planes make the picture: all of them, or one field's. */
typedef enum htj2k_rows { HTJ2K_ROWS_ALL, HTJ2K_ROWS_EVEN, HTJ2K_ROWS_ODD } htj2k_rows;

/* A frame describes a picture, and where its code-stream goes. Start from HTJ2K_FRAME_INIT. The
 * caller owns all the memory that it points to. */
typedef struct htj2k_frame {
    size_t struct_size;
    /* The planes are in this kind of memory. CUDA memory may be of any context. */
    htj2k_memory memory;
    /* The output is in this kind of memory: the host's, or CUDA's in the device's context. */
    htj2k_memory output_memory;
    const void *planes[HTJ2K_MAX_PLANES];
    /* Each plane's rows are so many bytes apart. Only host memory may have a negative stride. */
    ptrdiff_t strides[HTJ2K_MAX_PLANES];
    /* The picture's corner lies so many pixels into the planes. */
    uint32_t left, top;
    /* A field is every other row of an interlaced frame, counted from `top`. Its encoder is half of
     * `frame_height` high, rounded up; a field that comes short repeats its last row. */
    htj2k_rows rows;
    /* The interlaced frame has so many rows. This is read only if `rows` chooses a field. */
    uint32_t frame_height;
    /* The planes are read, and the output is written, after the work now queued on this CUstream of
     * the device's context. It is NULL if they are ready, or CU_STREAM_LEGACY for CUDA's default.
     */
    void *cuda_stream;
    /* The code-stream is written here. */
    void *output;
    /* The output has room for so many bytes. htj2k_encoder_max_size() is always enough. */
    size_t output_capacity;
    /* Unless this is NULL, the code-stream's length is written here, in the output's kind of
     * memory. A length beyond the capacity is the capacity needed, and the output is untouched. */
    uint64_t *output_size;
} htj2k_frame;

/* This initialises an htj2k_frame for host memory, with no planes and no output yet. */
#define HTJ2K_FRAME_INIT                                                                           \
    {                                                                                              \
        sizeof(htj2k_frame), HTJ2K_MEMORY_HOST, HTJ2K_MEMORY_HOST, {NULL}, {0}, 0, 0,              \
            HTJ2K_ROWS_ALL, 0, NULL, NULL, 0, NULL                                                 \
    }

/* One call takes at most so many frames or blocks. */
#define HTJ2K_MAX_BATCH 65536

/* A job is the work on the frames of one submission. Its encoder owns it, and lends it until
 * htj2k_job_release(). One thread at a time may use it, but any thread may cancel it. */
typedef struct htj2k_job htj2k_job;

/* Starts coding `count` frames, and returns without waiting for them. Release the job with
 * htj2k_job_release(). The frames' planes and outputs must stay valid and untouched until the job
 * is finished, but the structs need not. If any frame is refused, none is coded. */
HTJ2K_API htj2k_job *htj2k_encoder_submit(htj2k_encoder *encoder, const htj2k_frame *frames,
                                          size_t count, htj2k_error *error);

/* Allocates now the memory that jobs of one frame like `like` would allocate later at the present
 * rate, so that a shortage shows here and not some frames on. Jobs may be in flight. `like` needs
 * no output, and an `output_capacity` of 0 stands for any. If its first plane is NULL, there will
 * be room for any planes in its kind of memory. */
HTJ2K_API bool htj2k_encoder_reserve(htj2k_encoder *encoder, const htj2k_frame *like,
                                     htj2k_error *error);

/* Drops as much of the job's work as can be dropped, without waiting: on the CPU even part of a
 * frame, but on a GPU no kernel that is queued. Unless a wait has finished the job already, it
 * fails with HTJ2K_ERROR_CANCELLED and its outputs hold nothing of use. It must still be released.
 * Any thread may call this until then, even while another waits for the job. */
HTJ2K_API void htj2k_job_cancel(htj2k_job *job);

/* Tells whether the job's work is done or has failed, so that waiting would at most copy bytes. It
 * starts that copy if it can do so without waiting. It is true for a NULL job. */
HTJ2K_API bool htj2k_job_poll(htj2k_job *job);

/* Sleeps until the job is finished, with every result in its output. Unless every frame succeeded,
 * it gives false and the first failure. It may be called again. */
HTJ2K_API bool htj2k_job_wait(htj2k_job *job, htj2k_error *error);

/* Does what htj2k_job_wait() does if htj2k_job_poll() is true. Otherwise it fails at once, with
 * HTJ2K_ERROR_BUSY. */
HTJ2K_API bool htj2k_job_try_wait(htj2k_job *job, htj2k_error *error);

/* Waits for the job if need be, and tells how its frame number `index` fared. Unless `size` is
 * NULL, it gets the code-stream's length, or with HTJ2K_ERROR_OUTPUT_SIZE the capacity needed. */
HTJ2K_API bool htj2k_job_result(htj2k_job *job, size_t index, size_t *size, htj2k_error *error);

/* Makes the work that is queued on this CUstream from now on run after the job, and see its outputs
 * and their sizes. The host does not wait if every stage runs on the GPU and every output is in
 * CUDA memory; otherwise it waits here. A frame that fails does not make this call fail. */
HTJ2K_API bool htj2k_job_order_before(htj2k_job *job, void *cuda_stream, htj2k_error *error);

/* Waits for the job if need be, and makes room for another. The pointer must not be used again. */
HTJ2K_API void htj2k_job_release(htj2k_job *job);

/* ---- Files ---- */

/* JPH is the file for High-Throughput code-streams, and JP2 the file for classic ones. */
typedef enum htj2k_file_type { HTJ2K_FILE_JPH, HTJ2K_FILE_JP2 } htj2k_file_type;

/* This is what a file says about its code-stream. Start from HTJ2K_FILE_INIT. */
typedef struct htj2k_file {
    size_t struct_size;

    /* htj2k_encoder_describe_file() fills in this group. */
    htj2k_file_type type;
    uint32_t width, height;
    uint32_t components;
    /* This has an entry for each component, of which only the depth and the sign are read. */
    const htj2k_component_info *component;
    /* This is grey, RGB, YCbCr or unknown. Unless more is said below, the first three stand for
     * grey with sRGB's transfer, for sRGB and for sYCC. */
    htj2k_colour_space colour_space;
    htj2k_alpha alpha; /* Any alpha is the component after the colours. */

    /* This may be NULL. It must suit the colour space; if that is unknown, the profile says how
     * many colours there are. JP2 takes only grey and RGB profiles that need no look-up table. */
    const void *icc_profile;
    size_t icc_size;
    /* A metre has so many pixels across and down. Both are 0 if that is not known. */
    double x_resolution, y_resolution;
    /* If this is set, JPH states the code points of ITU-T H.273 below. JP2 has no place for them.
     */
    bool has_code_points;
    bool full_range;
    uint32_t primaries, transfer, matrix;
} htj2k_file;

/* This initialises an htj2k_file that says nothing yet. */
#define HTJ2K_FILE_INIT                                                                            \
    {                                                                                              \
        sizeof(htj2k_file), HTJ2K_FILE_JPH, 0, 0, 0, NULL, HTJ2K_COLOUR_UNKNOWN, HTJ2K_ALPHA_NONE, \
            NULL, 0, 0, 0, false, false, 0, 0, 0                                                   \
    }

/* Fills in the first group of a file's fields for this encoder's code-streams, and leaves the rest.
 * The encoder owns the list of components. */
HTJ2K_API bool htj2k_encoder_describe_file(const htj2k_encoder *encoder, htj2k_file *file,
                                           htj2k_error *error);

/* Gives the number of bytes that htj2k_file_write_header() writes, or 0 if it would refuse the
 * file. It does not depend on the code-stream's length. To keep whole files within a rate, set the
 * option `wrapper-bytes` to it. */
HTJ2K_API size_t htj2k_file_header_size(const htj2k_file *file, htj2k_error *error);

/* Writes all that goes before a code-stream of this length to host memory with room for `capacity`
 * bytes. Those bytes and then the code-stream are the whole file. */
HTJ2K_API bool htj2k_file_write_header(const htj2k_file *file, size_t code_stream_size,
                                       void *header, size_t capacity, htj2k_error *error);

/* ---- Launch plans ---- */

/* This describes one kernel launch. Its htj2k_launch_plan owns it, and later releases may add
 * fields at the end. */
typedef struct htj2k_launch {
    const char *kernel; /* This name is for a person to read, and may change between releases. */
    htj2k_stage first_stage, last_stage;
    size_t wave;                /* The launch belongs to this wave, counted from 0. */
    size_t first_frame, frames; /* These frames of the job share the launch. */
    uint64_t items;             /* So many of its warps have work. */
    uint64_t blocks;            /* It has so many thread blocks. */
    uint32_t threads_per_block;
} htj2k_launch;

/* This lists the kernel launches of a job. Later releases may add fields at the end. */
typedef struct htj2k_launch_plan {
    size_t waves;           /* A wave is a group of frames that share their launches. */
    uint64_t items, blocks; /* These are the sums over all launches. */
    size_t launch_count;
    const htj2k_launch *const *launches; /* The launches are in the order in which they run. */
} htj2k_launch_plan;

/* Lists the kernel launches of a job of `count` frames, with the encoder's present options. There
 * are none if such a job runs on the CPU whatever its memory. Free the plan with
 * htj2k_launch_plan_free(). */
HTJ2K_API htj2k_launch_plan *htj2k_launch_plan_new(const htj2k_encoder *encoder, size_t count,
                                                   htj2k_error *error);

/* Frees a launch plan and its launches, before or after its encoder is closed. */
HTJ2K_API void htj2k_launch_plan_free(htj2k_launch_plan *plan);

#ifdef __cplusplus
}
#endif

#endif
