test_env = {
  'CMOCKA_MESSAGE_OUTPUT': 'TAP',
  'BLOOMLAB_TEST_DATA': meson.current_source_dir() / 'data',
}

subdir('variants')
subdir('cpus')
if not get_option('cli')
  subdir_done()
endif

test_env += {'BLOOMLAB': bloomlab_exe.full_path()}
subdir('support')
subdir('fuzz')
subdir('plugins')
test_env += {'BLOOMLAB_FAULTY': faulty_exe.full_path()}

# Each test's source without `.c`, and the functions that the linker reroutes to its __wrap_ versions.
command_tests = {
  'cli/test_add': [],
  'cli/test_alternatives': [],
  'cli/test_build': [],
  'cli/test_cassandra': [],
  'cli/test_compare': [],
  'cli/test_dedup': ['fsync'],
  'cli/test_foreign': [],
  'cli/test_foreign_updates': [],
  'cli/test_info': [],
  'cli/test_inspect': [],
  'cli/test_key_types': [],
  'cli/test_main': [],
  'cli/test_merge': [],
  'cli/test_model': [],
  'cli/test_options': [],
  'cli/test_output_files': [],
  'cli/test_parquet_build': [],
  'cli/test_parquet_inspect': [],
  'cli/test_parquet_query': [],
  'cli/test_plan': [],
  'cli/test_plugin_examples': [],
  'cli/test_plugin_faults': [],
  'cli/test_plugin_loading': [],
  'cli/test_plugin_measurements': [],
  'cli/test_query': [],
  'cli/test_remove': [],
  'cli/test_report': [],
  'cli/test_report_selection': [],
  'cli/test_reproduce': [],
  'cli/test_rocksdb_ribbon': [],
  'cli/test_stored_runs': [],
  'cli/test_sweep': [],
  'cli/test_sweep_groups': [],
  'cli/test_sweep_inline': [],
  'cli/test_sweep_resume': [],
  'cli/test_sweep_variants': [],
  'cli/test_sweep_workloads': [],
  'common/test_bit_iterator': [],
  'common/test_file_output': ['fsync'],
  'common/test_huge_pages': [],
  'common/test_number_parser': [],
  'common/test_table': [],
  'common/test_text': [],
  'datasets/test_dataset': [],
  'datasets/test_key_reader': [],
  'datasets/test_parquet_footer': [],
  'datasets/test_parquet_values': [],
  'datasets/test_query_trace': [],
  'datasets/test_split_reads': ['read'],
  'datasets/test_zipf': [],
  'harness/advisor/test_advisor': [],
  'harness/bench/test_case_resolver': [],
  'harness/bench/test_fault_detection': [],
  'harness/bench/test_fpr_measurement': [],
  'harness/bench/test_lookup_profile': [
    'bl_may_contain_hash',
    'bl_may_contain_hash_many',
    'clock_gettime',
    'getrusage',
  ],
  'harness/bench/test_memory_baseline': [],
  'harness/bench/test_region_timer': [
    'clock_gettime',
    'getpriority',
    'getrusage',
    'pin_thread',
    'setpriority',
  ],
  'harness/bench/test_runner': [],
  'harness/bench/test_timing_measurement': ['bl_add_u64_many', 'bl_may_contain_u64_many'],
  'harness/bench/test_update_timing': [
    'bl_add_u64_many',
    'bl_remove_u64_many',
    'clock_gettime',
    'getrusage',
  ],
  'harness/bench/test_workloads': [
    'bl_add_u64_many',
    'bl_hash_u64_many',
    'bl_may_contain_hash',
    'bl_may_contain_hash_many',
    'bl_may_contain_u64_many',
  ],
  'harness/engine/test_filter_engine': [],
  'harness/engine/test_plugin_engine': [],
  'harness/engine/test_real_fpr': [],
  'harness/results/test_black_box_test': [],
  'harness/results/test_case_request': [],
  'harness/results/test_gate': [],
  'harness/results/test_metrics': [],
  'harness/results/test_records': [],
  'harness/results/test_result_set': [],
  'harness/results/test_statistics': [],
  'harness/results/test_verdict': [],
  'harness/sweep/test_session': [],
  'harness/system/test_perf_counters': ['syscall'],
  'harness/system/test_system': [
    'get_cpu_quota',
    'hwloc_set_cpubind',
    'hwloc_topology_set_flags',
    'pthread_create',
  ],
  'plots/test_consistency': [],
  'plots/test_crowded_charts': [],
  'plots/test_figure_choices': [],
  'plots/test_figures': [],
  'plots/test_findings': [],
}
if hiredis_dep.found()
  command_tests += {'cli/test_redis_connection': [], 'cli/test_redis_pull': [], 'cli/test_redis_push': []}
endif

# These run whole measurements, which take minutes under a sanitizer.
slow_tests = [
  'cli/test_plan',
  'cli/test_reproduce',
  'cli/test_sweep',
  'cli/test_sweep_resume',
  'harness/bench/test_timing_measurement',
  'harness/bench/test_update_timing',
]

foreach path, wrapped_functions : command_tests
  if path in slow_tests and get_option('b_sanitize') != 'none'
    continue
  endif
  wrap_args = []
  foreach function : wrapped_functions
    wrap_args += '-Wl,--wrap=' + function
  endforeach
  name = path.replace('/', '-')
  test(
    name,
    executable(name, path + '.c', dependencies: [cli_dep, support_dep], link_args: wrap_args, link_language: 'c'),
    suite: path.split('/')[0],
    protocol: 'tap',
    env: test_env,
    depends: [bloomlab_exe, faulty_exe] + test_plugins,
    timeout: 300,
  )
endforeach
