# Plugins that misbehave on demand, each in a folder of its own for plugin.path.
define test_plugin
$(call link_rule,$(BUILD)/test/plugins/$(1)/$(1).so,$(2),culvert)
$(BUILD)/test/plugins/$(1)/$(1).so: private LINK_AS = -shared
TEST_PROGRAMS += $(BUILD)/test/plugins/$(1)/$(1).so
endef
$(eval $(call test_plugin,trouble,$(wildcard tests/integration/plugins/trouble*.c)))
$(eval $(call test_plugin,unloadable,tests/integration/plugins/unloadable.c))
$(eval $(call test_plugin,example,plugins/examples/example.c))

$(BUILD)/test/java/IdleSource.class: tests/integration/plugins/IdleSource.java
	$(call quiet,JAVAC,$<) javac -proc:none -cp "$$(scripts/java-kafka/java-kafka classpath)" -d $(@D) $<
	@mkdir -p $(@D)/META-INF/services
	@echo IdleSource >$(@D)/META-INF/services/org.apache.kafka.connect.source.SourceConnector
TEST_PROGRAMS += $(BUILD)/test/java/IdleSource.class
