### Why a file is not a record.

too-large = it is larger than the limit of { $limit } bytes
envelope = it is not a DSSE envelope: { $cause }
statement = its statement cannot be read: { $cause }
signature = its signature is not valid: { $cause }
misnamed = its bytes do not match the digest in its name
not-plain-file = it is not a plain file
misplaced = it lies outside the folders that hold records
copy = it is a copy of another file
