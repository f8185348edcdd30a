#!/bin/sh
# shellcheck source=/dev/null
. ./src/shipping.sh
status=0

# expect NAME TOTAL FEE
expect() {
    if [ "$(shipping "$2")" = "$3" ]; then
        echo "<testcase classname=\"shipping\" name=\"$1\"/>"
    else
        echo "<testcase classname=\"shipping\" name=\"$1\"><failure/></testcase>"
        status=1
    fi
}

mkdir -p build
{
    echo '<testsuite name="shop">'
    expect large_order_is_free 50 0
    expect small_order_pays 49 5
    echo '</testsuite>'
} >build/junit.xml
exit "$status"
