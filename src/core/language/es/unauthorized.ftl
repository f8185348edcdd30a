### Por qué no cuenta la firma de una clave, o la aprobación de una cuenta.

revoked = { $what } está revocada
not-enrolled = { $what } no está inscrita en la política
lapsed = { $what } caducó el { $valid_until }
wrong-role = { $what } está inscrita para { $holds }, pero esto necesita el rol de { $needs }
not-hardware = { $what } no es una clave de hardware (sk-), como exige la política a las personas
