/* The list is walked twice, and cut into the same groups each time. The first walk finds the
 * temporaries that nothing reads from memory; the second makes the commands. */
#include "core/fusion.h"

#include "core/fusion_group.h"

#include <stdlib.h>

/* A smaller vector is always stored, as that costs less than finding out whether it is needed. */
enum { LEAST_SPARED_BYTES = 16 << 10 };
/* A heap of small tables took 0.6 ms a MiB to collect, on a two-core virtual machine. */
enum { SMALL_HEAP_BYTES = 8 << 20 };

/* What the recording does with one storage. */
typedef struct usage {
  const lm_storage *storage;
  int64_t references; /* that its commands hold */
  bool needed;        /* a command, or someone outside, may read its memory */
} usage;

typedef struct fusion {
  lm_recording *recording;
  usage *usages; /* of the storages that are not small, in order of address */
  size_t usage_count;
  lm_group group;
} fusion;

/* Gathers the commands from `first` on, and tells how many: none if the first does not fuse. */
static int gather(fusion *self, int64_t first) {
  const lm_recording *recording = self->recording;
  lm_member member;
  int64_t end = first;
  lm_group_start(&self->group);
  while (end < recording->count && lm_member_of(recording->commands[end], &member) &&
         lm_group_add(&self->group, &member))
    end++;
  return (int)(end - first);
}

/* --- Which temporaries need no memory --- */

static int compare_usages(const void *a, const void *b) {
  uintptr_t first = (uintptr_t)((const usage *)a)->storage;
  uintptr_t second = (uintptr_t)((const usage *)b)->storage;
  return (first > second) - (first < second);
}

static usage *usage_of(const fusion *self, const lm_storage *storage) {
  return bsearch(&(usage){storage}, self->usages, self->usage_count, sizeof(usage), compare_usages);
}

/* Whoever lent memory sees every write to it. */
static void list_usages(fusion *self) {
  size_t count = 0;
  for (int64_t i = 0; i < self->recording->count; i++) {
    const lm_command *command = self->recording->commands[i];
    for (int j = 0; j < command->operand_count; j++)
      if (command->operands[j]->bytes >= LEAST_SPARED_BYTES && !command->operands[j]->borrowed)
        self->usages[count++] = (usage){command->operands[j], 1};
  }
  qsort(self->usages, count, sizeof(usage), compare_usages);
  for (size_t i = 0; i < count; i++)
    if (i > 0 && self->usages[i].storage == self->usages[self->usage_count - 1].storage)
      self->usages[self->usage_count - 1].references++;
    else
      self->usages[self->usage_count++] = self->usages[i];
}

static void need(const fusion *self, const lm_storage *storage) {
  usage *found = usage_of(self, storage);
  if (found) found->needed = true;
}

static void note_reads(fusion *self) {
  const lm_group *group = &self->group;
  for (int64_t first = 0, count = 0; first < self->recording->count; first += lm_max(count, 1)) {
    const lm_command *command = self->recording->commands[first];
    count = gather(self, first);
    for (int i = 0; count <= 1 && i < command->operand_count; i++) need(self, command->operands[i]);
    for (int i = 0; i < group->source_count; i++) need(self, group->sources[i].storage);
    for (int i = 0; i < group->command.program.variable_count; i++)
      if (group->command.program.variables[i].loaded) need(self, group->origins[i].touch.storage);
  }
}

static bool is_held_outside(const usage *used) {
  return used->storage->references > used->references;
}

/* A temporary that the script has dropped is still held until it is collected. A large heap is
 * only collected for the sake of as many bytes. */
static void note_holders(fusion *self) {
  lm_context *context = self->recording->context;
  int64_t in_doubt = 0;
  for (size_t i = 0; i < self->usage_count; i++)
    if (!self->usages[i].needed && is_held_outside(&self->usages[i]))
      in_doubt += self->usages[i].storage->bytes;
  bool pays = in_doubt > 0 && self->recording->owner_bytes <= lm_max(in_doubt, SMALL_HEAP_BYTES);
  if (pays && context->collect) context->collect(context->owner);
  for (size_t i = 0; i < self->usage_count; i++)
    self->usages[i].needed |= is_held_outside(&self->usages[i]);
}

/* --- The commands --- */

static bool ends_round(const fusion *self, int64_t end) {
  const lm_array *condition = &self->recording->condition;
  return condition->storage && end == self->recording->count &&
         !lm_group_body_writes(&self->group,
                               &(lm_touch){condition->storage, condition->data, 0, 1, LM_BOOL});
}

static lm_status make_command(fusion *self, lm_command **made) {
  lm_group *group = &self->group;
  bool spared[LM_FUSED_VARIABLES];
  for (int i = 0; i < group->command.program.variable_count; i++) {
    const usage *used = usage_of(self, group->origins[i].touch.storage);
    spared[i] = used && !used->needed;
  }
  lm_group_finish(group, self->recording->device, spared);
  group->command.base.call = self->recording->context->call;
  LM_TRY(lm_command_prepare(&group->command.base));
  *made = lm_recorded_new(&group->command.base);
  return *made ? LM_OK : lm_no_host_memory(self->recording->context);
}

/* One command alone stays as it is, unless its fused form saves a launch. */
static lm_status rewrite(fusion *self) {
  lm_recording *recording = self->recording;
  lm_command **commands = recording->commands;
  lm_fused_program *program = &self->group.command.program;
  lm_status status = LM_OK;
  int64_t kept = 0;
  for (int64_t next = 0; next < recording->count;) {
    lm_command *made = NULL;
    int count = status == LM_OK ? gather(self, next) : 0;
    program->ends_round = count > 0 && ends_round(self, next + count);
    self->group.command.follows_fused = kept > 0 && commands[kept - 1]->kind == LM_COMMAND_FUSED;
    if (count > 1 || (count == 1 && (program->ends_round || self->group.source_count > 0)))
      status = make_command(self, &made);
    for (int i = 0; made && i < count; i++) lm_recorded_free(commands[next++]);
    commands[kept++] = made ? made : commands[next++];
  }
  recording->count = kept;
  return status;
}

static lm_status fuse(lm_recording *recording) {
  size_t operands = 1;
  for (int64_t i = 0; i < recording->count; i++)
    operands += (size_t)recording->commands[i]->operand_count;
  LM_AUTO_FREE usage *usages = malloc(operands * sizeof(usage));
  if (!usages) return lm_no_host_memory(recording->context);
  fusion self = {.recording = recording, .usages = usages};
  list_usages(&self);
  if (self.usage_count > 0) note_reads(&self);
  note_holders(&self);
  return rewrite(&self);
}

lm_status lm_recording_fuse(lm_recording *recording) {
  const char *setting = getenv("LUMAT_FUSION");
  if (!setting || strcmp(setting, "off") != 0) LM_TRY(fuse(recording));
  for (int64_t i = 0; i < recording->count; i++)
    if (lm_is_prepared_late(recording->commands[i]))
      LM_TRY(lm_command_prepare(recording->commands[i]));
  return LM_OK;
}
