/* SPDX-License-Identifier: LGPL-2.1-or-later */
#pragma once

#include "tools/command.h"

extern const struct command transcode_command;
