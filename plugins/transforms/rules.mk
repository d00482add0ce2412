$(call plugin,transforms,$(call sources,plugins/transforms),culvert)

# By itself, so that the others do not load the registry client and libcurl.
APPLY_SCHEMA := $(call sources,plugins/transforms/apply_schema) \
	$(patsubst %,plugins/transforms/%.c,step convert)
$(call plugin,apply-schema,$(APPLY_SCHEMA),culvert-registry culvert-avro culvert)
