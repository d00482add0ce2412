$(call unit_test,group,$(patsubst %,worker/cluster/%.c,assignor protocol quotas) \
	$(patsubst %,worker/group/%.c,replies scram wire),,jansson libcrypto)
