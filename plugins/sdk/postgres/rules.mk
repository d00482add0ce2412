$(call library,culvert-postgres,$(call sources,plugins/sdk/postgres),culvert,libpq)
