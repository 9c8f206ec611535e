executable('best_isa', 'best_isa.c', dependencies: bloomlab_dep, link_language: 'c')
if host_machine.cpu_family() == 'x86_64'
  executable('bochs_init', 'bochs_init.c', build_by_default: false)
endif
