# make              the libraries and widecol-bench, in build/
# make lib          the libraries alone; needs only zstd and xxhash
# make setup        install missing packages; setup-dev adds the linters and the benchmark's peers
# make demo         a short tour
# make test         all tests; FLIGHTS=flights.csv.gz adds the check on real data
# make test-suites  the Check suites alone; CK_RUN_SUITE=name picks one
# make test-asan    suites and examples under ASan and UBSan; test-tsan under TSan
# make soak         the random model test, RUNS times from SEED on
# make lint format install uninstall clean

BUILD ?= build
CFLAGS ?= -O2 -g
OBJCOPY ?= objcopy
PKG_CONFIG ?= pkg-config
CLANG_FORMAT ?= clang-format
CLANG_TIDY ?= clang-tidy

PREFIX ?= /usr/local
BINDIR ?= $(PREFIX)/bin
INCLUDEDIR ?= $(PREFIX)/include
LIBDIR ?= $(PREFIX)/lib
MANDIR ?= $(PREFIX)/share/man

SEED ?= 1
RUNS ?= 1000

PACKAGES := gcc g++ libc6-dev binutils pkg-config libzstd-dev libxxhash-dev libjansson-dev \
	libcsv-dev check
DEV_PACKAGES := clang clang-format clang-tidy libclang-rt-dev shellcheck mandoc \
	librocksdb-dev liblmdb-dev libsqlite3-dev

MAKEFLAGS += --no-print-directory
.DELETE_ON_ERROR:
.SUFFIXES:

# These goals change what the others find, so `make -j setup test` gives each goal a make of its own.
ifneq ($(and $(filter setup setup-dev clean,$(MAKECMDGOALS)),$(word 2,$(MAKECMDGOALS))),)

.PHONY: $(MAKECMDGOALS) goals-in-turn
$(sort $(MAKECMDGOALS)): goals-in-turn
	@:
goals-in-turn:
	@for goal in $(MAKECMDGOALS); do $(MAKE) $$goal || exit; done

else

VERSION := $(shell sed -n 's/^.define WIDECOL_VERSION "\(.*\)"/\1/p' include/widecol.h)
SONAME := libwidecol.so.$(firstword $(subst ., ,$(VERSION)))
SHARED_FILE := libwidecol.so.$(VERSION)

WARNINGS := -Wall -Wextra -Wshadow -Wstrict-prototypes -Wmissing-prototypes
SANITIZE_FLAGS = $(if $(SANITIZE),-fsanitize=$(SANITIZE) -fno-sanitize-recover=all \
	-fno-omit-frame-pointer)
ALL_CFLAGS = -std=c11 -D_GNU_SOURCE -pthread $(WARNINGS) -Iinclude $(SANITIZE_FLAGS) $(CPPFLAGS) \
	$(CFLAGS)
ALL_LDFLAGS = -Wl,--as-needed $(SANITIZE_FLAGS) $(LDFLAGS)
LIB_CFLAGS = -Ilib -fPIC -fvisibility=hidden
LIB_LIBS = -lzstd -lxxhash -pthread -lm
TEST_CFLAGS = -Itest -Ilib -I$(BUILD)/test $(shell $(PKG_CONFIG) --cflags check)
TEST_LIBS = $(shell $(PKG_CONFIG) --libs check)

JOBS = $(shell getconf _NPROCESSORS_ONLN)
PARALLEL = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(JOBS))

.PHONY: all lib clean FORCE
all: lib $(BUILD)/widecol-bench
lib: $(BUILD)/libwidecol.a $(BUILD)/libwidecol.so

clean:
	rm -rf $(BUILD)

# ---- Library ----

LIB_SOURCES := $(sort $(wildcard lib/*/*.c))
RELEASE_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/release/%.o)
ASSERT_OBJECTS := $(LIB_SOURCES:%.c=$(BUILD)/assert/%.o)
LIB_OBJECTS := $(if $(SANITIZE),$(ASSERT_OBJECTS),$(RELEASE_OBJECTS))

# The library calls this one file only on a processor that has AVX2.
%/checksum_wide.o: LIB_CFLAGS += $(if $(filter x86_64-%,$(shell $(CC) -dumpmachine)),-mavx2)

$(BUILD)/release/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LIB_CFLAGS) -DNDEBUG $(ALL_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/assert/%.o: %.c Makefile
	@mkdir -p $(@D)
	$(CC) $(LIB_CFLAGS) $(ALL_CFLAGS) -UNDEBUG -MMD -MP -c $< -o $@

# Hidden names still clash with a program's own when they come from an archive, unless they are local.
$(BUILD)/libwidecol.a: $(LIB_OBJECTS)
	$(LD) -r $^ -o $(BUILD)/libwidecol.o
	$(OBJCOPY) --localize-hidden $(BUILD)/libwidecol.o
	rm -f $@
	$(AR) rcs $@ $(BUILD)/libwidecol.o

$(BUILD)/libwidecol.so: $(LIB_OBJECTS)
	$(CC) -shared -Wl,-soname,$(SONAME) -Wl,-z,defs $(CFLAGS) $(ALL_LDFLAGS) $^ $(LIB_LIBS) -o $@
	ln -sf libwidecol.so $(BUILD)/$(SONAME)

# ---- Examples ----

EXAMPLE_SOURCES := $(wildcard examples/*.c)
EXAMPLES := $(EXAMPLE_SOURCES:%.c=$(BUILD)/%)

.PHONY: examples demo
examples: $(EXAMPLES)

demo: $(BUILD)/examples/demo
	@$<

$(BUILD)/examples/flights: EXAMPLE_LIBS = -lcsv
$(BUILD)/examples/%: examples/%.c include/widecol.h $(BUILD)/libwidecol.a
	@mkdir -p $(@D)
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $< $(BUILD)/libwidecol.a $(EXAMPLE_LIBS) $(LIB_LIBS) -o $@

# ---- Tests ----

TEST_SOURCES := test/main.c $(sort $(wildcard test/*/*.c))
TEST_OBJECTS := $(TEST_SOURCES:%.c=$(BUILD)/%.o)
TEST_PROGRAM := $(BUILD)/test/widecol-test
SUITES := $(patsubst %_test.c,%_suite,$(notdir $(filter %_test.c,$(TEST_SOURCES))))

# Each test/*/NAME_test.c defines NAME_suite(). The header is replaced only when the list changes.
$(BUILD)/test/suites.h: FORCE
	@mkdir -p $(@D)
	@{ echo '#pragma once'; echo '#include <check.h>'; \
	   for suite in $(SUITES); do echo "Suite *$$suite(void);"; done; \
	   echo '#define ALL_SUITES $(SUITES:%=%,)'; } >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/test/%.o: test/%.c Makefile | $(BUILD)/test/suites.h
	@mkdir -p $(@D)
	$(CC) $(TEST_CFLAGS) $(ALL_CFLAGS) -UNDEBUG -MMD -MP -c $< -o $@

$(TEST_PROGRAM): $(TEST_OBJECTS) $(ASSERT_OBJECTS)
	$(CC) $(CFLAGS) $(ALL_LDFLAGS) $^ $(TEST_LIBS) $(LIB_LIBS) -o $@

.PHONY: programs test test-suites test-examples test-asan test-tsan soak
programs: all $(EXAMPLES) $(TEST_PROGRAM)

test:
	@$(MAKE) $(PARALLEL) programs
	$(TEST_PROGRAM)
	sh test/examples.sh $(BUILD)/examples $(FLIGHTS)
	bench/smoke.sh $(BUILD)/widecol-bench
	CC='$(CC)' CXX='$(CXX)' sh test/interface.sh $(BUILD)
	CC='$(CC)' PKG_CONFIG='$(PKG_CONFIG)' sh test/install.sh $(BUILD)

test-suites: $(TEST_PROGRAM)
	$(RUN) $(TEST_PROGRAM)

test-examples: $(EXAMPLES)
	$(RUN) sh test/examples.sh $(BUILD)/examples $(FLIGHTS)

# Older sanitizer runtimes fail to start on kernels that randomize addresses with 32 bits.
FIXED_ADDRESSES = $(shell setarch -R true 2>/dev/null && echo setarch -R)

test-asan: SANITIZERS = address,undefined
test-tsan: SANITIZERS = thread
test-asan test-tsan: export UBSAN_OPTIONS ?= print_stacktrace=1
test-asan test-tsan: export TSAN_OPTIONS ?= halt_on_error=1 second_deadlock_stack=1
test-asan test-tsan: test-%:
	@$(MAKE) $(PARALLEL) BUILD=$(BUILD)/$* SANITIZE=$(SANITIZERS) CFLAGS='$(CFLAGS) -O1' \
		RUN='$(FIXED_ADDRESSES)' test-suites test-examples

soak: $(TEST_PROGRAM)
	WIDECOL_SEED=$(SEED) WIDECOL_RUNS=$(RUNS) CK_RUN_SUITE=model CK_TIMEOUT_MULTIPLIER=0 $<

# ---- Lint ----

C_FILES = $(wildcard include/*.h lib/*/*.[ch] test/*.[ch] test/*/*.[ch] examples/*.[ch] \
	bench/*.[ch] bench/*/*.[ch])
SCRIPTS = $(wildcard .ci/run test/*.sh bench/*.sh)
MAN_PAGES := $(wildcard man/*.[137])
TIDY_SOURCES = $(LIB_SOURCES) $(TEST_SOURCES) $(EXAMPLE_SOURCES) $(BENCH_SOURCES)
LINTS := lint-format lint-layers lint-shell lint-man lint-warnings lint-tidy

.PHONY: lint $(LINTS) format
lint: $(LINTS)

lint-format:
	@$(CLANG_FORMAT) --dry-run -Werror $(C_FILES)

lint-layers:
	sh test/layers.sh

lint-shell:
	shellcheck -x $(SCRIPTS)

# The style level would also look for our cross-references among the installed pages.
lint-man:
	mandoc -Tlint -Wwarning $(MAN_PAGES)

# Some of gcc's warnings come from its optimizer; none of clang's do.
lint-warnings:
	$(MAKE) -s $(PARALLEL) BUILD=$(BUILD)/lint-gcc CC=gcc CFLAGS='-O2 -Werror' programs
	$(MAKE) -s $(PARALLEL) BUILD=$(BUILD)/lint-clang CC=clang CFLAGS='-O0 -Werror' programs

# Without carets, clang does not print its count of the warnings it hid in system headers.
lint-tidy: $(BUILD)/test/suites.h
	@printf '%s\n' $(TIDY_SOURCES) | xargs -P $(JOBS) -I {} $(CLANG_TIDY) --quiet {} -- \
		-fno-caret-diagnostics $(TEST_CFLAGS) $(ALL_CFLAGS) $(BENCH_CFLAGS)

format:
	@$(CLANG_FORMAT) -i $(C_FILES)

# ---- Installing ----

# Prints the names that a manual page covers, apart from its own.
man_links = sed -n '/^\.Sh NAME/,/^\.Nd/s/^\.Nm \([a-z0-9_]*\).*/\1.3/p' $(1) | grep -Fvx $(2)

.PHONY: install uninstall setup setup-dev
install: all
	install -d '$(DESTDIR)$(BINDIR)' '$(DESTDIR)$(INCLUDEDIR)' '$(DESTDIR)$(LIBDIR)/pkgconfig' \
		$(foreach section,1 3 7,'$(DESTDIR)$(MANDIR)/man$(section)')
	install -m 755 $(BUILD)/widecol-bench '$(DESTDIR)$(BINDIR)'
	install -m 644 include/widecol.h '$(DESTDIR)$(INCLUDEDIR)'
	install -m 644 $(BUILD)/libwidecol.a '$(DESTDIR)$(LIBDIR)'
	install -m 755 $(BUILD)/libwidecol.so '$(DESTDIR)$(LIBDIR)/$(SHARED_FILE)'
	ln -sf $(SHARED_FILE) '$(DESTDIR)$(LIBDIR)/$(SONAME)'
	ln -sf $(SONAME) '$(DESTDIR)$(LIBDIR)/libwidecol.so'
	printf '%s\n' 'prefix=$(PREFIX)' 'includedir=$(INCLUDEDIR:$(PREFIX)/%=$${prefix}/%)' \
		'libdir=$(LIBDIR:$(PREFIX)/%=$${prefix}/%)' '' 'Name: widecol' \
		"Description: Cassandra's data model as an embeddable library" 'Version: $(VERSION)' \
		'Cflags: -I$${includedir}' 'Libs: -L$${libdir} -lwidecol' 'Libs.private: $(LIB_LIBS)' \
		>'$(DESTDIR)$(LIBDIR)/pkgconfig/widecol.pc'
	chmod 644 '$(DESTDIR)$(LIBDIR)/pkgconfig/widecol.pc'
	@for page in $(notdir $(MAN_PAGES)); do \
		dir='$(DESTDIR)$(MANDIR)'/man$${page##*.}; \
		install -m 644 man/$$page "$$dir" || exit; \
	done
	@for page in $(notdir $(filter %.3,$(MAN_PAGES))); do \
		for link in $$($(call man_links,man/$$page,$$page)); do \
			ln -sf $$page '$(DESTDIR)$(MANDIR)'/man3/$$link || exit; \
		done; \
	done

uninstall:
	rm -f '$(DESTDIR)$(BINDIR)/widecol-bench' '$(DESTDIR)$(INCLUDEDIR)/widecol.h' \
		$(foreach file,libwidecol.a libwidecol.so $(SONAME) $(SHARED_FILE) pkgconfig/widecol.pc, \
		'$(DESTDIR)$(LIBDIR)/$(file)')
	@for page in $(notdir $(MAN_PAGES)); do \
		for file in $$page $$($(call man_links,man/$$page,$$page)); do \
			rm -f '$(DESTDIR)$(MANDIR)'/man$${file##*.}/$$file || exit; \
		done; \
	done

setup-dev: PACKAGES += $(DEV_PACKAGES)
setup setup-dev:
	@if ! command -v apt-get >/dev/null || ! command -v dpkg-query >/dev/null; then \
		echo "Install your system's equivalents of these Debian packages: $(PACKAGES)"; exit; \
	fi; \
	missing=; \
	for package in $(PACKAGES); do \
		dpkg-query -W -f '$${db:Status-Status}\n' $$package 2>/dev/null | grep -qx installed || \
			missing="$$missing $$package"; \
	done; \
	[ -n "$$missing" ] || exit 0; \
	echo "Installing$$missing"; \
	sudo=; [ "$$(id -u)" = 0 ] || sudo=sudo; \
	$$sudo apt-get update -qq; \
	$$sudo env DEBIAN_FRONTEND=noninteractive apt-get install -y -qq --no-install-recommends $$missing

-include $(RELEASE_OBJECTS:.o=.d) $(ASSERT_OBJECTS:.o=.d) $(TEST_OBJECTS:.o=.d)
include bench/bench.mk

endif
