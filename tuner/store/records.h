/* Shared by the files of the store. */
#ifndef STORE_RECORDS_H
#define STORE_RECORDS_H

#include "tuner/store/sql.h"
#include "tuner/store/store.h"

/* From the columns registers, spill_bytes and static_shared. */
resources resources_in_row(sqlite3_stmt *row, int first_column);

void mark_search(store *results, int64_t conditions_id, const char *space_id, const search_record *ended);

#endif
