$(call unit_test,rest,$(patsubst %,worker/rest/%.c,body browsers exchange header_rules listener url) \
	$(patsubst %,worker/base/%.c,config_json secrets user_json),,jansson)
