### Qué falla en un sobre, una declaración o una firma.

unparsed = { $diagnostic }
payload-type = tipo de contenido desconocido: { $quoted }
too-many-signatures = tiene más de { $limit } firmas
bad-encoding = base64 incorrecto: { $diagnostic }
statement-type = tipo de declaración desconocido: { $quoted }
record-type = tipo de registro o versión de formato desconocidos: { $quoted }
subject-differs = su sujeto no corresponde a lo que afirma
not-ssh-signature = no es una firma SSH: { $diagnostic }
namespace = se hizo en el espacio de nombres { $quoted }, no en { $wanted }
reserved-field = su campo reservado no está vacío
unfit-key = { $invalid }
algorithm = { $algorithm } no es un algoritmo aceptado para su clave
not-touched = no se tocó la llave de hardware
content-differs = el contenido difiere de lo que se firmó
user-not-verified = la llave de acceso no comprobó el PIN, la huella ni el rostro de su usuario
flags = los indicadores de la llave de acceso, { $hex }, no son los de una aserción correcta
not-assertion = no es una aserción WebAuthn de una clave ES256
client-data = los datos de cliente del navegador no tienen la forma que comprueba OpenSSH
other-host = la llave de acceso pertenece a un host distinto del de { $origin }
origin-differs = el navegador no firmó en { $quoted }
framed = el navegador firmó dentro de un marco de otro sitio
