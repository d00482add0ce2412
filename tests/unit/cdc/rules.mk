$(call unit_test,cdc,$(CDC_VALUES) $(patsubst %,connectors/postgres-cdc/%.c,pgoutput position),culvert-postgres,libcrypto)
