/* upload.c - a single PUT for a small object, and a multipart upload for a large one. */
#include "connectors/s3/upload.h"

#include "connectors/s3/aws/xml.h"
#include <culvert/http.h>
#include <culvert/text.h>
#include <inttypes.h>
#include <sys/param.h>

#define END_HEADER "x-amz-meta-culvert-end-offset"
#define STAMP_HEADER "x-amz-meta-culvert-first-timestamp"
#define ENCRYPTION_HEADER "x-amz-server-side-encryption"

/* S3 allows 10,000 parts, and a file can be a little larger than its rows. */
enum { PLANNED_PARTS = 8000, TIDY_MS = 2000 };

struct upload {
    struct bucket *bucket;
    const struct options *options;
    struct spill *spill;
    struct sheaf *sheaf;
    enum side side;
    const struct group *claim;
    cv_arena *arena;
    cv_str key;
    size_t part_size;
    bool exclusive; /* Only if the name is free. */
    int64_t rival_end;
    enum { WRITING, TAGGING, OVER } stage;

    /* The attempt in progress, which starts afresh if the store forgets it. */
    cv_arena *attempt;
    struct spool_reader reader;
    void *file; /* NULL once it has ended. */
    cv_buffer *out, *parts;
    cv_str id; /* Escaped. Null unless a multipart upload is open. */
    int part_count;
};

static void begin_attempt(struct upload *self) {
    const struct layout *layout = self->sheaf->layouts[self->side];
    spool_reader_close(&self->reader);
    cv_arena_reset(self->attempt);
    self->reader = spool_read(self->spill, &self->sheaf->spools[self->side]);
    self->out = format_buffer(self->attempt);
    self->parts = format_buffer(self->attempt);
    self->file = layout->format->begin(layout, self->attempt, self->out);
    self->id = cv_cstr(NULL);
    self->part_count = 0;
}

struct upload *upload_new(struct bucket *bucket, struct spill *spill, struct sheaf *sheaf,
                          enum side side, const struct group *claim) {
    static const char *const infixes[] = {"", ".keys", ".headers"};
    const struct layout *layout = sheaf->layouts[side];
    cv_arena *arena = cv_arena_new();
    cv_str extension = layout->format->extension(layout->options, arena);
    struct upload *self = cv_arena_alloc(arena, sizeof *self);
    *self = (struct upload){
        .bucket = bucket,
        .options = layout->options,
        .spill = spill,
        .sheaf = sheaf,
        .side = side,
        .claim = claim,
        .arena = arena,
        .key = cv_str_format(arena, "%s%s%s", sheaf->name, infixes[side], extension.data),
        .part_size =
            MAX((size_t)layout->options->part_size, sheaf->spools[side].size / PLANNED_PARTS),
        .exclusive = claim && claim->must_claim,
        .rival_end = CV_NONE,
        .attempt = cv_arena_new(),
    };
    begin_attempt(self);
    return self;
}

static struct call call_for(const struct upload *self, const char *method, const char *action) {
    return (struct call){.method = method, .action = action, .key = self->key};
}

static void add_header(struct upload *self, struct call *call, const char *name, cv_str value) {
    if (value.size > 0)
        call->headers[call->header_count++] =
            cv_str_format(self->attempt, "%s: %.*s", name, CV_STR_ARG(value));
}

static void add_customer_key(struct upload *self, struct call *call) {
    cv_str key;
    if (self->options->customer_key.size == 0 ||
        !cv_read_base64(self->attempt, self->options->customer_key, &key))
        return;
    add_header(self, call, ENCRYPTION_HEADER "-customer-algorithm", cv_cstr("AES256"));
    add_header(self, call, ENCRYPTION_HEADER "-customer-key", self->options->customer_key);
    add_header(self, call, ENCRYPTION_HEADER "-customer-key-md5", bucket_md5(self->attempt, key));
}

static cv_str decimal(struct upload *self, int64_t number) {
    return cv_str_format(self->attempt, "%" PRId64, number);
}

static void describe_object(struct upload *self, struct call *call) {
    const struct options *options = self->options;
    add_customer_key(self, call);
    if (options->customer_key.size == 0)
        add_header(self, call, ENCRYPTION_HEADER, options->encryption);
    add_header(self, call, ENCRYPTION_HEADER "-aws-kms-key-id", options->kms_key);
    add_header(self, call, "x-amz-acl", options->acl);
    if (self->claim) {
        add_header(self, call, END_HEADER, decimal(self, self->claim->end));
        add_header(self, call, STAMP_HEADER, decimal(self, self->claim->stamp));
    }
}

static void abort_parts(struct upload *self, cv_str id) {
    struct call call = call_for(self, "DELETE", "abort the upload of");
    call.query = cv_str_format(self->attempt, "uploadId=%s", id.data).data;
    call.once = true;
    struct answer answer;
    cv_error err;
    cv_http_linger(self->bucket->http, TIDY_MS);
    if (bucket_call(self->bucket, &call, &answer, &err) != CV_OK && answer.status != 404)
        cv_log(self->bucket->task, CV_LOG_WARN,
               "Parts are billed until a lifecycle rule removes them: %s", err.message);
}

/* A task that was killed has left its parts under the same name. */
static void abort_abandoned(struct upload *self) {
    struct call call = {.method = "GET", .action = "list the uploads in", .once = true};
    cv_str prefix = cv_http_escape(self->attempt, self->key);
    call.query = cv_str_format(self->attempt, "prefix=%s&uploads=", prefix.data).data;
    struct answer answer;
    cv_error ignored; /* This takes a permission that nothing else needs. */
    if (bucket_call(self->bucket, &call, &answer, &ignored) != CV_OK)
        return;
    cv_str rest = cv_str_copy(self->attempt, answer.body), entry;
    while (xml_next(&rest, "Upload", &entry))
        if (cv_str_equal(xml_text(self->attempt, entry, "Key"), self->key))
            abort_parts(self,
                        cv_http_escape(self->attempt, xml_text(self->attempt, entry, "UploadId")));
}

void upload_free(struct upload *self) {
    if (!self)
        return;
    if (self->id.data)
        abort_parts(self, self->id);
    spool_reader_close(&self->reader);
    cv_arena_free(self->attempt);
    cv_arena_free(self->arena);
}

static bool header_number(struct upload *self, const char *name, int64_t *number) {
    return cv_str_to_int64(cv_cstr(cv_http_header(self->bucket->http, name)), number);
}

/* The name is taken. Unless that is by a claim which ends elsewhere, the object is replaced. */
static cv_status read_claim(struct upload *self, cv_error *err) {
    struct call call = call_for(self, "HEAD", "look at");
    add_customer_key(self, &call);
    struct answer answer;
    if (bucket_call(self->bucket, &call, &answer, err) != CV_OK && answer.status != 404)
        return answer.status != 403
                   ? err->status
                   : cv_hint(err,
                             "An earlier attempt wrote it. Allow s3:GetObject, so that no "
                             "record is written twice, or set enable.conditional.writes=false.");
    int64_t end, stamp;
    self->exclusive = false;
    if (header_number(self, END_HEADER, &end) && header_number(self, STAMP_HEADER, &stamp) &&
        stamp == self->claim->stamp && end != self->claim->end && end > self->claim->first) {
        self->rival_end = end;
        self->stage = OVER;
    }
    return CV_OK;
}

/* Sends a request that belongs to the attempt. */
static cv_status send_part_of(struct upload *self, const struct call *call, struct answer *answer,
                              cv_error *err) {
    cv_status status = bucket_call(self->bucket, call, answer, err);
    bool forgotten = cv_str_is(answer->code, "NoSuchUpload");
    if (!self->id.data || (!forgotten && answer->status != 409))
        return status;
    if (!forgotten)
        abort_parts(self, self->id);
    begin_attempt(self);
    return err->status = CV_ERR_RETRY;
}

/* Sends the request that makes the object appear. */
static cv_status publish(struct upload *self, struct call *call, cv_error *err) {
    if (self->exclusive)
        add_header(self, call, "If-None-Match", cv_cstr("*"));
    struct answer answer;
    cv_status status = send_part_of(self, call, &answer, err);
    if (self->exclusive && answer.status == 412)
        return read_claim(self, err);
    if (self->exclusive && answer.status == 501)
        cv_hint(err,
                "If the store has no conditional writes, set enable.conditional.writes=false.");
    if (status != CV_OK)
        return status;
    if (self->id.data)
        abort_abandoned(self);
    self->id = cv_cstr(NULL);
    self->stage = self->options->tagging ? TAGGING : OVER;
    return CV_OK;
}

static cv_status put_whole(struct upload *self, cv_error *err) {
    struct call call = call_for(self, "PUT", "write");
    call.body = cv_buffer_str(self->out);
    call.digest = self->options->send_digest;
    describe_object(self, &call);
    return publish(self, &call, err);
}

static cv_status open_parts(struct upload *self, cv_error *err) {
    struct call call = call_for(self, "POST", "start the upload of");
    call.query = "uploads=";
    call.body = cv_cstr("");
    describe_object(self, &call);
    struct answer answer;
    if (bucket_call(self->bucket, &call, &answer, err) != CV_OK)
        return err->status;
    cv_str id = xml_text(self->attempt, answer.body, "UploadId");
    if (id.size == 0)
        return cv_fail(err, CV_ERR_RETRY, "the store gave no upload id for \"%s\"", self->key.data);
    self->id = cv_http_escape(self->attempt, id);
    return CV_OK;
}

/* All but the last have one size, as some stores demand. */
static cv_status put_part(struct upload *self, cv_error *err) {
    cv_buffer *out = self->out;
    int number = self->part_count + 1;
    struct call call = call_for(self, "PUT", "write a part of");
    call.query =
        cv_str_format(self->attempt, "partNumber=%d&uploadId=%s", number, self->id.data).data;
    call.body = cv_str_of(out->data, MIN(out->size, self->part_size));
    call.digest = self->options->send_digest;
    add_customer_key(self, &call);
    struct answer answer;
    if (send_part_of(self, &call, &answer, err) != CV_OK)
        return err->status;
    cv_buffer_printf(self->parts, "<Part><PartNumber>%d</PartNumber>", number);
    xml_add(self->parts, "ETag", cv_cstr(cv_http_header(self->bucket->http, "ETag")));
    cv_buffer_add_cstr(self->parts, "</Part>");
    self->part_count = number;
    out->size -= call.body.size;
    memmove(out->data, out->data + call.body.size, out->size);
    return CV_OK;
}

static cv_status join_parts(struct upload *self, cv_error *err) {
    struct call call = call_for(self, "POST", "complete");
    call.query = cv_str_format(self->attempt, "uploadId=%s", self->id.data).data;
    call.body =
        cv_str_format(self->attempt, "<CompleteMultipartUpload>%s</CompleteMultipartUpload>",
                      cv_buffer_cstr(self->parts));
    call.xml = true;
    call.result = "CompleteMultipartUploadResult";
    add_customer_key(self, &call);
    return publish(self, &call, err);
}

static void add_tag(cv_buffer *out, cv_str key, cv_str value) {
    cv_buffer_add_cstr(out, "<Tag>");
    xml_add(out, "Key", key);
    xml_add(out, "Value", value);
    cv_buffer_add_cstr(out, "</Tag>");
}

static cv_status put_tags(struct upload *self, cv_error *err) {
    cv_buffer *body = self->out;
    body->size = 0;
    cv_buffer_add_cstr(body, "<Tagging><TagSet>");
    add_tag(body, cv_cstr("startOffset"), decimal(self, self->sheaf->first));
    add_tag(body, cv_cstr("endOffset"), decimal(self, self->sheaf->last));
    add_tag(body, cv_cstr("recordCount"), decimal(self, self->sheaf->count));
    for (size_t i = 0; i < self->options->tags.count; i++) {
        cv_str value = self->options->tags.items[i], key;
        cv_str_split(&value, ':', &key);
        add_tag(body, key, value);
    }
    cv_buffer_add_cstr(body, "</TagSet></Tagging>");

    struct call call = call_for(self, "PUT", "tag");
    call.query = "tagging=";
    call.body = cv_buffer_str(body);
    call.xml = call.digest = true;
    struct answer answer;
    cv_status status = bucket_call(self->bucket, &call, &answer, err);
    if (status == CV_ERR_RETRY || (status != CV_OK && self->options->tags_required))
        return status;
    if (status != CV_OK)
        cv_log(self->bucket->task, CV_LOG_WARN, "An object has no tags: %s", err->message);
    self->stage = OVER;
    return CV_OK;
}

/* Goes on until there is more than a part, or the file has ended. */
static cv_status fill(struct upload *self, cv_error *err) {
    const struct format *format = self->sheaf->layouts[self->side]->format;
    while (self->file && self->out->size <= self->part_size) {
        cv_str row;
        if (spool_next(&self->reader, &row, err) != CV_OK) {
            if (self->id.data)
                abort_parts(self, self->id);
            begin_attempt(self);
            return err->status;
        }
        if (row.data) {
            format->add(self->file, row);
        } else {
            format->end(self->file);
            self->file = NULL;
        }
    }
    return CV_OK;
}

cv_status upload_step(struct upload *self, cv_error *err) {
    if (self->stage == TAGGING)
        return put_tags(self, err);
    if (fill(self, err) != CV_OK)
        return err->status;
    if (!self->id.data)
        return self->out->size <= self->part_size ? put_whole(self, err) : open_parts(self, err);
    return self->out->size > 0 ? put_part(self, err) : join_parts(self, err);
}

bool upload_is_over(const struct upload *self) { return self->stage == OVER; }

int64_t upload_rival_end(const struct upload *self) { return self->rival_end; }
