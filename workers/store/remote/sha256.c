#include "workers/store/remote/sha256.h"

#include <endian.h>
#include <string.h>

enum { BLOCK = 64, ROUNDS = 64, WORDS = 8 };

/* The fractions of the first primes' square roots, and of their cube roots. */
static const uint32_t first_state[WORDS] = {0x6a09e667, 0xbb67ae85, 0x3c6ef372, 0xa54ff53a,
                                            0x510e527f, 0x9b05688c, 0x1f83d9ab, 0x5be0cd19};
static const uint32_t round_constants[ROUNDS] = {
    0x428a2f98, 0x71374491, 0xb5c0fbcf, 0xe9b5dba5, 0x3956c25b, 0x59f111f1, 0x923f82a4, 0xab1c5ed5,
    0xd807aa98, 0x12835b01, 0x243185be, 0x550c7dc3, 0x72be5d74, 0x80deb1fe, 0x9bdc06a7, 0xc19bf174,
    0xe49b69c1, 0xefbe4786, 0x0fc19dc6, 0x240ca1cc, 0x2de92c6f, 0x4a7484aa, 0x5cb0a9dc, 0x76f988da,
    0x983e5152, 0xa831c66d, 0xb00327c8, 0xbf597fc7, 0xc6e00bf3, 0xd5a79147, 0x06ca6351, 0x14292967,
    0x27b70a85, 0x2e1b2138, 0x4d2c6dfc, 0x53380d13, 0x650a7354, 0x766a0abb, 0x81c2c92e, 0x92722c85,
    0xa2bfe8a1, 0xa81a664b, 0xc24b8b70, 0xc76c51a3, 0xd192e819, 0xd6990624, 0xf40e3585, 0x106aa070,
    0x19a4c116, 0x1e376c08, 0x2748774c, 0x34b0bcb5, 0x391c0cb3, 0x4ed8aa4a, 0x5b9cca4f, 0x682e6ff3,
    0x748f82ee, 0x78a5636f, 0x84c87814, 0x8cc70208, 0x90befffa, 0xa4506ceb, 0xbef9a3f7, 0xc67178f2,
};

static uint32_t rotate(uint32_t word, int by)
{
    return word >> by | word << (32 - by);
}

static void compress(uint32_t state[WORDS], const uint8_t *block)
{
    uint32_t w[ROUNDS];
    memcpy(w, block, BLOCK);
    for (int i = 0; i < 16; i++)
        w[i] = be32toh(w[i]);
    for (int i = 16; i < ROUNDS; i++)
        w[i] = w[i - 16] + (rotate(w[i - 15], 7) ^ rotate(w[i - 15], 18) ^ w[i - 15] >> 3) +
               w[i - 7] + (rotate(w[i - 2], 17) ^ rotate(w[i - 2], 19) ^ w[i - 2] >> 10);

    uint32_t a = state[0], b = state[1], c = state[2], d = state[3];
    uint32_t e = state[4], f = state[5], g = state[6], h = state[7];
    for (int i = 0; i < ROUNDS; i++) {
        uint32_t first = h + (rotate(e, 6) ^ rotate(e, 11) ^ rotate(e, 25)) + ((e & f) ^ (~e & g)) +
                         round_constants[i] + w[i];
        uint32_t second =
            (rotate(a, 2) ^ rotate(a, 13) ^ rotate(a, 22)) + ((a & b) ^ (a & c) ^ (b & c));
        h = g, g = f, f = e, e = d + first;
        d = c, c = b, b = a, a = first + second;
    }
    const uint32_t sums[WORDS] = {a, b, c, d, e, f, g, h};
    for (int i = 0; i < WORDS; i++)
        state[i] += sums[i];
}

/* Of `lead`, which is one block or NULL, and then of the data. */
static pf_sha256 digest_after(const uint8_t *lead, const void *data, size_t size)
{
    uint32_t state[WORDS];
    memcpy(state, first_state, sizeof state);
    if (lead)
        compress(state, lead);
    size_t left = size % BLOCK;
    for (size_t at = 0; at < size - left; at += BLOCK)
        compress(state, (const uint8_t *)data + at);

    uint8_t tail[2 * BLOCK] = {0};
    uint64_t bits = htobe64(8 * (uint64_t)(size + (lead ? BLOCK : 0)));
    size_t length = left + sizeof bits < BLOCK ? BLOCK : 2 * BLOCK;
    memcpy(tail, (const uint8_t *)data + size - left, left);
    tail[left] = 0x80;
    memcpy(tail + length - sizeof bits, &bits, sizeof bits);
    for (size_t at = 0; at < length; at += BLOCK)
        compress(state, tail + at);

    pf_sha256 digest;
    for (int i = 0; i < WORDS; i++)
        state[i] = htobe32(state[i]);
    memcpy(digest.bytes, state, sizeof state);
    return digest;
}

pf_sha256 pf_sha256_of(const void *data, size_t size)
{
    return digest_after(NULL, data, size);
}

pf_sha256 pf_hmac_sha256(const void *key, size_t key_size, const char *text)
{
    uint8_t inner[BLOCK] = {0}, outer[BLOCK];
    if (key_size > BLOCK)
        memcpy(inner, pf_sha256_of(key, key_size).bytes, sizeof(pf_sha256));
    else
        memcpy(inner, key, key_size);
    for (int i = 0; i < BLOCK; i++) {
        outer[i] = inner[i] ^ 0x5c;
        inner[i] ^= 0x36;
    }
    pf_sha256 digest = digest_after(inner, text, strlen(text));
    return digest_after(outer, &digest, sizeof digest);
}

pf_sha256_text pf_sha256_in_hex(pf_sha256 digest)
{
    pf_sha256_text hex = {0};
    for (size_t i = 0; i < sizeof digest; i++) {
        hex.text[2 * i] = "0123456789abcdef"[digest.bytes[i] >> 4];
        hex.text[2 * i + 1] = "0123456789abcdef"[digest.bytes[i] & 15];
    }
    return hex;
}
