$(call unit_test,delimited)
