### A credential, as a sentence names it.

key = the key { $fingerprint }
account = the account { $account }
held = { $credential } of { $holder }
