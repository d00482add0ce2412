/* samples.c - the lines of culvert try become records that can be sent on, or an error. */
#include "tests/fuzz/support/fuzz.h"

#include "worker/tools/samples.h"
#include <culvert/config.h>
#include <stdlib.h>

int LLVMFuzzerTestOneInput(const uint8_t *data, size_t size) {
    cv_str text = cv_str_of(data, size);
    if (!cv_str_is_utf8(text))
        return 0;
    for (const char *const *format = CV_CHOICES("text", "json", "records"); *format; format++) {
        cv_error err = {0};
        json_t *records = samples_parse(text, *format, &err);
        if (records ? json_dumpb(records, NULL, 0, 0) == 0 : err.status != CV_ERR_DATA)
            abort();
        json_decref(records);
    }
    return 0;
}
