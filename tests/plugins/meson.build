test_plugins = []
foreach name, plugin : {
  'counting': ['wrapper.c', ['-DVARIANT="counting"', '-DCAN_REMOVE']],
  'faulty': ['faulty.c', []],
  'split-block': ['wrapper.c', ['-DVARIANT="split-block"']],
  'static': ['static.c', []],
}
  test_plugins += shared_module(
    name,
    plugin[0],
    c_args: plugin[1],
    name_prefix: '',
    include_directories: public_include,
    link_with: libbloomlab.get_shared_lib(),
    link_language: 'c',
  )
endforeach
