/* simd.cpp - the only C++ in Culvert.
 *
 * Only simdjson's first stage is used. Its DOM rounds or refuses long numbers, and its on-demand
 * reader is compiled for the baseline processor; the tokenizer picks its kernel at run time. */
#include "simd.h"

#include <charconv>
#include <cmath>
#include <cstdlib>
#include <simdjson.h>

static_assert(SIMD_PADDING >= simdjson::SIMDJSON_PADDING, "simdjson reads past the padding");

struct simd_tokenizer {
    std::unique_ptr<simdjson::internal::dom_parser_implementation> kernel;
};

simd_tokenizer *simd_tokenizer_new(size_t capacity) {
    auto *tokenizer = new (std::nothrow) simd_tokenizer;
    if (!tokenizer || simdjson::get_active_implementation()->create_dom_parser_implementation(
                          capacity, 1, tokenizer->kernel))
        std::abort(); /* Out of memory. */
    return tokenizer;
}

void simd_tokenizer_free(simd_tokenizer *tokenizer) { delete tokenizer; }

static const char *describe(simdjson::error_code code) {
    switch (code) {
    case simdjson::EMPTY:
        return "the text is empty";
    case simdjson::UTF8_ERROR:
        return "the bytes are not UTF-8";
    case simdjson::UNCLOSED_STRING:
        return "a string is not closed";
    case simdjson::UNESCAPED_CHARS:
        return "a string holds a raw line break or other control character";
    default:
        return simdjson::error_message(code);
    }
}

const uint32_t *simd_tokenize(simd_tokenizer *tokenizer, const char *text, size_t size,
                              size_t *count, const char **fault) {
    simdjson::error_code code = tokenizer->kernel->stage1(reinterpret_cast<const uint8_t *>(text),
                                                          size, simdjson::stage1_mode::regular);
    if (code) {
        *fault = describe(code);
        return nullptr;
    }
    *count = tokenizer->kernel->n_structural_indexes;
    return tokenizer->kernel->structural_indexes.get();
}

bool cv_str_is_utf8(cv_str str) {
    return str.size == 0 || simdjson::validate_utf8(str.data, str.size);
}

template <typename Real> static char *print_real(Real real, char *out) {
    char *limit = out + SIMD_DIGITS_SIZE;
    char *end = std::to_chars(out, limit, real, std::chars_format::scientific).ptr;
    /* Java prints at least two digits, and takes the nearest: 4.9E-324, not 5.0E-324. */
    if (std::fpclassify(real) == FP_SUBNORMAL && out[1] == 'e')
        end = std::to_chars(out, limit, real, std::chars_format::scientific, 1).ptr;
    return end;
}

char *simd_print_real(double real, bool single, char out[SIMD_DIGITS_SIZE]) {
    return single ? print_real(static_cast<float>(real), out) : print_real(real, out);
}

template <typename Real> static bool parse_real(cv_str text, double *real) {
    Real parsed = 0;
    bool fits = std::from_chars(text.data, text.data + text.size, parsed).ec == std::errc();
    *real = parsed;
    return fits;
}

bool simd_parse_real(cv_str text, bool single, double *real) {
    return single ? parse_real<float>(text, real) : parse_real<double>(text, real);
}
