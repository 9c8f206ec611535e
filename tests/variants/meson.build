library_fixtures_dep = declare_dependency(
  link_with: static_library(
    'library_fixtures',
    'api_paths.c',
    'compat_vectors.c',
    'fixtures.c',
    'guarded_buffer.c',
    'reference_alternatives.c',
    'reference_compat.c',
    'reference_ribbon.c',
    'tsv_reader.c',
    include_directories: source_include,
    dependencies: cmocka_dep,
  ),
  include_directories: source_include,
  dependencies: [bloomlab_dep, cmocka_dep],
)

# The reference implementation hashes with the upstream libraries, so it also checks our hashes.
reference_dep = declare_dependency(
  link_with: static_library(
    'library_reference',
    'reference_bloom.c',
    include_directories: source_include,
    dependencies: [cmocka_dep, dependency('libxxhash'), cc.find_library('murmurhash')],
  ),
)

inline_calls_libs = []
foreach isa, isa_args : inline_isa_args
  inline_calls_libs += static_library(
    'inline_calls_' + isa,
    'inline_calls.c',
    c_args: isa_args + ['-DINLINE_CALLS_NAME=inline_calls_' + isa],
    include_directories: source_include,
  )
endforeach

# Each name is a program test_NAME.c.
library_test_names = [
  'api',
  'bitmap',
  'bloom_conformance',
  'cassandra_samples',
  'choices',
  'columns',
  'compat',
  'corrupt_files',
  'cost_hints',
  'counting',
  'cuckoo',
  'fpr',
  'fpr_regressions',
  'fuse',
  'golden_files',
  'guava',
  'hash_set',
  'import_export',
  'inline_calls',
  'key_types',
  'large_filters',
  'models',
  'parquet_samples',
  'redisson',
  'ribbon',
  'ribbon_sizing',
  'rocksdb_ribbon',
  'save_load',
  'scalable',
  'sizing',
  'threads',
  'variant_conformance',
  'weak_hashes',
  'windowed_cuckoo',
  'windowed_cuckoo_sizing',
  'xxh3',
]

avx_check_source = 'int main(void) { return !__builtin_cpu_supports("avx"); }'
# GCC emits vzeroupper only at these optimization levels.
is_optimized = get_option('optimization') in ['2', '3']
is_native_x86 = host_machine.cpu_family() == 'x86_64' and not meson.is_cross_build()
if is_optimized and is_native_x86 and cc.run(avx_check_source).returncode() == 0
  library_test_names += 'vzeroupper'
endif

# Up to 100 million single-key calls are too slow under an emulator or a sanitizer.
runs_large_tests = not meson.is_cross_build() and get_option('b_sanitize') == 'none'

foreach name : library_test_names
  program = executable(
    'test_' + name,
    'test_' + name + '.c',
    dependencies: [reference_dep, library_fixtures_dep],
    link_with: name == 'inline_calls' ? inline_calls_libs : [],
    link_language: 'c',
  )
  test_options = {'protocol': 'tap', 'env': test_env, 'timeout': 600}
  test(name, program, suite: 'library', kwargs: test_options)
  if runs_large_tests and name in ['compat', 'guava', 'ribbon']
    test(name + '_large', program, args: 'large', suite: 'large', priority: 1, kwargs: test_options)
  endif
endforeach

executable(
  'calibrate_choices',
  'calibrate_choices.c',
  dependencies: library_fixtures_dep,
  link_language: 'c',
  build_by_default: false,
)

# For scripts/test-guava.
executable(
  'guava_oracle',
  '../guava/guava_oracle.c',
  dependencies: bloomlab_dep,
  link_language: 'c',
  build_by_default: false,
)
