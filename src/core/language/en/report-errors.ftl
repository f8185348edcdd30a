### Why a file is not a test report.

dtd = the report has a DTD, which is not allowed; remove the <!DOCTYPE> declaration
truncated = the report is cut off: it ends before its elements are closed
unknown-encoding = the report declares the unknown encoding { $label }; write it as UTF-8
empty = this is not a test report: it has no XML element
unknown-format = this is not a test report that can be read: it starts with <{ $root }>; have the runner write JUnit XML, TRX, or the XML of NUnit, xUnit.net or TestNG
other-format = a report that starts with <{ $root }> cannot be read; get JUnit XML with `{ $setting }`
stray-text = this is not a test report that can be read: there is text outside the XML; have the runner write JUnit XML, TRX, or the XML of NUnit, xUnit.net or TestNG
second-document = a second XML document starts here; give each report a file of its own
malformed = the XML is not well-formed: { $diagnostic }
maybe-cut-off = the XML is not well-formed: it may be cut off: { $diagnostic }
late-declaration = the XML is not well-formed: its declaration must come first
bracket-in-declaration = the XML is not well-formed: the XML declaration holds a '>'
attribute-repeated = the XML is not well-formed: the attribute { $name } is given twice
too-large = the report is larger than the limit of { $mebibytes } MiB
too-deep = elements are nested deeper than the limit of { $limit }
too-many-cases = the report has more than the limit of { $limit } test cases
undecodable = { $said }, at or soon after this line; write the report as UTF-8, or declare its encoding
unreadable = reading failed: { $diagnostic }
