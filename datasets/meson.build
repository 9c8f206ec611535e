# The shared library loads OpenSSL, which would slow the start of every command.
thrift_dep = cc.find_library('thrift_c_glib', static: true, required: false)
if not thrift_dep.found()
  thrift_dep = dependency('thrift_c_glib', include_type: 'system')
endif

datasets_deps = [
  common_dep,
  xxhash_dep,
  dependency('zlib'),
  dependency('libzstd'),
  dependency('liblzma'),
  dependency('liblz4'),
  thrift_dep,
  dependency('gobject-2.0', include_type: 'system'),
  cc.find_library('bz2', has_headers: 'bzlib.h'),
]

datasets_sources = files(
  'dataset.c',
  'generators.c',
  'key_format.c',
  'key_options.c',
  'key_set.c',
  'key_table.c',
  'parquet/column_type.c',
  'parquet/date_time.c',
  'parquet/decimal.c',
  'parquet/footer.c',
  'parquet/parquet_file.c',
  'parquet/schema.c',
  'parquet/thrift_reader.c',
  'parquet/value_hasher.c',
  'query_distribution.c',
  'query_trace.c',
  'reader/codecs.c',
  'reader/csv_dialect.c',
  'reader/csv_splitter.c',
  'reader/input_stream.c',
  'reader/key_decoder.c',
  'reader/key_reader.c',
  'reader/line_splitter.c',
  'reader/parallel_scan.c',
  'reader/text_input.c',
  'zipf.c',
)

datasets_lib = static_library('datasets', datasets_sources, c_args: strict_c_args, dependencies: datasets_deps)
datasets_dep = declare_dependency(link_with: datasets_lib, dependencies: datasets_deps)
