/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The smallest module, built for the same GPUs as the others. A device loads it to learn whether
 * this build can run there, without the cost of loading a direction that it may never use. */

extern "C" __global__ void probe(int) {}
