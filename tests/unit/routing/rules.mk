$(call unit_test,routing,tests/unit/transforms/support.c)
$(BUILD)/unit/routing: | $(LIB)/plugins/routing.so $(LIB)/plugins/select.so
