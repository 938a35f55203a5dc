-- The functions that clients call. Each takes one key, the account's spend. All
-- but credit take as their first argument the last mark that the client saw, or ''.

local MAX_CALL, MAX_HELD, USEFUL_OUTPUT = 1e15, 8e15, 8192

-- The rate's bucket counts in units of which a call takes this many and each
-- millisecond returns rpm, so that no rate needs a fraction.
local CALL_UNITS = 60000

local CAPS = '>dddddd' -- wide budget (-1 dollars for none), period, rpm, concurrency, closed
local TURN = '>dddd' -- turn, lease, held, slots
local SETTLEMENT = '>ddddddds' -- the turn that first carried it, a ROW, line
local REQUEST = '>dddds' -- base, per token, output, least output, line

local ADMITTED, CLOSED, EXCEEDED, RATE, CONCURRENCY, RESERVED, VERDICTS = 0, 1, 2, 3, 4, 5, 8

-- refund undoes a sweep, for a replica that has turned out to be alive.
local function refund(a, replica, day)
  eachHeld(replica, function(amount, calls, line)
    release(a, day, amount)
    record(a, day, line, -amount, -amount, -calls, 0, 0, 0)
  end)
end

-- settle charges those settlements that no earlier turn delivered.
local function settle(a, settlements, lastTurn)
  local at = 1
  while at <= #settlements do
    local turn, cost, estimated, calls, overruns, input, output, line
    turn, cost, estimated, calls, overruns, input, output, line, at = read(SETTLEMENT, settlements, at)
    if turn > lastTurn then
      add(a.mark, CHARGED, cost)
      record(a, a.mark[1], line, cost, estimated, calls, overruns, input, output)
    end
  end
end

local function affords(amount, fixed, perToken)
  return floor((min(amount, MAX_CALL) - fixed) / perToken)
end

-- admit decides each request in turn, as the embedded store does in Go. It
-- returns sync's reply (a place for the mark, what is left, the wait for the
-- rate, the slots in use, their cap, the verdicts) and the HELDs that it granted.
local function admit(a, requests)
  local dollars, nanos, period, rpm, concurrency, closed = read(CAPS, a.caps)
  local mark, capped, left, full = a.mark, dollars >= 0, 0, rpm * CALL_UNITS
  if capped then
    local i = base(period)
    left = min((dollars - mark[CHARGED] + mark[i]) * NANO + (nanos - mark[CHARGED + 1] + mark[i + 1]), MAX_HELD)
  end
  if rpm > 0 then
    a.bucket, a.at = max(min(a.bucket, full) - min(max(a.now - a.at, 0), CALL_UNITS) * rpm, 0), a.now
  end

  local reply, granted, at = { '', max(left, -1), 0, 0, concurrency }, {}, 1
  while at <= #requests do
    local fixed, perToken, output, least, line
    fixed, perToken, output, least, line, at = read(REQUEST, requests, at)
    if capped and perToken > 0 then
      local useful = min(affords(left, fixed, perToken), USEFUL_OUTPUT)
      output = min(output, max(affords(floor((left - a.held) / 10), fixed, perToken), useful, least))
    end

    local cost, verdict = fixed + perToken * output, ADMITTED
    if closed > 0 then
      verdict = CLOSED
    elseif capped and (cost > left or cost > MAX_CALL) then
      verdict, a.short = EXCEEDED, max(left, 0)
    elseif rpm > 0 and a.bucket + CALL_UNITS > full then
      verdict, reply[3] = RATE, math.ceil((a.bucket + CALL_UNITS - full) / rpm)
    elseif concurrency > 0 and a.slots >= concurrency then
      verdict = CONCURRENCY
    elseif capped and cost > left - a.held then
      verdict = RESERVED
    else
      cost = min(cost, MAX_CALL)
      a.held, a.slots, a.short = a.held + cost, a.slots + 1, 0
      a.bucket = a.bucket + min(full, CALL_UNITS)
      granted[#granted + 1] = pack(HELD, cost, 1, line)
    end
    reply[#reply + 1] = output * VERDICTS + verdict
  end
  reply[4] = a.slots
  return reply, table.concat(granted)
end

-- sync is one turn of one replica: it settles, renews the lease, and admits.
--
-- The replica states all that it holds, not what changed. So a hold whose
-- answer was lost is gone by the next turn, and one that the server lost is back.
local function sync(keys, args)
  local known, name, header, holds, settlements, requests = unpack(args)
  local a, replica = load(keys[1], name)
  local turn, lease, held, slots = read(TURN, header)
  local lastTurn, _, heldBefore, slotsBefore, lapsed = read(REPLICA, replica or pack(REPLICA, 0, 0, 0, 0, 0))
  if turn <= lastTurn then
    return redis.error_reply('STALE a later turn has overtaken this one')
  end

  if lapsed > 0 then
    refund(a, replica, lapsed)
  end
  restore(a, known)
  settle(a, settlements, lastTurn)
  if not sweep(a) then
    a.held, a.slots = a.held - heldBefore, a.slots - slotsBefore
  end

  -- Without a budget holds can pass 2^53, and their sum can drift.
  local othersHeld, othersSlots = a.slots > 0 and a.held or 0, a.slots
  a.held, a.slots, a.changed = othersHeld + held, othersSlots + slots, true
  local reply, granted = admit(a, requests)
  if a.slots > othersSlots then
    a.sweep = min(a.sweep, a.now + lease)
  end
  reply[1] = save(a, name, pack(REPLICA, turn, a.now + lease, a.held - othersHeld, a.slots - othersSlots, 0) .. holds .. granted)
  return reply
end

-- look returns an account's mark, settings and live state. It writes only to
-- undo a rollback or to sweep.
local function look(keys, args)
  local a = load(keys[1], '')
  restore(a, args[1])
  if a.slots > 0 then
    sweep(a)
  end
  return { save(a), call('HGET', sibling(a.key, 'settings'), 'account'), a.now, min(a.held, 9e18), a.slots, a.first, a.short }
end

-- put stores an account's settings, and returns its mark, when they were stored,
-- and whether that was now. With a time, it leaves settings that are as new alone.
local function put(keys, args)
  local known, account, caps, time = unpack(args)
  local a = load(keys[1], '', true)
  local key = sibling(a.key, 'settings')
  local old = call('HMGET', key, 'account', 'updated')
  local updated, since = tonumber(old[2]) or 0, tonumber(time)
  local write = (old[1] ~= account or a.caps ~= caps) and (since == 0 or updated < since)
  if write then
    updated = since > 0 and since or max(a.now, updated + 1)
    call('HSET', key, 'format', FORMAT, 'account', account, 'caps', caps, 'updated', string.format('%d', updated))
  end
  restore(a, known)
  return { save(a), updated, write and 1 or 0 }
end

-- credit takes an amount off a day's spend, unless it has been taken already.
local function credit(keys, args)
  local id, entry, day, amount = unpack(args)
  local a = load(keys[1], '')
  if call('HSETNX', sibling(a.key, 'credits'), id, entry) == 1 then
    release(a, tonumber(day), tonumber(amount))
    a.changed = true
  end
  return { save(a) }
end

redis.register_function('agentfold_1_sync', sync)
redis.register_function('agentfold_1_look', look)
redis.register_function('agentfold_1_put', put)
redis.register_function('agentfold_1_credit', credit)
