#include "Embedded.h"
#pragma clang diagnostic ignored "-Wc23-extensions"

static const unsigned char request_txt[] = {
#embed "lessons/request.txt"
};
static const unsigned char methods_txt[] = {
#embed "lessons/methods.txt"
};
static const unsigned char statuses_txt[] = {
#embed "lessons/statuses.txt"
};
static const unsigned char bodies_txt[] = {
#embed "lessons/bodies.txt"
};
static const unsigned char http2_txt[] = {
#embed "lessons/http2.txt"
};
static const unsigned char handshake_txt[] = {
#embed "lessons/handshake.txt"
};
static const unsigned char chains_txt[] = {
#embed "lessons/chains.txt"
};
static const unsigned char pinning_txt[] = {
#embed "lessons/pinning.txt"
};
static const unsigned char authentication_txt[] = {
#embed "lessons/authentication.txt"
};
static const unsigned char cors_txt[] = {
#embed "lessons/cors.txt"
};
static const unsigned char websocket_txt[] = {
#embed "lessons/websocket.txt"
};
static const unsigned char http3_txt[] = {
#embed "lessons/http3.txt"
};
static const unsigned char hello_pcapng[] = {
#embed "lessons/hello.pcapng"
};
static const unsigned char forms_pcapng[] = {
#embed "lessons/forms.pcapng"
};
static const unsigned char statuses_pcapng[] = {
#embed "lessons/statuses.pcapng"
};
static const unsigned char bodies_pcapng[] = {
#embed "lessons/bodies.pcapng"
};
static const unsigned char http2_pcapng[] = {
#embed "lessons/http2.pcapng"
};
static const unsigned char handshakes_pcapng[] = {
#embed "lessons/handshakes.pcapng"
};
static const unsigned char chains_pcapng[] = {
#embed "lessons/chains.pcapng"
};
static const unsigned char proxied_pcapng[] = {
#embed "lessons/proxied.pcapng"
};
static const unsigned char authentication_pcapng[] = {
#embed "lessons/authentication.pcapng"
};
static const unsigned char cors_pcapng[] = {
#embed "lessons/cors.pcapng"
};
static const unsigned char websocket_pcapng[] = {
#embed "lessons/websocket.pcapng"
};
static const unsigned char http3_pcapng[] = {
#embed "lessons/http3.pcapng"
};
static const unsigned char lesson_root_pem[] = {
#embed "lessons/lesson-root.pem"
};
static const unsigned char web_root_pem[] = {
#embed "lessons/web-root.pem"
};
static const unsigned char proxied_roots_pem[] = {
#embed "lessons/proxied-roots.pem"
};
static const unsigned char renewal_pcapng[] = {
#embed "lessons/renewal.pcapng"
};
static const unsigned char renewal_root_pem[] = {
#embed "lessons/renewal-root.pem"
};

// The lessons are numbered in this order.
const ph_file *ph_lesson_files(void) {
    static const ph_file files[] = {
        {"request.txt", request_txt, sizeof request_txt},
        {"methods.txt", methods_txt, sizeof methods_txt},
        {"statuses.txt", statuses_txt, sizeof statuses_txt},
        {"bodies.txt", bodies_txt, sizeof bodies_txt},
        {"http2.txt", http2_txt, sizeof http2_txt},
        {"handshake.txt", handshake_txt, sizeof handshake_txt},
        {"chains.txt", chains_txt, sizeof chains_txt},
        {"pinning.txt", pinning_txt, sizeof pinning_txt},
        {"authentication.txt", authentication_txt, sizeof authentication_txt},
        {"cors.txt", cors_txt, sizeof cors_txt},
        {"websocket.txt", websocket_txt, sizeof websocket_txt},
        {"http3.txt", http3_txt, sizeof http3_txt},
        {"hello.pcapng", hello_pcapng, sizeof hello_pcapng},
        {"forms.pcapng", forms_pcapng, sizeof forms_pcapng},
        {"statuses.pcapng", statuses_pcapng, sizeof statuses_pcapng},
        {"bodies.pcapng", bodies_pcapng, sizeof bodies_pcapng},
        {"http2.pcapng", http2_pcapng, sizeof http2_pcapng},
        {"handshakes.pcapng", handshakes_pcapng, sizeof handshakes_pcapng},
        {"chains.pcapng", chains_pcapng, sizeof chains_pcapng},
        {"proxied.pcapng", proxied_pcapng, sizeof proxied_pcapng},
        {"authentication.pcapng", authentication_pcapng, sizeof authentication_pcapng},
        {"cors.pcapng", cors_pcapng, sizeof cors_pcapng},
        {"websocket.pcapng", websocket_pcapng, sizeof websocket_pcapng},
        {"http3.pcapng", http3_pcapng, sizeof http3_pcapng},
        {"renewal.pcapng", renewal_pcapng, sizeof renewal_pcapng},
        {"renewal-root.pem", renewal_root_pem, sizeof renewal_root_pem},
        {"lesson-root.pem", lesson_root_pem, sizeof lesson_root_pem},
        {"web-root.pem", web_root_pem, sizeof web_root_pem},
        {"proxied-roots.pem", proxied_roots_pem, sizeof proxied_roots_pem},
        {0},
    };
    return files;
}
