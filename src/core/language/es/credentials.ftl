### Cómo se nombra una credencial en una frase.

key = la clave { $fingerprint }
account = la cuenta { $account }
held = { $credential } de { $holder }
