### Why text is not what was expected.

name-rule = up to { $limit } ASCII letters and digits, with '-', '_' or '.' between them
odd-character = it holds U+{ $hex }; use ASCII letters, digits and @._+-'
identity-rule = it must start with a letter or a digit, and have at most 254 characters
unparsed = { $diagnostic }
key-is-certificate = it is a certificate; use the plain key that it certifies
key-unsupported = its type is not supported; use Ed25519, ECDSA or RSA
key-off-curve = it is not a point of the curve
key-of-small-order = it is a weak, small-order point, for which anyone can sign
key-not-canonical = its encoding is not canonical
rsa-too-short = it is weak: RSA needs at least 2048 bits
rsa-too-long = RSA keys of more than 8192 bits are not supported
rsa-exponent-one = it is weak: with an RSA exponent of 1, anyone can sign
