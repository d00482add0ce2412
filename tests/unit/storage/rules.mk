$(call unit_test,storage,$(patsubst %,worker/storage/%.c,locked_file offset_file offset_store),,jansson)
