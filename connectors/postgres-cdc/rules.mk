CDC_VALUES := $(call sources,connectors/postgres-cdc/values)
$(call plugin,postgres-cdc,$(call sources,connectors/postgres-cdc) $(CDC_VALUES),culvert-postgres \
	culvert,libpq libcrypto)
