# Each example sees only the public headers, as a user's program does.
join_filter = executable(
  'join_filter',
  'join_filter.c',
  c_args: strict_args,
  dependencies: bloomlab_dep,
  link_language: 'c',
)
test('example_join_filter', join_filter, suite: 'library')
