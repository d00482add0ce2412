$(call plugin,transforms,$(call sources,plugins/transforms),culvert)

# By itself, so that the others do not load the registry client and libcurl.
APPLY_SCHEMA := $(call sources,plugins/transforms/apply_schema) \
	plugins/transforms/step.c
APPLY_SCHEMA_SDK := $(addprefix culvert-,registry avro protobuf json-schema)
$(call plugin,apply-schema,$(APPLY_SCHEMA),$(APPLY_SCHEMA_SDK) culvert)

# These too: the first needs libcrypto, and the second SQLite.
ROUTING := $(call sources,plugins/transforms/routing) \
	$(patsubst %,plugins/transforms/%.c,step path metadata/metadata)
$(call plugin,routing,$(ROUTING),culvert,libcrypto)
SELECT := $(call sources,plugins/transforms/select) \
	$(patsubst %,plugins/transforms/%.c,step metadata/metadata)
$(call plugin,select,$(SELECT),culvert,sqlite3)

DEBEZIUM_TRANSFORMS := $(call sources,plugins/transforms/debezium) \
	$(patsubst %,plugins/transforms/%.c,step renamer)
$(call plugin,debezium-transforms,$(DEBEZIUM_TRANSFORMS),culvert)
