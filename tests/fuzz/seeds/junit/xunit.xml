<assemblies><assembly total="2" passed="1" failed="0" skipped="1" errors="0"><errors/><collection>
<test name="Shop.Loans.Lends(days: 2)" type="Shop.Loans" method="Lends" result="Pass"><traits><trait name="ac" value="AC-1"/></traits></test>
<test name="Holds" type="Shop.Loans" method="Holds" result="Skip"/></collection></assembly></assemblies>
