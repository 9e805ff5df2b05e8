/* Works out how a table was written, as far as the options leave that open. */
#pragma once

#include "io/csv_records.h"
#include "io/formats.h"

#include <locale.h>

typedef struct lm_csv_layout {
  char separator;
  bool guessed_comma; /* so the commas may be something else after all */
  bool has_header;
  lm_csv_place start; /* of the header if there is one, and else of the data */
} lm_csv_layout;

/* `text` is the whole file, after any byte-order mark. */
lm_status lm_csv_find_layout(lm_file *file, const char *text, const lm_table_options *options,
                             locale_t c_locale, lm_csv_layout *layout);
