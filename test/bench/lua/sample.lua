-- Passes every tenth record of each tag.
local counts = {}

function filter(tag, timestamp, record)
    local count = (counts[tag] or 0) + 1
    if count == 10 then
        counts[tag] = 0
        return 0, timestamp, record
    end
    counts[tag] = count
    return -1, timestamp, record
end
