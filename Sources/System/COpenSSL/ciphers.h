#pragma once
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/ssl.h>

/// Sets the nonce and the expected tag in one call. For a short record, each call costs about as much as decrypting.
static inline void ph_begin_opening(EVP_CIPHER_CTX *context, const uint8_t *nonce, const uint8_t *tag, size_t size) {
    OSSL_PARAM parameters[] = {OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, (void *)tag, size), OSSL_PARAM_END};
    EVP_DecryptInit_ex2(context, NULL, NULL, nonce, parameters);
}
