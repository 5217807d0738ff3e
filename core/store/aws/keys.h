/* Temporary keys, in each form that AWS gives them. An error never quotes the text. */
#pragma once

#include "store/auth/credential.h"

typedef pq_status pq_aws_keys_parser(pq_bytes text, time_t now, pq_credential **out, pq_error *err);

PQ_CHECKED pq_aws_keys_parser pq_aws_process_keys_parse;   /* what a credential_process prints */
PQ_CHECKED pq_aws_keys_parser pq_aws_session_keys_parse;   /* the XML of STS, and of S3 Express */
PQ_CHECKED pq_aws_keys_parser pq_aws_sso_keys_parse;       /* from the SSO portal */
PQ_CHECKED pq_aws_keys_parser pq_aws_container_keys_parse; /* from ECS's or EKS's agent */

/* An instance's keys are renewed, but never expire: while AWS cannot issue new ones, it goes on
 * serving and honouring the old. */
PQ_CHECKED pq_aws_keys_parser pq_aws_instance_keys_parse;
