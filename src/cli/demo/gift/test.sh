#!/bin/sh
# shellcheck source=/dev/null
. ./src/wrapping.sh
[ "$(wrapping 3)" = 6 ] || exit 1
mkdir -p build
echo '<testsuite><testcase classname="wrapping" name="each_item_is_charged"/></testsuite>' >build/junit.xml
