role_sources = files('caller.c', 'invocation.c', 'role.c', 'sed.c', 'streamers.c')
program_sources += role_sources
program_sources += files('directories.c', 'files.c', 'globs.c', 'inodes.c', 'mountpoint.c',
                         'names.c', 'opened.c', 'request.c', 'session.c')
program_deps += dependency('fuse3', version: '>= 3.12')
