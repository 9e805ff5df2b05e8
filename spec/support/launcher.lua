-- Starts jobs of several ranks on this machine, over shared memory.
local assert = require "luassert"
local busted = require "busted"
local checks = require "spec.support.checks"
local lfs = require "lfs"
local system = require "spec.support.system"

local launcher = {}

launcher.plugin = system.program:match "^(.*)/" .. "/lumat-dist.so"
launcher.available = lfs.attributes(launcher.plugin) and os.execute "command -v mpirun >/dev/null" == 0

-- The shell's words that start `ranks` copies of what follows; none for 0. A hang ends with status 124.
-- Each job has a temporary folder of its own, since two mpiruns that start at once may race for a shared one.
function launcher.words(ranks)
  return ranks == 0 and "" or 'job=$(mktemp -d); trap \'rm -rf "$job"\' EXIT; TMPDIR=$job '
    .. "LSAN_OPTIONS=detect_leaks=0 " -- Open MPI frees little; the scripts count lumat's own live bytes
    .. "timeout 140 mpirun --allow-run-as-root --oversubscribe --bind-to none --mca mpi_yield_when_idle 1 "
    .. ("--mca btl self,vader --mca odls_base_sigkill_timeout 0 -n %d "):format(ranks)
end

-- Runs a shell command as that many ranks in a scratch folder, and gives its `status`, `output` and `errors`.
function launcher.run(ranks, command)
  local folder = system.folder()
  local result = folder:shell(launcher.words(ranks) .. command)
  folder:remove()
  return result
end

-- Runs spec/support/ranks/<name>.lua, whose cases must all pass on every rank.
function launcher.check(ranks, name, ...)
  local result = launcher.run(ranks, system.lumat(("%s/spec/support/ranks/%s.lua"):format(system.root, name), ...))
  assert(result.status == 0, result.output .. result.errors)
  assert.are.equal(math.max(ranks, 1), select(2, result.output:gsub("all cases passed", "")))
end

-- `it`, or `pending` where there is no MPI.
function launcher.choose(it, pending, ranks)
  return (ranks == 0 or launcher.available) and it or pending
end

function launcher.title(ranks)
  return ranks == 0 and "with no launcher" or ("on %d rank%s"):format(ranks, ranks > 1 and "s" or "")
end

-- Defines the specs that run one script on 0 to 3 ranks, and tell it which way its data should take.
function launcher.on_each_route(subject, behaviour, name)
  for ranks = 0, 3 do
    local route = (ranks == 0 or not checks.on_gpu) and "host" or ranks == 1 and "nccl" or "either"
    busted.describe(subject .. " " .. launcher.title(ranks), function()
      launcher.choose(busted.it, busted.pending, ranks)(behaviour, function() launcher.check(ranks, name, route) end)
    end)
  end
end

return launcher
