# widecol-bench, with each peer whose header the compiler finds.
#   PEERS=prefix     looks in prefix/include and prefix/lib before the system's places
#   BENCH_PEERS=...  names the peers (rocksdb lmdb sqlite) outright; empty for none

ifneq ($(PEERS),)
ifeq ($(wildcard $(PEERS)/include),)
$(error PEERS=$(PEERS) has no include directory)
endif
# With -L, the prefix's zstd would also stand in for the library's own at link time.
bench_library = $(or $(wildcard $(abspath $(PEERS))/lib/lib$(1).so),-l$(1))
BENCH_INCLUDES := -isystem $(abspath $(PEERS))/include
BENCH_LDFLAGS := -Wl,-rpath,$(abspath $(PEERS))/lib
else
bench_library = -l$(1)
endif

bench_probe = $(CC) $(CPPFLAGS) $(BENCH_INCLUDES) -E -x c -include $(1) /dev/null
bench_finds = $(shell $(call bench_probe,$(1)) >/dev/null 2>&1 && echo $(2))

ifeq ($(origin BENCH_PEERS),undefined)
BENCH_PEERS := $(call bench_finds,rocksdb/c.h,rocksdb) $(call bench_finds,lmdb.h,lmdb) \
	$(call bench_finds,sqlite3.h,sqlite)
endif

BENCH_SOURCES := $(sort $(BENCH_PEERS:%=bench/engine_%.c) \
	$(filter-out $(patsubst %,bench/engine_%.c,rocksdb lmdb sqlite),$(wildcard bench/*.c)))
BENCH_CFLAGS := $(BENCH_INCLUDES)
BENCH_LIBS := -ljansson -pthread -lm

ifneq ($(filter rocksdb,$(BENCH_PEERS)),)
# The version is only in a C++ header, which lies beside the C one.
BENCH_ROCKSDB_VERSION := $(shell $(call bench_probe,rocksdb/c.h) | \
	sed -n 's|.*"\(.*/rocksdb\)/c\.h".*|\1/version.h|p' | sort -u | \
	xargs sed -nE 's/^.define ROCKSDB_(MAJOR|MINOR|PATCH) //p' | paste -sd. -)
BENCH_CFLAGS += -DBENCH_HAVE_ROCKSDB -DBENCH_ROCKSDB_VERSION=$(BENCH_ROCKSDB_VERSION) \
	-DBENCH_ROCKSDB_MAJOR=$(firstword $(subst ., ,$(BENCH_ROCKSDB_VERSION)))
BENCH_LIBS += $(call bench_library,rocksdb)
endif
ifneq ($(filter lmdb,$(BENCH_PEERS)),)
BENCH_CFLAGS += -DBENCH_HAVE_LMDB
BENCH_LIBS += $(call bench_library,lmdb)
endif
ifneq ($(filter sqlite,$(BENCH_PEERS)),)
BENCH_CFLAGS += -DBENCH_HAVE_SQLITE
BENCH_LIBS += $(call bench_library,sqlite3)
endif

BENCH_OBJECTS := $(BENCH_SOURCES:%.c=$(BUILD)/%.o)

# This file is replaced only when the peers change, and then everything is built again.
$(BUILD)/bench/peers: FORCE
	@mkdir -p $(@D)
	@echo '$(BENCH_CFLAGS) $(BENCH_LDFLAGS) $(BENCH_LIBS)' >$@.new
	@if cmp -s $@.new $@; then rm $@.new; else mv $@.new $@; fi

$(BUILD)/bench/%.o: bench/%.c $(BUILD)/bench/peers bench/bench.mk Makefile
	$(CC) $(ALL_CFLAGS) $(BENCH_CFLAGS) -MMD -MP -c $< -o $@

$(BUILD)/widecol-bench: $(BENCH_OBJECTS) $(BUILD)/libwidecol.a
	$(CC) $(ALL_CFLAGS) $(ALL_LDFLAGS) $(BENCH_LDFLAGS) $^ $(LIB_LIBS) $(BENCH_LIBS) -o $@

-include $(BENCH_OBJECTS:.o=.d)
