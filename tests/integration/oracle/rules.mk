$(call program,test/probe,$(call sources,tests/integration/oracle),culvert,jansson)
TEST_PROGRAMS += $(BUILD)/test/probe
