#pragma once
#include "ciphers.h"
#include "client.h"
#include "x509.h"
#include "minting.h"
#include "endpoint.h"
