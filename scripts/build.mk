# Compiler settings, and the functions that rules.mk files call.
#
#   SAN=address,undefined or SAN=thread   build with sanitizers, in a folder of their own
#   WERROR=1                              warnings are errors

comma := ,
BUILD ?= build$(if $(SAN),/$(subst $(comma),-,$(SAN)))
LIB := $(BUILD)/lib/culvert

# scripts/setup puts libraries here when the system's are missing or too old.
DEPS := $(realpath .deps/c)
ifneq ($(DEPS),)
PKG_CONFIG := PKG_CONFIG_PATH=$(DEPS)/lib/pkgconfig pkg-config
CPPFLAGS += -isystem $(DEPS)/include
DEPS_RPATH := -Wl,-rpath,$(DEPS)/lib
else
PKG_CONFIG := pkg-config
endif
pkg_libs = $(if $(strip $(1)),$$($(PKG_CONFIG) --libs $(1)))

OPTIMIZE ?= $(if $(SAN),-O1 -fno-omit-frame-pointer,-O2 -D_FORTIFY_SOURCE=2)
COMMON_FLAGS := -g $(OPTIMIZE) -fPIC -fno-plt -fno-semantic-interposition -fvisibility=hidden \
	-fstack-protector-strong -pthread -Wall -Wextra -Wshadow -Wvla -Wformat=2 \
	-Wno-unused-parameter $(if $(WERROR),-Werror) \
	$(if $(SAN),-fsanitize=$(SAN) -fno-sanitize-recover=all)
override CPPFLAGS += -D_GNU_SOURCE -Iplugins/include -iquote .
override CFLAGS += -std=c11 $(COMMON_FLAGS) -Wstrict-prototypes -Wmissing-prototypes
override CXXFLAGS += -std=c++17 $(COMMON_FLAGS)
# Without new dtags a run path also serves the libraries below, so that a process maps one of each.
override LDFLAGS += -pthread -L$(LIB) -Wl,--as-needed -Wl,--disable-new-dtags -Wl,-z,relro,-z,now \
	-Wl,-rpath-link,$(LIB) $(if $(SAN),-fsanitize=$(SAN),-Wl$(comma)-z$(comma)defs) $(DEPS_RPATH)

quiet = $(if $(V),,@printf '  %-4s %s\n' $(1) $(2);)

$(BUILD)/obj/%.o: %.c
	@mkdir -p $(@D)
	$(call quiet,CC,$<) $(CC) $(CPPFLAGS) $(CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/obj/%.o: %.cpp
	@mkdir -p $(@D)
	$(call quiet,CXX,$<) $(CXX) $(CPPFLAGS) $(CXXFLAGS) -MMD -MP -c $< -o $@

objects = $(patsubst %,$(BUILD)/obj/%.o,$(basename $(1)))
sources = $(sort $(wildcard $(addsuffix /*.c,$(1)) $(addsuffix /*.cpp,$(1))))
sdk_files = $(patsubst %,$(LIB)/lib%.so,$(1))

# Each function takes: NAME, sources, SDK libraries, pkg-config packages, further linker flags.
define link_rule
$(1): $(call objects,$(2)) $(call sdk_files,$(3))
	@mkdir -p $$(@D)
	$$(call quiet,LD,$$@) $$(CC) $$(filter %.o,$$^) -o $$@ $$(LDFLAGS) $(addprefix -l,$(3)) \
		$$(call pkg_libs,$(4)) $(5) $$(LINK_AS) -lm
endef

# A library of the SDK: lib/culvert/libNAME.so.1.
define library_rules
$(call link_rule,$(LIB)/lib$(1).so.1,$(2),$(3),$(4),$(5))
$(LIB)/lib$(1).so.1: private LINK_AS = -shared -Wl,-soname,lib$(1).so.1 -Wl,-rpath,'$$$$ORIGIN' \
	-Wl,-Bsymbolic-functions -Wl,--version-script,plugins/sdk/exports.map
$(LIB)/lib$(1).so: $(LIB)/lib$(1).so.1
	@ln -sf $$(<F) $$@
endef
library = $(eval $(call library_rules,$(1),$(2),$(3),$(4),$(5)))

# A bundled plugin: lib/culvert/plugins/NAME.so.
define plugin_rules
$(call link_rule,$(LIB)/plugins/$(1).so,$(2),$(3),$(4),$(5))
$(LIB)/plugins/$(1).so: private LINK_AS = -shared -Wl,-rpath,'$$$$ORIGIN/..'
PLUGINS += $(LIB)/plugins/$(1).so
endef
plugin = $(eval $(call plugin_rules,$(1),$(2),$(3),$(4),$(5)))

# A program, where NAME is its path under the build folder, one folder deep: bin/culvert.
define program_rules
$(call link_rule,$(BUILD)/$(1),$(2),$(3),$(4),$(5))
$(BUILD)/$(1): private LINK_AS = -pie -Wl,-rpath,'$$$$ORIGIN/../lib/culvert'
endef
program = $(eval $(call program_rules,$(1),$(2),$(3),$(4),$(5)))
