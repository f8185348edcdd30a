### Por qué un archivo no es un registro.

too-large = supera el límite de { $limit } bytes
envelope = no es un sobre DSSE: { $cause }
statement = su declaración no se puede leer: { $cause }
signature = su firma no es válida: { $cause }
misnamed = sus bytes no corresponden al resumen que lleva en el nombre
not-plain-file = no es un archivo normal
misplaced = está fuera de las carpetas que guardan los registros
copy = es una copia de otro archivo
