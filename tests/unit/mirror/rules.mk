$(call unit_test,mirror,$(patsubst %,connectors/mirror/%.c,history ledger names wire))
