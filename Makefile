# `make run` opens the demo; `make run ARGS=traffic.pcapng` opens a file.

LIBRARIES := pkg-config ca-certificates libssl-dev libidn2-dev libuv1-dev libncurses-dev libnghttp2-dev libnghttp3-dev zlib1g-dev libbrotli-dev libzstd-dev libpcap-dev libpcre2-dev libpsl-dev libxml2-dev libpng-dev libturbojpeg0-dev libwebp-dev libzip-dev
TEST_TOOLS := tmux curl openssl gnutls-bin nginx-light iproute2 mandoc ncurses-term brotli zstd tshark python3 wget zsh fish jq procps chromium python3-grpcio python3-h2 python3-websockets
TEST_TOOLS += libokhttp-java python3-cryptography python3-urllib3
TEST_TOOLS += default-jdk-headless nodejs firefox-esr libnss3 golang-go python3-aiohttp
TEST_TOOLS += aapt android-framework-res
TEST_TOOLS += protobuf-compiler libprotobuf-dev python3-protobuf
CODE := Package.swift Sources Tests Benchmarks Tools

BENCH_TOOLS := nginx-light nghttp2-client tcpdump tshark iproute2 time python3 curl openssl protobuf-compiler
HEADER_RULE := ~all => set request.header.X-Note a
FUZZ_SECONDS ?= 300
FUZZ := -sanitize=fuzzer,address
# The thread sanitizer writes a file of its own in TMPDIR, for which these tests leave no room.
NOT_UNDER_SANITIZER := aFullDiskIsReported|theSpoolLeavesRoomForOtherPrograms
PREFIX ?= /usr/local
# zsh and dash leave a tilde after `=` as it is.
override PREFIX := $(patsubst ~/%,$(HOME)/%,$(PREFIX))
ZSH_FOLDER ?= site-functions
SHARE = $(DESTDIR)$(PREFIX)/share
BINARY := .build/release/pinhole

# Homebrew keeps the libraries that macOS also has off pkg-config's path.
BREW := $(shell command -v brew >/dev/null && brew --prefix)
ifneq ($(BREW),)
export PKG_CONFIG_PATH := $(PKG_CONFIG_PATH):$(BREW)/opt/ncurses/lib/pkgconfig:$(BREW)/opt/libpcap/lib/pkgconfig
endif

.PHONY: run build test lint format install deb bench fuzz races screenshot

run: build
	@$(BINARY) $(or $(ARGS),demo)

# Set-up and the compiler write to stderr, so that `make run` can feed a pipe.
build:
	@.ci/install-packages $(LIBRARIES)
	@swift build -c release --product pinhole $(SWIFT_FLAGS) >&2

test:
	@.ci/install-packages $(LIBRARIES) $(TEST_TOOLS)
	swift test $(SWIFT_FLAGS)

lint:
	swift format lint --strict --recursive --parallel $(CODE)

format:
	swift format --in-place --recursive --parallel $(CODE)

# Draws the README's picture. A test fails when it is out of date.
screenshot:
	@.ci/install-packages $(LIBRARIES)
	mkdir -p .build && swift run $(SWIFT_FLAGS) screenshot >.build/inspector.svg
	mv .build/inspector.svg docs/inspector.svg

# With the Swift runtime linked in, the installed binary runs where there is no toolchain.
install: BINARY := .build/static/release/pinhole
install:
	$(MAKE) build SWIFT_FLAGS="--static-swift-stdlib --scratch-path .build/static"
	mkdir -p "$(DESTDIR)$(PREFIX)/bin"
	cd "$(DESTDIR)$(PREFIX)" && mkdir -p share/man/man1 share/pinhole/themes share/pinhole/hooks share/doc/pinhole \
		share/bash-completion/completions share/zsh/$(ZSH_FOLDER) share/fish/vendor_completions.d
	install -s -m 755 $(BINARY) "$(DESTDIR)$(PREFIX)/bin/pinhole"
	install -m 644 man/*.1 "$(SHARE)/man/man1"
	install -m 644 themes/*.json "$(SHARE)/pinhole/themes"
	install -m 755 examples/hooks/* "$(SHARE)/pinhole/hooks"
	install -m 644 docs/*.md "$(SHARE)/doc/pinhole"
	$(BINARY) completions bash >"$(SHARE)/bash-completion/completions/pinhole"
	$(BINARY) completions zsh >"$(SHARE)/zsh/$(ZSH_FOLDER)/_pinhole"
	$(BINARY) completions fish >"$(SHARE)/fish/vendor_completions.d/pinhole.fish"

deb:
	@.ci/install-packages dpkg-dev
	rm -rf .build/deb
	umask 022 && $(MAKE) install DESTDIR=.build/deb/debian/pinhole PREFIX=/usr ZSH_FOLDER=vendor-completions
	.ci/package-deb .build/deb

# As root: the traffic is made in network namespaces. mitmdump is raced too if it is on the PATH.
bench: build
	@.ci/install-packages $(BENCH_TOOLS)
	test -f .build/race/churn-tls.count || Benchmarks/race record .build/race
	Benchmarks/race decode .build/race $(BINARY)
	for name in api-h1 api-h2-tls; do stem=.build/million/$$name; \
		test -f $$stem.count || Benchmarks/race record .build/million --scale 5 --only $$name; \
		Benchmarks/inspector $(BINARY) $$stem.pcap --keylog $$stem.keys || exit; \
	done
	Benchmarks/long-bodies $(BINARY)
	Benchmarks/limits $(BINARY)
	Benchmarks/file-limits $(BINARY)
	Benchmarks/race proxy $(BINARY) --with=--keep-host
	Benchmarks/race proxy $(BINARY)
	Benchmarks/race proxy $(BINARY) --with=--rule --with='$(HEADER_RULE)'
	Benchmarks/relay-memory $(BINARY) --keep-host
	Benchmarks/relay-memory $(BINARY) --rule '$(HEADER_RULE)'
	Benchmarks/endurance $(BINARY) 15000 --write
	Benchmarks/first-answer $(BINARY)
	Benchmarks/transparent $(BINARY)
	Benchmarks/live $(BINARY)
	swift run -c release $(SWIFT_FLAGS) filter-benchmark

# The tests, and the binary that they run, under the thread sanitizer. Reports go to files, since a test may not see
# its child's.
races:
	@.ci/install-packages $(LIBRARIES) $(TEST_TOOLS)
	rm -f .build/race-report.*
	TSAN_OPTIONS="log_path=$(CURDIR)/.build/race-report" swift test --sanitize=thread --scratch-path .build/races \
		--skip '$(NOT_UNDER_SANITIZER)'
	! cat .build/race-report.* 2>/dev/null

# An executable target cannot take libFuzzer's main, so the targets are built as a library and linked by hand.
fuzz: build
	@.ci/install-packages tshark python3 aapt android-framework-res protobuf-compiler libprotobuf-dev
	PINHOLE_CHECKED=1 swift build -c release --product Fuzz --scratch-path .build/fuzz -Xswiftc $(FUZZ)
	swiftc $(FUZZ) -parse-as-library .build/fuzz/release/libFuzz.a -o .build/fuzz/fuzzer
	Tests/Fuzz/run .build/fuzz/fuzzer $(BINARY) $(FUZZ_SECONDS) $(FUZZ_TARGETS)
