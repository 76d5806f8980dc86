# The rules behind the Makefile that ./configure writes. They do without libtool, which would link the shared
# C++ library whatever the flags say.
include $(top_srcdir)/packaging/settings.mk

INSTALL_ROOT ?= $(DESTDIR)

# The folders that do not see PHP's headers have to know too.
DEFINITIONS += $(shell grep -q '^.define ZTS 1' $(phpincludedir)/main/php_config.h && echo -DTJ_THREADED)

# Below build/, so that `phpize --clean` removes them.
object_folder := build/phpize
sources := $(sort $(shell cd $(top_srcdir) && find $(SOURCE_FOLDERS) -name '*.cpp'))
objects := $(sources:%.cpp=$(object_folder)/%.o)

# Only these folders may see PHP's headers.
$(object_folder)/ext/%.o $(object_folder)/vm/%.o: engine_flags = $(patsubst -I%,-isystem %,$(INCLUDES)) \
	-idirafter$(prefix)/include \
	-DTRACEJIT_VERSION='"$(shell cat $(top_srcdir)/version.txt)"'
$(object_folder)/ext/%.o $(object_folder)/vm/%.o: last_flags = $(ENGINE_FLAGS)

# Depending on the Makefile rebuilds everything after ./configure, which may have chosen another PHP.
$(object_folder)/%.o: $(top_srcdir)/%.cpp Makefile $(top_srcdir)/packaging/settings.mk $(top_srcdir)/version.txt
	@mkdir -p $(@D)
	$(CXX) $(DEFINITIONS) -I$(top_srcdir) $(engine_flags) $(CPPFLAGS) $(RELEASE_FLAGS) -fPIC $(VISIBILITY_FLAGS) \
		$(SECTION_FLAGS) -std=gnu++20 $(CXXFLAGS) $(last_flags) -MMD -MP -c $< -o $@

modules/tracejit.so: $(objects) $(top_srcdir)/$(EXPORTS_FILE)
	@mkdir -p $(@D)
	$(CXX) -shared $(CXXFLAGS) $(LDFLAGS) $(MODULE_LINK_FLAGS) $(STATIC_RUNTIME_FLAGS) $(ENGINE_FLAGS) \
		-Wl,--version-script=$(top_srcdir)/$(EXPORTS_FILE) $(objects) -lasmjit -ldl -o $@

install: install-command
install-command: install-modules
	@echo "Installing the tracejit command:  $(INSTALL_ROOT)$(prefix)/bin/"
	@DESTDIR='$(INSTALL_ROOT)' sh $(top_srcdir)/packaging/install-command \
		'$(prefix)' '$(PHP_EXECUTABLE)' '$(EXTENSION_DIR)/tracejit.so'

test: all
	$(PHP_EXECUTABLE) -n $(top_srcdir)/tests/runner/main.php --module modules/tracejit.so $(TESTS)

clean:
	rm -rf $(object_folder) modules/tracejit.so

.PHONY: install-command
-include $(objects:.o=.d)
