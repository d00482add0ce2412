/* charset.c - character sets, through iconv.
 *
 * Only sets that have been compared with Java's are offered, since one name can stand for different
 * tables: to iconv, the backslash of Shift_JIS is a yen sign. */
#include <culvert/charset.h>

#include <ctype.h>
#include <errno.h>
#include <iconv.h>
#include <stdlib.h>

/* A character of iconv's table, and the one that Java has in its place. */
enum side { NATIVE, JAVA };
typedef const char *const mismatch[2];

struct definition {
    const char *names; /* Java's, in lower case and without dashes or underscores. */
    const char *native;
    const mismatch *mismatches; /* Ends with NULL. */
    /* For a set whose byte order a leading mark may turn around. Java writes big-endian. */
    const char *swapped;
    size_t mark_size;
    bool writes_mark;
};

#define NEXT_LINE "\xC2\x85"
static const mismatch ebcdic[] = {{NEXT_LINE, "\n"}, {NULL}};
static const mismatch ebcdic_unix[] = {{NEXT_LINE, "\n"}, {"\n", NEXT_LINE}, {NULL}};
static const mismatch shift_jis[] = {
    {"\u00A5", "\\"}, {"\u203E", "~"}, {"\u2015", "\u2014"}, {NULL}};
static const mismatch euc_jp[] = {{"\u2015", "\u2014"}, {NULL}};
static const mismatch gbk[] = {{"\u2295", "\u2641"}, {NULL}};

/* clang-format off */
#define ISO(part, aliases) {"iso8859" #part " 8859" #part aliases, .native = "ISO-8859-" #part}
#define WINDOWS(page) {"windows" #page " cp" #page, .native = "CP" #page}
#define IBM(page) "ibm" #page " cp" #page, .native = "IBM" #page
static const struct definition definitions[] = {
    {"utf8", .native = NULL},
    {"usascii ascii", .native = "ASCII"},
    {"utf16 unicode unicodebig", "UTF-16BE", .swapped = "UTF-16LE", .mark_size = 2, .writes_mark = true},
    {"utf16be unicodebigunmarked", .native = "UTF-16BE"},
    {"utf16le unicodelittleunmarked", .native = "UTF-16LE"},
    {"utf32", "UTF-32BE", .swapped = "UTF-32LE", .mark_size = 4},
    {"utf32be", .native = "UTF-32BE"},
    {"utf32le", .native = "UTF-32LE"},
    ISO(1, " latin1"), ISO(2, " latin2"), ISO(3, " latin3"), ISO(4, " latin4"), ISO(5, " cyrillic"),
    ISO(6, " arabic"), ISO(7, " greek"), ISO(8, " hebrew"), ISO(9, " latin5"), ISO(13, ""),
    ISO(15, " latin9"), ISO(16, " latin10"),
    WINDOWS(1250), WINDOWS(1251), WINDOWS(1252), WINDOWS(1253), WINDOWS(1254), WINDOWS(1255),
    WINDOWS(1256), WINDOWS(1257),
    {IBM(437)}, {IBM(850)}, {IBM(852)}, {IBM(866)},
    {IBM(037), .mismatches = ebcdic}, {IBM(500), .mismatches = ebcdic},
    {IBM(1047), .mismatches = ebcdic_unix},
    {"koi8r", .native = "KOI8-R"},
    {"koi8u", .native = "KOI8-U"},
    {"tis620", .native = "TIS-620"},
    {"shiftjis sjis", "SJIS", .mismatches = shift_jis},
    {"windows31j ms932 windows932", .native = "CP932"},
    {"eucjp", "EUC-JP", .mismatches = euc_jp},
    {"gb2312 euccn", .native = "EUC-CN"},
    {"gbk cp936 windows936", "GBK", .mismatches = gbk},
    {"gb18030", .native = "GB18030"},
    {"euckr", .native = "EUC-KR"},
    {"ms949 windows949 xwindows949", .native = "CP949"},
    {"ms950 windows950 xwindows950", .native = "CP950"},
};
/* clang-format on */

struct cv_charset {
    const struct definition *definition;
    iconv_t writer, reader, swapped_reader;
    cv_buffer native; /* Text as iconv has it, where that differs. */
};

static bool is_spelling_of(cv_str name, cv_str word) {
    size_t matched = 0;
    for (size_t i = 0; i < name.size; i++) {
        int c = tolower((uint8_t)name.data[i]);
        if (c == '-' || c == '_')
            continue;
        if (matched == word.size || word.data[matched] != c)
            return false;
        matched++;
    }
    return matched == word.size;
}

static const struct definition *find_definition(cv_str name) {
    for (size_t i = 0; i < CV_COUNT(definitions); i++) {
        for (cv_str rest = cv_cstr(definitions[i].names), word; cv_str_split(&rest, ' ', &word);) {
            if (is_spelling_of(name, word))
                return &definitions[i];
        }
    }
    return NULL;
}

/* NULL when the system lacks it. */
static iconv_t open_conversion(const char *to, const char *from) {
    iconv_t conversion = iconv_open(to, from);
    return (intptr_t)conversion == -1 ? NULL : conversion;
}

bool cv_charset_open(cv_str name, cv_charset **charset) {
    const struct definition *definition = find_definition(name);
    *charset = NULL;
    if (!definition || !definition->native)
        return definition;
    cv_charset *opened = cv_alloc(1, sizeof *opened);
    *opened = (cv_charset){
        .definition = definition,
        .writer = open_conversion(definition->native, "UTF-8"),
        .reader = open_conversion("UTF-8", definition->native),
        .swapped_reader =
            definition->swapped ? open_conversion("UTF-8", definition->swapped) : NULL,
    };
    if (opened->writer && opened->reader)
        *charset = opened;
    else
        cv_charset_close(opened);
    return *charset;
}

void cv_charset_close(cv_charset *charset) {
    if (!charset)
        return;
    iconv_t conversions[] = {charset->writer, charset->reader, charset->swapped_reader};
    for (size_t i = 0; i < CV_COUNT(conversions); i++) {
        if (conversions[i])
            iconv_close(conversions[i]);
    }
    cv_buffer_free(&charset->native);
    free(charset);
}

/* With no input, this writes what iconv holds back in case an accent follows. */
static bool pump(iconv_t conversion, char **from, size_t *left, cv_buffer *out) {
    size_t result;
    do {
        size_t room = 4 * *left + 16;
        char *to = cv_buffer_reserve(out, room);
        result = iconv(conversion, from, left, &to, &room);
        out->size = (size_t)(to - out->data);
    } while (result == SIZE_MAX && errno == E2BIG);
    return result == 0; /* A count is of characters that were replaced. */
}

static bool convert(iconv_t conversion, cv_str input, cv_buffer *out) {
    char *from = (char *)input.data;
    iconv(conversion, NULL, NULL, NULL, NULL);
    return pump(conversion, &from, &input.size, out) && pump(conversion, NULL, &input.size, out);
}

static void respell(const mismatch *mismatches, enum side from, cv_str text, cv_buffer *out) {
    while (text.size > 0) {
        const mismatch *found = mismatches;
        while (**found &&
               (*(*found)[from] != *text.data || !cv_str_starts_with(text, (*found)[from])))
            found++;
        size_t size = **found ? strlen((*found)[from]) : 1;
        cv_buffer_add(out, **found ? cv_cstr((*found)[!from]) : cv_str_of(text.data, 1));
        text = cv_str_of(text.data + size, text.size - size);
    }
}

static cv_str mark_of(const struct definition *definition, bool swapped) {
    size_t size = definition->mark_size;
    return cv_str_of(swapped ? "\xFF\xFE\0\0" : &"\0\0\xFE\xFF"[4 - size], size);
}

bool cv_charset_encode(cv_charset *charset, cv_str text, cv_buffer *out) {
    const struct definition *definition = charset->definition;
    if (definition->mismatches) {
        charset->native.size = 0;
        respell(definition->mismatches, JAVA, text, &charset->native);
        text = cv_buffer_str(&charset->native);
    }
    if (definition->writes_mark && text.size > 0)
        cv_buffer_add(out, mark_of(definition, false));
    return convert(charset->writer, text, out);
}

bool cv_charset_decode(cv_charset *charset, cv_str bytes, cv_buffer *out) {
    const struct definition *definition = charset->definition;
    if (definition->mismatches) {
        charset->native.size = 0;
        bool valid = convert(charset->reader, bytes, &charset->native);
        respell(definition->mismatches, NATIVE, cv_buffer_str(&charset->native), out);
        return valid;
    }
    size_t size = definition->mark_size;
    if (size > 0 && bytes.size >= size) {
        cv_str start = cv_str_of(bytes.data, size);
        bool swapped = cv_str_equal(start, mark_of(definition, true));
        if (swapped || cv_str_equal(start, mark_of(definition, false)))
            return convert(swapped ? charset->swapped_reader : charset->reader,
                           cv_str_of(bytes.data + size, bytes.size - size), out);
    }
    return convert(charset->reader, bytes, out);
}

bool cv_charset_decode_piece(cv_charset *charset, cv_str *bytes, bool last, cv_buffer *out) {
    const mismatch *mismatches = charset->definition->mismatches;
    cv_buffer *to = mismatches ? &charset->native : out;
    char *from = (char *)bytes->data;
    charset->native.size = 0;
    errno = 0;
    bool valid = pump(charset->reader, &from, &bytes->size, to) || (errno == EINVAL && !last);
    bytes->data = from;
    if (valid && last)
        valid = pump(charset->reader, NULL, &bytes->size, to);
    if (mismatches)
        respell(mismatches, NATIVE, cv_buffer_str(to), out);
    return valid;
}
