# Culvert's build. It is not recursive: each folder's rules.mk declares what it holds, with the
# functions in scripts/build.mk. Output goes under build/, in a folder per variant.

.DEFAULT_GOAL := all
.DELETE_ON_ERROR:
.SUFFIXES:

include scripts/build.mk
include $(sort $(wildcard plugins/sdk/*/rules.mk plugins/*/rules.mk connectors/*/rules.mk \
	converters/*/rules.mk worker/rules.mk scripts/*/rules.mk tests/*/rules.mk))
-include scripts/tasks.mk

.PHONY: all plugins clean help

all: $(PROGRAMS) plugins ## Build build/bin/culvert and the bundled plugins

plugins: $(PLUGINS)

clean: ## Remove what was built
	rm -rf build

help: ## List the targets
	@grep -hE '^[a-z_.-]+:.*## ' $(filter-out %.d,$(MAKEFILE_LIST)) | sed -E 's/:.*## /\t/' | sort | expand -t 24

-include $(shell find $(BUILD)/obj -name '*.d' 2>/dev/null)
