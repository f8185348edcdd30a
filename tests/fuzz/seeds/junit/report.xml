<?xml version="1.0" encoding="UTF-8"?>
<testsuites id="">
  <testsuite name="a.spec.ts" hostname="firefox" failures="1">
    <testcase classname="tests.test_a" name="test_ac_1[2]" file="tests/test_a.py"/>
    <testcase name="loans &gt; opens"><failure><![CDATA[no]]></failure></testcase>
    <testcase name="TestA/b"><skipped/><properties><property name="criterion" value="AC-1"/></properties></testcase>
    <testcase name="a::b"><flakyFailure/></testcase>
    <!-- c -->
  </testsuite>
</testsuites>
