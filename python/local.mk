# pip asks for its two programs through python/hatch_build.py, and gives PYTHON_CPPFLAGS. Each has
# the whole library inside, so they work wherever they are put.
EXTRA_LTLIBRARIES = python/_native.la
python__native_la_CPPFLAGS = $(PUBLIC_CPPFLAGS) $(PYTHON_CPPFLAGS) -DPy_LIMITED_API=0x030b0000
python__native_la_LDFLAGS = $(AM_LDFLAGS) -module -shared -avoid-version -shrext .abi3.so \
	-rpath /nowhere -Wl,-Bsymbolic
python__native_la_LIBADD = libinternal.la
python__native_la_SOURCES = \
	python/native/dlpack.c python/native/dlpack.h \
	python/native/gpu.c python/native/gpu.h \
	python/native/lease.c python/native/lease.h \
	python/native/module.c

python/command: $(pinfeed_OBJECTS) libinternal.la
	$(AM_V_CCLD)$(MKDIR_P) $(@D) && $(LINK) $(pinfeed_OBJECTS) libinternal.la $(LIBS)

CLEANFILES += python/_native.la python/command

EXTRA_DIST += \
	pyproject.toml python/absent_codec.c python/build-wheel $(srcdir)/python/*.py \
	$(srcdir)/python/pinfeed/*.py python/pinfeed/_native.pyi python/pinfeed/py.typed \
	$(srcdir)/tests/python/*.py $(srcdir)/tests/python/stand_ins/*.py \
	tests/python/requirements.txt tests/python/run \
	tests/python/environment.sh tests/python/environment.yml tests/slurm
