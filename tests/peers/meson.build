# A project of its own, built by scripts/bench-peers against the installed shared library.
project('bloomlab-peers', 'cpp', default_options: ['buildtype=release', 'b_ndebug=true'])

# Not through cpp_std, which accepts this value only from Meson 1.4.
add_project_arguments('-std=c++23', language: 'cpp')

executable(
  'bench-peers',
  'compare_alternatives.cc',
  'compare_boost.cc',
  'compare_columns.cc',
  'compare_counting.cc',
  'compare_inline.cc',
  'compare_rocksdb.cc',
  'compare_threads.cc',
  'interleaved_timer.cc',
  'main.cc',
  'parameter_scan.cc',
  'report.cc',
  cpp_args: ['-march=' + get_option('march'), '-isystem', get_option('boost_include')],
  dependencies: [
    dependency('bloomlab'),
    dependency('libxxhash').partial_dependency(compile_args: true, includes: true),
    dependency('rocksdb'),
    dependency('threads'),
  ],
)
