/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prints what a compiled program relies on in the library, one fact a line: the layout of each
 * public struct, the value of each constant, and the options, formats and statistics by name. */
#include "htj2k_decoder.h"
#include "htj2k_stages.h"
#include "htj2k_transcode.h"

#include <stdio.h>

#define SIZE(type) printf("%s has %zu bytes\n", #type, sizeof(type))
#define FIELD(type, field)                                                                         \
    printf("%s.%s has %zu bytes at %zu\n", #type, #field, sizeof(((type *)NULL)->field),           \
           offsetof(type, field))
#define CONSTANT(name) printf("%s is %d\n", #name, name)

static void print_structs(void) {
    SIZE(htj2k_error);
    FIELD(htj2k_error, status);
    FIELD(htj2k_error, message);
    SIZE(htj2k_choice);
    FIELD(htj2k_choice, name);
    FIELD(htj2k_choice, help);
    SIZE(htj2k_option_info);
    FIELD(htj2k_option_info, name);
    FIELD(htj2k_option_info, help);
    FIELD(htj2k_option_info, type);
    FIELD(htj2k_option_info, scope);
    FIELD(htj2k_option_info, initial);
    FIELD(htj2k_option_info, minimum);
    FIELD(htj2k_option_info, maximum);
    FIELD(htj2k_option_info, choices);
    SIZE(htj2k_frame);
    FIELD(htj2k_frame, struct_size);
    FIELD(htj2k_frame, memory);
    FIELD(htj2k_frame, output_memory);
    FIELD(htj2k_frame, planes);
    FIELD(htj2k_frame, strides);
    FIELD(htj2k_frame, left);
    FIELD(htj2k_frame, top);
    FIELD(htj2k_frame, rows);
    FIELD(htj2k_frame, frame_height);
    FIELD(htj2k_frame, cuda_stream);
    FIELD(htj2k_frame, output);
    FIELD(htj2k_frame, output_capacity);
    FIELD(htj2k_frame, output_size);
    SIZE(htj2k_launch);
    FIELD(htj2k_launch, kernel);
    FIELD(htj2k_launch, first_stage);
    FIELD(htj2k_launch, last_stage);
    FIELD(htj2k_launch, wave);
    FIELD(htj2k_launch, first_frame);
    FIELD(htj2k_launch, frames);
    FIELD(htj2k_launch, items);
    FIELD(htj2k_launch, blocks);
    FIELD(htj2k_launch, threads_per_block);
    SIZE(htj2k_launch_plan);
    FIELD(htj2k_launch_plan, waves);
    FIELD(htj2k_launch_plan, items);
    FIELD(htj2k_launch_plan, blocks);
    FIELD(htj2k_launch_plan, launch_count);
    FIELD(htj2k_launch_plan, launches);
    SIZE(htj2k_array);
    FIELD(htj2k_array, data);
    FIELD(htj2k_array, stride);
    SIZE(htj2k_segment);
    FIELD(htj2k_segment, data);
    FIELD(htj2k_segment, capacity);
    FIELD(htj2k_segment, size);
    FIELD(htj2k_segment, bit_planes);
    FIELD(htj2k_segment, passes);
    SIZE(htj2k_plane_info);
    FIELD(htj2k_plane_info, width);
    FIELD(htj2k_plane_info, height);
    FIELD(htj2k_plane_info, depth);
    SIZE(htj2k_band_info);
    FIELD(htj2k_band_info, tile);
    FIELD(htj2k_band_info, component);
    FIELD(htj2k_band_info, level);
    FIELD(htj2k_band_info, orientation);
    FIELD(htj2k_band_info, width);
    FIELD(htj2k_band_info, height);
    FIELD(htj2k_band_info, step);
    FIELD(htj2k_band_info, bit_planes);
    SIZE(htj2k_block_info);
    FIELD(htj2k_block_info, band);
    FIELD(htj2k_block_info, x);
    FIELD(htj2k_block_info, y);
    FIELD(htj2k_block_info, width);
    FIELD(htj2k_block_info, height);
    FIELD(htj2k_block_info, max_size);
    SIZE(htj2k_stage_data);
    FIELD(htj2k_stage_data, struct_size);
    FIELD(htj2k_stage_data, frame);
    FIELD(htj2k_stage_data, size);
    FIELD(htj2k_stage_data, planes);
    FIELD(htj2k_stage_data, plane_count);
    FIELD(htj2k_stage_data, bands);
    FIELD(htj2k_stage_data, band_count);
    FIELD(htj2k_stage_data, segments);
    FIELD(htj2k_stage_data, segment_count);
    SIZE(htj2k_block);
    FIELD(htj2k_block, struct_size);
    FIELD(htj2k_block, width);
    FIELD(htj2k_block, height);
    FIELD(htj2k_block, samples);
    FIELD(htj2k_block, stride);
    FIELD(htj2k_block, segment);
    FIELD(htj2k_block, orientation);
}

static void print_constants(void) {
    CONSTANT(HTJ2K_OK);
    CONSTANT(HTJ2K_ERROR_INVALID);
    CONSTANT(HTJ2K_ERROR_LIMIT);
    CONSTANT(HTJ2K_ERROR_MEMORY);
    CONSTANT(HTJ2K_ERROR_CUDA);
    CONSTANT(HTJ2K_ERROR_BUSY);
    CONSTANT(HTJ2K_ERROR_OUTPUT_SIZE);
    CONSTANT(HTJ2K_ERROR_RANGE);
    CONSTANT(HTJ2K_ERROR_CANCELLED);
    CONSTANT(HTJ2K_OPTION_CHOICE);
    CONSTANT(HTJ2K_OPTION_INTEGER);
    CONSTANT(HTJ2K_OPTION_NUMBER);
    CONSTANT(HTJ2K_OPTION_BOOLEAN);
    CONSTANT(HTJ2K_OPTION_TEXT);
    CONSTANT(HTJ2K_OPTION_FLAGS);
    CONSTANT(HTJ2K_SCOPE_DEVICE);
    CONSTANT(HTJ2K_SCOPE_ENCODER);
    CONSTANT(HTJ2K_SCOPE_FRAME);
    CONSTANT(HTJ2K_BACKEND_NONE);
    CONSTANT(HTJ2K_BACKEND_CUDA);
    CONSTANT(HTJ2K_BACKEND_CPU);
    CONSTANT(HTJ2K_STAGE_DEINTERLEAVE);
    CONSTANT(HTJ2K_STAGE_COLOUR);
    CONSTANT(HTJ2K_STAGE_WAVELET);
    CONSTANT(HTJ2K_STAGE_QUANTISE);
    CONSTANT(HTJ2K_STAGE_BLOCK_CODE);
    CONSTANT(HTJ2K_STAGE_PACKETIZE);
    CONSTANT(HTJ2K_MEMORY_HOST);
    CONSTANT(HTJ2K_MEMORY_CUDA);
    CONSTANT(HTJ2K_MEMORY_CUDA_ARRAY);
    CONSTANT(HTJ2K_ROWS_ALL);
    CONSTANT(HTJ2K_ROWS_EVEN);
    CONSTANT(HTJ2K_ROWS_ODD);
    CONSTANT(HTJ2K_LL);
    CONSTANT(HTJ2K_HL);
    CONSTANT(HTJ2K_LH);
    CONSTANT(HTJ2K_HH);
    CONSTANT(HTJ2K_MAX_PLANES);
    CONSTANT(HTJ2K_MAX_BATCH);
    CONSTANT(HTJ2K_MAX_BLOCK_MAGNITUDE);
}

/* A struct that starts with its size may grow, so only its fields are fixed. */
static void print_decoder_structs(void) {
    SIZE(htj2k_component_info);
    FIELD(htj2k_component_info, width);
    FIELD(htj2k_component_info, height);
    FIELD(htj2k_component_info, depth);
    FIELD(htj2k_component_info, dx);
    FIELD(htj2k_component_info, dy);
    FIELD(htj2k_component_info, is_signed);
    FIELD(htj2k_header, struct_size);
    FIELD(htj2k_header, reduce);
    FIELD(htj2k_header, component);
    FIELD(htj2k_header, component_room);
    FIELD(htj2k_header, width);
    FIELD(htj2k_header, height);
    FIELD(htj2k_header, components);
    FIELD(htj2k_header, depth);
    FIELD(htj2k_header, tiles);
    FIELD(htj2k_header, layers);
    FIELD(htj2k_header, levels);
    FIELD(htj2k_header, ht);
    FIELD(htj2k_header, classic);
    FIELD(htj2k_header, reversible);
    FIELD(htj2k_header, colour_transform);
    FIELD(htj2k_header, rgb);
    FIELD(htj2k_header, format);
    FIELD(htj2k_header, colour_space);
    FIELD(htj2k_header, colours);
    FIELD(htj2k_header, alpha);
    FIELD(htj2k_header, palette);
    FIELD(htj2k_header, primaries);
    FIELD(htj2k_header, transfer);
    FIELD(htj2k_header, matrix);
    FIELD(htj2k_header, full_range);
    FIELD(htj2k_header, icc_profile);
    FIELD(htj2k_header, icc_size);
    FIELD(htj2k_header, x_resolution);
    FIELD(htj2k_header, y_resolution);
    SIZE(htj2k_component_plane);
    FIELD(htj2k_component_plane, data);
    FIELD(htj2k_component_plane, stride);
    SIZE(htj2k_region);
    FIELD(htj2k_region, x);
    FIELD(htj2k_region, y);
    FIELD(htj2k_region, width);
    FIELD(htj2k_region, height);
    FIELD(htj2k_picture, struct_size);
    FIELD(htj2k_picture, data);
    FIELD(htj2k_picture, size);
    FIELD(htj2k_picture, colour_hint);
    FIELD(htj2k_picture, reduce);
    FIELD(htj2k_picture, layers);
    FIELD(htj2k_picture, region);
    FIELD(htj2k_picture, memory);
    FIELD(htj2k_picture, format);
    FIELD(htj2k_picture, planes);
    FIELD(htj2k_picture, strides);
    FIELD(htj2k_picture, width);
    FIELD(htj2k_picture, height);
    FIELD(htj2k_picture, rows);
    FIELD(htj2k_picture, cuda_stream);
    FIELD(htj2k_picture, component_planes);
    FIELD(htj2k_picture, component_plane_count);
    FIELD(htj2k_report, struct_size);
    FIELD(htj2k_report, width);
    FIELD(htj2k_report, height);
    FIELD(htj2k_report, lost_packets);
    FIELD(htj2k_report, lost_blocks);
}

static void print_samples_and_files(void) {
    FIELD(htj2k_samples, struct_size);
    FIELD(htj2k_samples, components);
    FIELD(htj2k_samples, depth);
    FIELD(htj2k_samples, sample_bytes);
    FIELD(htj2k_samples, layout);
    FIELD(htj2k_samples, colour_space);
    FIELD(htj2k_samples, alpha);
    FIELD(htj2k_samples, is_signed);
    FIELD(htj2k_samples, big_endian);
    FIELD(htj2k_file, struct_size);
    FIELD(htj2k_file, type);
    FIELD(htj2k_file, width);
    FIELD(htj2k_file, height);
    FIELD(htj2k_file, components);
    FIELD(htj2k_file, component);
    FIELD(htj2k_file, colour_space);
    FIELD(htj2k_file, alpha);
    FIELD(htj2k_file, icc_profile);
    FIELD(htj2k_file, icc_size);
    FIELD(htj2k_file, x_resolution);
    FIELD(htj2k_file, y_resolution);
    FIELD(htj2k_file, has_code_points);
    FIELD(htj2k_file, full_range);
    FIELD(htj2k_file, primaries);
    FIELD(htj2k_file, transfer);
    FIELD(htj2k_file, matrix);
    CONSTANT(HTJ2K_MAX_COMPONENTS);
    CONSTANT(HTJ2K_LAYOUT_INTERLEAVED);
    CONSTANT(HTJ2K_LAYOUT_PLANAR);
    CONSTANT(HTJ2K_LAYOUT_STACKED);
    CONSTANT(HTJ2K_FILE_JPH);
    CONSTANT(HTJ2K_FILE_JP2);
}

static void print_transcoder_structs(void) {
    FIELD(htj2k_transcoding, struct_size);
    FIELD(htj2k_transcoding, data);
    FIELD(htj2k_transcoding, size);
    FIELD(htj2k_transcoding, output);
    FIELD(htj2k_transcoding, output_size);
}

static void print_decoder_constants(void) {
    CONSTANT(HTJ2K_ERROR_UNREADABLE);
    CONSTANT(HTJ2K_ERROR_UNSUPPORTED);
    CONSTANT(HTJ2K_ERROR_DAMAGED);
    CONSTANT(HTJ2K_COLOUR_UNKNOWN);
    CONSTANT(HTJ2K_COLOUR_GREY);
    CONSTANT(HTJ2K_COLOUR_RGB);
    CONSTANT(HTJ2K_COLOUR_YCBCR);
    CONSTANT(HTJ2K_COLOUR_XYZ);
    CONSTANT(HTJ2K_COLOUR_OTHER);
    CONSTANT(HTJ2K_ALPHA_NONE);
    CONSTANT(HTJ2K_ALPHA_STRAIGHT);
    CONSTANT(HTJ2K_ALPHA_PREMULTIPLIED);
    CONSTANT(HTJ2K_HINT_NONE);
    CONSTANT(HTJ2K_HINT_YCBCR);
    CONSTANT(HTJ2K_HINT_BGR);
}

static void print_option(const char *kind, const htj2k_option_info *option) {
    printf("%s %s has type %d and scope %d, and is %g from %g to %g\n", kind, option->name,
           option->type, option->scope, option->initial, option->minimum, option->maximum);
    for (int i = 0; option->choices && option->choices[i].name; i++)
        printf("%s %s has choice %d, %s\n", kind, option->name, i, option->choices[i].name);
}

int main(void) {
    print_structs();
    print_constants();
    print_decoder_structs();
    print_decoder_constants();
    print_samples_and_files();
    print_transcoder_structs();
    for (size_t i = 0; htj2k_option_at(i); i++)
        print_option("option", htj2k_option_at(i));
    for (size_t i = 0; htj2k_decoder_option_at(i); i++)
        print_option("decoder option", htj2k_decoder_option_at(i));
    for (size_t i = 0; htj2k_format_at(i); i++)
        printf("format %s\n", htj2k_format_at(i));
    for (size_t i = 0; htj2k_statistic_at(i); i++)
        printf("statistic %s\n", htj2k_statistic_at(i));
    for (size_t i = 0; htj2k_decoder_statistic_at(i); i++)
        printf("decoder statistic %s\n", htj2k_decoder_statistic_at(i));
    return 0;
}
