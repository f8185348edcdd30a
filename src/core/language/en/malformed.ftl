### What is wrong with an envelope, a statement or a signature.

unparsed = { $diagnostic }
payload-type = unknown payload type { $quoted }
too-many-signatures = it has more than { $limit } signatures
bad-encoding = bad base64: { $diagnostic }
statement-type = unknown statement type { $quoted }
record-type = unknown record type or format version { $quoted }
subject-differs = its subject does not match its claims
not-ssh-signature = it is not an SSH signature: { $diagnostic }
namespace = it was made in namespace { $quoted }, not { $wanted }
reserved-field = its reserved field is not empty
unfit-key = { $invalid }
algorithm = { $algorithm } is not an accepted algorithm for its key
not-touched = the hardware key was not touched
content-differs = the content differs from what was signed
user-not-verified = the passkey did not check its user's PIN, fingerprint or face
flags = the passkey's flags, { $hex }, are not those of a sound assertion
not-assertion = it is not a WebAuthn assertion by an ES256 key
client-data = the browser's client data is not in the form that OpenSSH checks
other-host = the passkey belongs to another host than that of { $origin }
origin-differs = the browser did not sign at { $quoted }
framed = the browser signed inside a frame of another site
