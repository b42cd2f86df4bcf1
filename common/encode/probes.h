/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Chooses the coefficients by which a picture's last steps are recognised (math/recognition.h). */
#pragma once

#include "common/encode/math/plan_tables.h"
#include "htj2k.h"

/* Fills in the plan's sites, once it has its blocks. */
bool probes_place(struct plan *plan, htj2k_error *error);
