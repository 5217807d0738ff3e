#include "writer/encoder.h"

void pq_encoder_free(pq_encoder *encoder)
{
    pq_codec codec = encoder->compressor.codec;
    pq_compressor_free(&encoder->compressor);
    pq_buffer_free(&encoder->body);
    pq_array_free(&encoder->indices);
    *encoder = (pq_encoder){.compressor.codec = codec};
}
