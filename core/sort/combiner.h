/* Finding the record that a lane already has for a key, so that rows with one key are added up
 * before they are sorted. It is only a saving: a key may still come out of the merge many times,
 * and its reader must add those up too. The sorter must have no limit. */
#pragma once

#include "sort/key.h"
#include "sort/sorter.h"

/* Gives the value of a record for each key, adding one of `value_bytes` zeros where there is none.
 * One key always has one size of value. The places are good until the lane's epoch changes, which
 * this call or pq_lane_add() may cause, and which pq_sorter_spill() does. */
PQ_CHECKED pq_status pq_lane_find(pq_lane *lane, const pq_keys *keys, size_t value_bytes,
                                  uint8_t **values, pq_error *err);
uint64_t pq_lane_epoch(const pq_lane *lane);
