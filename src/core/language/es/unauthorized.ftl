### Por qué no cuenta la firma de una clave, o la aprobación de una cuenta.

revoked = { $what } está revocada
not-enrolled = { $what } no está inscrita en la política
retired = { $what } se ha sustituido, y una clave retirada nunca firma como admin
lapsed = { $what } caducó el { $valid_until }
wrong-role = { $what } está inscrita para { $holds }, pero esto necesita el rol de { $needs }
not-hardware = { $what } no es una clave de hardware (sk-), como exige la política a las personas
synced = { $what } es una llave de acceso que puede copiarse a otros dispositivos, y la política exige a las personas claves de hardware
no-passkeys = { $what } solo contaría como llave de acceso, y la política no tiene tabla [passkeys]
other-host = { $what } no es una llave de acceso de { $origin }
other-origin = { $what } firmó en { $quoted }, pero las llaves de acceso solo cuentan en { $origin }
not-from-browser = { $what } es una llave de acceso, pero esta firma no se hizo en un navegador
passkey-role = { $what } es una llave de acceso, que solo cuenta para { $allowed }, pero esto necesita el rol de { $needs }
passkey-ratifies = { $what } es una llave de acceso, y una ratificación necesita una clave SSH
