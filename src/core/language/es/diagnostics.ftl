### Lo esencial de lo que dijo, en inglés, otra biblioteca o el sistema.

unknown-field = el campo `{ $field }` es desconocido
missing-field = falta el campo `{ $field }`
empty-field = `{ $field }` está vacío
repeated = un campo está repetido
not-expected = { $text } no es { $expected }
wrong-value = un valor no es del tipo esperado (`--language en` da el detalle)
not-found = no existe el archivo o la carpeta
forbidden = permiso denegado
other = error de lectura o de sintaxis (`--language en` da el detalle)
