<test-run total="2" passed="1" failed="0" skipped="1" result="Passed"><test-suite type="TestFixture" fullname="Shop.Loans">
<test-case name="Lends" classname="Shop.Loans" result="Passed"><properties><property name="criterion" value="AC-1"/></properties></test-case>
<test-case name="Holds" result="Skipped" label="Ignored"/></test-suite></test-run>
