/* person.c - derives each field of a person from a seed. */
#include "connectors/simulator/person.h"

#include <ctype.h>
#include <culvert/text.h>

/* clang-format off */
enum field {
    FIRST_NAME, MIDDLE_NAME, LAST_NAME, FULL_NAME, EMAIL, USERNAME, PASSWORD, SEX, IS_MALE,
    IS_FEMALE, DATE_OF_BIRTH, AGE, TELEPHONE, PASSPORT, NATIONAL_NUMBER, IDENTITY_CARD, STREET,
    STREET_NUMBER, APARTMENT, CITY, POSTAL_CODE, COMPANY, COMPANY_EMAIL, COMPANY_URL,
    COMPANY_DOMAIN, COMPANY_VAT, FIELD_COUNT
};
const char *const person_fields[FIELD_COUNT + 1] = {
    "firstName", "middleName", "lastName", "fullName", "email", "username", "password", "sex", "isMale",
    "isFemale", "dateOfBirth", "age", "telephoneNumber", "passportNumber", "nationalIdentificationNumber",
    "nationalIdentityCardNumber", "addressStreet", "addressStreetNumber", "addressApartmentNumber",
    "addressCity", "addressPostalCode", "companyName", "companyEmail", "companyUrl", "companyDomain",
    "companyVATIdentificationNumber",
};

static const char *const women[] = {
    "Aisha", "Alice", "Amara", "Beatriz", "Carmen", "Chloe", "Dana", "Elena", "Emma", "Farah", "Freya",
    "Grace", "Hana", "Ines", "Ingrid", "Julia", "Keiko", "Leila", "Lucia", "Maya", "Mei", "Nadia",
    "Nora", "Olivia", "Priya", "Rosa", "Ruth", "Sofia", "Tara", "Vera", "Yasmin", "Zoe",
};
static const char *const men[] = {
    "Adam", "Ahmed", "Arjun", "Ben", "Carlos", "Daniel", "Diego", "Emil", "Felix", "George", "Hugo",
    "Ivan", "Jamal", "Jonas", "Kenji", "Kwame", "Leo", "Luca", "Mateo", "Milan", "Noah", "Omar",
    "Oscar", "Paul", "Ravi", "Samuel", "Theo", "Tomas", "Victor", "Wei", "Yusuf", "Zane",
};
static const char *const families[] = {
    "Abbott", "Alvarez", "Baker", "Berg", "Brooks", "Carter", "Chen", "Cohen", "Costa", "Diaz", "Dubois",
    "Ellis", "Evans", "Fischer", "Foster", "Garcia", "Gupta", "Haddad", "Hansen", "Hayes", "Ito",
    "Jensen", "Kaplan", "Khan", "Kim", "Kowalski", "Larsen", "Lopez", "Mensah", "Meyer", "Moreau",
    "Murphy", "Nguyen", "Novak", "Okafor", "Olsen", "Patel", "Petrov", "Quinn", "Reyes", "Rossi",
    "Sato", "Silva", "Singh", "Tanaka", "Turner", "Vargas", "Walsh", "Weber", "Wong", "Young", "Zhang",
};
static const char *const trees[] = {
    "Alder", "Ash", "Aspen", "Birch", "Cedar", "Elm", "Fir", "Hazel", "Holly", "Juniper", "Larch",
    "Linden", "Maple", "Oak", "Pine", "Rowan", "Spruce", "Willow",
};
static const char *const roads[] = {"Street", "Avenue", "Road", "Lane", "Drive", "Court"};
static const char *const towns[] = {"field", "ford", "haven", "ton", "ville", "wood", "bridge", "dale"};
static const char *const trades[] = {"Foods", "Freight", "Labs", "Media", "Optics", "Textiles", "Tools", "Travel"};
static const char *const domains[] = {"example.com", "example.net", "example.org"};
/* clang-format on */

/* A number below `bound`, for the `turn`th choice that a field makes. The mixing is SplitMix64's.
 */
static unsigned draw(struct person person, enum field field, unsigned turn, size_t bound) {
    uint64_t x = person.seed + (field + (uint64_t)turn * FIELD_COUNT) * 0x9E3779B97F4A7C15U;
    x = (x ^ x >> 30) * 0xBF58476D1CE4E5B9U;
    x = (x ^ x >> 27) * 0x94D049BB133111EBU;
    return (unsigned)((x ^ x >> 31) % bound);
}

#define PICK(words, field, turn) (words)[draw(person, field, turn, CV_COUNT(words))]

static bool is_male(struct person person) { return draw(person, SEX, 0, 2); }

static const char *given_name(struct person person, enum field field) {
    return is_male(person) ? PICK(men, field, 0) : PICK(women, field, 0);
}

/* From 18 to 90 years ago. */
static int64_t birthday(struct person person) {
    return person.today - 6576 - draw(person, DATE_OF_BIRTH, 0, (size_t)72 * 365);
}

static int32_t age(struct person person) {
    cv_civil born = cv_civil_from_days(birthday(person)), now = cv_civil_from_days(person.today);
    return now.year - born.year - (now.month * 32 + now.day < born.month * 32 + born.day);
}

static cv_str in_lower_case(cv_str own) {
    for (char *at = (char *)own.data; *at; at++)
        *at = (char)tolower(*at);
    return own;
}

/* In `pattern`, # is a digit, + a digit from 2 up, @ a capital and * a small letter. */
static cv_str fill_in(struct person person, enum field field, const char *pattern,
                      cv_arena *arena) {
    cv_str text = cv_str_copy(arena, cv_cstr(pattern));
    char *at = (char *)text.data;
    for (unsigned i = 0; i < text.size; i++) {
        if (at[i] == '#' || at[i] == '+')
            at[i] = (char)('9' - draw(person, field, i, at[i] == '#' ? 10 : 8));
        else if (at[i] == '@' || at[i] == '*')
            at[i] = (char)((at[i] == '@' ? 'A' : 'a') + draw(person, field, i, 26));
    }
    return text;
}

static cv_str company_text(struct person person, enum field field, cv_arena *arena) {
    const char *stem = PICK(trees, COMPANY, 0), *trade = PICK(trades, COMPANY, 1);
    if (field == COMPANY)
        return cv_str_format(arena, "%s %s", stem, trade);
    if (field == COMPANY_EMAIL)
        return in_lower_case(cv_str_format(arena, "%s.%s@%s%s.example",
                                           given_name(person, FIRST_NAME),
                                           PICK(families, LAST_NAME, 0), stem, trade));
    return in_lower_case(cv_str_format(arena, "%s%s%s.example",
                                       field == COMPANY_URL ? "https://www." : "", stem, trade));
}

static cv_str text_of(struct person person, enum field field, cv_arena *arena) {
    static const char *const patterns[FIELD_COUNT] = {
        [PASSWORD] = "@***#@**#***",       [TELEPHONE] = "+##-555-01##",  [PASSPORT] = "@########",
        [NATIONAL_NUMBER] = "000-##-####", [IDENTITY_CARD] = "@@@######", [POSTAL_CODE] = "#####",
        [COMPANY_VAT] = "00-#######"};
    if (patterns[field])
        return fill_in(person, field, patterns[field], arena);
    const char *first = given_name(person, FIRST_NAME), *last = PICK(families, LAST_NAME, 0);
    switch (field) {
    case FIRST_NAME:
    case MIDDLE_NAME:
        return cv_cstr(given_name(person, field));
    case LAST_NAME:
        return cv_cstr(last);
    case FULL_NAME:
        return cv_str_format(arena, "%s %s", first, last);
    case EMAIL:
        return in_lower_case(cv_str_format(arena, "%s.%s%u@%s", first, last,
                                           draw(person, USERNAME, 0, 10000),
                                           PICK(domains, EMAIL, 0)));
    case USERNAME:
        return in_lower_case(
            cv_str_format(arena, "%c%s%u", *first, last, draw(person, USERNAME, 0, 10000)));
    case SEX:
        return cv_cstr(is_male(person) ? "MALE" : "FEMALE");
    case STREET:
        return cv_str_format(arena, "%s %s", PICK(trees, STREET, 0), PICK(roads, STREET, 1));
    case STREET_NUMBER:
    case APARTMENT:
        return cv_str_format(arena, "%u",
                             1 + draw(person, field, 0, field == APARTMENT ? 60 : 999));
    case CITY:
        return cv_str_format(arena, "%s%s", PICK(trees, CITY, 0), PICK(towns, CITY, 1));
    default:
        return company_text(person, field, arena);
    }
}

const cv_schema *person_field_schema(size_t field) {
    if (field == DATE_OF_BIRTH)
        return cv_schema_temporal(CV_DATE, true);
    if (field == IS_MALE || field == IS_FEMALE)
        return cv_schema_optional(CV_BOOLEAN);
    return cv_schema_optional(field == AGE ? CV_INT32 : CV_STRING);
}

cv_value person_field(struct person person, size_t field, cv_arena *arena) {
    if (field == DATE_OF_BIRTH)
        return cv_temporal(CV_DATE, birthday(person));
    if (field == IS_MALE || field == IS_FEMALE)
        return cv_boolean(is_male(person) == (field == IS_MALE));
    return field == AGE ? cv_int32(age(person)) : cv_string(text_of(person, field, arena));
}
