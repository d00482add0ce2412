/* rules.h - what `plugin test` holds a plugin to, and how its two processes talk.
 *
 * To the runner, once: "library", "config", "timeout_ms", "input" if there is one, and "plugin", a
 * place in the library's list. Without that it only loads the library.
 *
 * From the runner, each with one of these members
 *   pid       always the first
 *   call      a callback's name: it is about to be called
 *   misuse    how the plugin has touched memory that it borrowed; the runner then crashes
 *   rule      with "verdict" and "detail". Nothing follows a broken rule but the runner's end.
 *   plugins   the library's list, as a catalog; always the last */
#ifndef WORKER_KIT_RULES_H
#define WORKER_KIT_RULES_H

enum rule {
    RULE_LOAD,
    RULE_DESCRIPTOR,
    RULE_SETTINGS,
    RULE_START,
    RULE_RECORDS,
    RULE_BATCH,
    RULE_OFFSETS,
    RULE_RESTART,
    RULE_OUTAGE,
    RULE_ROUND_TRIP,
    RULE_BAD_BYTES,
    RULE_STOP,
    RULE_ERRORS,
    RULE_MEMORY,
    RULE_CRASH,
    RULE_HANG,
    RULE_COUNT
};

enum verdict { KEPT, UNTESTED, BROKEN };

#endif
