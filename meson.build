project(
  'bloomlab',
  ['c', 'cpp'],
  version: '0.1.0',
  license: 'MIT',
  meson_version: '>=1.0.0',
  default_options: [
    'buildtype=release',
    'c_std=none',
    'cpp_std=none',
    'cpp_eh=none',
    'cpp_rtti=false',
    'warning_level=2',
  ],
)

cc = meson.get_compiler('c')

# conda-forge's newest cross compiler for Arm is GCC 15, which has every feature in use.
min_compiler_versions = {'gcc': meson.is_cross_build() ? '15' : '16', 'clang': '22'}
foreach compiler : [cc, meson.get_compiler('cpp')]
  min_version = min_compiler_versions.get(compiler.get_id(), '')
  if min_version == '' or compiler.version().version_compare('<' + min_version)
    error(
      'bloomlab needs GCC 16 or clang 22, or later, but `@0@` is @1@ @2@.'.format(
        ' '.join(compiler.cmd_array()),
        compiler.get_id(),
        compiler.version(),
      ),
      'Select a newer compiler with the variables CC and CXX.',
    )
  endif
endforeach

# Not through c_std and cpp_std, which accept these values only from Meson 1.4.
add_project_arguments('-std=gnu23', language: 'c')
add_project_arguments('-std=c++23', language: 'cpp')

# Contraction into fused multiply-adds would let sizing differ between CPUs.
add_project_arguments('-D_GNU_SOURCE', '-ffp-contract=off', language: ['c', 'cpp'])

# For the product's source; tests go without.
strict_args = ['-Wconversion', '-Wsign-conversion', '-Wshadow', '-Wformat=2', '-Wvla']
strict_c_args = strict_args + ['-Wstrict-prototypes', '-Wmissing-prototypes']

public_include = include_directories('include')
source_include = include_directories('.', 'include')

math_dep = cc.find_library('m', required: false)
threads_dep = dependency('threads')

subdir('kernels')
subdir('variants')

if get_option('cli')
  subdir('common')
  subdir('datasets')
  subdir('harness')
  subdir('plots')
  subdir('studies')
  subdir('cli')
  bloomlab_exe = executable('bloomlab', dependencies: cli_main_dep, link_language: 'c', install: true)
endif

subdir('packaging')

cmocka_dep = dependency('cmocka', required: get_option('tests'))
if cmocka_dep.found()
  subdir('examples')
  subdir('tests')
endif
