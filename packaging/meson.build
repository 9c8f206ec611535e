import('pkgconfig').generate(
  libbloomlab,
  description: 'SIMD Bloom filters with exact false-positive models',
)
meson.override_dependency('bloomlab', bloomlab_dep)

foreach name : ['bloomlab-config.cmake', 'bloomlab-config-version.cmake']
  configure_file(
    input: name + '.in',
    output: name,
    configuration: {
      'version': meson.project_version(),
      'major_version': meson.project_version().split('.')[0],
      'libdir': get_option('prefix') / get_option('libdir'),
      'includedir': get_option('prefix') / get_option('includedir'),
    },
    install_dir: get_option('libdir') / 'cmake/bloomlab',
  )
endforeach

if get_option('cli')
  install_data(
    'completion.bash',
    rename: 'bloomlab',
    install_dir: get_option('datadir') / 'bash-completion/completions',
  )

  scdoc = find_program('scdoc', required: false, native: true)
  if scdoc.found() and meson.can_run_host_binaries()
    custom_target(
      input: 'bloomlab.1.scd',
      output: 'bloomlab.1',
      command: [find_program('make-man-page'), bloomlab_exe, scdoc, '@INPUT@'],
      capture: true,
      install: true,
      install_dir: get_option('mandir') / 'man1',
    )
  endif
endif
