-- Counts size into four ranges. Lua has no timer, so the first record of the next minute carries the report.
local small, middle, large, huge, report_at = 0, 0, 0, 0, nil

function filter(tag, timestamp, record)
    report_at = report_at or timestamp + 60
    local report
    if timestamp >= report_at then
        report = {small_count = small, middle_count = middle, large_count = large, huge_count = huge}
        small, middle, large, huge, report_at = 0, 0, 0, 0, timestamp + 60
    end
    local size = record.size
    if size then
        if size < 1024 then
            small = small + 1
        elseif size < 1048576 then
            middle = middle + 1
        elseif size < 10485760 then
            large = large + 1
        else
            huge = huge + 1
        end
    end
    if report then
        return 2, timestamp, {record, report}
    end
    return 0, timestamp, record
end
