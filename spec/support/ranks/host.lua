-- Plays a host that runs MPI itself, with two contexts. With an argument, rank 1 finalizes MPI too early.
local ffi = require "ffi"
ffi.cdef [[
  int MPI_Init(int *count, char ***words);
  int MPI_Finalize(void);
  void *lumat_open(const void *options);
  int lumat_run_string(void *context, const char *code);
  const char *lumat_error(const void *context);
  void lumat_close(void *context);
]]
local C, mpi = ffi.C, ffi.load("libmpi.so.40", true)

local function run(context, code)
  local status = C.lumat_run_string(context, "local lm = require 'lumat' local dist = lm.dist " .. code)
  return status == 0, status ~= 0 and ffi.string(C.lumat_error(context)) or nil
end

local SUM = "assert(dist.allreduce(lm.ones { 2 }):sum() == 4)"
assert(mpi.MPI_Init(nil, nil) == 0)
local first, second = C.lumat_open(nil), C.lumat_open(nil)
assert(run(first, SUM))
if arg[1] and os.getenv "OMPI_COMM_WORLD_RANK" == "1" then
  mpi.MPI_Finalize()
end
assert(run(second, "assert(dist.size() == 2)"))
assert(select(2, run(second, SUM)):find "another context of this process")
assert(run(first, SUM))
C.lumat_close(first)
assert(run(second, SUM))
assert(mpi.MPI_Finalize() == 0)
assert(select(2, run(second, SUM)):find "the job cannot go on")
C.lumat_close(second)
assert(select(2, pcall(require("lumat").dist.rank)):find "the host program has finalized MPI")
print "all cases passed"
