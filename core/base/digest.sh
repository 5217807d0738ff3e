#!/bin/sh
# Usage: digest.sh FILE...
# Prints the C file that defines pq_core_digest.
set -eu
digest=$(cat "$@" | sha256sum)
printf '#include "base/digest.h"\n\nconst char pq_core_digest[] = "%s";\n' "${digest%% *}"
