package operatortest

import (
	"bytes"
	"fmt"
	"slices"
	"strings"

	"weir/pkg/keyed"
	"weir/pkg/operator"
	"weir/pkg/record"
	"weir/pkg/runner"
)

// Journal follows a state as the real journal does, but in memory, and always
// with a compaction under way that copies as little as it can at each step.
type Journal struct {
	changes keyed.Changes
	// current has followed the last complete file and all since. next has followed only the newest.
	current, next *keyed.Replica
}

// Check writes what has changed, and fails unless that rebuilds the state which describe shows.
func (j *Journal) Check(t T, describe func(*keyed.Codec)) {
	t.Helper()
	if j.next == nil {
		j.changes.Restart()
		j.next = new(keyed.Replica)
	}
	written := j.changes.Append(nil, describe, 1)
	for _, replica := range []*keyed.Replica{j.current, j.next} {
		if replica != nil && replica.Apply(written) != nil {
			t.Fatalf("the journal cannot be read: %q", written)
		}
	}
	var live keyed.Image
	live.Save(describe)
	compare := func(replica *keyed.Replica) {
		got := replica.Image()
		if got == nil {
			t.Fatalf("the journal lacks part of an entry")
		}
		if !sameImage(got, &live) {
			t.Fatalf("the journal missed a change; see the rules in package keyed. It gives:\n%sbut the state is:\n%s",
				describeImage(got), describeImage(&live))
		}
	}
	if j.current != nil {
		compare(j.current)
	}
	if j.changes.Complete() {
		compare(j.next)
		j.current, j.next = j.next, nil
	}
}

func sameImage(a, b *keyed.Image) bool {
	sameEntry := func(a, b keyed.EntryImage) bool {
		return bytes.Equal(a.Key, b.Key) && a.Touched == b.Touched && a.Born == b.Born && a.Serial == b.Serial &&
			slices.Equal(a.Numbers, b.Numbers) && slices.EqualFunc(a.Bins, b.Bins, slices.Equal) && bytes.Equal(a.Data, b.Data)
	}
	sameTable := func(a, b []keyed.EntryImage) bool { return slices.EqualFunc(a, b, sameEntry) }
	return slices.Equal(a.Numbers, b.Numbers) && slices.EqualFunc(a.Tables, b.Tables, sameTable)
}

func describeImage(image *keyed.Image) string {
	var text strings.Builder
	fmt.Fprintln(&text, image.Numbers)
	for i, table := range image.Tables {
		for _, e := range table {
			fmt.Fprintf(&text, "table %d: %q touched %d born %d serial %d %v %v %q\n",
				i, e.Key, e.Touched, e.Born, e.Serial, e.Numbers, e.Bins, e.Data)
		}
	}
	return text.String()
}

// follower checks after each step that a journal would have all of an operator's state.
type follower struct {
	definition operator.Definition
	operator   operator.Operator
	env        operator.Env
	journal    Journal
}

type followedSettings struct {
	operator.Settings
	follower *follower
}

func (s followedSettings) Build(env operator.Env) operator.Operator {
	f := s.follower
	f.operator, f.env, f.journal = s.Settings.Build(env), env, Journal{}
	return f.operator
}

// StartFollowed is StartAs, with a check after each step that a journal would have all of the state.
func StartFollowed(t T, form runner.Form, definition operator.Definition, options string) *Instance {
	t.Helper()
	f := &follower{definition: definition}
	definition.NewSettings = func(fields *record.Fields) operator.Settings {
		return followedSettings{f.definition.NewSettings(fields), f}
	}
	in := StartAs(t, form, definition, options)
	in.follower = f
	return in
}

// unfollow makes way for a real journal at the next start, since a state can have only one.
func (in *Instance) unfollow() {
	in.request.Definition = in.follower.definition
	in.follower = nil
}

func (f *follower) check(t T) {
	f.journal.Check(t, func(codec *keyed.Codec) { f.operator.State(f.env.Start, codec) })
}
