$(call unit_test,json-schema,,culvert-json-schema)
