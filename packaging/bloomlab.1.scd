bloomlab(1)

# NAME

bloomlab - compare Bloom filters on this machine, and run them on your own keys

# SYNOPSIS

*bloomlab* _command_ [_option_...] [_argument_...]

# DESCRIPTION

bloomlab measures the false-positive rate, speed and memory of Bloom filter
variants, tests each measured rate against an exact model, and draws the
results. The filters that it measures can also be built, stored and queried from
a shell pipeline.

Data goes to standard output. Progress and messages go to standard error.

# VALUES

A number may be written 1000000, 1\_000\_000, 1e6, 1M or 2^20; an FPR 0.001 or
0.1%; a size 64MiB or 1.5GB; and a time 20us or 1.5ms.

A _LIST_ is values and ranges between commas: 1..12, 4..32:4 with a step, or
1e3..1e8:x10 with a factor.

_KEYS_ is any number of files with one key a line, or standard input if it is - or
absent. A file may be compressed with gzip, zstd, xz, bzip2 or lz4, or be UTF-16
with a byte order mark. Keys are bytes, so case and spaces count; line ends, byte
order marks and empty lines do not. With *--column*, it is CSV or TSV.

A key type is text, hex, i32, u32, i64, u64, f64 or uuid. The text 42 and the
integer 42 are different keys.

With a Parquet file, keys are values of the *--parquet-column* as SQL prints them,
such as -1.50 or 2024-02-29 13:45:00+00. One that its type cannot represent is an
error.

Short options may be joined, as in *-cv*.

# OUTPUT FILES

A command replaces a file only if it is empty or of the kind that the command
writes, and never a filter that has keys by one without any. *--force* overrides
both rules.

# COMMANDS

@COMMANDS@
# ENVIRONMENT

*REDIS_URL*
	The server of *redis*, unless *--url* is given.

*REDIS_PASSWORD*, *REDISCLI_AUTH*
	Its password, unless the URL has one.

# EXIT STATUS

*0*
	Done.

*1*
	A check failed: a false negative, a study that contradicts our models, or
	what *--check* or *--fail-if-slower* asked about. A plugin crashed or hung.
	For *query -q*, no line was selected.

*2*
	Bad usage or input, or a failed read or write.

*3*
	A check could not be decided, as when a shard or a timing is missing.

# EXAMPLES

Compare the variants on this CPU:

	bloomlab sweep --preset quick -o quick

Choose a filter for a hash join, or for an LSM tree:

```
bloomlab sweep --preset join -o join
bloomlab sweep --preset lsm -o lsm
```

Measure your own filter, written against _bloomlab\_plugin.h_, beside a built-in one:

```
cc -O2 -shared -fPIC mine.c $(pkg-config --cflags bloomlab) -o mine.so
bloomlab sweep --plugin ./mine.so --variant mine,blocked
```

Print the URLs that have certainly not been crawled:

```
bloomlab build --fpr 0.1% -o crawled.bloom crawled.txt
bloomlab query --invert crawled.bloom candidates.txt
```

Test one key in a script:

	bloomlab query -q crawled.bloom --key "$url" || fetch "$url"

Drop duplicates from a stream, across runs:

	bloomlab dedup --fpr 1e-6 --state seen.bloom addresses.txt

Report the Bloom filters of a Parquet file, and find the row groups that may hold
a value:

```
bloomlab inspect orders.parquet
bloomlab query orders.parquet --parquet-column id --show-row-groups --key 42
```

Look keys up in a filter that Guava wrote:

	bloomlab query --format guava --key-type i64 ids.bin ids.txt

The same for a Cassandra SSTable, whose name gives the word order of its filter:

	bloomlab query --format cassandra --key-type uuid nb-1-big-Filter.db ids.txt

Write the Ribbon filter block that RocksDB would write for sorted keys:

	bloomlab build --format rocksdb --variant rocksdb-ribbon -o block keys.txt

# SEE ALSO

*gnuplot*(1), which draws the figures, and the manual in the docs directory of the
source.
