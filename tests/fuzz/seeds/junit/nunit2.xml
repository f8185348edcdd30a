<test-results total="1" failures="0" not-run="1"><test-suite name="Loans"><results>
<test-case name="Shop.Loans.Lends" executed="True" result="Success" success="True"/>
<test-case name="Shop.Loans.Holds" executed="False" result="Ignored"/></results></test-suite></test-results>
