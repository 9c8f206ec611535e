highway_dep = dependency('libhwy', version: '>=1.0.3', include_type: 'system')

kernel_sources = files(
  'alternatives/bitmap.cc',
  'alternatives/cuckoo.cc',
  'alternatives/fuse.cc',
  'alternatives/hash_set.cc',
  'alternatives/ribbon_back_substitution.cc',
  'alternatives/two_choice.cc',
  'alternatives/windowed_cuckoo.cc',
  'bloom/blocked.cc',
  'bloom/classic.cc',
  'bloom/popcount.cc',
  'bloom/register.cc',
  'bloom/split_block.cc',
  'columns/columns.cc',
  'common/isa.cc',
  'compat/double_hashing.cc',
  'compat/parquet.cc',
  'compat/rocksdb.cc',
  'hash/compat_hashes.cc',
  'hash/mix.cc',
  'hash/xxh3.cc',
)
