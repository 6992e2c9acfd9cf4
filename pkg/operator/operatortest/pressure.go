package operatortest

import (
	"sync/atomic"
	"time"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
)

// Pressure stands between the runner and an operator. While it is on, the operator
// finds its Emitter full and is not asked to expire anything.
type Pressure struct{ on atomic.Bool }

// Set turns the pressure on or off.
func (p *Pressure) Set(on bool) { p.on.Store(on) }

// Apply returns the definition of an operator that is under this pressure.
func (p *Pressure) Apply(definition operator.Definition) operator.Definition {
	newSettings := definition.NewSettings
	definition.NewSettings = func(fields *record.Fields) operator.Settings { return pressedSettings{newSettings(fields), p} }
	return definition
}

type pressedSettings struct {
	operator.Settings
	pressure *Pressure
}

func (s pressedSettings) Build(env operator.Env) operator.Operator {
	return pressed{s.Settings.Build(env), s.pressure}
}

type pressed struct {
	operator.Operator
	pressure *Pressure
}

type fullEmitter struct{ operator.Emitter }

func (fullEmitter) Full() bool { return true }

func (p pressed) Process(now operator.Now, r *record.Record, out operator.Emitter) operator.Fate {
	if p.pressure.on.Load() {
		out = fullEmitter{out}
	}
	return p.Operator.Process(now, r, out)
}

func (p pressed) Due(now operator.Now) time.Duration {
	if p.pressure.on.Load() {
		return keyed.Never
	}
	return p.Operator.Due(now)
}

func (p pressed) IsMarker(r *record.Record) bool {
	documents, ok := p.Operator.(operator.Documents)
	return ok && documents.IsMarker(r)
}

func (p pressed) EndDocument(now operator.Now, tag []byte, out operator.Emitter) {
	if documents, ok := p.Operator.(operator.Documents); ok {
		documents.EndDocument(now, tag, out)
	}
}
