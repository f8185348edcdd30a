### Cómo falló un adaptador.

exited = terminó con el código { $status }
killed = terminó por la señal { $signal }
timed-out = no respondió en { $seconds } s; vea --timeout
output-unreadable = su salida estándar no se puede leer, o es demasiado grande
not-json = su salida estándar no es una única respuesta en JSON: { $diagnostic }
other-protocol = usa el protocolo { $theirs }, y este programa usa el { $ours }
no-review = su respuesta no contiene `review`
bad-review = { $problem }
reported = { $text }
