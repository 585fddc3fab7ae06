#pragma once
#include <nghttp2/nghttp2.h>
#include <nghttp3/nghttp3.h>
