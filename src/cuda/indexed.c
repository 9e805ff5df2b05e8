#include "core/commands/indexed.h"
#include "cuda/kernel.h"

enum { THREADS = 256, ROUNDS = 4 };

typedef struct variant {
  int32_t job;
  int32_t element; /* a size for TAKE, and a type for ADD */
} variant;

typedef struct element {
  const char *part;
  int parts;
} element;

static element element_of(const variant *key) {
#define ADDED(dtype, Part, parts) [dtype] = {#Part, parts},
  static const element added[] = {LM_INDEXED_TYPES(ADDED)};
  if (key->job == LM_INDEXED_ADD) return added[key->element];
  if (key->element >= 4) return (element){"uint32_t", key->element / 4};
  return (element){key->element == 2 ? "uint16_t" : "uint8_t", 1};
}

static void write_source(lm_text *source, const void *key) {
  const variant *wanted = key;
  element item = element_of(wanted);
  lm_text_add(source,
              "#include \"core/portable.h\"\n"
              "using Part = %s;\n"
              "constexpr int JOB = %d, PARTS = %d, THREADS = %d, ROUNDS = %d;\n"
              "#include \"cuda/kernels/indexed.cu\"\n",
              item.part, wanted->job, item.parts, THREADS, ROUNDS);
}

static lm_status prepare(lm_command *base) {
  static const lm_kernel_family family = {"indexed", write_source};
  const lm_indexed_command *command = (const lm_indexed_command *)base;
  variant key = {command->job,
                 command->job == LM_INDEXED_ADD ? (int32_t)command->dtype : (int32_t)command->size};
  return lm_kernel_find(lm_cuda_of(base), &family, &key, sizeof key,
                        LM_PLAN(const lm_kernel *, base));
}

static lm_status run(const lm_command *base) {
  const lm_indexed_command *command = (const lm_indexed_command *)base;
  lm_launch launch = {lm_ceil_div(command->on.count, (int64_t)THREADS * ROUNDS), THREADS};
  return lm_kernel_launch(lm_cuda_of(base), *LM_PLAN(const lm_kernel *, base), launch,
                          &command->on);
}

const lm_executor lm_cuda_indexed = {prepare, run};
