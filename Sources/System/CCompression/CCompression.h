#pragma once
#include <brotli/decode.h>
#include <zlib.h>
#include <zstd.h>

static inline int ph_inflate_init(z_stream *stream, int window_bits) { return inflateInit2(stream, window_bits); }
