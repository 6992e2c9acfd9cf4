# The demo, installing and packaging. The Makefile includes this file.

PREFIX ?= /usr/local
DIST ?= dist

# The build tools are pinned here and not in go.mod, since the product needs none of their modules.
NFPM_VERSION := v2.48.0
ACTIONLINT_VERSION := v1.7.12
TOOLS ?= build/tools
NFPM := $(TOOLS)/nfpm-$(NFPM_VERSION)/nfpm
ACTIONLINT := $(TOOLS)/actionlint-$(ACTIONLINT_VERSION)/actionlint
# A tool runs on this machine, even when Weir is built for another.
INSTALL_TOOL = GOARCH= CC= CGO_ENABLED=0 GOBIN=$(abspath $(@D)) $(GO) install

.PHONY: demo install uninstall tools archive dist dist-arm64 lint-workflows test-containers

build: $(BUILD)/loggen

$(BUILD)/loggen: $(SOURCES)
	CGO_ENABLED=0 $(GO) build $(BUILD_FLAGS) -ldflags '-s -w' -o $@ ./cmd/loggen
	@touch $@

demo:
	@$(MAKE) -s -q $(BUILD)/weir $(PLUGINS:%=$(BUILD)/flb-filter_%.so) || echo 'Building Weir. The first build takes a minute or two.'
	@$(MAKE) -s build
	@scripts/demo.sh '$(BUILD)'

install: build
	PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' scripts/install.sh -b '$(BUILD)'

uninstall:
	PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' scripts/install.sh -u

tools: $(NFPM) $(ACTIONLINT)

$(NFPM):
	$(INSTALL_TOOL) github.com/goreleaser/nfpm/v2/cmd/nfpm@$(NFPM_VERSION)

$(ACTIONLINT):
	$(INSTALL_TOOL) github.com/rhysd/actionlint/cmd/actionlint@$(ACTIONLINT_VERSION)

lint-workflows: $(ACTIONLINT)
	$(ACTIONLINT) .github/workflows/*.yml

archive: build
	GO='$(GO)' scripts/dist.sh '$(BUILD)' '$(DIST)'

dist: build $(NFPM)
	GO='$(GO)' scripts/dist.sh '$(BUILD)' '$(DIST)' '$(abspath $(NFPM))'

dist-arm64:
	$(MAKE) dist GOARCH=arm64 CC=aarch64-linux-gnu-gcc BUILD='$(BUILD)/arm64'

test-containers:
	WEIR_CONTAINERS=1 $(GO) test -count=1 -timeout 20m -v -run TestContainers ./test/shipping
