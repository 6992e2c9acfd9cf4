GO ?= go
BUILD ?= build
PLUGINS := numeric_counter sampling transaction count_window

# The tags drop codec's generated code, which is about 5 MB in each object.
BUILD_FLAGS := -trimpath -tags codec.notmono,codec.notfastpath
# Go preempts by signal, and only the last runtime in a process would get those signals.
PLUGIN_LDFLAGS := -s -w -X runtime.godebugDefault=asyncpreemptoff=1

SOURCES := go.mod go.sum Makefile $(shell find pkg plugins cmd -name '*_test.go' -o -name testdata -prune -o -type f -print)

.PHONY: build demo test test-race lint docs fuzz soak bench clean

build: $(PLUGINS:%=$(BUILD)/flb-filter_%.so) $(PLUGINS:%=$(BUILD)/out_%.so) $(BUILD)/weir

$(BUILD)/flb-filter_%.so: $(SOURCES)
	CGO_ENABLED=1 $(GO) build $(BUILD_FLAGS) -buildmode=c-shared -ldflags '$(PLUGIN_LDFLAGS)' -o $@ ./plugins/$*
	@rm -f $(@:.so=.h) && touch $@

$(BUILD)/out_%.so: | $(BUILD)/flb-filter_%.so
	ln -sf flb-filter_$*.so $@

$(BUILD)/weir: $(SOURCES)
	CGO_ENABLED=0 $(GO) build $(BUILD_FLAGS) -ldflags '-s -w' -o $@ ./cmd/weir
	@touch $@

clean:
	rm -rf build dist
