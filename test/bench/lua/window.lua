-- Releases each client's records five at a time.
local windows = {}

function filter(tag, timestamp, record)
    local client = record.client
    local window = windows[client]
    if not window then
        window = {}
        windows[client] = window
    end
    window[#window + 1] = record
    if #window < 5 then
        return -1, timestamp, record
    end
    windows[client] = nil
    return 2, timestamp, {keys = {client = client}, size = 5, window = window}
end
