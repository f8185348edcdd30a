### Por qué las pruebas no demuestran un criterio.

unbound = no se nombra ninguna prueba para él, y ninguna cita su id
uncited = no se nombra ninguna prueba para él, y ninguna cita su id, { $id }
ambiguous = { $name } es ambiguo: coincide con { $tests }
missing = { $name } no está en el informe de pruebas
mistyped = { $name } no está en el informe de pruebas (lo más parecido es { $nearest })
namesake-missing = varios escenarios figuran como { $name }, así que ningún informe puede mostrar que se ejecutó cada uno. Cambie el nombre de uno
twin-feature = otro archivo tiene este escenario en una característica llamada { $feature }, y un informe no los distingue; cambie un nombre
not-run = { $test } lo cita, y no está en el informe de pruebas
skipped = { $test } se omitió
flaky = { $test } es inestable: solo pasó al reintentar
failed = { $test } falló
errored = { $test } terminó con un error
reruns-failed = { $test } falló en todos los reintentos
false-assertion = { $cause }
