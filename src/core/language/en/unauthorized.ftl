### Why a key's signature, or an account's approval, does not count.

revoked = { $what } is revoked
not-enrolled = { $what } is not enrolled in the policy
retired = { $what } has been replaced, and a retired key never signs as admin
lapsed = { $what } lapsed at { $valid_until }
wrong-role = { $what } is enrolled for { $holds }, but this needs the role { $needs }
not-hardware = { $what } is not a hardware (sk-) key, which the policy requires of people
synced = { $what } is a passkey that can be copied to other devices, and the policy requires hardware keys of people
no-passkeys = { $what } would count only as a passkey, and the policy has no [passkeys] table
other-host = { $what } is not a passkey of { $origin }
other-origin = { $what } signed at { $quoted }, but passkeys count only at { $origin }
not-from-browser = { $what } is a passkey, but this signature was not made in a browser
passkey-role = { $what } is a passkey, which counts only for { $allowed }, but this needs the role { $needs }
passkey-ratifies = { $what } is a passkey, and a ratification needs an SSH key
