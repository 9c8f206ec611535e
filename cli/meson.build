cli_deps = [studies_dep]

# All but main(), so that tests and fuzzers can link them too.
cli_sources = files(
  'commands/add.c',
  'commands/build.c',
  'commands/compare.c',
  'commands/dedup.c',
  'commands/info.c',
  'commands/inspect.c',
  'commands/merge.c',
  'commands/model.c',
  'commands/plan.c',
  'commands/query.c',
  'commands/redis.c',
  'commands/remove.c',
  'commands/report.c',
  'commands/reproduce.c',
  'commands/sweep.c',
  'console_reporter.c',
  'filter_tools/delivery_log.c',
  'filter_tools/filter_build.c',
  'filter_tools/filter_file.c',
  'filter_tools/filter_keys.c',
  'filter_tools/filter_state.c',
  'filter_tools/filter_update.c',
  'filter_tools/foreign_format.c',
  'filter_tools/hash_buffer.c',
  'filter_tools/key_type_check.c',
  'filter_tools/line_output.c',
  'filter_tools/parquet_lookup.c',
  'filter_tools/parquet_report.c',
  'filter_tools/parquet_selection.c',
  'filter_tools/parquet_size.c',
  'filter_tools/sstable_name.c',
  'help.c',
  'out_of_memory.c',
  'output.c',
  'plan_output.c',
  'plan_report.c',
  'progress.c',
  'report_output.c',
  'report_selection.c',
  'shape_summary.c',
  'sizing_options.c',
  'stop_signals.c',
  'sweep_preview.c',
  'sweep_progress.c',
)

cli_lib = static_library('cli', cli_sources, c_args: strict_c_args, dependencies: cli_deps)
cli_dep = declare_dependency(link_with: cli_lib, dependencies: cli_deps)

cli_main_dep = declare_dependency(
  sources: 'main.c',
  compile_args: strict_c_args + ['-DBLOOMLAB_VERSION="@0@"'.format(meson.project_version())],
  dependencies: cli_dep,
)
