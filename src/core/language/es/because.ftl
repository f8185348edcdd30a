### Por qué un texto no es lo que se esperaba.

name-rule = hasta { $limit } letras y dígitos ASCII, con '-', '_' o '.' entre ellos
odd-character = contiene U+{ $hex }; use letras y dígitos ASCII, y @._+-'
identity-rule = debe empezar por una letra o un dígito, y tener como máximo 254 caracteres
unparsed = { $diagnostic }
key-is-certificate = es un certificado; use la clave que certifica
key-unsupported = su tipo no se admite; use Ed25519, ECDSA o RSA
key-off-curve = no es un punto de la curva
key-of-small-order = es un punto débil, de orden pequeño, con el que cualquiera puede firmar
key-not-canonical = su codificación no es canónica
rsa-too-short = es débil: RSA necesita al menos 2048 bits
rsa-too-long = no se admiten claves RSA de más de 8192 bits
rsa-exponent-one = es débil: con un exponente RSA de 1, cualquiera puede firmar
