AC_INIT([dimkit], [0.3.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_SRCDIR([src/tools/main.c])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects serial-tests tar-ustar -Wall -Wno-portability])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AC_SYS_LARGEFILE
AC_PROG_LN_S
AM_PROG_AR
AC_PROG_RANLIB
AC_PATH_PROG([PYTHON], [python3], [python3])

AC_CHECK_DECL([_WIN32],
  [windows=yes
    AC_CHECK_TOOL([WINDRES], [windres])
    LIBS="$LIBS -lodbc32 -lodbccp32 -lws2_32"],
  [odbc_modules='odbc odbcinst'])
AM_CONDITIONAL([WINDOWS], [test "$windows" = yes])

PKG_CHECK_MODULES([DEPS],
  [glib-2.0 >= 2.74 sqlite3 >= 3.37 libpq >= 14 $odbc_modules icu-uc icu-i18n yaml-0.1 libxml-2.0
   libxxhash >= 0.8 yajl >= 2.1 libarchive >= 3.4 zlib])

# DK_OPTIONAL(NAME, MODULE, PURPOSE): needed unless --without-NAME, so that no build lacks it by chance.
AC_DEFUN([DK_OPTIONAL], [
  AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $3])])
  AS_IF([test "$with_$1" != no], [
    PKG_CHECK_MODULES(m4_toupper([$1]), [$2], [],
      [AC_MSG_ERROR([$2 is missing; see scripts/install-deps, or configure --without-$1])])
    DEPS_CFLAGS="$DEPS_CFLAGS $m4_toupper([$1])_CFLAGS"
    DEPS_LIBS="$DEPS_LIBS $m4_toupper([$1])_LIBS"
    AC_DEFINE(m4_toupper([HAVE_$1]), [1], [Built with $3])])])
DK_OPTIONAL([curl], [libcurl], [HTTP sources and Trino])
DK_OPTIONAL([ldap], [ldap], [LDAP sources])
DK_OPTIONAL([xlsxwriter], [xlsxwriter], [Excel output])

AC_SEARCH_LIBS([csv_parse], [csv], [], [AC_MSG_ERROR([libcsv is missing; see scripts/install-deps])])
AC_SEARCH_LIBS([nextafter], [m])
# Warnings are for dimkit's own code.
DEPS_CFLAGS=`echo " $DEPS_CFLAGS" | sed 's/ -I/ -isystem /g'`

PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])

# The man pages, completions and schema come from running the program.
AM_CONDITIONAL([RUNS_HERE], [test "$cross_compiling" != yes])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
