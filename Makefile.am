AM_CPPFLAGS = -I$(srcdir)/src $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 $(WERROR)
LDADD = libdimkit.a $(DEPS_LIBS)

bin_PROGRAMS = dimkit
dimkit_SOURCES = src/tools/main.c
dimkit_LDADD = $(LDADD)

noinst_LIBRARIES = libdimkit.a
nodist_libdimkit_a_SOURCES = resources.c

include src/sources.am

resources.c: $(embedded) build-aux/embed Makefile
	$(AM_V_GEN)$(srcdir)/build-aux/embed $(srcdir) $(embedded) >$@.new && mv $@.new $@

CLEANFILES = resources.c
EXTRA_DIST = $(embedded) autogen.sh build-aux/embed CHANGELOG.md LICENSE README.md \
	debian/changelog debian/control debian/copyright debian/rules debian/source \
	dims docs packaging templates tests/dialects tests/thread_sanitizer.h tests/windows

dist-hook:
	find "$(distdir)" -name __pycache__ -prune -exec rm -rf {} +

if WINDOWS
# The stack is as large as on Linux, in every thread.
dimkit_LDFLAGS = -Wl,--stack,8388608
dimkit_LDADD += manifest.o
CLEANFILES += manifest.o

manifest.o: packaging/windows/dimkit.manifest
	$(AM_V_GEN)echo '1 24 "$<"' | $(WINDRES) --output-format=coff --output=$@
endif

install-exec-hook:
	cd "$(DESTDIR)$(bindir)" && for tool in $(tools); do \
		rm -f dimkit-$$tool$(EXEEXT) && $(LN_S) dimkit$(EXEEXT) dimkit-$$tool$(EXEEXT) || exit; done

# These are installed whole, so that a new page or template needs no entry here.
data_folders = dims templates/config templates/schedule
doc_DATA = CHANGELOG.md LICENSE LICENSE.holidays README.md
CLEANFILES += LICENSE.holidays

LICENSE.holidays: data/holidays.txt
	$(AM_V_GEN)sed -n '/^#/!q; s/^# \{0,1\}//p' $(srcdir)/data/holidays.txt >$@

install-data-local:
	for folder in $(data_folders); do $(MKDIR_P) "$(DESTDIR)$(pkgdatadir)/$$folder" && \
		$(INSTALL_DATA) $(srcdir)/$$folder/* "$(DESTDIR)$(pkgdatadir)/$$folder" || exit; done
	$(MKDIR_P) "$(DESTDIR)$(docdir)/docs"
	$(INSTALL_DATA) $(srcdir)/docs/*.md "$(DESTDIR)$(docdir)/docs"

uninstall-local:
	for folder in $(data_folders); do for file in $(srcdir)/$$folder/*; do \
		rm -f "$(DESTDIR)$(pkgdatadir)/$$folder/$${file##*/}"; done; done
	for file in $(srcdir)/docs/*.md; do rm -f "$(DESTDIR)$(docdir)/docs/$${file##*/}"; done

uninstall-hook:
	for tool in $(tools); do rm -f "$(DESTDIR)$(bindir)/dimkit-$$tool$(EXEEXT)"; done

include src/tools/describe/describe.am
include tests/tests.am
