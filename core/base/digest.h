#pragma once

/* Of the sources of core/, headers aside. The build defines it, with digest.sh. */
extern const char pq_core_digest[];
