### Por qué no cuenta un registro.

## Quién lo hizo

not-signed = no tiene firma
signed-without-policy = tiene firma, y no se indicó ninguna política
signing-without-policy = para firmar hace falta una política
unauthorized = { $cause }
key-of-another = su clave es de { $identity }, y nombra a otra persona
other-repository = se hizo para el repositorio { $quoted }
other-delivery = se hizo para la entrega { $slug }

## Aprobaciones

stale =
    { $changed } { $changed_count ->
        [one] cambió
       *[other] cambiaron
    } desde que { $identity } firmó la fase de { $phase }
stale-unsigned =
    { $changed } { $changed_count ->
        [one] cambió
       *[other] cambiaron
    } desde que { $identity } aprobó la fase de { $phase }
withdrawn = { $identity } retiró su aprobación: { $why }
objected = no desestima la objeción de { $identity }: { $why }
not-in-receipt = no figura en el recibo
by-owner = { $identity } responde de la entrega, y por eso no aprueba ninguna fase
by-author = { $identity } escribió el commit { $commit } del cambio
signed-other-phase = { $identity } firmó la fase de { $phase }, y la política pide personas distintas
replayed = la entrega ya se integró una vez, y después se deshizo o se sustituyó
exception-expired = valía hasta el { $at }: { $why }
exception-without-terms = no tiene motivo ni fecha de caducidad
no-run-to-bind = debe ligarse a una ejecución sobre este árbol, y no hay ninguna
review-fails = su revisión no pasa: { $fault }

## La plataforma

no-forge = se dio en una plataforma, y ninguna política nombra una
account-of-another = la cuenta { $account } es de { $holder }, y nombra a otra persona
not-collected = aún no tiene la firma de un recolector; ejecute `countersign sync-approvals --number { $request }`
marker-stale = la fase de { $phase } ha cambiado desde que se mostró su marca
marker-gone = la solicitud { $request } ya no muestra su marca
marker-flawed = { $holder } dejó una marca en la solicitud { $request }, pero { $flaw }
other-request = se dio en la solicitud { $request }, que no es la que se evalúa
request-aims-elsewhere = la solicitud { $request } apunta a otro repositorio, { $repository }
request-closed = la solicitud { $request } está cerrada
request-moved = la solicitud { $request } está en { $head }, que no es lo que se evalúa
opened-request = { $holder } abrió la solicitud { $request }
not-attested = no tiene firma ni atestación
attestation = su atestación { $fault }

## Ejecuciones

run-of-other-plan = se ejecutó para otra versión de la especificación o del plan
run-on-other-tree = se ejecutó sobre otro árbol, { $tree }
no-plan = la entrega no tiene plan
command-exited = `{ $command }` terminó con el código { $status }
command-unfinished = `{ $command }` no terminó
other-commands = los comandos ejecutados no son los del plan
tests-failed = su informe contiene fallos o errores
no-test-results = no tiene resultados de pruebas

## Revisiones y recibos

review-replaced = otra revisión ocupa su lugar
review-of-other-content = es de otro contenido
acceptance-void = su aceptación es nula
receipt-of-other-change = es de otro cambio
receipt-gives-only-time = lo firmó una clave `gate`, así que solo da una hora
late-by-tip = { $identity } firmó el { $at }, cuando su rama de integración, en { $tip }, ya contenía este paso
late-by-time = { $identity } firmó el { $at }, más de una hora después de la fusión del { $merged_at }
late-run-by-tip = la CI atestiguó las pruebas cuando su rama de integración, en { $tip }, ya contenía este paso
late-run-by-time = las pruebas se ejecutaron el { $at }, más de una hora después de la fusión del { $merged_at }
tip-unknown = puede ser posterior a la fusión: anota el commit { $tip } de una rama de integración, que falta en este clon. Ejecute `git fetch`
order-unknown = este clon no permite saber si fue anterior a la fusión: { $cause }
other-step = es de otro paso, de { $base } a { $head }
of-longer-step = el intervalo empieza dentro de un paso que comenzó tras { $base }, y la ratificación es de todo ese paso
by-contributor = el commit { $commit } del paso nombra a { $identity } como autor o como quien lo confirmó
no-reason = no da ningún motivo
