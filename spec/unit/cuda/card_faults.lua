-- Missing libraries, failed calls and a fatal error, on the mock card of card_faults.c. Its results mean nothing.
local mock = ...
local lm = require "lumat"
local calls = require "spec.support.calls"

local function raises(words, fn, ...)
  local ok, message = pcall(fn, ...)
  assert(not ok and message:find(words), ("expected '%s', not: %s"):format(words, not ok and message or "success"))
end

local function check_missing_driver()
  mock.hide "libcuda."
  raises("cuda:0 is not available: no driver", lm.set_device, "cuda")
  assert(lm.device() == "cpu" and lm.ones(3):sum() == 3)
  mock.hide "cuGraphLaunch"
  raises("libcuda.so.1 is missing or too old", lm.set_device, "cuda")
  mock.hide "libnvrtc"
  raises("cuda:0 is not available: no library libnvrtc", lm.set_device, "cuda")
  mock.hide()
end

local function check_failed_opening()
  local call = 0
  repeat
    call = call + 1
    mock.fail(call, 1)
    local opened, message = pcall(lm.set_device, "cuda")
    assert(mock.is_at_rest() and (opened or message:find "cuda:0 is not available: %w+ failed with"), message)
  until opened
  assert(mock.fail() < call)
end

local function check_missing_libraries()
  local A = lm.ones { 300, 300 }
  for _, case in ipairs {
    { "libcublas", lm.blas.ger, 1, A[1]:copy(), A[2]:copy(), A },
    { "libcusolver", lm.lu, A },
    { "libcusparse", lm.matmul, lm.sparse.eye(300), A },
  } do
    mock.hide(case[1])
    raises("no library " .. case[1], unpack(case, 2))
    mock.hide()
    case[2](unpack(case, 3))
  end
end

-- A function that makes one valid call, on operands that exist already.
local function prepared(text)
  local call, make_operands = calls.apart(text)
  local operands = { make_operands() }
  return function() return call(unpack(operands)) end
end

local function error_of(call)
  local ok, message = pcall(call)
  return not ok and message or nil
end

local function names_failure(message)
  return message:find "^call:1: " and (message:find " failed with " or message:find "out of memory")
end

-- A single failure may be overcome, by a retry or another method; one that lasts must be reported. A call that trusts
-- the mock's results may fail anyway, but then always with its usual error.
local function check_failed_calls(text, count, for_memory)
  local usual, first = error_of(prepared(text)), 0
  repeat
    first = first + 1
    local call = prepared(text)
    mock.fail(first, count, for_memory)
    local message = error_of(call)
    local made = mock.fail()
    local reached = made >= first
    local may_pass = count == 1 or not reached or text:find "chunked" and made - first < 8 -- its closing, after a wait
    local where = ("%s, with %d failed from call %d, says: %s"):format(text, count, first, message)
    assert(message and names_failure(message) or message == usual and may_pass, where)
    assert(mock.is_at_rest() and not lm.is_recording() and lm.pointer_mode() == "host", where)
    message = error_of(call)
    assert(message == usual, ("%s; the next call says: %s"):format(where, message))
  until not reached
end

local function check_tickets()
  local A = lm.ones { 3, 3 }
  for _, case in ipairs { { "prompt", 0 }, { "late", 1 }, { "unsupported", 1 }, { "prompt", 0 } } do
    local waits = lm.stats().waits
    mock.tickets(case[1])
    lm.inv(A)
    assert(mock.tickets() == case[2] and lm.stats().waits == waits + 1 and mock.is_at_rest(), case[1])
  end
end

-- Views need no card, and so still work.
local function check_fatal_error(texts)
  local prepared_calls = {}
  for _, text in ipairs(texts) do
    prepared_calls[text] = prepared(text)
  end
  mock.tickets "lost in a crash"
  local words = "CUDA_ERROR_ILLEGAL_ADDRESS.*until the process ends"
  raises(words, lm.inv, lm.ones { 3, 3 })
  raises(words, lm.sync)
  for text, call in pairs(prepared_calls) do
    local launches = lm.stats().launches
    local message = error_of(call)
    assert(message and message:find(words) or not message and lm.stats().launches == launches, message or text)
    assert(mock.is_at_rest())
  end
  assert(lm.ones(3, { device = "cpu" }):sum() == 3)
end

jit.off() -- compiled traces hold closures, and so their arrays
check_missing_driver()
check_failed_opening()
check_missing_libraries()
check_tickets()
local texts = {}
for _, text in ipairs(calls.valid) do
  texts[#texts + 1] = pcall(prepared, text) and text or nil
end
assert(#texts > 0.9 * #calls.valid)
for _, text in ipairs(texts) do
  check_failed_calls(text, 1, false)
  check_failed_calls(text, 1, true)
  check_failed_calls(text, 1e9, false)
  collectgarbage()
  collectgarbage()
  assert(lm.stats().bytes == 0, text .. " leaks")
end
check_fatal_error(texts)
