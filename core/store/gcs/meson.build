core_sources += files('address.c', 'credentials.c', 'gcloud.c', 'gcs.c', 'grant.c', 'jwt.c',
  'metadata.c', 'page.c')
