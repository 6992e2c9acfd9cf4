# The demo, installing and packaging. The Makefile includes this file.

PREFIX ?= /usr/local
DIST ?= dist

.PHONY: demo install uninstall dist dist-arm64 test-containers

demo: build
	@GO='$(GO)' scripts/demo.sh '$(BUILD)'

install: build
	PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' scripts/install.sh -b '$(BUILD)'

uninstall:
	PREFIX='$(PREFIX)' DESTDIR='$(DESTDIR)' scripts/install.sh -u

dist: build
	GO='$(GO)' scripts/dist.sh '$(BUILD)' '$(DIST)'

dist-arm64:
	$(MAKE) dist GOARCH=arm64 CC=aarch64-linux-gnu-gcc BUILD='$(BUILD)/arm64'

test-containers:
	WEIR_CONTAINERS=1 $(GO) test -count=1 -timeout 20m -v -run TestContainers ./test/shipping
