### Por qué no se puede leer la salida o un informe de una ejecución.

missing = falta
undecodable = { $diagnostic }
digest-differs = no corresponde a su resumen
not-report = { $error }
