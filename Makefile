# `make run` opens the demo; `make run ARGS=traffic.pcapng` opens a file.

LIBRARIES := pkg-config ca-certificates libssl-dev libuv1-dev libncurses-dev libnghttp2-dev libnghttp3-dev zlib1g-dev libbrotli-dev libzstd-dev libpcap-dev libpcre2-dev libxml2-dev libpng-dev libturbojpeg0-dev libwebp-dev
TEST_TOOLS := tmux curl openssl nginx-light iproute2 mandoc ncurses-term brotli zstd tshark python3 wget
CODE := Package.swift Sources Tests Benchmarks

.PHONY: run build test lint format

run: build
	@.build/release/pinhole $(or $(ARGS),demo)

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
