$(call program,test/probe,$(call sources,tests/integration/oracle),culvert,jansson)
TEST_PARTS += $(BUILD)/test/probe

.PHONY: probe
probe: $(BUILD)/test/probe
