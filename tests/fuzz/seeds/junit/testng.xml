<testng-results total="2" passed="1" failed="0" skipped="0" retried="1" ignored="0"><suite><test><class name="shop.Loans">
<test-method name="setUp" is-config="true" status="PASS"/><test-method name="lends" status="SKIP" retried="true"/>
<test-method name="lends" status="PASS"><params><param><value>2</value></param></params></test-method></class></test></suite></testng-results>
