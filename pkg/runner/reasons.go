package runner

import "weir/pkg/operator"

func (e *emitter) Count(reason operator.Reason, records int) {
	switch reason {
	case operator.PassedByKeep:
		e.totals.PassedByKeep += int64(records)
	case operator.PassedByHash:
		e.totals.PassedByHash += int64(records)
	case operator.PassedByCount:
		e.totals.PassedByCount += int64(records)
	case operator.PassedByLimit:
		e.totals.PassedByLimit += int64(records)
	case operator.PassedAsContext:
		e.totals.PassedAsContext += int64(records)
	case operator.MissingKey:
		e.totals.MissingKey += int64(records)
	}
}
