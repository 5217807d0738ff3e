units += ['chunk_writer', 'encode', 'spool', 'thrift_writer']
