### What an approval code stands for.

proposal = the proposal for { $slug }
result = the result of { $slug }
contract = the contract
