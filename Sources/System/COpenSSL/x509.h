#pragma once
#include <openssl/pem.h>
#include <openssl/x509v3.h>
