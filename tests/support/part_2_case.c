/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tests/support/part_2_case.h"

#include "htj2k_stages.h"
#include "tests/support/made_stream.h"

#include <math.h>

#define MOST_LEVELS 5
#define DEPTH 8
#define ATK_NUMBER 7

/* Pairs go by axis. A band's orientation has a bit for each axis on which it is high-pass, and a
 * level's split has one for each that it halves. */
enum { X, Y, AXES, ORIENTATIONS = 4, BOTH = 3 };

struct box {
    int begin[AXES], end[AXES];
};

struct band {
    int exponent, mantissa;
    struct box box; /* These two are the present tile's. */
    gint32 *samples;
};

struct resolution {
    int split; /* Resolution 0 has none. */
    int precinct_log2[AXES];
    struct box box;
    int spacing[AXES];
    struct band bands[ORIENTATIONS];
};

struct component {
    int spacing[AXES], block_log2[AXES];
    int wavelet, guard_bits;
    int dfs_length; /* It is 0 without DFS. */
    struct resolution resolutions[MOST_LEVELS + 1];
};

struct writer {
    htj2k_device *cpu;
    GRand *random;
    const struct made_kernel *kernel;
    struct box picture;
    int tile_size[AXES];
    int count, levels, progression;
    gboolean colour_transform;
    struct component components[3];
    Image *source;
};

static int divide_up(int value, int unit) {
    return (value + unit - 1) / unit;
}

static int side(struct box box, int axis) {
    return box.end[axis] - box.begin[axis];
}

static gboolean has_band(const struct component *component, int r, int orientation) {
    return r ? orientation && !(orientation & ~component->resolutions[r].split) : !orientation;
}

static int gain_log2(int orientation) {
    return orientation % 2 + orientation / 2;
}

static struct box subsampled(struct box box, const int spacing[AXES]) {
    for (int axis = X; axis < AXES; axis++) {
        box.begin[axis] = divide_up(box.begin[axis], spacing[axis]);
        box.end[axis] = divide_up(box.end[axis], spacing[axis]);
    }
    return box;
}

/* The columns and rows of the cells that a box touches. */
static struct box cells_of(struct box box, const int size_log2[AXES]) {
    if (side(box, X) <= 0 || side(box, Y) <= 0)
        return (struct box){0};
    for (int axis = X; axis < AXES; axis++) {
        box.begin[axis] >>= size_log2[axis];
        box.end[axis] = divide_up(box.end[axis], 1 << size_log2[axis]);
    }
    return box;
}

static struct box in_cell(struct box box, int column, int row, int width, int height) {
    return (struct box){
        {MAX(box.begin[X], column * width), MAX(box.begin[Y], row * height)},
        {MIN(box.end[X], (column + 1) * width), MIN(box.end[Y], (row + 1) * height)}};
}

/* ---- Drawing ---- */

static int draw(const struct writer *writer, int least, int most) {
    return g_rand_int_range(writer->random, least, most + 1);
}

/* Every band has its own step, so that a wrong order shows. */
static void draw_component(const struct writer *writer, struct component *component) {
    const gboolean reversible = writer->kernel->reversible;
    *component = (struct component){.spacing = {draw(writer, 1, 2), draw(writer, 1, 2)},
                                    .block_log2 = {draw(writer, 2, 7), draw(writer, 2, 5)},
                                    .wavelet = draw(writer, 0, 2) ? ATK_NUMBER : reversible,
                                    .guard_bits = draw(writer, 2, 5),
                                    .dfs_length = draw(writer, 0, MOST_LEVELS + 1)};
    int split = BOTH;
    for (int r = writer->levels; r >= 0; r--) {
        struct resolution *resolution = &component->resolutions[r];
        if (writer->levels - r < component->dfs_length)
            split = draw(writer, 0, BOTH);
        resolution->split = r ? split : 0;
        /* OpenJPH refuses a precinct with a side of 1, also where the level keeps that side. */
        const int halved =
            r && writer->kernel < made_kernels + FIRST_RARE_KERNEL ? BOTH : resolution->split;
        for (int axis = X; axis < AXES; axis++)
            resolution->precinct_log2[axis] = draw(writer, halved >> axis & 1, 9);
        for (int b = 0; b < ORIENTATIONS; b++)
            resolution->bands[b] =
                (struct band){.exponent = reversible ? draw(writer, 12, 13)
                                                     : DEPTH + gain_log2(b) + draw(writer, 3, 4) +
                                                           (writer->levels - r) / 2,
                              .mantissa = draw(writer, 0, 2047)};
    }
}

static void draw_layout(struct writer *writer, const int largest[AXES]) {
    writer->count = draw(writer, 1, 3);
    writer->levels = draw(writer, 1, MOST_LEVELS);
    writer->progression = draw(writer, 0, 4);
    writer->colour_transform = writer->count == 3 && draw(writer, 0, 1);
    for (int axis = X; axis < AXES; axis++) {
        writer->tile_size[axis] = 2 * draw(writer, 2, largest[axis] / 2);
        writer->picture.begin[axis] =
            draw(writer, 0, 1) * draw(writer, 0, writer->tile_size[axis] - 2);
        writer->picture.end[axis] =
            writer->tile_size[axis] + draw(writer, 0, 1) * draw(writer, 1, largest[axis]);
    }
    writer->source = g_new0(Image, 1);
    for (int c = 0; c < writer->count; c++) {
        struct component *component = &writer->components[c];
        draw_component(writer, component);
        if (writer->colour_transform && c > 0)
            memcpy(component->spacing, writer->components[0].spacing, sizeof component->spacing);
        const struct box box = subsampled(writer->picture, component->spacing);
        const struct image_component *added =
            image_add(writer->source, side(box, X), side(box, Y), DEPTH, component->spacing[X] - 1,
                      component->spacing[Y] - 1);
        for (int i = 0; i < added->width * added->height; i++)
            added->samples[i] = draw(writer, 0, (1 << DEPTH) - 1);
    }
}

/* ---- The main header ---- */

static void append_segment(GByteArray *bytes, enum marker marker, GByteArray *body) {
    start_segment(bytes, marker, body->len);
    g_byte_array_append(bytes, body->data, body->len);
    g_byte_array_set_size(body, 0);
}

static void append_style(GByteArray *body, const struct writer *writer,
                         const struct component *component, int levels) {
    const guint8 style[] = {levels, component->block_log2[X] - 2, component->block_log2[Y] - 2,
                            0x40, component->wavelet};
    g_byte_array_append(body, style, sizeof style);
    for (const struct resolution *at = component->resolutions;
         at <= component->resolutions + writer->levels; at++)
        append_number(body, at->precinct_log2[Y] << 4 | at->precinct_log2[X], 1);
}

static void append_steps(GByteArray *body, const struct writer *writer,
                         const struct component *component) {
    const gboolean reversible = writer->kernel->reversible;
    append_number(body, component->guard_bits << 5 | (reversible ? 0 : 2), 1);
    for (int i = 0; i < (writer->levels + 1) * ORIENTATIONS; i++) {
        const struct band *band = &component->resolutions[i / ORIENTATIONS].bands[i % ORIENTATIONS];
        if (has_band(component, i / ORIENTATIONS, i % ORIENTATIONS))
            append_number(body,
                          reversible ? band->exponent << 3 : band->exponent << 11 | band->mantissa,
                          reversible ? 1 : 2);
    }
}

static void append_dfs(GByteArray *body, const struct writer *writer,
                       const struct component *component, int number) {
    static const guint codes[] = {0, 2, 3, 1};
    guint string = 0;
    for (int level = 0; level < component->dfs_length; level++)
        string |= codes[component->resolutions[MAX(writer->levels - level, 0)].split]
                  << (14 - 2 * level);
    append_number(body, number, 2);
    append_number(body, component->dfs_length, 1);
    append_number(body, string >> 8, 1);
    if (component->dfs_length > 4)
        append_number(body, string, 1);
}

/* COD's precincts go unused, since every component has a COC. */
static GByteArray *main_header(const struct writer *writer) {
    GByteArray *bytes = g_byte_array_new();
    g_autoptr(GByteArray) body = g_byte_array_new();
    const struct box picture = writer->picture;
    const int grid[8] = {picture.end[X],   picture.end[Y],       picture.begin[X],
                         picture.begin[Y], writer->tile_size[X], writer->tile_size[Y]};
    append_number(bytes, MARKER_SOC, MARKER_SIZE);
    append_number(body, writer->kernel->arbitrary ? 0xC060 : 0xC0A0, 2);
    for (gsize i = 0; i < G_N_ELEMENTS(grid); i++)
        append_number(body, grid[i], 4);
    append_number(body, writer->count, 2);
    for (const struct component *at = writer->components; at < writer->components + writer->count;
         at++)
        append_number(body, (DEPTH - 1) << 16 | at->spacing[X] << 8 | at->spacing[Y], 3);
    append_segment(bytes, MARKER_SIZ, body);
    append_segment(bytes, MARKER_CAP,
                   g_byte_array_append(body, (const guint8[]){0, 2, 0, 0, 0, 0x2F}, 6));
    append_atk(bytes, writer->kernel, ATK_NUMBER);
    const guint8 cod[] = {
        0,    writer->progression,       0, 1, writer->colour_transform, writer->levels, 4, 4,
        0x40, writer->kernel->reversible};
    append_segment(bytes, MARKER_COD, g_byte_array_append(body, cod, sizeof cod));
    append_steps(body, writer, writer->components);
    append_segment(bytes, MARKER_QCD, body);
    for (int c = 0; c < writer->count; c++) {
        const struct component *component = &writer->components[c];
        append_number(body, c << 8 | 1, 2);
        append_style(body, writer, component, component->dfs_length ? 0x81 + c : writer->levels);
        append_segment(bytes, MARKER_COC, body);
        append_number(body, c, 1);
        append_steps(body, writer, component);
        append_segment(bytes, MARKER_QCC, body);
        if (!component->dfs_length)
            continue;
        append_dfs(body, writer, component, 1 + c);
        append_segment(bytes, MARKER_DFS, body);
    }
    return bytes;
}

/* ---- The wavelet ---- */

static double input_sample(const struct writer *writer, int c, int index) {
    static const double weights[3][3] = {
        {0.299, 0.587, 0.114}, {-0.168736, -0.331264, 0.5}, {0.5, -0.418688, -0.081312}};
    double rgb[3];
    for (int i = 0; i < 3; i++)
        rgb[i] = writer->source->at[writer->colour_transform ? i : c].samples[index] -
                 (1 << (DEPTH - 1));
    if (!writer->colour_transform)
        return rgb[0];
    if (!writer->kernel->reversible)
        return weights[c][0] * rgb[0] + weights[c][1] * rgb[1] + weights[c][2] * rgb[2];
    const double reversibly[] = {floor((rgb[0] + 2 * rgb[1] + rgb[2]) / 4), rgb[2] - rgb[1],
                                 rgb[0] - rgb[1]};
    return reversibly[c];
}

/* Picks one band out of a level's interleaved samples, and gives its place. */
static double *take_band(const double *samples, struct box box, int split, int orientation,
                         struct box *band) {
    const int step[AXES] = {1 + split % 2, 1 + split / 2},
              odd[AXES] = {orientation % 2, orientation / 2};
    for (int axis = X; axis < AXES; axis++) {
        band->begin[axis] = divide_up(box.begin[axis] - odd[axis], step[axis]);
        band->end[axis] = divide_up(box.end[axis] - odd[axis], step[axis]);
    }
    double *taken = g_new0(double, side(*band, X) * side(*band, Y) + 1), *to = taken;
    for (int y = band->begin[Y]; y < band->end[Y]; y++) {
        for (int x = band->begin[X]; x < band->end[X]; x++)
            *to++ = samples[(y * step[Y] + odd[Y] - box.begin[Y]) * side(box, X) + x * step[X] +
                            odd[X] - box.begin[X]];
    }
    return taken;
}

static int bit_planes(const struct component *component, const struct band *band) {
    return component->guard_bits + band->exponent - 1;
}

static void quantise(const struct writer *writer, struct component *component, int r,
                     int orientation, const double *samples) {
    struct resolution *resolution = &component->resolutions[r];
    struct band *band = &resolution->bands[orientation];
    g_autofree double *taken =
        take_band(samples, resolution->box, resolution->split, orientation, &band->box);
    const double step =
        writer->kernel->reversible
            ? 1
            : ldexp(1 + band->mantissa / 2048.0, DEPTH + gain_log2(orientation) - band->exponent);
    const int count = side(band->box, X) * side(band->box, Y);
    band->samples = g_renew(gint32, band->samples, count + 1);
    for (int i = 0; i < count; i++) {
        band->samples[i] = (gint32)(taken[i] / step);
        g_assert_cmpint(ABS(band->samples[i]), <, 1 << bit_planes(component, band));
    }
}

static void transform(struct writer *writer, int c, struct box tile) {
    struct component *component = &writer->components[c];
    const struct made_kernel *kernel =
        component->wavelet == ATK_NUMBER ? writer->kernel : &made_kernels[component->wavelet];
    const struct box whole = subsampled(writer->picture, component->spacing);
    struct box box = subsampled(tile, component->spacing);
    int spacing[AXES] = {component->spacing[X], component->spacing[Y]};
    double *samples = g_new0(double, side(box, X) * side(box, Y) + 1), *to = samples;
    for (int y = box.begin[Y]; y < box.end[Y]; y++) {
        for (int x = box.begin[X]; x < box.end[X]; x++)
            *to++ =
                input_sample(writer, c, (y - whole.begin[Y]) * side(whole, X) + x - whole.begin[X]);
    }
    for (int r = writer->levels; r >= 0; r--) {
        struct resolution *resolution = &component->resolutions[r];
        const int width = side(box, X), split = resolution->split;
        resolution->box = box;
        for (int axis = X; axis < AXES; axis++) {
            resolution->spacing[axis] = spacing[axis];
            spacing[axis] <<= split >> axis & 1;
        }
        for (int x = 0; x < width && split >> Y & 1; x++)
            made_analysis(kernel, samples + x, width, box.begin[Y], box.end[Y]);
        for (int y = 0; y < side(box, Y) && split >> X & 1; y++)
            made_analysis(kernel, samples + y * width, 1, box.begin[X], box.end[X]);
        for (int orientation = 0; orientation < ORIENTATIONS; orientation++) {
            if (has_band(component, r, orientation))
                quantise(writer, component, r, orientation, samples);
        }
        g_autofree double *interleaved = samples;
        samples = take_band(interleaved, resolution->box, split, 0, &box);
    }
    g_free(samples);
}

/* ---- Packets ---- */

/* A precinct's blocks in one band. They are those from `first` on in the tile's list. */
struct block_grid {
    int first, across, down, bit_planes;
};

struct packet {
    int order[4]; /* Packets are sorted by these. */
    int grid_count;
    struct block_grid grids[3];
};

static void add_grid(struct packet *packet, GArray *blocks, const struct component *component,
                     int r, int orientation, int column, int row) {
    const struct resolution *resolution = &component->resolutions[r];
    const struct band *band = &resolution->bands[orientation];
    int precinct_log2[AXES], block_log2[AXES];
    for (int axis = X; axis < AXES; axis++) {
        precinct_log2[axis] = resolution->precinct_log2[axis] - (resolution->split >> axis & 1);
        block_log2[axis] = MIN(component->block_log2[axis], precinct_log2[axis]);
    }
    const struct box part =
        in_cell(band->box, column, row, 1 << precinct_log2[X], 1 << precinct_log2[Y]);
    const struct box cells = cells_of(part, block_log2);
    packet->grids[packet->grid_count++] = (struct block_grid){
        (int)blocks->len, side(cells, X), side(cells, Y), bit_planes(component, band)};
    for (int y = cells.begin[Y]; y < cells.end[Y]; y++) {
        for (int x = cells.begin[X]; x < cells.end[X]; x++) {
            const struct box box = in_cell(part, x, y, 1 << block_log2[X], 1 << block_log2[Y]);
            htj2k_block block = HTJ2K_BLOCK_INIT;
            block.width = side(box, X);
            block.height = side(box, Y);
            block.stride = side(band->box, X) * sizeof(gint32);
            block.samples = band->samples +
                            (box.begin[Y] - band->box.begin[Y]) * side(band->box, X) +
                            box.begin[X] - band->box.begin[X];
            block.segment.capacity = htj2k_block_max_size(block.width, block.height);
            block.segment.data = g_malloc(block.segment.capacity);
            g_array_append_val(blocks, block);
        }
    }
}

static void add_packets(GArray *packets, GArray *blocks, const struct writer *writer,
                        struct box tile, int c, int r) {
    const struct component *component = &writer->components[c];
    const struct resolution *resolution = &component->resolutions[r];
    const struct box cells = cells_of(resolution->box, resolution->precinct_log2);
    for (int row = cells.begin[Y]; row < cells.end[Y]; row++) {
        for (int column = cells.begin[X]; column < cells.end[X]; column++) {
            const int x =
                MAX(tile.begin[X], column * resolution->spacing[X] << resolution->precinct_log2[X]);
            const int y =
                MAX(tile.begin[Y], row * resolution->spacing[Y] << resolution->precinct_log2[Y]);
            const int orders[][4] = {
                {r, c, y, x}, {r, c, y, x}, {r, y, x, c}, {y, x, c, r}, {c, y, x, r}};
            struct packet packet = {0};
            memcpy(packet.order, orders[writer->progression], sizeof packet.order);
            for (int orientation = 0; orientation < ORIENTATIONS; orientation++) {
                if (has_band(component, r, orientation))
                    add_grid(&packet, blocks, component, r, orientation, column, row);
            }
            g_array_append_val(packets, packet);
        }
    }
}

static int compare_packets(gconstpointer a, gconstpointer b) {
    const int *first = ((const struct packet *)a)->order,
              *second = ((const struct packet *)b)->order;
    int i = 0;
    while (i < 3 && first[i] == second[i])
        i++;
    return first[i] - second[i];
}

/* Gives the first block that has bytes under a node of the tag trees, or -1. */
static int first_included(const htj2k_block *blocks, struct block_grid grid, int index, int level) {
    const int x = index % grid.across >> level, y = index / grid.across >> level;
    const struct box under =
        in_cell((struct box){.end = {grid.across, grid.down}}, x, y, 1 << level, 1 << level);
    for (int row = under.begin[Y]; row < under.end[Y]; row++) {
        for (int column = under.begin[X]; column < under.end[X]; column++) {
            if (blocks[row * grid.across + column].segment.size)
                return row * grid.across + column;
        }
    }
    return -1;
}

/* Every block is one cleanup pass down to the last bit-plane, so all lack as many (B.10). */
static void put_block_header(struct bit_writer *out, const htj2k_block *blocks,
                             struct block_grid grid, int index) {
    const int top =
        MAX(grid.across, grid.down) > 1 ? (int)g_bit_storage(MAX(grid.across, grid.down) - 1) : 0;
    for (int level = top; level >= 0; level--) {
        const gboolean included = first_included(blocks, grid, index, level) >= 0;
        if ((index % grid.across | index / grid.across) % (1 << level) == 0)
            put_bits(out, included, 1);
        if (!included)
            return;
    }
    for (int level = top; level >= 0; level--) {
        if (first_included(blocks, grid, index, level) == index)
            put_bits(out, 1, level == top ? grid.bit_planes : 1);
    }
    put_one_pass(out, blocks[index].segment.size);
}

static void append_whole_packet(GByteArray *bytes, const struct packet *packet,
                                const htj2k_block *blocks) {
    struct bit_writer out = {bytes, bytes->len, 0};
    g_autoptr(GByteArray) body = g_byte_array_new();
    put_bits(&out, packet->grid_count > 0, 1);
    for (const struct block_grid *grid = packet->grids; grid < packet->grids + packet->grid_count;
         grid++) {
        for (int i = 0; i < grid->across * grid->down; i++) {
            put_block_header(&out, blocks + grid->first, *grid, i);
            g_byte_array_append(body, blocks[grid->first + i].segment.data,
                                blocks[grid->first + i].segment.size);
        }
    }
    end_bits(&out);
    g_byte_array_append(bytes, body->data, body->len);
}

static void append_tile(GByteArray *bytes, struct writer *writer, int number, struct box tile) {
    g_autoptr(GArray) packets = g_array_new(FALSE, FALSE, sizeof(struct packet));
    g_autoptr(GArray) list = g_array_sized_new(FALSE, FALSE, sizeof(htj2k_block), 1);
    for (int c = 0; c < writer->count; c++) {
        transform(writer, c, tile);
        for (int r = 0; r <= writer->levels; r++)
            add_packets(packets, list, writer, tile, c, r);
    }
    htj2k_block *blocks = (htj2k_block *)(gpointer)list->data;
    htj2k_error error;
    for (guint first = 0; first < list->len; first += HTJ2K_MAX_BATCH)
        ASSERT_OK(htj2k_code_blocks(writer->cpu, NULL, blocks + first,
                                    MIN(list->len - first, HTJ2K_MAX_BATCH), &error),
                  error);
    g_array_sort(packets, compare_packets);
    g_autoptr(GByteArray) data = g_byte_array_new();
    for (guint i = 0; i < packets->len; i++)
        append_whole_packet(data, &g_array_index(packets, struct packet, i), blocks);
    append_tile_part(bytes, number, NULL, data);
    for (guint i = 0; i < list->len; i++)
        g_free(blocks[i].segment.data);
}

struct part_2_case part_2_case_new(htj2k_device *cpu, guint32 seed, guint kernel, int widest,
                                   int tallest) {
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    struct writer writer = {.cpu = cpu, .random = random, .kernel = &made_kernels[kernel]};
    draw_layout(&writer, (const int[]){widest, tallest});
    GByteArray *bytes = main_header(&writer);
    const struct box tiles = subsampled(writer.picture, writer.tile_size);
    for (int tile = 0; tile < tiles.end[X] * tiles.end[Y]; tile++)
        append_tile(bytes, &writer, tile,
                    in_cell(writer.picture, tile % tiles.end[X], tile / tiles.end[X],
                            writer.tile_size[X], writer.tile_size[Y]));
    for (int c = 0; c < writer.count; c++) {
        for (int i = 0; i < (writer.levels + 1) * ORIENTATIONS; i++)
            g_free(
                writer.components[c].resolutions[i / ORIENTATIONS].bands[i % ORIENTATIONS].samples);
    }
    return (struct part_2_case){writer.source, made_stream_finish(bytes), writer.kernel->reversible,
                                writer.levels};
}

void part_2_case_clear(struct part_2_case *drawn) {
    image_free(drawn->source);
    g_bytes_unref(drawn->stream);
}
