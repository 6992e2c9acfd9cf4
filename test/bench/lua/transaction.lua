-- Collects each request's records until its end. It has no timeout, since Lua has no timer.
local open = {}

function filter(tag, timestamp, record)
    local request = record.request
    local transaction = open[request]
    if not transaction then
        transaction = {started = timestamp, recs = {}}
        open[request] = transaction
    end
    transaction.recs[#transaction.recs + 1] = record
    if record.phase ~= "end" then
        return -1, timestamp, record
    end
    open[request] = nil
    return 1, transaction.started,
        {complete = true, duration = math.floor((timestamp - transaction.started) * 1000), recs = transaction.recs}
end
