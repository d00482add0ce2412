$(call unit_test,storage,$(patsubst %,worker/storage/%.c,config_records file_offsets locked_file \
	offset_file offset_store offset_texts),,jansson)
