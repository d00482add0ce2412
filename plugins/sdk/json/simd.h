/* simd.h - what Culvert takes from C++ libraries: simdjson's tokenizer, and exact conversions
 * between floating-point numbers and their digits. */
#ifndef CULVERT_SDK_JSON_SIMD_H
#define CULVERT_SDK_JSON_SIMD_H

#include <culvert/base.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Readable bytes that must follow a text. */
#define SIMD_PADDING 64

struct simd_tokenizer;

/* For texts of up to `capacity` bytes. */
struct simd_tokenizer *simd_tokenizer_new(size_t capacity);
void simd_tokenizer_free(struct simd_tokenizer *tokenizer);
/* The offset of each bracket, comma, colon, string and other scalar, and then `size`; valid until
 * the next call. It checks UTF-8 and the quoting of strings, but not the grammar. On a fault it
 * returns NULL, and points `fault` to a description. */
const uint32_t *simd_tokenize(struct simd_tokenizer *tokenizer, const char *text, size_t size,
                              size_t *count, const char **fault);

/* Writes the shortest digits that read back, as d.ddde+dd, and returns their end. */
#define SIMD_DIGITS_SIZE 32
char *simd_print_real(double real, bool single, char out[SIMD_DIGITS_SIZE]);
/* The nearest double or float. False when that would be infinite, or zero for another number. */
bool simd_parse_real(cv_str text, bool single, double *real);

#ifdef __cplusplus
}
#endif

#endif
