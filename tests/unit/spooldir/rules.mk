$(call unit_test,spooldir,,,zlib)
$(BUILD)/unit/spooldir: | $(LIB)/plugins/spooldir.so
