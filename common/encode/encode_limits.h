/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The limits that size the encoder's arrays. Most are lower than the standard's. */
#pragma once

#include "common/codec/pixels.h"

#define MAX_DEPTH 16
#define MAX_LEVELS 9
#define MAX_BANDS (1 + 3 * MAX_LEVELS)

/* Each band of each component has a quantiser step. */
#define MAX_STEPS (MAX_COMPONENTS * MAX_BANDS)

/* No band has more magnitude bit-planes; quantiser.c says why. */
#define MAX_BIT_PLANES 28

/* This holds SOC, SIZ, CAP, COD, QCD and three QCC, at MAX_LEVELS. */
#define MAX_MAIN_HEADER 352
