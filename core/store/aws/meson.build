core_sources += files('chain.c', 'container.c', 'endpoint.c', 'instance.c', 'keys.c',
  'profile.c', 'sigv4.c', 'sso.c', 'sso_token.c', 'sts.c')
