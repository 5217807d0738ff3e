core_sources += files(
  'address.c', 'az_command.c', 'azure.c', 'connection_string.c', 'credentials.c', 'entra.c', 'host.c',
  'managed_identity.c', 'page.c', 'settings.c', 'shared_key.c')
