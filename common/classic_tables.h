/* The classic block coder's look-up tables, from those of T.800. */
#pragma once

#include "codec/tables.h"

void classic_tables_build(struct classic_tables *tables);
