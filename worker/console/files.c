/* files.c - has the assembler copy the console's files into the program. */
#include "worker/console/files.h"
#include "worker/base/secrecy.h"
#include <culvert/config.h>

#define FILES                                                                                      \
    "index.html,icon.svg,theme.css,layout.css,controls.css,"                                       \
    "main.js,api.js,monitor.js,dom.js,format.js,icons.js,parts.js,plot.js,dialogs.js,"             \
    "overview.js,connector.js,actions.js,activity.js,offsets.js,letters.js,tap.js,records.js,"     \
    "catalog.js,editor.js,draft.js,sections.js,chain.js,fields.js,review.js,secrets.js"

/* A name and a text for each, both ending in a zero byte, and then an empty name. */
__asm__(".pushsection .rodata\n"
        "console_files:\n"
        ".irp file," FILES "\n"
        ".asciz \"\\file\"\n"
        ".incbin \"worker/console/web/\\file\"\n"
        ".byte 0\n"
        ".endr\n"
        ".byte 0\n"
        ".popsection");
extern const char console_files[] __attribute__((visibility("hidden")));

#define EXPORT_MARK(name) "export const " #name " = /" name "/i;\n"

static const char *after(const char *text) { return text + strlen(text) + 1; }

const char *console_file(const char *name) {
    if (strcmp(name, "marks.js") == 0)
        return EXPORT_MARK(SECRET_KEY) EXPORT_MARK(SECRET_VALUE) EXPORT_MARK(HARMLESS_VALUE);
    for (const char *each = console_files; *each; each = after(after(each)))
        if (strcmp(each, name) == 0)
            return after(each);
    return NULL;
}

const char *console_file_type(const char *name) {
    cv_str text = cv_cstr(name);
    return cv_str_ends_with(text, ".js")    ? "text/javascript; charset=utf-8"
           : cv_str_ends_with(text, ".css") ? "text/css; charset=utf-8"
           : cv_str_ends_with(text, ".svg") ? "image/svg+xml"
                                            : "text/html; charset=utf-8";
}
