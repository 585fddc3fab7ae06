#pragma once
#include <openssl/core_dispatch.h>
#include <openssl/core_names.h>
#include <openssl/err.h>
#include <openssl/evp.h>
#include <openssl/provider.h>
#include <openssl/ssl.h>
#include <string.h>
#include <strings.h>

// The functions behind a fetched cipher or digest: see provider-cipher(7) and provider-digest(7). At each new start,
// EVP allocates and asks for lengths by name, which costs more than decrypting a short record or deriving a key.

/// The entry is all zero if the provider has no such algorithm or function.
static inline const OSSL_DISPATCH *ph_provided(const OSSL_PROVIDER *provider, int operation, const char *name, int id) {
    static const OSSL_DISPATCH none = {0, NULL};
    int isUncached;
    const OSSL_ALGORITHM *algorithm = OSSL_PROVIDER_query_operation(provider, operation, &isUncached);
    for (; algorithm && algorithm->algorithm_names; algorithm++) {
        for (const char *names = algorithm->algorithm_names; *names; names += *names == ':') {
            size_t length = strcspn(names, ":");
            if (length == strlen(name) && strncasecmp(names, name, length) == 0) {
                const OSSL_DISPATCH *function = algorithm->implementation;
                while (function->function_id != 0 && function->function_id != id) function++;
                return function;
            }
            names += length;
        }
    }
    return &none;
}

typedef struct {
    void *provider;
    OSSL_FUNC_cipher_newctx_fn *make;
    OSSL_FUNC_cipher_decrypt_init_fn *begin;
    OSSL_FUNC_cipher_update_fn *update;
    OSSL_FUNC_cipher_final_fn *finish;
    OSSL_FUNC_cipher_freectx_fn *release;
} ph_cipher;

static inline const OSSL_DISPATCH *ph_cipher_function(const EVP_CIPHER *cipher, int id) {
    return ph_provided(EVP_CIPHER_get0_provider(cipher), OSSL_OP_CIPHER, EVP_CIPHER_get0_name(cipher), id);
}

static inline ph_cipher ph_cipher_functions(const EVP_CIPHER *cipher) {
    return (ph_cipher){
        .provider = OSSL_PROVIDER_get0_provider_ctx(EVP_CIPHER_get0_provider(cipher)),
        .make = OSSL_FUNC_cipher_newctx(ph_cipher_function(cipher, OSSL_FUNC_CIPHER_NEWCTX)),
        .begin = OSSL_FUNC_cipher_decrypt_init(ph_cipher_function(cipher, OSSL_FUNC_CIPHER_DECRYPT_INIT)),
        .update = OSSL_FUNC_cipher_update(ph_cipher_function(cipher, OSSL_FUNC_CIPHER_UPDATE)),
        .finish = OSSL_FUNC_cipher_final(ph_cipher_function(cipher, OSSL_FUNC_CIPHER_FINAL)),
        .release = OSSL_FUNC_cipher_freectx(ph_cipher_function(cipher, OSSL_FUNC_CIPHER_FREECTX)),
    };
}

/// CCM must know the sizes of the nonce and the tag before its key.
static inline void ph_set_aead_sizes(const ph_cipher *cipher, void *context, size_t nonceSize, size_t tagSize) {
    OSSL_PARAM sizes[] = {
        OSSL_PARAM_size_t(OSSL_CIPHER_PARAM_AEAD_IVLEN, &nonceSize),
        OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, NULL, tagSize),
        OSSL_PARAM_END,
    };
    cipher->begin(context, NULL, 0, NULL, 0, sizes);
}

/// Sets a nonce of twelve bytes and the expected tag.
static inline void ph_begin_opening(
    const ph_cipher *cipher, void *context, const uint8_t *nonce, const uint8_t *tag, size_t tagSize) {
    OSSL_PARAM expected[] = {OSSL_PARAM_octet_string(OSSL_CIPHER_PARAM_AEAD_TAG, (void *)tag, tagSize), OSSL_PARAM_END};
    cipher->begin(context, NULL, 0, nonce, 12, expected);
}

typedef struct {
    void *provider;
    OSSL_FUNC_digest_newctx_fn *make;
    OSSL_FUNC_digest_init_fn *begin;
    OSSL_FUNC_digest_update_fn *update;
    OSSL_FUNC_digest_final_fn *finish;
    OSSL_FUNC_digest_freectx_fn *release;
} ph_digest;

static inline const OSSL_DISPATCH *ph_digest_function(const EVP_MD *digest, int id) {
    return ph_provided(EVP_MD_get0_provider(digest), OSSL_OP_DIGEST, EVP_MD_get0_name(digest), id);
}

/// All zero without a digest, as where a system forbids MD5.
static inline ph_digest ph_digest_functions(const EVP_MD *digest) {
    if (!digest) return (ph_digest){0};
    return (ph_digest){
        .provider = OSSL_PROVIDER_get0_provider_ctx(EVP_MD_get0_provider(digest)),
        .make = OSSL_FUNC_digest_newctx(ph_digest_function(digest, OSSL_FUNC_DIGEST_NEWCTX)),
        .begin = OSSL_FUNC_digest_init(ph_digest_function(digest, OSSL_FUNC_DIGEST_INIT)),
        .update = OSSL_FUNC_digest_update(ph_digest_function(digest, OSSL_FUNC_DIGEST_UPDATE)),
        .finish = OSSL_FUNC_digest_final(ph_digest_function(digest, OSSL_FUNC_DIGEST_FINAL)),
        .release = OSSL_FUNC_digest_freectx(ph_digest_function(digest, OSSL_FUNC_DIGEST_FREECTX)),
    };
}
