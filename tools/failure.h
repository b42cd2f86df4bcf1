/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the GErrors that say why a file was not converted. A message does not name the input, which
 * whoever prints it does. */
#pragma once

#include <errno.h>
#include <glib.h>

#define FAILURE g_quark_from_static_string("cudahtj2k")

enum failure_code {
    FAILURE_REAL,
    FAILURE_UNWANTED, /* The picture is another shard's, or has its output already. */
};

/* Sets the error from a format and its arguments, and gives FALSE. */
#define FAIL(error, ...) (g_set_error(error, FAILURE, FAILURE_REAL, __VA_ARGS__), FALSE)

/* Does that for an htj2k_error. */
#define FAIL_AS(error, cause) FAIL(error, "%s", (cause).message)
