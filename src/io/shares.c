#include "io/shares.h"

#include "io/batch_end.h"
#include "io/npy_rows.h"
#include "ops/collective.h"
#include "ops/transfer.h"

#include <errno.h>
#include <unistd.h>

lm_share lm_share_of(int64_t total, int rank, int size) {
  int64_t least = total / size, more = total % size;
  return (lm_share){rank * least + lm_min(rank, more), least + (rank < more)};
}

static lm_status read_share(lm_job *job, lm_batch_end *source, lm_array *rows) {
  LM_TRY(lm_source_open(job->context, "path", source));
  lm_shape shape = source->header.shape;
  lm_share share = lm_share_of(shape.extents[0], job->rank, job->size);
  shape.extents[0] = share.count;
  LM_TRY(lm_host_array_new(job->context, source->header.dtype, &shape, rows));
  return lm_source_read(source, share.first, rows);
}

lm_status lm_load_share(lm_job *job, const char *path, lm_device *device, lm_array *result) {
  lm_batch_end source = {.draft.file.path = path};
  LM_SCOPED lm_array rows = {0};
  lm_status status = read_share(job, &source, &rows);
  lm_source_close(&source);
  LM_TRY(status);
  if (device->is_host)
    *result = lm_array_share(&rows);
  else
    LM_TRY(lm_transfer(&rows, device, result));
  char pledge[LM_PLEDGE_TEXT];
  snprintf(pledge, sizeof pledge, "load of %s %s", lm_dtype_name(rows.dtype),
           lm_shape_text(&source.header.shape).text);
  return lm_job_agree(job, pledge);
}

/* What rank 0 tells the others of its draft. */
typedef struct draft_notice {
  char name[sizeof(lm_draft){0}.name];
  int64_t header_bytes;
} draft_notice;

static lm_status start_draft(lm_context *context, const lm_array *rows, int64_t total,
                             lm_batch_end *target, draft_notice *notice) {
  lm_file *file = &target->draft.file;
  lm_shape shape = rows->shape;
  shape.extents[0] = total;
  LM_TRY(lm_target_open(context, rows->dtype, &shape, target));
  if (fflush(file->stream) != 0) return lm_system_failure(file);
  memcpy(notice->name, target->draft.name, sizeof notice->name);
  notice->header_bytes = ftello(file->stream);
  return LM_OK;
}

/* Closing is what makes a network file system show the rows to other machines. A rank that fails
 * removes the draft itself, since its error may end the job before rank 0 hears of it. */
static lm_status write_share(lm_job *job, lm_file file, const draft_notice *notice, int64_t first,
                             const lm_array *rows) {
  file.stream = fopen(notice->name, "r+be");
  if (!file.stream)
    return lm_bad_file(&file, "%s; all ranks must see the same folder", strerror(errno));
  lm_status status = lm_job_agree(job, "the opening of a draft");
  if (status == LM_OK)
    status = fseeko(file.stream, notice->header_bytes, SEEK_SET) == 0
                 ? lm_npy_write_rows(&file, first, rows)
                 : lm_system_failure(&file);
  if (fclose(file.stream) != 0 && status == LM_OK) status = lm_system_failure(&file);
  if (status != LM_OK) unlink(notice->name);
  return status;
}

static lm_status fill_draft(lm_job *job, lm_batch_end *target, const lm_array *rows, int64_t first,
                            int64_t total) {
  draft_notice notice = {0};
  if (job->rank == 0) LM_TRY(start_draft(job->context, rows, total, target, &notice));
  LM_TRY(lm_job_agree(job, "the making of a draft"));
  if (job->transport)
    LM_TRY(lm_job_check(job, job->transport->broadcast(NULL, &notice, sizeof notice, 0)));
  LM_TRY(write_share(job, (lm_file){job->context, target->draft.file.path}, &notice, first, rows));
  return lm_job_agree(job, "the closing of a draft");
}

lm_status lm_save_share(lm_job *job, const char *path, const lm_array *rows, int64_t first,
                        int64_t total) {
  lm_batch_end target = {.draft.file.path = path};
  LM_SCOPED lm_array on_host = {0};
  LM_TRY(lm_on_host(rows, &on_host));
  LM_TRY(lm_job_agree(job, "the start of a save"));
  LM_TRY(lm_target_close(&target, fill_draft(job, &target, &on_host, first, total)));
  return lm_job_agree(job, "the end of a save");
}
