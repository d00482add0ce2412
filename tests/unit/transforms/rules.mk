$(call unit_test,transforms,$(patsubst %,plugins/transforms/%.c,path step),culvert-avro)
$(BUILD)/unit/transforms: | $(LIB)/plugins/transforms.so $(LIB)/plugins/apply-schema.so
