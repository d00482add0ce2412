/* changes.c - a table of fingerprints: 16 bytes for each key, however long it and its value are.
 *
 * They are SipHash under a random secret. A value's covers its key too, so keys that collide only
 * cause repeats, and a change goes unseen with a chance of one in 2^63. */
#include "worker/task/changes.h"

#include <openssl/core_names.h>
#include <openssl/evp.h>
#include <openssl/rand.h>
#include <stdlib.h>

enum { FIRST_SLOTS = 1024 };

struct entry { /* Fingerprints are odd, so 0 means none. */
    uint64_t key, value;
};

struct table {
    struct entry *slots;
    size_t size, count;
};

/* What became of a letter of the current parcel. */
struct mark {
    enum { MARK_KEYLESS, MARK_SENT, MARK_WITHHELD, MARK_REFUSED } state;
    int32_t partition;
    struct destination *destination;
    uint64_t key;
};

struct changes {
    EVP_MAC_CTX *hash;
    size_t most_keys;
    struct table young, old; /* When the young one is full, it takes the old one's place. */
    cv_buffer marks;
};

struct changes *changes_new(size_t most_keys, cv_error *err) {
    struct changes *changes = cv_alloc(1, sizeof *changes);
    changes->most_keys = most_keys;
    uint8_t secret[16];
    size_t size = sizeof(uint64_t);
    OSSL_PARAM options[] = {OSSL_PARAM_size_t(OSSL_MAC_PARAM_SIZE, &size), OSSL_PARAM_END};
    EVP_MAC *algorithm = EVP_MAC_fetch(NULL, "SIPHASH", NULL);
    changes->hash = algorithm ? EVP_MAC_CTX_new(algorithm) : NULL;
    EVP_MAC_free(algorithm);
    if (changes->hash && RAND_bytes(secret, sizeof secret) == 1 &&
        EVP_MAC_init(changes->hash, secret, sizeof secret, options))
        return changes;
    changes_free(changes);
    cv_fail(err, CV_ERR_CONFIG, "send.changed.only needs SipHash, which this OpenSSL lacks");
    return NULL;
}

void changes_forget(struct changes *changes) {
    if (!changes)
        return;
    free(changes->young.slots);
    free(changes->old.slots);
    changes->young = changes->old = (struct table){0};
}

void changes_free(struct changes *changes) {
    if (!changes)
        return;
    changes_forget(changes);
    EVP_MAC_CTX_free(changes->hash);
    cv_buffer_free(&changes->marks);
    free(changes);
}

static uint64_t fingerprint(struct changes *changes, uint64_t owner, cv_str bytes) {
    uint64_t head[] = {owner, bytes.data != NULL}, print;
    size_t size;
    if (!EVP_MAC_init(changes->hash, NULL, 0, NULL) ||
        !EVP_MAC_update(changes->hash, (const uint8_t *)head, sizeof head) ||
        !EVP_MAC_update(changes->hash, (const uint8_t *)bytes.data, bytes.size) ||
        !EVP_MAC_final(changes->hash, (uint8_t *)&print, &size, sizeof print))
        abort();
    return print | 1;
}

/* The key's entry, or the empty one where it would go. NULL in a table without slots. */
static struct entry *probe(const struct table *table, uint64_t key) {
    for (size_t at = key / 2; table->size > 0; at++) {
        struct entry *entry = &table->slots[at & (table->size - 1)];
        if (entry->key == key || entry->key == 0)
            return entry;
    }
    return NULL;
}

static void grow(struct table *table) {
    size_t size = table->size ? 2 * table->size : FIRST_SLOTS;
    struct table larger = {cv_alloc(size, sizeof(struct entry)), size, table->count};
    for (size_t i = 0; i < table->size; i++)
        if (table->slots[i].key != 0)
            *probe(&larger, table->slots[i].key) = table->slots[i];
    free(table->slots);
    *table = larger;
}

/* Stores a key's value, and returns the one before it. */
static uint64_t exchange(struct changes *changes, uint64_t key, uint64_t value) {
    struct table *young = &changes->young;
    struct entry *entry = probe(young, key);
    bool is_young = entry && entry->key != 0;
    const struct entry *known = is_young ? entry : probe(&changes->old, key);
    uint64_t before = known ? known->value : 0;
    if (!is_young) {
        if (young->count == changes->most_keys) {
            free(changes->old.slots);
            changes->old = *young;
            *young = (struct table){0};
        }
        if (young->count >= young->size / 4 * 3)
            grow(young);
        young->count++;
        entry = probe(young, key);
    }
    *entry = (struct entry){key, value};
    return before;
}

static struct mark sift(struct changes *changes, struct letter *letter) {
    struct mark mark = {MARK_KEYLESS, letter->partition, letter->destination, 0};
    if (!letter->destination || !letter->key.data)
        return mark;
    mark.key = fingerprint(changes, (uintptr_t)letter->destination, letter->key);
    uint64_t value = fingerprint(changes, mark.key, letter->value);
    mark.state = exchange(changes, mark.key, value) == value ? MARK_WITHHELD : MARK_SENT;
    if (mark.state == MARK_WITHHELD) {
        letter->destination = NULL;
        letter->partition = CV_NONE;
        letter->settled = true;
    }
    return mark;
}

/* Letter `refused` was skipped under errors.tolerance, so the table is wrong about its key, unless
 * a later value was sent. True when a repeat of it, which was withheld, is now to go instead. */
static bool make_up_for(struct changes *changes, struct parcel *parcel, struct mark *marks,
                        size_t refused) {
    size_t repeat = refused;
    marks[refused].state = MARK_REFUSED;
    for (size_t i = parcel->count - 1; i > refused; i--) {
        if (marks[i].key != marks[refused].key)
            continue;
        if (marks[i].state != MARK_WITHHELD)
            return false;
        repeat = i;
    }
    if (repeat == refused) {
        exchange(changes, marks[refused].key, 0);
        return false;
    }
    struct letter *letter = &parcel->letters[repeat];
    letter->destination = marks[repeat].destination;
    letter->partition = marks[repeat].partition;
    letter->settled = false;
    marks[repeat].state = MARK_SENT;
    return true;
}

cv_status changes_deliver(struct changes *changes, struct producer *producer, struct parcel *parcel,
                          const struct delivery_hooks *hooks, cv_error *err) {
    struct mark *marks = (void *)cv_buffer_reserve(&changes->marks, parcel->count * sizeof *marks);
    for (size_t i = 0; i < parcel->count; i++)
        marks[i] = sift(changes, &parcel->letters[i]);
    for (bool again = true; again;) {
        if (producer_deliver(producer, parcel, hooks, err) != CV_OK)
            return err->status;
        again = false;
        for (size_t i = 0; i < parcel->count; i++) {
            const struct letter *letter = &parcel->letters[i];
            if (marks[i].state == MARK_SENT && letter->settled && letter->partition == CV_NONE)
                again |= make_up_for(changes, parcel, marks, i);
        }
    }
    return CV_OK;
}
