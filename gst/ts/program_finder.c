/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "gst/ts/program_finder.h"

#include <string.h>

void program_finder_clear(struct program_finder *self) {
    g_clear_pointer(&self->pat, g_bytes_unref);
    g_clear_pointer(&self->section, g_bytes_unref);
    g_clear_pointer(&self->pmt_readers, g_hash_table_unref);
    *self = (struct program_finder){.wanted = self->wanted};
}

static gboolean is_same(GBytes *known, struct span section) {
    return known && g_bytes_get_size(known) == section.size &&
           memcmp(g_bytes_get_data(known, NULL), section.data, section.size) == 0;
}

static void give_up_program(struct program_finder *self) {
    self->changed |= self->section != NULL;
    g_clear_pointer(&self->section, g_bytes_unref);
}

static struct span programs_of(const struct program_finder *self) {
    struct span section, programs;
    section.data = g_bytes_get_data(self->pat, &section.size);
    pat_read(section, &programs);
    return programs;
}

guint program_finder_count(const struct program_finder *self) {
    struct span programs = programs_of(self);
    guint count = 0;
    for (guint program, pmt_pid; pat_next_program(&programs, &program, &pmt_pid);)
        count++;
    return count;
}

static gboolean is_listed(const struct program_finder *self, guint number, guint pid) {
    struct span programs = programs_of(self);
    for (guint program, pmt_pid; pat_next_program(&programs, &program, &pmt_pid);) {
        if (program == number && pmt_pid == pid)
            return TRUE;
    }
    return FALSE;
}

static void handle_pat(gpointer finder, guint pid, struct span section) {
    struct program_finder *self = finder;
    struct span programs;
    if (is_same(self->pat, section) || !pat_read(section, &programs))
        return;
    g_bytes_unref(self->pat);
    self->pat = g_bytes_new(section.data, section.size);
    g_clear_pointer(&self->pmt_readers, g_hash_table_unref);
    self->pmt_readers = g_hash_table_new_full(NULL, NULL, NULL, g_free);
    for (guint program, pmt_pid; pat_next_program(&programs, &program, &pmt_pid);) {
        if (!self->wanted || program == self->wanted)
            g_hash_table_insert(self->pmt_readers, GUINT_TO_POINTER(pmt_pid),
                                g_new0(struct section_reader, 1));
    }
    if (!is_listed(self, self->pmt.program, self->pmt_pid))
        give_up_program(self);
}

static gboolean has_jpeg_2000(struct span entries) {
    for (struct track_entry entry; pmt_next_entry(&entries, &entry);) {
        if (entry.stream_type == STREAM_JPEG_2000)
            return TRUE;
    }
    return FALSE;
}

static void handle_pmt(gpointer finder, guint pid, struct span section) {
    struct program_finder *self = finder;
    const guint sought = self->section ? self->pmt.program : self->wanted;
    struct pmt pmt;
    if (is_same(self->section, section) || !pmt_read(section, &pmt) ||
        (sought && pmt.program != sought) || !is_listed(self, pmt.program, pid))
        return;
    give_up_program(self);
    if (!has_jpeg_2000(pmt.entries)) {
        self->passed_over++;
        return;
    }
    self->section = g_bytes_new(section.data, section.size);
    pmt_read((struct span){g_bytes_get_data(self->section, NULL), section.size}, &self->pmt);
    self->pmt_pid = pid;
    self->passed_over = 0;
    self->changed = TRUE;
}

gboolean program_finder_add(struct program_finder *self, const struct ts_packet *packet) {
    self->changed = FALSE;
    if (packet->pid == PID_PAT) {
        section_reader_add(&self->pat_reader, packet, handle_pat, self);
    } else if (self->pmt_readers) {
        struct section_reader *reader =
            g_hash_table_lookup(self->pmt_readers, GUINT_TO_POINTER(packet->pid));
        if (reader)
            section_reader_add(reader, packet, handle_pmt, self);
    }
    return self->changed;
}
