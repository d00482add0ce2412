$(call unit_test,jdbc,$(JDBC_TEXT),culvert-postgres)
