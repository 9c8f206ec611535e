harness_deps = [
  datasets_dep,
  dependency('hwloc', version: '>=2.5', include_type: 'system'),
  dependency('libRmath', include_type: 'system'),
]
harness_args = strict_c_args + ['-DBLOOMLAB_COMPILER="@0@ @1@"'.format(cc.get_id(), cc.version())]

harness_sources = files(
  'advisor/advisor.c',
  'advisor/advisor_benchmark.c',
  'bench/bench_case.c',
  'bench/case_resolver.c',
  'bench/cost_model.c',
  'bench/filter_array.c',
  'bench/filter_cache.c',
  'bench/fpr_measurement.c',
  'bench/key_buffer.c',
  'bench/lookup_profile.c',
  'bench/lookup_timing.c',
  'bench/memory_baseline.c',
  'bench/plugin_probes.c',
  'bench/plugin_steps.c',
  'bench/prefill.c',
  'bench/query_set.c',
  'bench/range_calls.c',
  'bench/region_timer.c',
  'bench/result_sink.c',
  'bench/runner.c',
  'bench/timing_measurement.c',
  'bench/timing_run.c',
  'bench/update_timing.c',
  'bench/weighted_fpr.c',
  'engine/builtin_engine.c',
  'engine/engine_registry.c',
  'engine/filter_traits.c',
  'engine/inline_calls.c',
  'engine/plugin_engine.c',
  'engine/plugin_filter.c',
  'engine/plugin_guard.c',
  'engine/plugin_loader.c',
  'engine/plugin_sizing.c',
  'engine/real_fpr.c',
  'engine/sizing.c',
  'engine/variant_groups.c',
  'results/baseline_ratio.c',
  'results/black_box_test.c',
  'results/case_request.c',
  'results/comparison.c',
  'results/dimensions.c',
  'results/gate.c',
  'results/metrics.c',
  'results/records.c',
  'results/records_reader.c',
  'results/records_schema.c',
  'results/records_writer.c',
  'results/redaction.c',
  'results/result_set.c',
  'results/result_set_store.c',
  'results/rows.c',
  'results/schema.c',
  'results/statistics.c',
  'results/timing_summary.c',
  'results/variant_ratios.c',
  'results/verdict.c',
  'sweep/config_writer.c',
  'sweep/expansion.c',
  'sweep/session.c',
  'sweep/sweep_config.c',
  'sweep/sweep_sections.c',
  'system/cgroup.c',
  'system/cpu_count.c',
  'system/cpu_probe.c',
  'system/cpu_topology.c',
  'system/cpu_usage.c',
  'system/heap.c',
  'system/memory.c',
  'system/perf_counters.c',
  'system/pinned_threads.c',
)

hiredis_dep = dependency('hiredis', required: get_option('redis'), include_type: 'system')
if hiredis_dep.found()
  harness_deps += declare_dependency(compile_args: '-DHAVE_HIREDIS', dependencies: hiredis_dep)
  harness_sources += files(
    'redis/connection.c',
    'redis/pull.c',
    'redis/push.c',
    'redis/server_info.c',
    'redis/stored_filter.c',
  )
endif

inline_loop_libs = []
foreach isa, isa_args : inline_isa_args
  inline_loop_libs += static_library(
    'inline_loops_' + isa,
    'engine/inline_loops.c',
    c_args: strict_c_args + isa_args + ['-DINLINE_LOOPS_NAME=inline_loops_' + isa],
    include_directories: source_include,
  )
endforeach

harness_lib = static_library(
  'harness',
  harness_sources,
  c_args: harness_args,
  dependencies: harness_deps,
  link_whole: inline_loop_libs,
)
harness_dep = declare_dependency(link_with: harness_lib, dependencies: harness_deps)
