$(call unit_test,simple)
$(BUILD)/unit/simple: | $(LIB)/plugins/simple.so
