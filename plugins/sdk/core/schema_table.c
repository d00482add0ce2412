/* schema_table.c - the one table of a process's schemas, and their reference counts. */
#include "plugins/sdk/core/schema.h"

#include <pthread.h>
#include <stdlib.h>

/* A count goes to zero, and a node is found, only under the lock: so nothing finds a dying node. */
static struct {
    pthread_mutex_t lock;
    struct schema_node **buckets;
    size_t bucket_count, count;
    uint64_t last_id;
} table = {.lock = PTHREAD_MUTEX_INITIALIZER};

static uint64_t mix_str(uint64_t hash, cv_str str) { return hash_mix(hash, cv_str_hash(str)); }

static uint64_t hash_of(cv_schema *schema) {
    uint64_t hash =
        hash_mix(0, (uint64_t)schema->version << 16 | schema->type << 1 | schema->optional);
    hash = mix_str(mix_str(hash, schema->name), schema->doc);
    hash = hash_mix(hash, value_digest(schema->default_value));
    for (size_t i = 0; i < schema->parameter_count; i++)
        hash = mix_str(mix_str(hash, schema->parameters[i].name), schema->parameters[i].value);
    for (size_t i = 0; i < schema->field_count; i++)
        hash = mix_str(hash, schema->fields[i].name);
    for (size_t i = 0; i < schema_child_count(schema); i++)
        hash = hash_mix(hash, (*schema_child(schema, i))->id);
    return hash;
}

static bool same_str(cv_str a, cv_str b) {
    return a.data && b.data ? cv_str_equal(a, b) : a.data == b.data;
}

/* The order of parameters counts, since converters write them in that order. */
static bool same_schema(const cv_schema *a, const cv_schema *b) {
    bool same = a->type == b->type && a->optional == b->optional &&
                a->has_version == b->has_version && a->version == b->version &&
                a->keys == b->keys && a->values == b->values && a->field_count == b->field_count &&
                a->parameter_count == b->parameter_count && same_str(a->name, b->name) &&
                same_str(a->doc, b->doc) && cv_value_equal(a->default_value, b->default_value);
    for (size_t i = 0; same && i < a->parameter_count; i++)
        same = same_str(a->parameters[i].name, b->parameters[i].name) &&
               same_str(a->parameters[i].value, b->parameters[i].value);
    for (size_t i = 0; same && i < a->field_count; i++)
        same = a->fields[i].schema == b->fields[i].schema &&
               same_str(a->fields[i].name, b->fields[i].name);
    return same;
}

static struct schema_node **bucket_of(const struct schema_node *node) {
    return &table.buckets[node->hash & (table.bucket_count - 1)];
}

static void chain(struct schema_node *node) {
    node->next = *bucket_of(node);
    *bucket_of(node) = node;
}

static void grow(void) {
    struct schema_node **old = table.buckets;
    size_t old_count = table.bucket_count;
    table.bucket_count = old_count ? old_count * 2 : 64;
    table.buckets = cv_alloc(table.bucket_count, sizeof(struct schema_node *));
    for (size_t i = 0; i < old_count; i++) {
        for (struct schema_node *node = old[i], *next; node; node = next) {
            next = node->next;
            chain(node);
        }
    }
    free(old);
}

/* A node holds a reference to each child outside its own cycle. */
static void each_held_child(struct schema_node *node, void (*visit)(const cv_schema *)) {
    for (size_t i = 0; i < schema_child_count(&node->schema); i++) {
        const cv_schema *child = *schema_child(&node->schema, i);
        if (schema_node_of(child)->leader != node->leader)
            visit(child);
    }
}

static void retain(const cv_schema *schema) {
    struct schema_node *leader = schema_node_of(schema)->leader;
    if (!leader->immortal)
        atomic_fetch_add_explicit(&leader->references, 1, memory_order_relaxed);
}

const cv_schema *schema_publish(struct schema_node *node) {
    node->hash = hash_of(&node->schema);
    node->leader = node;
    pthread_mutex_lock(&table.lock);
    if (table.count == table.bucket_count)
        grow();
    struct schema_node *found = *bucket_of(node);
    while (found && (found->hash != node->hash || !same_schema(&found->schema, &node->schema)))
        found = found->next;
    if (!found) {
        found = node;
        node->schema.id = ++table.last_id;
        each_held_child(node, retain);
        chain(node);
        table.count++;
    }
    retain(&found->schema);
    pthread_mutex_unlock(&table.lock);
    if (found != node)
        cv_arena_free(node->arena);
    return &found->schema;
}

const cv_schema *schema_publish_cycle(struct schema_node *leader) {
    pthread_mutex_lock(&table.lock);
    for (struct schema_node *node = leader; node; node = node->next) {
        node->leader = leader;
        node->schema.id = ++table.last_id;
    }
    pthread_mutex_unlock(&table.lock);
    for (struct schema_node *node = leader; node; node = node->next)
        each_held_child(node, retain);
    return cv_schema_retain(&leader->schema);
}

const cv_schema *cv_schema_retain(const cv_schema *schema) {
    if (schema)
        retain(schema);
    return schema;
}

/* Returns whether that was the last one, and the node has left the table. */
static bool drop_reference(struct schema_node *leader) {
    size_t count = atomic_load(&leader->references);
    while (count > 1) {
        if (atomic_compare_exchange_weak(&leader->references, &count, count - 1))
            return false;
    }
    pthread_mutex_lock(&table.lock);
    bool last = atomic_fetch_sub(&leader->references, 1) == 1;
    if (last && !leader->in_cycle) {
        struct schema_node **link = bucket_of(leader);
        while (*link != leader)
            link = &(*link)->next;
        *link = leader->next;
        leader->next = NULL;
        table.count--;
    }
    pthread_mutex_unlock(&table.lock);
    return last;
}

void cv_schema_release(const cv_schema *schema) {
    struct schema_node *leader = schema ? schema_node_of(schema)->leader : NULL;
    if (!leader || leader->immortal || !drop_reference(leader))
        return;
    for (struct schema_node *node = leader; node; node = node->next)
        each_held_child(node, cv_schema_release);
    for (struct schema_node *node = leader, *next; node; node = next) {
        next = node->next;
        cv_arena_free(node->arena);
    }
}

static void release_deferred(void *schema) { cv_schema_release(schema); }

const cv_schema *cv_schema_hold(cv_arena *arena, const cv_schema *schema) {
    if (schema && !schema_node_of(schema)->immortal)
        cv_arena_defer(arena, release_deferred, (void *)cv_schema_retain(schema));
    return schema;
}
