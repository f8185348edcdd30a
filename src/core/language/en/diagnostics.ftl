### What another crate or the system said. That is English, so other languages give its gist.

unknown-field = { $said }
missing-field = { $said }
empty-field = { $said }
repeated = { $said }
not-expected = { $said }
wrong-value = { $said }
not-found = { $said }
forbidden = { $said }
other = { $said }
