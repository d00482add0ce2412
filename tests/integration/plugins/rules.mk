# Plugins that misbehave on demand, each in a folder of its own for plugin.path.
define test_plugin
$(call link_rule,$(BUILD)/test/plugins/$(1)/$(1).so,$(2),culvert)
$(BUILD)/test/plugins/$(1)/$(1).so: private LINK_AS = -shared
TEST_PROGRAMS += $(BUILD)/test/plugins/$(1)/$(1).so
endef
$(eval $(call test_plugin,trouble,$(wildcard tests/integration/plugins/trouble*.c)))
$(eval $(call test_plugin,unloadable,tests/integration/plugins/unloadable.c))
