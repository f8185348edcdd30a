### Por qué un archivo no es un informe de pruebas.

dtd = el informe tiene una DTD, que no se admite; quite la declaración <!DOCTYPE>
truncated = el informe está cortado: termina antes de cerrar sus elementos
unknown-encoding = el informe declara la codificación desconocida { $label }; escríbalo en UTF-8
empty = esto no es un informe de pruebas: no tiene ningún elemento XML
unknown-format = esto no es un informe de pruebas legible: empieza por <{ $root }>; haga que el ejecutor escriba JUnit XML, TRX o el XML de NUnit, xUnit.net o TestNG
other-format = no se puede leer un informe que empieza por <{ $root }>; obtenga JUnit XML con `{ $setting }`
stray-text = esto no es un informe de pruebas legible: hay texto fuera del XML; haga que el ejecutor escriba JUnit XML, TRX o el XML de NUnit, xUnit.net o TestNG
second-document = aquí empieza un segundo documento XML; ponga cada informe en su propio archivo
malformed = el XML no está bien formado: { $diagnostic }
maybe-cut-off = el XML no está bien formado, y puede estar cortado: { $diagnostic }
late-declaration = el XML no está bien formado: su declaración debe ir al principio
bracket-in-declaration = el XML no está bien formado: su declaración contiene un '>'
attribute-repeated = el XML no está bien formado: el atributo { $name } aparece dos veces
too-large = el informe supera el límite de { $mebibytes } MiB
too-deep = los elementos se anidan más allá del límite de { $limit }
too-many-cases = el informe supera el límite de { $limit } casos de prueba
undecodable = no se puede decodificar esta línea o una cercana; escriba el informe en UTF-8, o declare su codificación
unreadable = falló la lectura: { $diagnostic }
