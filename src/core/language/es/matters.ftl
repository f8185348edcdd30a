### Aquello a lo que corresponde un código de aprobación.

proposal = la propuesta de { $slug }
result = el resultado de { $slug }
contract = el contrato
