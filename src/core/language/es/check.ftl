### Lo que dice la comprobación continua en una forja.

check =
    .each-step = se aceptó cada paso de esta promoción
    .cannot-judge = no se pudo juzgar: { $cause }
    .outage = no se pudo juzgar: el servidor no puede leer el repositorio o seguir su política. Su registro dice por qué
    .no-base = no se pudo juzgar: el remoto no tiene la rama { $base }
    .not-fetched = no se pudo juzgar: no se pudo traer el commit { $commit }
    .fetching = esperando los commits de la solicitud
    .retired = ya no es la punta de una solicitud abierta, así que ya no se comprueba
    .request-into = solicitud { $number } hacia { $base }
