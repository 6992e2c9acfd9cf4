package config

import "errors"

// caveat is an error about a value that has been set all the same.
type caveat struct {
	error
	refuses bool
}

func (d caveat) Unwrap() error { return d.error }

// Warning marks what a Value's Set returns for a value that it has set, but that may not
// mean what its author thinks. Parse goes on, and adds it to the warnings.
func Warning(err error) error { return caveat{err, false} }

// Unclear marks what a Value's Set returns for a value that it has set literally, but that is
// almost surely a mistake. Parse refuses it. ParseSaved does not, so that state which was
// saved under it can still be delivered.
func Unclear(err error) error { return caveat{err, true} }

// Unclearf is Errorf for the refusals of a Check that saved options are spared, as with Unclear.
func (g *Given) Unclearf(name, format string, args ...any) error {
	if g.saved {
		return nil
	}
	return g.Errorf(name, format, args...)
}

// judge returns the refusal, if any, for what Set has returned.
func (g *Given) judge(name string, err error) error {
	d, isCaveat := errors.AsType[caveat](err)
	switch {
	case err == nil:
		return nil
	case !isCaveat:
		return g.Errorf(name, "%v", err)
	case d.refuses:
		return g.Unclearf(name, "%v", err)
	}
	g.Warnf(name, "%v", err)
	return nil
}
