/* Group names, such as "layouts", which stand for several built-in variants. */
#pragma once

#include <glib.h>

#define VARIANT_GROUP_NAMES "layouts, alternatives, systems or all"

/* Whether release 0.1.0 had this member of a group. A run that it started has only those. */
bool is_in_first_release(const char *name);

/* Appends the variants of group `name` to `variants`: each of their parameter sets if
 * `includes_all_forms` or if `name` ends in "-forms". Returns false if `name` is not a group. */
bool expand_variant_group(const char *name, bool includes_all_forms, GStrvBuilder *variants);
