/* libFuzzer's target for lm_load. Each input is written to the file that LUMAT_FUZZ_FILE names,
 * whose extension chooses the reader. */
#include "cpu/cpu.h"
#include "io/files.h"

#include <stdio.h>
#include <stdlib.h>
#include <zlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size);

static size_t field(const uint8_t *at, size_t bytes) {
  uint32_t value = 0;
  memcpy(&value, at, bytes);
  return value;
}

/* Gives a zip archive's stored members their right checksums, so that changes reach past them. */
static void mend_checksums(uint8_t *zip, size_t size) {
  enum { ENTRY_BYTES = 46, HEAD_BYTES = 30 };
  for (uint8_t *entry = zip; entry + ENTRY_BYTES <= zip + size; entry++) {
    if (memcmp(entry, "PK\1\2", 4) != 0 || field(entry + 10, 2) != 0) continue;
    size_t head = field(entry + 42, 4), bytes = field(entry + 20, 4);
    if (head + HEAD_BYTES > size) continue;
    size_t start = head + HEAD_BYTES + field(zip + head + 26, 2) + field(zip + head + 28, 2);
    if (start + bytes > size) continue;
    uint32_t sum = (uint32_t)crc32(0, zip + start, (uInt)bytes);
    memcpy(entry + 16, &sum, sizeof sum);
  }
}

static void write_input(const char *path, const uint8_t *data, size_t size) {
  LM_AUTO_FREE uint8_t *bytes = malloc(size + 1);
  FILE *file = fopen(path, "wb");
  if (!bytes || !file) abort();
  memcpy(bytes, data, size);
  if (lm_is_archive_path(path)) mend_checksums(bytes, size);
  if (fwrite(bytes, 1, size, file) != size || fclose(file) != 0) abort();
}

/* A refusal must name the file. */
static void load(const char *path, lm_load_options options) {
  LM_SCOPED lm_array dense = {0}, names = {0};
  LM_SCOPED_SPARSE lm_sparse sparse = {0};
  lm_archive archive = {0};
  const char *message = options.device->context->message;
  options.max_bytes = 1 << 16;
  lm_status status = lm_load(path, &options, (lm_loaded){&dense, &sparse, &names, &archive});
  lm_archive_release(&archive);
  if (status == LM_OK || strncmp(message, path, strlen(path)) == 0) return;
  fprintf(stderr, "%s\n", message);
  abort();
}

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
  const char *path = getenv("LUMAT_FUZZ_FILE");
  lm_context *context = lm_context_new(&lm_cpu_backend, NULL);
  lm_device *cpu = NULL;
  if (!path || !context || lm_context_device(context, "cpu", &cpu) != LM_OK) abort();
  write_input(path, data, size);
  load(path, (lm_load_options){cpu, LM_DTYPES});
  load(path, (lm_load_options){cpu,
                               (lm_dtype)(size % LM_DTYPES),
                               .dense = size % 5 < 2,
                               LM_CSC,
                               .format_given = true,
                               {.decimal = size % 7 == 0 ? ',' : 0, .spaced = size % 11 == 0}});
  if (context->stats.bytes != 0) abort();
  lm_context_release(context);
  return 0;
}
