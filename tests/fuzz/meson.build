# scripts/fuzz builds and runs these. Other builds only compile them, to keep them sound.
foreach name : ['filter', 'keys', 'options', 'parquet', 'results']
  source = 'fuzz_@0@.c'.format(name)
  if '-fsanitize=fuzzer-no-link' in get_option('c_args')
    executable('fuzz_' + name, source, dependencies: cli_dep, link_args: '-fsanitize=fuzzer')
  else
    static_library('fuzz_' + name, source, dependencies: cli_dep)
  endif
endforeach
