/* Reading a crafted file's first row group as text: a space after each row, commas within one, and
 * a dash for a null or an empty list. Both use the offset index if there is one, and close the
 * file. */
#pragma once

#include "support/craft.h"

/* The rows must come out so from any first row, and one at a time in reverse. */
void expect_rows(craft *file, const char *expected);

/* The rows before the fault must be `good`. */
void expect_fault(craft *file, const char *good, pq_status status, const char *words);
