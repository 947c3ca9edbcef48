#!/bin/sh
# Makes the configure script, in a checkout.
set -eu
autoreconf --install "$(dirname "$0")"
