#include "io/npy_header.h"

#include "core/text.h"

#include <errno.h>
#include <inttypes.h>
#include <stdlib.h>

#define MAGIC "\x93NUMPY"
#define NATIVE_ORDER (__BYTE_ORDER__ == __ORDER_LITTLE_ENDIAN__ ? '<' : '>')

enum { MAGIC_BYTES = 6, MAX_HEADER_BYTES = 1 << 20, MAX_WORD = 9, DATA_ALIGNMENT = 64 };

/* A type is written as its first row. The last rows are types that we lack, and widen. */
static const struct {
  const char *code;
  lm_dtype dtype;
} types[] = {
    {"b1", LM_BOOL},  {"i1", LM_I8},  {"u1", LM_U8},  {"i4", LM_I32}, {"u4", LM_U32},
    {"i8", LM_I64},   {"f2", LM_F16}, {"f4", LM_F32}, {"f8", LM_F64}, {"c8", LM_C64},
    {"c16", LM_C128}, {"i2", LM_I32}, {"u2", LM_U32}, {"u8", LM_I64},
};

/* --- Python literals. Each function moves `at` past what it has read. --- */

typedef struct parser {
  const lm_file *file;
  const char *at;
} parser;

static bool accept(parser *p, const char *word) {
  p->at += strspn(p->at, " \t\r\n");
  if (strncmp(p->at, word, strlen(word)) != 0) return false;
  p->at += strlen(word);
  return true;
}

static lm_status damaged(const parser *p, const char *expected) {
  return lm_bad_file(p->file, "the header is damaged: expected %s at \"%.24s\"", expected, p->at);
}

static lm_status parse_string(parser *p, lm_label *string) {
  accept(p, "u"); /* Python 2's mark for Unicode */
  const char *end = *p->at == '\'' || *p->at == '"' ? strchr(p->at + 1, *p->at) : NULL;
  if (!end) return damaged(p, "a string");
  snprintf(string->text, sizeof string->text, "%.*s", (int)(end - p->at - 1), p->at + 1);
  p->at = end + 1;
  return LM_OK;
}

static const char *foreign_type_name(char kind) {
  switch (kind) {
  case 'O': return "Python objects";
  case 'U':
  case 'S': return "strings";
  case 'M': return "dates";
  case 'm': return "time spans";
  case 'V': return "raw bytes";
  case 'f':
  case 'c': return "extended-precision numbers";
  default: return "unknown elements";
  }
}

static lm_status parse_type(parser *p, lm_npy_header *header) {
  if (accept(p, "[") || accept(p, "{") || accept(p, "("))
    return lm_bad_file(p->file, "a structured array cannot be loaded; save each field by itself");
  lm_label name = {""};
  LM_TRY(parse_string(p, &name));
  const char *code = name.text + (strspn(name.text, "<>|=") > 0);
  if (header->takes_text && (code[0] == 'S' || code[0] == 'U') && strlen(code) == 2 &&
      code[1] > '0' && code[1] <= '0' + MAX_WORD) {
    header->kind = code[0];
    header->size = (code[1] - '0') * (code[0] == 'U' ? 4 : 1);
    return LM_OK;
  }
  for (int i = 0; i < LM_COUNT(types); i++) {
    if (strcmp(code, types[i].code) != 0) continue;
    header->kind = code[0];
    header->size = (int)strtol(code + 1, NULL, 10);
    header->dtype = types[i].dtype;
    header->swapped = name.text[0] == (NATIVE_ORDER == '<' ? '>' : '<');
    return LM_OK;
  }
  return lm_bad_file(p->file, "an array of %s ('%.24s') cannot be loaded",
                     foreign_type_name(code[0]), name.text);
}

static lm_status parse_order(parser *p, lm_npy_header *header) {
  header->fortran_order = accept(p, "True");
  return header->fortran_order || accept(p, "False") ? LM_OK : damaged(p, "True or False");
}

static lm_status parse_shape(parser *p, lm_npy_header *header) {
  lm_shape *shape = &header->shape;
  if (!accept(p, "(")) return damaged(p, "a shape");
  for (shape->ndim = 0; !accept(p, ")"); accept(p, ",")) {
    size_t digits = strspn(p->at, "0123456789");
    if (digits == 0 || digits > 18) return damaged(p, "an extent");
    if (shape->ndim == LM_MAX_AXES)
      return lm_bad_file(p->file, "the array has more than %d axes", LM_MAX_AXES);
    shape->extents[shape->ndim++] = strtoll(p->at, NULL, 10);
    p->at += digits;
    accept(p, "L"); /* Python 2's mark for a long */
  }
  return LM_OK;
}

static lm_status parse_dictionary(parser *p, lm_npy_header *header) {
  static const struct {
    const char *key;
    lm_status (*parse)(parser *p, lm_npy_header *header);
  } fields[] = {{"descr", parse_type}, {"fortran_order", parse_order}, {"shape", parse_shape}};
  bool seen[LM_COUNT(fields)] = {0};
  if (!accept(p, "{")) return damaged(p, "'{'");
  for (; !accept(p, "}"); accept(p, ",")) {
    lm_label key = {""};
    LM_TRY(parse_string(p, &key));
    int i = 0;
    while (i < LM_COUNT(fields) && strcmp(key.text, fields[i].key) != 0) i++;
    if (i == LM_COUNT(fields))
      return lm_bad_file(p->file, "the header has the unknown key '%.24s'", key.text);
    if (!accept(p, ":")) return damaged(p, "':'");
    LM_TRY(fields[i].parse(p, header));
    seen[i] = true;
  }
  for (int i = 0; i < LM_COUNT(fields); i++)
    if (!seen[i]) return lm_bad_file(p->file, "the header has no '%s'", fields[i].key);
  return LM_OK;
}

/* --- Reading --- */

static lm_status read_part(lm_file *file, void *part, size_t bytes) {
  if (fread(part, 1, bytes, file->stream) == bytes) return LM_OK;
  return lm_bad_file(
      file, "%s", ferror(file->stream) ? strerror(errno) : "the file is truncated in its header");
}

static lm_status read_dictionary_length(lm_file *file, size_t *length) {
  uint8_t magic[MAGIC_BYTES] = {0}, version[2], digits[4] = {0};
  if (fread(magic, MAGIC_BYTES, 1, file->stream) != 1 || memcmp(magic, MAGIC, MAGIC_BYTES) != 0)
    return lm_bad_file(file, "not a .npy file: it does not start with \\x93NUMPY");
  LM_TRY(read_part(file, version, sizeof version));
  if (version[0] < 1 || version[0] > 3 || version[1] != 0)
    return lm_bad_file(file, "version %d.%d of .npy is unknown; 1.0 to 3.0 can be loaded",
                       version[0], version[1]);
  LM_TRY(read_part(file, digits, version[0] == 1 ? 2 : 4));
  *length = digits[0] | (size_t)digits[1] << 8 | (size_t)digits[2] << 16 | (size_t)digits[3] << 24;
  if (*length <= MAX_HEADER_BYTES) return LM_OK;
  return lm_bad_file(file, "the header is damaged: it claims to be %zu bytes long", *length);
}

static lm_status require_elements(lm_file *file, const lm_npy_header *header) {
  int64_t held = file->bytes - ftello(file->stream);
  if (lm_shape_size(&header->shape) <= held / header->size) return LM_OK;
  double needed = header->size;
  for (int axis = 0; axis < header->shape.ndim; axis++)
    needed *= (double)header->shape.extents[axis];
  return lm_bad_file(
      file, "the file is truncated: shape %s needs %.15g bytes of data, but it has %" PRId64,
      lm_shape_text(&header->shape).text, needed, held);
}

lm_status lm_npy_read_header(lm_file *file, lm_npy_header *header) {
  size_t length = 0;
  LM_TRY(read_dictionary_length(file, &length));
  char *text = calloc(length + 1, 1);
  if (!text) return lm_no_host_memory(file->context);
  lm_status status = read_part(file, text, length);
  if (status == LM_OK) status = parse_dictionary(&(parser){file, text}, header);
  free(text);
  return status == LM_OK ? require_elements(file, header) : status;
}

lm_status lm_npy_read_word(lm_file *file, lm_label *word) {
  lm_npy_header header = {.takes_text = true};
  char bytes[4 * MAX_WORD];
  LM_TRY(lm_npy_read_header(file, &header));
  if (header.kind != 'S' && header.kind != 'U') return LM_OK;
  LM_TRY(read_part(file, bytes, (size_t)header.size));
  *word = (lm_label){""};
  for (int i = 0, length = 0; i < header.size; i++)
    if (bytes[i]) word->text[length++] = bytes[i];
  return LM_OK;
}

/* --- Writing --- */

static lm_status write_dictionary(lm_file *file, const lm_npy_header *header, const char *code) {
  const lm_shape *shape = &header->shape;
  LM_SCOPED_TEXT lm_text text = {0};
  lm_text_add(&text, "{'descr': '%c%s', 'fortran_order': %s, 'shape': (",
              lm_dtype_size(header->dtype) == 1 ? '|' : NATIVE_ORDER, code,
              header->fortran_order ? "True" : "False");
  for (int axis = 0; axis < shape->ndim; axis++)
    lm_text_add(&text, "%s%" PRId64, axis ? ", " : "", shape->extents[axis]);
  lm_text_add(&text, "%s), }", shape->ndim == 1 ? "," : "");
  if (text.failed) return lm_no_host_memory(file->context);
  int lead = MAGIC_BYTES + 4;
  int length = (int)lm_round_up(lead + (int64_t)text.length + 1, DATA_ALIGNMENT) - lead;
  if (fprintf(file->stream, MAGIC "%c%c%c%c%-*s\n", 1, 0, length & 0xff, length >> 8, length - 1,
              text.chars) < 0)
    return lm_system_failure(file);
  return LM_OK;
}

lm_status lm_npy_write_header(lm_file *file, const lm_npy_header *header) {
  int i = 0;
  while (i < LM_COUNT(types) && types[i].dtype != header->dtype) i++;
  if (i == LM_COUNT(types))
    return lm_bad_file(file, ".npy has no type for %s; convert A first, as with A:astype('f32')",
                       lm_dtype_name(header->dtype));
  return write_dictionary(file, header, types[i].code);
}

lm_status lm_npy_write_word(lm_file *file, const char *word) {
  const char code[] = {'S', (char)('0' + strlen(word)), 0};
  LM_TRY(write_dictionary(file, &(lm_npy_header){.dtype = LM_U8}, code));
  return fputs(word, file->stream) < 0 ? lm_system_failure(file) : LM_OK;
}
