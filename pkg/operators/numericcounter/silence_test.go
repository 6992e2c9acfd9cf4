package numericcounter

import (
	"fmt"
	"testing"
	"time"

	ot "weir/pkg/operator/operatortest"
	"weir/pkg/runner"
)

const onlySilence = "keep_input false; aggregate all; having silent; silent_after 10m; "

func inBothClocks(t *testing.T, test func(t *testing.T, options string)) {
	for _, clock := range []string{"arrival", "event"} {
		t.Run(clock, func(t *testing.T) { test(t, onlySilence+"clock "+clock+"; ") })
	}
}

func silenceOf(pod, lastSeen string) string {
	return fmt.Sprintf(`numcount {"pod":%q,"silent":true,"last_seen":"2026-03-01T%s.000Z"}`, pod, lastSeen)
}

func TestASilenceIsToldOnceAndAStopDoesNotCount(t *testing.T) {
	inBothClocks(t, func(t *testing.T, options string) {
		in := ot.StartAs(t, runner.Filter, Definition, options+"group_by pod"+ot.StoreOption(t))
		in.Feed("app", `{"pod":"a"}`, `{"pod":"b"}`)
		in.Wait(6 * time.Minute)
		in.Restart(time.Hour)
		in.Feed("app", `{"pod":"b"}`)
		in.Wait(3 * time.Minute)
		in.Expect()
		in.Wait(2 * time.Minute)
		in.Expect(silenceOf("a", "00:00:00"))
		in.Restart(0)
		in.Wait(time.Hour)
		in.Expect(silenceOf("b", "01:06:00"))
		if in.Problems() != "" {
			t.Errorf("logged %q", in.Problems())
		}
	})
}

func TestAJobThatNeverRunsIsNoticedFromTheFirstStart(t *testing.T) {
	in := ot.StartAs(t, runner.Filter, Definition, "silent_after 25h; count_interval 1d"+ot.StoreOption(t))
	for range 4 {
		in.Wait(6 * time.Hour)
		in.Restart(time.Minute)
	}
	in.Expect()
	in.Wait(61 * time.Minute)
	in.Expect(`numcount {"tag":null,"silent":true,"last_seen":null}`)
	in.Restart(0)
	in.Wait(26 * time.Hour)
	in.Expect()
}

func TestSilentAfterCanBeChangedOrRemovedOverARestart(t *testing.T) {
	options := "keep_input false; aggregate all; having count > 9; group_by pod" + ot.StoreOption(t)
	in := ot.Start(t, Definition, options+"; silent_after 1h")
	in.Feed("app", `{"pod":"a"}`)
	in.RestartWith(options + "; silent_after 1m")
	in.Wait(5 * time.Minute)
	in.Expect(silenceOf("a", "00:00:00"))
	in.Feed("app", `{"pod":"a"}`)
	in.RestartWith(options)
	in.Wait(2 * time.Hour)
	if in.Expect(); in.Totals().HeldBytes != 0 {
		t.Errorf("got %+v", in.Totals())
	}
}

func TestAPausedInputIsNoSilence(t *testing.T) {
	inBothClocks(t, func(t *testing.T, options string) {
		for _, restarts := range []bool{false, true} {
			in := ot.StartAs(t, runner.Filter, Definition, options+"group_by pod"+ot.StoreOption(t))
			paused, running := new(runner.Source), new(runner.Source)
			feed := func(source *runner.Source, pod string) {
				in.Process(runner.Arrival{Source: source, Tag: []byte("app"), Chunk: ot.Chunk(in.Now(), `{"pod":"`+pod+`"}`)})
			}
			if feed(paused, "waits"); restarts {
				in.Restart(0)
				paused = new(runner.Source)
			}
			feed(running, "gone")
			in.SetPaused(paused, true)
			in.Wait(time.Hour)
			in.Expect(silenceOf("gone", "00:00:00"))
			in.SetPaused(paused, false)
			in.Wait(9 * time.Minute)
			in.Expect()
			in.Wait(2 * time.Minute)
			in.Expect(silenceOf("waits", "00:00:00"))
		}
	})
}

func TestAJobIsNotMissedWhileItsInputIsPaused(t *testing.T) {
	in, source := ot.StartAs(t, runner.Filter, Definition, onlySilence), new(runner.Source)
	in.SetPaused(source, true)
	in.Wait(time.Hour)
	in.Expect()
	in.SetPaused(source, false)
	in.Wait(11 * time.Minute)
	in.Expect(`numcount {"silent":true,"last_seen":null}`)
}

func TestABacklogShowsItsSilences(t *testing.T) {
	for _, form := range []runner.Form{runner.Filter, runner.Offline} {
		in := ot.StartAs(t, form, Definition, onlySilence+"clock event; time_field t; group_by pod")
		in.Freeze(1000 * time.Hour)
		for minute := range 60 {
			for _, pod := range []string{"steady", "gap", "gone"} {
				if pod == "steady" || minute < 5 || pod == "gap" && minute > 30 {
					in.Feed("app", fmt.Sprintf(`{"pod":%q,"t":%d}`, pod, ot.Epoch.Unix()+int64(60*minute)))
				}
			}
		}
		want := []string{silenceOf("gap", "00:04:00"), silenceOf("gone", "00:04:00")}
		if in.Stop(); form == runner.Filter { // where only real time tells that the backlog has no more of a group
			want = want[:1]
		}
		in.Expect(want...)
	}
}

func TestAHavingThatWaitsForNoRecordsIsRefusedWhereNoneComes(t *testing.T) {
	refused := map[string]string{"top 3; having count == 0": "set silent_after"}
	for _, having := range []string{
		"count == 0", "count < 1", "rate <= 0", "not count > 0", "app_count == 0", `count == 0 && pod == "a"; group_by pod`, "count == 0 or count > 999",
		"messages == 0; output_messages true", "ok_count + unmatched_count == 0; count_key v; pattern1 ok 0",
	} {
		refused["clock event; having "+having] = "set silent_after"
	}
	ot.Refuses(t, runner.Filter, Definition, refused)
	accepted := map[string]string{"having count == 0": ""}
	for _, having := range []string{
		"count > 0", "count < 5", "count != 1", "ok_count == 0; count_key v; pattern1 ok 0", "ok_percentage == 50; count_key v; pattern1 ok 0",
		"distinct == 0; distinct_key u", "sum == 0; count_key v; summary true", `pod == "a"; group_by pod`,
	} {
		accepted["clock event; having "+having] = ""
	}
	ot.Warns(t, Definition, accepted)
}
