support_deps = [cmocka_dep, harness_dep]
support_dep = declare_dependency(
  link_with: static_library(
    'support',
    'redis_server.c',
    'support.c',
    '../harness/results/fixtures.c',
    dependencies: support_deps,
  ),
  dependencies: support_deps,
)

# The real command over a library with injected faults, so that the product needs no test hooks.
wrap_args = []
foreach function : [
  'bl_add_u64_many',
  'bl_add_u64_many_parallel',
  'bl_create',
  'bl_hash_u64_many',
  'bl_may_contain_u64',
  'bl_may_contain_u64_many',
]
  wrap_args += '-Wl,--wrap=' + function
endforeach
faulty_exe = executable(
  'bloomlab-faulty',
  'fault_injection.c',
  dependencies: cli_main_dep,
  link_args: wrap_args,
  link_language: 'c',
)
