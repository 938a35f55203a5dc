-- wrk script. Arguments: a file with the body, then the keys to use in turn.
local requests, turn = {}, 0

function init(args)
  wrk.method = "POST"
  wrk.body = assert(io.open(args[1])):read("*a")
  wrk.headers["Content-Type"] = "application/json"
  for i = 2, #args do
    wrk.headers["Authorization"] = "Bearer " .. args[i]
    requests[i - 1] = wrk.format()
  end
  if #requests == 1 then
    -- Without this function wrk sends one prepared request, and copies nothing.
    request = nil
  end
end

function request()
  turn = turn % #requests + 1
  return requests[turn]
end

function done(summary, latency)
  local e = summary.errors
  local failed = e.connect + e.read + e.write + e.status + e.timeout
  print(string.format("result: %d %d %d %d", summary.requests, failed, summary.duration, latency:percentile(50)))
end
