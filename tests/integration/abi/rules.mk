# plugin-1.0.inc is <culvert/plugin.h> and what it includes as they were in ABI 1.0, less comments.
# An addition to the headers needs nothing here. Never make it again, nor change first.c, once 1.0
# is released: a later minor version gets files of its own.

.PHONY: freeze-abi
freeze-abi:
	{ echo '/* Frozen: see rules.mk. */' && \
	  for header in base memory value schema batch config task plugin; do \
	    sed -E '/^#include <culvert/d; s/^#/@/' plugins/include/culvert/$$header.h; \
	  done | $(CC) -E -P -undef -nostdinc -w -xc - | sed 's/^@/#/'; } \
	>tests/integration/abi/plugin-$(or $(ABI),$(error Name the version, as in ABI=1.1)).inc
