#pragma once
#include "ciphers.h"
#include "x509.h"
