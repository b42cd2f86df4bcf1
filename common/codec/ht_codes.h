/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The codes of the HT cleanup pass, as T.814 defines them. Each direction builds its own look-up
 * tables from these, on the host. */
#pragma once

#include "common/codec/portable.h"

/* This is one row of a CxtVLC table (T.814, Annex C). It describes a quad of 2x2 samples, and each
 * mask has a bit for each sample. */
struct cxtvlc_row {
    uint8_t context;
    uint8_t rho;              /* These samples are significant. */
    uint8_t u_off;            /* It is 1 if a U-VLC code follows. */
    uint8_t e_k, e_1;         /* The top bit of the samples in e_k is known, and is set in e_1's. */
    uint8_t codeword, length; /* The codeword is sent lowest bit first. */
};

/* A block's first row of quads has one table, and all its later rows share another. */
size_t cxtvlc_row_count(bool first_row);
struct cxtvlc_row cxtvlc_row_at(bool first_row, size_t index);

/* MEL's state k runs from 0 to MEL_LAST_K. In it, a whole run is 2^mel_exponents[k] misses (T.814,
 * 7.3.3). */
#define MEL_LAST_K 12
extern const uint8_t mel_exponents[MEL_LAST_K + 1];
