// The Lua scripts that change a run's state. Each is atomic, and safe to run twice.
//
// KEYS[1] is the run's state. Its other keys are named after that one, and share its hash tag:
//   state       hash: open, epoch, seq, window, settings, the dollars and tokens spent, parked_event, the seq that
//               the epoch began at (base) and that is on disk (collected), the last index that was submitted
//   tasks       hash: a task's JSON by its id
//   cases       hash: pieces of the cases that tasks name by their hash
//   backlog     list: "index json" for samples that wait for room in the window
//   live        hash: the JSON of each sample in the window, by index
//   admitted    sorted set: live samples whose first job may not have been queued yet, by who is to queue it
//   parked      set: live samples that wait for a call which the budget does not allow
//   receipts    sorted set: the latest calls that were charged, so that a command which is sent again is not
//   history:N   list: the entries appended to live sample N in this epoch
//   events      stream: what the run folder may not have yet, and the last that it has, with their numbers as ids

const PRELUDE = `
local state = KEYS[1]
local prefix = string.sub(state, 1, -#'state' - 1)
local backlog, live, admitted, parked = prefix .. 'backlog', prefix .. 'live', prefix .. 'admitted', prefix .. 'parked'

-- A full Redis refuses a script only at its first write, and only if that could take memory. After this one, a reply that
-- was paid for can still be stored, and a run can be stopped and collected.
local function evenIfFull() redis.call('DEL', prefix .. 'nothing') end

local function history(index) return prefix .. 'history:' .. index end

local function isOpen(epoch)
  local found = redis.call('HMGET', state, 'open', 'epoch')
  return found[1] == '1' and found[2] == epoch
end

local function isAt(epoch, index, length)
  return isOpen(epoch)
    and redis.call('HEXISTS', live, index) == 1
    and redis.call('LLEN', history(index)) == tonumber(length)
end

local function emit(event)
  local seq = redis.call('HINCRBY', state, 'seq', 1)
  redis.call('XADD', prefix .. 'events', string.format('%d-0', seq), 'event', event)
  return seq
end

local function charge(receipt, dollars, tokens)
  local receipts = prefix .. 'receipts'
  if redis.call('ZADD', receipts, 'NX', redis.call('HGET', state, 'seq'), receipt) == 0 then return false end

  redis.call('ZREMRANGEBYRANK', receipts, 0, -10001)
  redis.call('HINCRBYFLOAT', state, 'dollars', dollars)
  redis.call('HINCRBYFLOAT', state, 'tokens', tokens)
  return true
end

local function forget()
  for _, index in ipairs(redis.call('HKEYS', live)) do redis.call('UNLINK', history(index)) end
  redis.call('UNLINK', state, backlog, live, admitted, parked, prefix .. 'tasks', prefix .. 'events', prefix .. 'receipts')
  redis.call('UNLINK', prefix .. 'cases')
end

local function stop(event)
  redis.call('HSET', state, 'open', '0')
  emit(event)
end

local function stopIfAllAreParked()
  local count = redis.call('SCARD', parked)
  if count > 0 and count >= redis.call('HLEN', live) then stop(redis.call('HGET', state, 'parked_event')) end
end
`;

export const SCRIPTS = {
  /** ARGV: epoch, seq, window, settings, dollars, tokens. Forgets all that an earlier epoch left. */
  open: `${PRELUDE}
    if isOpen(ARGV[1]) then return end
    forget()
    redis.call('HSET', state, 'open', '1', 'epoch', ARGV[1], 'seq', ARGV[2], 'window', ARGV[3], 'settings', ARGV[4])
    redis.call('HSET', state, 'dollars', ARGV[5], 'tokens', ARGV[6], 'base', ARGV[2], 'collected', ARGV[2], 'submitted', -1)`,

  /** ARGV: epoch. */
  forget: `${PRELUDE}
    if redis.call('HGET', state, 'epoch') == ARGV[1] then forget() end`,

  /** ARGV: how many seconds the mark lasts. */
  markDiscarded: `${PRELUDE}
    evenIfFull()
    redis.call('SET', prefix .. 'discarded', '', 'EX', ARGV[1])`,

  /** ARGV: epoch, field, value. Unlike HSET, it never brings back the state of a run that was forgotten. */
  set: `${PRELUDE}
    evenIfFull()
    if redis.call('HGET', state, 'epoch') == ARGV[1] then redis.call('HSET', state, ARGV[2], ARGV[3]) end`,

  /**
   * ARGV: epoch, the index that was submitted last, the number of tasks, each one's id and JSON, then the samples.
   * Those that it already has are passed over. Returns 0 if it has lost earlier ones.
   */
  submit: `${PRELUDE}
    if not isOpen(ARGV[1]) then return 1 end

    local submitted = tonumber(redis.call('HGET', state, 'submitted'))
    if submitted < tonumber(ARGV[2]) then return 0 end

    local samples = 4 + 2 * ARGV[3]
    for at = 4, samples - 1, 2 do redis.call('HSET', prefix .. 'tasks', ARGV[at], ARGV[at + 1]) end

    for at = samples, #ARGV do
      local index = tonumber(string.match(ARGV[at], '^%d+'))
      if index > submitted then
        redis.call('RPUSH', backlog, ARGV[at])
        redis.call('HSET', state, 'submitted', index)
      end
    end
    return 1`,

  /** ARGV: epoch, field, piece. */
  putBlob: `${PRELUDE}
if isOpen(ARGV[1]) then redis.call('HSET', prefix .. 'cases', ARGV[2], ARGV[3]) end`,

  /** ARGV: epoch, "tasks" or "cases", then the fields that no live sample needs. */
  drop: `${PRELUDE}
if not isOpen(ARGV[1]) then return end
for at = 3, #ARGV do redis.call('HDEL', prefix .. ARGV[2], ARGV[at]) end`,

  /** ARGV: epoch, index, length. */
  isAt: `${PRELUDE}
    return isAt(ARGV[1], ARGV[2], ARGV[3])`,

  /** ARGV: epoch, index. Returns the run's settings and spending, the sample and its entries, or nil if not live. */
  load: `${PRELUDE}
    if not isOpen(ARGV[1]) or redis.call('HEXISTS', live, ARGV[2]) == 0 then return nil end
    return {
      redis.call('HMGET', state, 'settings', 'dollars', 'tokens', 'window'),
      redis.call('HGET', live, ARGV[2]),
      redis.call('LRANGE', history(ARGV[2]), 0, -1),
    }`,

  /** ARGV: epoch, index, expected length, entry, its event, the event if it loses, the charge. Returns its number. */
  append: `${PRELUDE}
    evenIfFull()
    if redis.call('EXISTS', state) == 0 then return 0 end
    if ARGV[6] ~= '' and not charge(ARGV[7], ARGV[8], ARGV[9]) then return 0 end

    if isAt(ARGV[1], ARGV[2], ARGV[3]) then
      redis.call('RPUSH', history(ARGV[2]), ARGV[4])
      redis.call('SREM', parked, ARGV[2])
      return emit(ARGV[5])
    end
    if ARGV[6] ~= '' then return emit(ARGV[6]) end
    return 0`,

  /** ARGV: event, the charge. Spending counts even after the run has stopped. */
  spend: `${PRELUDE}
    evenIfFull()
    if redis.call('EXISTS', state) == 1 and charge(ARGV[2], ARGV[3], ARGV[4]) then emit(ARGV[1]) end`,

  /** ARGV: epoch, index, expected length, the event that stops the run once no live sample can go on. */
  park: `${PRELUDE}
    if isAt(ARGV[1], ARGV[2], ARGV[3]) then
      redis.call('SADD', parked, ARGV[2])
      redis.call('HSET', state, 'parked_event', ARGV[4])
      stopIfAllAreParked()
    end`,

  /** ARGV: epoch, index, event. */
  finish: `${PRELUDE}
    if isOpen(ARGV[1]) and redis.call('HDEL', live, ARGV[2]) == 1 then
      redis.call('DEL', history(ARGV[2]))
      emit(ARGV[3])
      stopIfAllAreParked()
    end`,

  /** ARGV: epoch, who admits, then samples whose first job is queued. Fills the window, and returns those still to queue. */
  admit: `${PRELUDE}
    if not isOpen(ARGV[1]) then return {} end
    for position = 3, #ARGV do redis.call('ZREM', admitted, ARGV[position]) end

    local window = tonumber(redis.call('HGET', state, 'window'))
    while redis.call('HLEN', live) < window do
      local waiting = redis.call('LPOP', backlog)
      if not waiting then break end

      local space = string.find(waiting, ' ', 1, true)
      local index = string.sub(waiting, 1, space - 1)
      redis.call('HSET', live, index, string.sub(waiting, space + 1))
      redis.call('ZADD', admitted, ARGV[2], index)
    end
    return redis.call('ZRANGEBYSCORE', admitted, ARGV[2], ARGV[2])`,

  /** ARGV: epoch, event. Only the first reason to stop is recorded. */
  stop: `${PRELUDE}
    evenIfFull()
    if isOpen(ARGV[1]) then stop(ARGV[2]) end`,
};
