/* The name of a Cassandra SSTable component starts with its format version, as in
 * nb-1-big-Filter.db. Only that tells the word order of the filter. */
#pragma once

#include <glib.h>

/* Returns the form of the variant cassandra for the file at `path`. Fails unless `requested_form`
 * or the file name gives a version, and if they disagree. */
const char *resolve_cassandra_form(const char *requested_form, const char *path, GError **error);
