local lm = require "lumat"
local checks = require "spec.support.checks"
local launcher = require "spec.support.launcher"
local system = require "spec.support.system"

local with_mpi = launcher.choose(it, pending, 2)
local BUILD = system.program:match "^(.*)/"
local has_luajit = not os.getenv "ASAN_OPTIONS" and os.execute "command -v luajit >/dev/null" == 0

-- Rank 0 waits in a collective, rank 2 is busy for ever, and rank 1 does as it is told.
local function script(on_rank_1)
  return ([[local lm = require "lumat"
    lm.dist.barrier()
    if lm.dist.rank() == 1 then %s end
    while lm.dist.rank() == 2 do require("ffi").cdef "int usleep(int);" require("ffi").C.usleep(1e5) end
    lm.dist.allreduce(1)]]):format(on_rank_1)
end

local function run(ranks, code)
  return launcher.run(ranks, system.lumat("--device", "cpu", "-e", code))
end

local function assert_ends(result, status, message)
  assert.equal(status, result.status, result.errors)
  assert.matches(message, result.errors)
end

describe("a job", function()
  for ranks = 2, 3 do
    with_mpi(("of %d ranks raises what they disagree on, on each, and goes on"):format(ranks), function()
      launcher.check(ranks, "mismatches")
    end)
  end

  with_mpi("ends with the message of a rank whose script fails", function()
    assert_ends(run(3, script "error 'no luck'"), 1, "lumat: rank 1: %(command line%):3: no luck")
    assert_ends(run(3, script "lm.dist.bcast(nil, 7)"), 1, "rank 1: %(command line%):3: dist.bcast: root must be")
  end)

  with_mpi("ends with the status of a rank that calls os.exit", function()
    assert_ends(run(3, script "io.stderr:write 'enough' os.exit(5)"), 5, "enough")
  end)

  with_mpi("ends after Ctrl-C on a rank that waits for the others", function()
    local interrupt = [[local pid = io.open("/proc/self/stat"):read "*n"
      os.execute("(sleep 0.3; kill -INT " .. pid .. ") &")]]
    assert_ends(run(3, script(interrupt)), 1, "lumat: rank 1: .*interrupted")
  end)

  with_mpi("fails if a rank finishes while another waits for it", function()
    for _, ending in ipairs { "return", "os.exit(0)", "os.exit(256)" } do
      assert_ends(run(2, script(ending)), 1, "rank 0 is at allreduce.*rank 1 is at the end of its script")
    end
  end)

  with_mpi("fails if a rank finishes before its first call of lm.dist", function()
    local code = "if os.getenv 'OMPI_COMM_WORLD_RANK' == '0' then require('lumat').dist.barrier() end"
    assert_ends(run(2, code), 1, "rank 0 is at barrier, but rank 1 is at the end of its script")
  end)

  with_mpi("may start lumat for other work", function()
    local child = system.lumat("--device", "cpu", "-e", "io.write 'child '")
    local result = run(2, ("assert(os.execute(%q) == 0)"):format(child))
    assert.same({ 0, "child child " }, { result.status, result.output })
  end)

  launcher.choose(has_luajit and it or pending, pending, 2)("keeps these rules in a stock luajit", function()
    local function in_luajit(ranks, code)
      local command = "env LUMAT_DEVICE=cpu LUA_CPATH=%s luajit -e %s"
      return launcher.run(ranks, command:format(system.quote(BUILD .. "/?.so"), system.quote(code)))
    end
    assert_ends(in_luajit(2, script ""), 0, "")
    assert_ends(in_luajit(3, script "error 'no luck'"), 1, "no luck")
    assert_ends(in_luajit(2, script "return"), 1, "the end of its script")
  end)

  with_mpi("leaves MPI to a host that started it, and serves one context at a time", function()
    launcher.check(2, "host")
    local result = launcher.run(2, system.lumat(system.root .. "/spec/support/ranks/host.lua", "leave"))
    assert_ends(result, 1, "rank 1 is at the end of its script")
  end)

  with_mpi("shares the cores among its ranks, unless told otherwise", function()
    local cores = tonumber(launcher.run(0, "env -u OMP_NUM_THREADS nproc").output)
    local program = system.lumat("--device", "cpu", "-e", "io.write(require('lumat').info().threads, ' ')")
    assert.equal(("%d "):format(math.max(1, cores / 2)):rep(2),
      launcher.run(2, "env -u OMP_NUM_THREADS -u SLURM_CPUS_PER_TASK " .. program).output)
    assert.equal("3 3 ", launcher.run(2, "env OMP_NUM_THREADS=3 " .. program).output)
  end)

  with_mpi("whose ranks MPI cannot connect is an error", function()
    local program = system.lumat("--device", "cpu", "-e", "require('lumat').dist.rank()")
    assert_ends(launcher.run(1, "env OMPI_COMM_WORLD_SIZE=4 " .. program), 1, "4 ranks were started, but MPI sees 1")
  end)
end)

describe("with no plug-in", function()
  local function run_copy(variables)
    local code = system.quote "local dist = require('lumat').dist print(dist.size(), dist.allreduce(2))"
    local command = 'cp %s/lumat %s/liblumat.so.0 . && %s LD_LIBRARY_PATH=".:$LD_LIBRARY_PATH" ./lumat --device cpu -e '
    return launcher.run(0, command:format(system.quote(BUILD), system.quote(BUILD), variables) .. code)
  end

  it("a script runs as one rank, also in a batch script of Slurm", function()
    for _, variables in ipairs { "", "SLURM_NTASKS=4 SLURM_LOCALID=0", "SLURM_STEP_NUM_TASKS=1 SLURM_LOCALID=0" } do
      assert.equal("1\t2\n", run_copy(variables).output)
    end
  end)

  it("a rank of several is an error", function()
    for _, variables in ipairs {
      "OMPI_COMM_WORLD_SIZE=2 OMPI_COMM_WORLD_LOCAL_RANK=0", "SLURM_STEP_NUM_TASKS=2 SLURM_LOCALID=1", "PMI_SIZE=2",
    } do
      assert_ends(run_copy(variables), 1, "dist.size: this process is a rank of a job, but the MPI plug%-in does not")
    end
  end)
end)

describe("lm.dist as one rank", function()
  it("checks its arguments", function()
    checks.raises(function() lm.dist.share(-1) end, "dist.share: n must be 0 or more")
    checks.raises(function() lm.dist.share(3, 1) end, "rank must be from 0 to 0, not 1")
    checks.raises(function() lm.dist.gather(lm.ones { 1 }, 0.5) end, "dist_errors_spec.lua:", "root must be a rank")
    checks.raises(function() lm.dist.save(7, lm.ones { 1 }) end, "dist.save: path must be a string")
    checks.raises(function() lm.dist.sparse(lm.sparse.eye { 2, 3 }) end, "the whole must be square")
  end)

  it("checks the arguments of a split matrix's methods", function()
    local A, x, freed = lm.dist.sparse(lm.sparse.eye(2)), lm.ones { 2 }, lm.ones { 2 }
    freed:free()
    checks.raises(function() A:norm(x, 1) end, "norm: takes one argument")
    checks.raises(function() A:matvec(x, { out = x }) end, "matvec: takes one argument")
    checks.raises(function() A:dot(x, x, { axis = 1 }) end, "dot: takes at most 2 arguments")
    checks.raises(function() A.matvec(x) end, "matvec: A must be a split matrix", "A:matvec(")
    checks.raises(function() A:dot(x, freed) end, "dot: y must be", "an array that has been freed")
  end)

  it("copies the values of a split matrix", function()
    local S = lm.sparse.eye(2)
    local A = lm.dist.sparse(S)
    S.values:fill(5)
    assert.equal(2, A:matvec(lm.ones { 2 }):sum())
  end)

  it("solves with a split matrix inside a recording", function()
    local A, b = lm.dist.sparse(2 * lm.sparse.eye(3)), lm.ones { 3 }
    local x = lm.record(function() return lm.cg(A, b) end)()
    assert.is_true(lm.allclose(x, 0.5))
  end)
end)
