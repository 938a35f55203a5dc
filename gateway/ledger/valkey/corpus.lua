-- An account's corpus is reported some time after it grows. Until then, uploads
-- that were admitted are counted here, so that a burst cannot pass the cap.

local SEEN = '>d' -- the reported size when uploads were last counted; then each BATCH, oldest first
local BATCH = '>dd' -- when it is forgotten, bytes
local BATCHES = 30 -- about as many as are kept, however many uploads there are

-- unreported returns the batches that are still to be reported, and their sum.
-- Growth of the reported size is put down to the oldest.
local function unreported(stored, reported, now)
  local batches, sum = {}, 0
  local seen, at = read(SEEN, stored or pack(SEEN, reported))
  local growth = max(reported - seen, 0)
  while stored and at <= #stored do
    local lapses, bytes
    lapses, bytes, at = read(BATCH, stored, at)
    local landed = min(bytes, growth)
    growth = growth - landed
    if lapses > now and bytes > landed then
      batches[#batches + 1], sum = { lapses, bytes - landed }, sum + bytes - landed
    end
  end
  return batches, sum
end

-- upload admits some bytes if they fit. It returns whether it did, the reported
-- size, the bytes that were unreported before, and the cap. It reads the size
-- here because replicas learn of a change at different moments.
local function upload(keys, args)
  local size, memory = tonumber(args[1]), tonumber(args[2])
  local a = load(keys[1], '')
  local corpus = cjson.decode(call('HGET', sibling(a.key, 'settings'), 'account')).corpus
  if not corpus or not corpus.hardCap then
    return { 1, 0, 0, 0 }
  end

  local key = a.key .. ':uploads'
  local stored = call('GET', key)
  local batches, pending = unreported(stored, corpus.bytes, a.now)
  local room = corpus.hardCap - corpus.bytes
  local fits = room > 0 and (size == 0 or size <= room - pending)
  if fits and size > 0 then
    local last = batches[#batches]
    if last and last[1] >= a.now + memory then
      last[2] = last[2] + size
    else
      batches[#batches + 1] = { a.now + memory + floor(memory / BATCHES), size }
    end
  end

  if stored or #batches > 0 then
    local packed = { pack(SEEN, corpus.bytes) }
    for i, batch in ipairs(batches) do
      packed[i + 1] = pack(BATCH, unpack(batch))
    end
    call('SET', key, table.concat(packed), 'PX', 2 * memory)
  end
  return { fits and 1 or 0, corpus.bytes, pending, corpus.hardCap }
end

redis.register_function('agentfold_1_upload', upload)
