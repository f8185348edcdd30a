### Por qué una marca no es la aprobación vigente de quien la escribió.

edited = su texto se editó o se importó, así que pudo escribirlo otra persona
bot = la cuenta es un bot
not-approving = no la acompaña ninguna aprobación
withdrawn = la aprobación se descartó, se retiró o se sustituyó
inactive = la cuenta no está activa
