$(call unit_test,http,,culvert-http)
