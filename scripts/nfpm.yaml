# The .deb and the .rpm. dist.sh sets the variables, and runs nfpm in a folder where Weir is installed under usr/.
name: weir
version: ${WEIR_VERSION}
arch: ${WEIR_ARCH}
maintainer: The Weir authors
license: Apache-2.0
section: admin
description: |
  Fluent Bit plugins that count, sample and group logs
  The plugins ${WEIR_PLUGINS},
  and the weir command, which tries them on a file.

contents:
  - src: usr/bin/weir
    dst: /usr/bin/weir
  - src: usr/lib/weir
    dst: /usr/lib/weir
    type: tree
  - src: usr/share/weir
    dst: /usr/share/weir
    type: tree
  - src: usr/share/weir/LICENSE
    dst: /usr/share/doc/weir/copyright
    packager: deb
  - src: usr/share/weir/LICENSE
    dst: /usr/share/licenses/weir/LICENSE
    type: license
    packager: rpm

deb:
  fields:
    Enhances: fluent-bit

rpm:
  buildhost: localhost

overrides:
  deb:
    depends:
      - libc6 (>= ${WEIR_GLIBC})
  rpm:
    depends:
      - glibc >= ${WEIR_GLIBC}
