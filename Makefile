GO ?= go
BUILD ?= build
PLUGINS := $(notdir $(wildcard plugins/*))

# The tags drop codec's generated code, which is about 5 MB in each object.
BUILD_FLAGS := -trimpath -tags codec.notmono,codec.notfastpath
# Go preempts by signal, and only the last runtime in a process would get those signals.
PLUGIN_LDFLAGS := -s -w -X runtime.godebugDefault=asyncpreemptoff=1

SOURCES := go.mod go.sum Makefile $(shell find pkg plugins cmd -name '*_test.go' -o -name testdata -prune -o -type f -print)

.PHONY: build test race lint docs fuzz soak bench clean

build: $(PLUGINS:%=$(BUILD)/flb-filter_%.so) $(PLUGINS:%=$(BUILD)/out_%.so) $(BUILD)/weir conf/plugins.conf

# It is kept in git for those who read the examples, and follows the folders in plugins/.
conf/plugins.conf: plugins
	@{ sed '/^ *Path /d' $@; printf '    Path build/%s.so\n' $(PLUGINS:%=flb-filter_%) $(PLUGINS:%=out_%); } >$@.new && mv $@.new $@

$(BUILD)/flb-filter_%.so: $(SOURCES)
	CGO_ENABLED=1 $(GO) build $(BUILD_FLAGS) -buildmode=c-shared -ldflags '$(PLUGIN_LDFLAGS)' -o $@ ./plugins/$*
	@rm -f $(@:.so=.h) && touch $@

$(BUILD)/out_%.so: | $(BUILD)/flb-filter_%.so
	ln -sf flb-filter_$*.so $@

$(BUILD)/weir: $(SOURCES)
	CGO_ENABLED=0 $(GO) build $(BUILD_FLAGS) -ldflags '-s -w' -o $@ ./cmd/weir
	@touch $@

# The end-to-end tests mostly wait, so many run at once.
TEST_FLAGS ?=
test: build
	@command -v "$${FLUENT_BIT:-fluent-bit}" >/dev/null || \
		echo "No Fluent Bit on PATH or in FLUENT_BIT: the end-to-end tests are SKIPPED."
	WEIR_BUILD=$(abspath $(BUILD)) $(GO) test -count=1 -parallel 6 -timeout 30m $(TEST_FLAGS) ./...

# The race detector has no shadow memory for the high addresses at which objects are usually loaded.
# So each is linked for a low one, which glibc honours: 256 MB times its place in this list.
RACE := $(BUILD)/race
RACE_SOURCES := $(PLUGINS:%=plugins/%) test/flbtest/testdata/racy
RACE_OBJECTS := $(patsubst %,$(RACE)/flb-filter_%.so,$(notdir $(RACE_SOURCES)))
$(RACE)/flb-filter_%.so: $(SOURCES) test/flbtest/testdata/racy/main.go
	@place=$$(printf '%s\n' $(RACE_OBJECTS) | grep -nxF $@ | cut -d: -f1) && \
	CGO_ENABLED=1 $(GO) build -race $(BUILD_FLAGS) -buildmode=c-shared \
		-ldflags "$(PLUGIN_LDFLAGS) -extldflags=-Wl,-Ttext-segment=0x$${place}0000000" -o $@ ./$(filter %/$*,$(RACE_SOURCES))
	@rm -f $(@:.so=.h) && touch $@ && ln -sf flb-filter_$*.so $(RACE)/out_$*.so

# The unit tests of the packages that have threads, and then the end-to-end tests in which the plugins' threads meet.
# The detector takes each call between C and Go for a lock, so it sees a race between two of the host's threads only if their calls overlap.
RACE_TESTS := ^Test(ARaceFails|Threads|Reloads$$|CountsAreExactOver|AllFourProcessors|SamplingWorksAsAProcessor|AnOutputHasAJournal|AReceiverThatRestarts|AResultOverTheReceivers|AKillLosesNoResult|AJournalWithoutItsFilter)
THREADED_PACKAGES = $(shell $(GO) list -f '{{range .Imports}}{{if eq . "sync" "sync/atomic" "context"}}{{$$.ImportPath}} {{end}}{{end}}' ./cmd/... ./pkg/...)
race: $(RACE_OBJECTS) $(BUILD)/weir
	$(GO) test -count=1 -race -short $(sort $(THREADED_PACKAGES))
	@ln -sf ../weir $(RACE)/weir
	WEIR_BUILD=$(abspath $(RACE)) $(GO) test -count=1 -parallel 6 -run '$(RACE_TESTS)' ./test/flbtest ./test/e2e ./test/soak

STATICCHECK := honnef.co/go/tools/cmd/staticcheck@v0.8.2
lint:
	@unformatted=$$(gofmt -l cmd pkg plugins scripts test); test -z "$$unformatted" || { echo "gofmt: $$unformatted"; exit 1; }
	$(GO) vet ./...
	$(GO) run $(STATICCHECK) ./...

docs:
	$(GO) run ./scripts/docgen

fuzz:
	scripts/fuzz.sh

# make test runs the same tests at a small scale. RUN picks some of them.
RUN ?= .
soak: build
	WEIR_BUILD=$(abspath $(BUILD)) $(GO) test -count=1 -v -parallel 12 -timeout 120m -run '$(RUN)' ./test/soak -full

# BENCH_FLAGS="-uses sampling" picks some uses, and -every adds the rarer settings. See docs/dev/testing.md.
BENCH_FLAGS ?=
bench: build
	WEIR_BUILD=$(abspath $(BUILD)) $(GO) test -v -timeout 60m -run '^$$' -bench '$(RUN)' -benchtime 1x ./test/bench \
		-chart $(abspath $(BUILD))/cost.svg $(BENCH_FLAGS)

-include scripts/package.mk

clean:
	rm -rf build dist
