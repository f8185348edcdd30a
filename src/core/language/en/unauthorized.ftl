### Why a key's signature, or an account's approval, does not count.

revoked = { $what } is revoked
not-enrolled = { $what } is not enrolled in the policy
lapsed = { $what } lapsed at { $valid_until }
wrong-role = { $what } is enrolled for { $holds }, but this needs the role { $needs }
not-hardware = { $what } is not a hardware (sk-) key, which the policy requires of people
