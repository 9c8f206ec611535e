if host_machine.endian() != 'little' or cc.sizeof('size_t') != 8
  error('bloomlab needs a 64-bit little-endian CPU')
endif

# Compiled with XXH_INLINE_ALL, so only its header is needed.
xxhash_dep = dependency('libxxhash', version: '>=0.8.0', include_type: 'system').partial_dependency(
  compile_args: true,
  includes: true,
)

# The registry, in the order that users see. DIR/NAME.c defines bl_variant_NAME.
variants = [
  'bloom/classic',
  'bloom/blocked',
  'bloom/register',
  'bloom/split_block',
  'bloom/counting',
  'bloom/scalable',
  'compat/guava',
  'compat/parquet',
  'compat/redisson',
  'compat/leveldb',
  'compat/rocksdb',
  'compat/cassandra',
  'compat/hbase',
  'alternatives/bitmap',
  'alternatives/hash_set',
  'alternatives/cuckoo',
  'alternatives/fuse',
  'alternatives/two_choice',
  'alternatives/windowed_cuckoo',
  'alternatives/ribbon',
  'compat/rocksdb_ribbon',
]

variant_sources = []
variant_list = ''
foreach variant : variants
  variant_sources += files(variant + '.c')
  variant_list += ' X(@0@)'.format(variant.split('/')[-1])
endforeach
configure_file(output: 'variant_list.h', configuration: {'BL_VARIANTS(X)': variant_list})

library_sources = files(
  'alternatives/ribbon_build.c',
  'alternatives/ribbon_bumping.c',
  'alternatives/ribbon_geometry.c',
  'alternatives/ribbon_partition.c',
  'alternatives/ribbon_sizing.c',
  'alternatives/ribbon_sort.c',
  'alternatives/slot_sizing.c',
  'alternatives/windowed_geometry.c',
  'alternatives/windowed_model.c',
  'alternatives/windowed_sizing.c',
  'api/batch.c',
  'api/columns.c',
  'api/cost_hints.c',
  'api/import_export.c',
  'api/life_cycle.c',
  'api/load.c',
  'api/merge.c',
  'api/save.c',
  'api/single.c',
  'api/view.c',
  'bloom/cell_ops.c',
  'bloom/default_variant.c',
  'bloom/hash_selection.c',
  'bloom/layout_models.c',
  'bloom/ops.c',
  'bloom/sizing.c',
  'compat/compat.c',
  'compat/rocksdb_block.c',
  'compat/rocksdb_ribbon_build.c',
  'compat/rocksdb_ribbon_sizing.c',
  'core/column.c',
  'core/config.c',
  'core/error.c',
  'core/filter.c',
  'core/insert_batch.c',
  'core/insert_concurrent.c',
  'core/insert_parallel.c',
  'core/key_batch.c',
  'core/key_type.c',
  'core/memory.c',
  'core/params.c',
  'core/partition.c',
  'core/threads.c',
  'format/reader.c',
  'format/section.c',
  'format/writer.c',
  'hash/highwayhash.c',
  'hash/java_double.c',
  'hash/murmur2.c',
  'hash/murmur3.c',
  'hash/weak.c',
  'hash/xxhash.c',
  'hash/xxph3.c',
  'model/blocked.c',
  'model/classic.c',
  'model/distributions.c',
  'registry.c',
)

library_deps = [highway_dep, xxhash_dep, math_dep, threads_dep]

libbloomlab = both_libraries(
  'bloomlab',
  kernel_sources + variant_sources + library_sources,
  c_args: strict_c_args + ['-DBL_VERSION="@0@"'.format(meson.project_version())],
  cpp_args: strict_args,
  include_directories: source_include,
  dependencies: library_deps,
  gnu_symbol_visibility: 'inlineshidden',
  link_language: 'c',
  # A subproject would inherit its parent's debug build, and run unoptimized.
  override_options: meson.is_subproject() ? ['optimization=3'] : [],
  version: meson.project_version(),
  install: true,
)
install_headers(
  '../include/bloomlab.h',
  '../include/bloomlab_inline.h',
  '../include/bloomlab_plugin.h',
  '../include/bloomlab_probes.h',
)

# The compiler options that select each implementation of the inline calls, for the harness and the
# tests. `baseline` is what a program gets without options, and the others are named after an ISA.
inline_isa_args = {'baseline': [], 'scalar': ['-DBL_PROBE_ISA=BL_PROBE_ISA_PORTABLE']}
if host_machine.cpu_family() == 'x86_64'
  inline_isa_args += {
    'sse4': ['-msse4.2'],
    'avx2': ['-mavx2', '-mbmi', '-mbmi2'],
    'avx512': ['-mavx512vl', '-mavx512bw', '-mavx512dq', '-mbmi', '-mbmi2'],
  }
endif

bloomlab_dep = declare_dependency(
  link_with: libbloomlab.get_static_lib(),
  include_directories: public_include,
  dependencies: [highway_dep.partial_dependency(link_args: true, links: true), math_dep, threads_dep],
)
