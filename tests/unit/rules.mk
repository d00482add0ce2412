# A folder per test program. `make unit-NAME` runs one, and T=part picks tests by name.
# unit_test takes the arguments of `program`, and adds tests/unit/NAME/*.c and the support code.

define unit_rules
$(call program_rules,unit/$(1),$(call sources,tests/unit/$(1) tests/unit/support) $(2),$(3) culvert,$(4),$(5))
.PHONY: unit-$(1)
unit-$(1): $(BUILD)/unit/$(1)
	@$$< $$(T)
UNIT_TESTS += unit-$(1)
endef
unit_test = $(eval $(call unit_rules,$(1),$(2),$(3),$(4),$(5)))

include $(sort $(wildcard tests/unit/*/rules.mk))

.PHONY: unit
unit: $(UNIT_TESTS) ## Run the unit tests; `make test` does so under sanitizers
