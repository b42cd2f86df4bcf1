/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The clock of video's time stamps, which RTP took over from MPEG (RFC 3551, section 5). */
#pragma once

#define TICKS_PER_SECOND 90000
