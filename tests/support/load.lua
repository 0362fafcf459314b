-- Has wrk call `echo`. Each call has its own id and text, and counts only if the reply holds both.
-- Arguments: first id, bytes of text, calls a second (0 for no limit), request head, body up to the text,
-- number of buyers, whether the right reply is a 402, and what the text repeats.

local ffi = require "ffi"
ffi.cdef "typedef struct { long s, ns; } timespec; int clock_gettime(int, timespec *);"
local MONOTONIC, ID_DIGITS = 1, 10
local clock = ffi.new "timespec"

local function micros()
  ffi.C.clock_gettime(MONOTONIC, clock)
  return tonumber(clock.s) * 1e6 + tonumber(clock.ns) / 1e3
end

local sent, id, padding, start, varies, buyers, is_unpaid, worker = {}
-- Globals, so that `done` can read them. `took` counts right replies by their latency in microseconds.
took, wrong, sample = {}, 0, ""

function setup(thread) worker = thread end

function init(args)
  local length = args[2] - ID_DIGITS
  padding = string.rep(args[8], math.ceil(length / #args[8])):sub(1, length) .. '"'
  id, start = tonumber(args[1]), args[4] .. args[5]
  varies, buyers, is_unpaid = args[4]:find("{"), tonumber(args[6]), args[7] == "true"
  local rate, due = tonumber(args[3]), micros()
  if rate > 0 then
    function delay()
      due = due + 1e6 / rate
      return math.max(0, (due - micros()) / 1e3)
    end
  end
end

function request()
  id = id + 1
  local tag = string.format("%010d", id)
  sent[tag] = micros()
  local head = varies and start:gsub("{(%a+)}", { id = tag, buyer = math.random(buyers) }) or start
  return head .. tag .. padding .. '}},"id":' .. tag .. "}"
end

-- Each gives the id of the call that a right reply answers.
local function offered(status, body)
  return status == 402 and body:find("/pay/", 1, true) and body:match('"id":(%d+)')
end

local function echoed(status, body)
  local _, at, tag = body:find('"text": ?"(%d+)')
  local rest = at and body:sub(1, at) .. body:sub(at + #padding + 1)
  return status == 200 and at and body:sub(at + 1, at + #padding) == padding and rest:find('"id": ?' .. tag .. "%D")
    and rest:find('"result"') and not rest:find('"isError": ?true') and tag
end

function response(status, _, body)
  local tag = (is_unpaid and offered or echoed)(status, body)
  if sent[tag] then
    local latency = math.ceil(micros() - sent[tag])
    took[latency], sent[tag] = (took[latency] or 0) + 1, nil
  else
    wrong, sample = wrong + 1, status .. " " .. body:sub(1, 200)
  end
end

function done(summary)
  local counts, latencies, right = worker:get "took", {}, 0
  for latency, count in pairs(counts) do latencies[#latencies + 1], right = latency, right + count end
  table.sort(latencies)
  local function quantile(share)
    local seen = 0
    for _, latency in ipairs(latencies) do
      seen = seen + counts[latency]
      if seen >= right * share then return latency end
    end
    return 0
  end
  local errors = summary.errors
  print("RESULT", right, worker:get "wrong", errors.connect + errors.read + errors.write, summary.duration,
    quantile(0.5), quantile(0.99), (worker:get("sample"):gsub("%s", " ")))
end
