# docs/configuration.md is intro.md, followed by the settings tables of the worker and its plugins.

$(call program,tools/reference,scripts/reference/reference.c worker/config/rest_config.c \
	$(addprefix worker/config/,worker_settings.c cluster_config.c connector_settings.c definitions.c),culvert,jansson)

$(BUILD)/configuration.md: scripts/reference/intro.md $(BUILD)/tools/reference $(PLUGINS)
	@{ cat $< && $(BUILD)/tools/reference $(sort $(filter %.so,$^)); } >$@

.PHONY: docs docs-check
docs: $(BUILD)/configuration.md ## Write docs/configuration.md from the settings tables
	cp $< docs/configuration.md

docs-check: $(BUILD)/configuration.md ## Fail if docs/configuration.md is out of date
	@diff -u docs/configuration.md $< || { echo 'docs/configuration.md is out of date: run "make docs".'; false; }
