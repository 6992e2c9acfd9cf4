# Fluent Bit with Weir. Build it at the top of the repository:
#   docker build -f docker/Dockerfile -t weir .
# It also tests a configuration, with no network:
#   docker run --rm --network none -v "$PWD:/work:ro" -w /work --entrypoint weir weir test my.test.yaml

# The Go image's glibc must be no newer than the Fluent Bit image's.
ARG GO_IMAGE=golang:1.26-bookworm
ARG FLUENT_BIT_IMAGE=fluent/fluent-bit:5.1.1

FROM ${GO_IMAGE} AS build
WORKDIR /src
COPY go.mod go.sum ./
RUN go mod download
COPY . .
RUN make install DESTDIR=/staged && cp build/loggen /usr/local/bin/

# The demo's traffic generator.
FROM build AS traffic
ENTRYPOINT ["/src/docker/traffic.sh"]

# This base has no shell, so the stage only copies.
FROM ${FLUENT_BIT_IMAGE} AS fluent-bit
COPY --from=build /staged/ /
COPY --from=build /staged/usr/local/share/weir/conf/plugins.conf /fluent-bit/etc/plugins.conf
