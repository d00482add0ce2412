# The installed tree is laid out once, under build/. Every package is a copy of it, and it finds
# its parts from where the program lies, so it can be moved.
#
#   PACKAGES=folder    where the tarball and the .deb go
#   COMPRESSION=1..9   how hard they are compressed

PREFIX ?= /usr/local
PACKAGES := $(BUILD)/package
COMPRESSION := 9
VERSION := $(shell sed -n 's/^.define CV_VERSION "\(.*\)"/\1/p' plugins/include/culvert/base.h)
PUBLIC_HEADERS := $(wildcard plugins/include/culvert/*.h)
TREE := $(BUILD)/package/culvert-$(VERSION)

.PHONY: install tarball deb api-reference

$(TREE).stamp: $(PROGRAMS) $(PLUGINS) $(BUILD)/api.md LICENSE README.md CHANGELOG.md \
		$(shell find scripts/packaging config docs -type f)
	$(call quiet,TREE,$(TREE)) scripts/packaging/lay-out $(BUILD) $(TREE) $(VERSION) $(PLUGINS)
	@touch $@

# Files are replaced and not overwritten, which would crash a worker that is running.
install: $(TREE).stamp ## Install under PREFIX, by default /usr/local; DESTDIR goes before it
	umask 022 && mkdir -p "$(DESTDIR)$(PREFIX)" && \
		cp -dR --remove-destination $(TREE)/. "$(DESTDIR)$(PREFIX)"

tarball: $(TREE).stamp ## Make build/package/culvert-*.tar.gz, which runs wherever it is unpacked
	tar -cf "$(PACKAGES)/$(notdir $(TREE))-linux-$(shell uname -m).tar.gz" -I 'gzip -$(COMPRESSION)' \
		--sort=name --owner=root:0 --group=root:0 -C $(dir $(TREE)) $(notdir $(TREE))

deb: $(TREE).stamp ## Make build/package/culvert_*.deb, with a systemd service
	scripts/packaging/debian/build $(TREE) $(VERSION) $(COMPRESSION) "$(PACKAGES)"

api-reference: $(BUILD)/api.md ## Write build/api.md from the plugin headers
$(BUILD)/api.md: scripts/reference/api.py $(PUBLIC_HEADERS)
	@mkdir -p $(@D) && python3 $^ >$@

# With this link, the build folder serves a plugin's Makefile as an installation does.
all: $(BUILD)/include/culvert
$(BUILD)/include/culvert:
	@mkdir -p $(@D) && ln -sfnr plugins/include/culvert $@
