# mount(8) needs no helper of ours: for the type fuse.parquetfs, fuse3's own runs the program.

install_data('parquetfs.bash', rename: 'parquetfs',
  install_dir: get_option('datadir') / 'bash-completion/completions')
install_data('_parquetfs', install_dir: get_option('datadir') / 'zsh/site-functions')

scdoc = find_program('scdoc', native: true, required: false)
if scdoc.found()
  custom_target('man', input: '../docs/parquetfs.1.scd', output: 'parquetfs.1',
    command: scdoc, feed: true, capture: true,
    install: true, install_dir: get_option('mandir') / 'man1')
else
  warning('Without scdoc there will be no man page.')
endif
