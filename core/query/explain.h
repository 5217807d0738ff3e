/* explain.txt: how a query is answered, for a person. */
#pragma once

#include "inspect/reports.h"

/* Of any view. It prunes and runs the filter, so it reads the pages of the filter's columns. */
PQ_CHECKED pq_report pq_report_explain_txt;
