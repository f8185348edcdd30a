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
