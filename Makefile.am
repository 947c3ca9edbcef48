AM_CPPFLAGS = -I$(srcdir)/src $(DEPS_CFLAGS)
AM_CFLAGS = -std=c11 -Wall -Wextra -Wshadow -Wstrict-prototypes -Wformat=2 $(WERROR)
LDADD = libdimkit.a $(DEPS_LIBS) -lm

bin_PROGRAMS = dimkit
dimkit_SOURCES = src/tools/main.c

noinst_LIBRARIES = libdimkit.a
libdimkit_a_SOURCES =
nodist_libdimkit_a_SOURCES = resources.c

embedded = \
	templates/starter/config.xml \
	templates/starter/data/categories.csv \
	templates/starter/data/customers.csv \
	templates/starter/data/customers_day2.csv \
	templates/starter/data/products.csv \
	templates/starter/data/sales.csv \
	templates/starter/dimkit.yml \
	templates/starter/year_to_date.sql

resources.c: $(embedded) build-aux/embed Makefile
	$(AM_V_GEN)$(srcdir)/build-aux/embed $(srcdir) $(embedded) >$@.new && mv $@.new $@

CLEANFILES = resources.c
EXTRA_DIST = $(embedded) autogen.sh build-aux/embed

# Each tool is the one program under its own name.
tools = init run check date periods load scd delta lookup sql runs state

install-exec-hook:
	cd "$(DESTDIR)$(bindir)" && for tool in $(tools); do \
		rm -f dimkit-$$tool$(EXEEXT) && $(LN_S) dimkit$(EXEEXT) dimkit-$$tool$(EXEEXT) || exit; done

uninstall-hook:
	for tool in $(tools); do rm -f "$(DESTDIR)$(bindir)/dimkit-$$tool$(EXEEXT)"; done

include src/sources.am
include src/db/sources.am
include tests/tests.am
