/* lm.load and lm.save. */
#include "io/files.h"
#include "bind/bind.h"

#include <stdlib.h>

static char option_separator(const lm_call *call, int options) {
  int index = lm_option(call, options, "separator");
  if (!index) return 0;
  const char *text = lm_check_string(call, index, "separator");
  if (strlen(text) != 1 || !strchr(",;\t |:!$%&*/<=>?@\\^_`~", *text))
    lm_raise(call, "separator must be one character that no number holds, such as \";\"");
  return *text;
}

/* One of `marks`, or 0 if the option is not set. */
static char option_mark(const lm_call *call, int options, const char *name, const char *marks) {
  int index = lm_option(call, options, name);
  if (!index) return 0;
  const char *text = lm_check_string(call, index, name);
  if (strlen(text) != 1 || !strchr(marks, *text))
    lm_raise(call, "%s must be \".\" or \",\"%s", name, strchr(marks, ' ') ? " or \" \"" : "");
  return *text;
}

/* The list stays on the stack, and keeps its strings alive. */
static void option_columns(const lm_call *call, int options, const char *name, bool numbered,
                           lm_table_options *table) {
  lua_State *L = call->L;
  int index = lm_option(call, options, name);
  if (!index) return;
  if (!lua_istable(L, index) || lua_objlen(L, index) == 0)
    lm_raise_expected(call, index, name, "a list of at least one column");
  int count = (int)lua_objlen(L, index);
  lm_column *columns = lua_newuserdata(L, (size_t)count * sizeof *columns);
  for (int i = 0; i < count; i++) {
    lua_rawgeti(L, index, i + 1);
    int top = lua_gettop(L);
    if (numbered && lua_type(L, top) == LUA_TNUMBER)
      columns[i] = (lm_column){.number = lm_check_integer(call, top, "a column's number")};
    else
      columns[i] = (lm_column){.name = lm_check_string(call, top, "a column's name")};
    lua_pop(L, 1);
  }
  table->columns = columns;
  table->column_count = count;
}

static lm_table_options option_table(const lm_call *call, int options) {
  lm_table_options table = {option_separator(call, options),
                            option_mark(call, options, "decimal", ".,")};
  char thousands = option_mark(call, options, "thousands", "., ");
  if (thousands && thousands == table.decimal)
    lm_raise(call, "decimal and thousands are both \"%c\"", thousands);
  table.spaced = thousands == ' ';
  if (thousands && !table.spaced) table.decimal = thousands == '.' ? ',' : '.';
  if (lm_option(call, options, "header"))
    table.header =
        lm_option_flag(call, options, "header", true) ? LM_HEADER_PRESENT : LM_HEADER_ABSENT;
  table.skip = lm_option_integer(call, options, "skip", 0);
  if (table.skip < 0) lm_raise_expected(call, -1, "skip", "0 or more");
  option_columns(call, options, "columns", true, &table);
  option_columns(call, options, "names", false, &table);
  return table;
}

static void push_names(lua_State *L, const lm_array *names) {
  const char *name = names->data, *end = name + lm_array_size(names);
  lua_newtable(L);
  for (int i = 1; name < end; name += strlen(name) + 1) {
    lua_pushstring(L, name);
    lua_rawseti(L, -2, i++);
  }
}

static int load_table(const lm_call *call, const char *path, const lm_load_options *options) {
  lm_loaded result = {.names = lm_push_array(call)};
  int names = lua_gettop(call->L);
  result.dense = lm_push_array(call);
  lm_check(call, lm_load(path, options, result));
  if (result.names->storage)
    push_names(call->L, result.names);
  else
    lua_pushnil(call->L);
  lm_free_array(call, names);
  return 2;
}

static int release_archive(lua_State *L) {
  lm_archive_release(lua_touserdata(L, 1));
  return 0;
}

static lm_archive *push_archive(lua_State *L) {
  lm_archive *archive = lua_newuserdata(L, sizeof *archive);
  *archive = (lm_archive){0};
  if (luaL_newmetatable(L, "lumat.archive")) {
    lm_set_finalizer(L, release_archive);
  }
  lua_setmetatable(L, -2);
  return archive;
}

static int push_members(const lm_call *call, lm_archive *archive) {
  lua_newtable(call->L);
  for (int64_t i = 0; i < archive->count; i++) {
    lm_push_view(call, archive->members[i].array);
    lua_setfield(call->L, -2, archive->members[i].name);
  }
  lm_archive_release(archive);
  return 1;
}

static int load(const lm_call *call) {
  lm_check(call, lm_require_not_recording(call->context, "a file cannot be read"));
  const char *path = lm_check_string(call, 1, "the path");
  bool is_table = lm_is_table_path(path);
  int options = lm_check_options(
      call, 2,
      is_table ? "dtype device dense separator decimal thousands header skip columns"
               : "dtype device dense format max_bytes");
  lm_load_options chosen = {.table = option_table(call, options)};
  chosen.dtype = lm_option_dtype(call, options, LM_DTYPES);
  chosen.dense = lm_option_flag(call, options, "dense", false);
  chosen.device = lm_option_device(call, options);
  chosen.format = lm_option_choice(call, options, "format", "csr csc");
  chosen.format_given = lm_option(call, options, "format");
  int limit = lm_option(call, options, "max_bytes");
  chosen.max_bytes = limit ? lm_check_number(call, limit, "max_bytes") : 0;
  if (limit && !(chosen.max_bytes > 0)) lm_raise_expected(call, limit, "max_bytes", "positive");
  if (is_table) return load_table(call, path, &chosen);
  lm_loaded result = {.archive = push_archive(call->L)};
  result.dense = lm_push_array(call);
  result.sparse = lm_push_sparse(call);
  lm_check(call, lm_load(path, &chosen, result));
  if (result.archive->members) return push_members(call, result.archive);
  if (result.dense->storage) lua_pop(call->L, 1);
  return 1;
}

static int by_name(const void *a, const void *b) {
  return strcmp(((const lm_archive_member *)a)->name, ((const lm_archive_member *)b)->name);
}

/* Borrows the names and arrays of the table at `index`. Its list stays on the stack. */
static lm_archive check_archive(const lm_call *call, int index) {
  lua_State *L = call->L;
  if (!lua_istable(L, index))
    lm_raise_expected(call, index, "A",
                      "a sparse matrix, or a table such as {x = array}, for .npz");
  size_t count = 0;
  for (lua_pushnil(L); lua_next(L, index); lua_pop(L, 1)) count++;
  lm_archive archive = {lua_newuserdata(L, count * sizeof(lm_archive_member))};
  for (lua_pushnil(L); (size_t)archive.count < count && lua_next(L, index); lua_pop(L, 1)) {
    const char *name = lm_check_string(call, lua_gettop(L) - 1, "each key of the table");
    archive.members[archive.count++] =
        (lm_archive_member){name, *lm_check_array(call, lua_gettop(L), name)};
  }
  qsort(archive.members, (size_t)archive.count, sizeof(lm_archive_member), by_name);
  return archive;
}

static int save_archive(const lm_call *call, const char *path) {
  bool compressed = lm_option_flag(call, lm_check_options(call, 3, "compress"), "compress", false);
  lm_sparse *matrix = lm_to_sparse(call, 2, "A");
  lm_archive archive = matrix ? (lm_archive){0} : check_archive(call, 2);
  archive.compressed = compressed;
  lm_check(call, matrix ? lm_save_sparse(path, matrix, compressed)
                        : lm_save_archive(call->context, path, &archive));
  return 0;
}

static int save(const lm_call *call) {
  lm_check(call, lm_require_not_recording(call->context, "a file cannot be written"));
  const char *path = lm_check_string(call, 1, "the path");
  if (lm_is_archive_path(path)) return save_archive(call, path);
  lm_sparse *matrix = lm_to_sparse(call, 2, "A");
  const lm_array *array = matrix ? NULL : lm_check_array(call, 2, "A");
  lm_table_options table = {0};
  if (lm_is_table_path(path))
    table = option_table(call, lm_check_options(call, 3, "names separator decimal"));
  else
    lm_check_count(call, 2);
  lm_check(call, matrix ? lm_save_sparse(path, matrix, false) : lm_save(path, array, &table));
  return 0;
}

void lm_bind_files(lua_State *L) {
  static const lm_binding bindings[] = {{"load", load, LM_FUNCTION}, {"save", save, LM_FUNCTION}};
  lm_register(L, bindings, LM_COUNT(bindings));
}
