### Qué está mal, según un hallazgo.

## La rama

policy-required = la base exige una política de confianza
several-merge-bases = la rama tiene varias bases de fusión: { $bases }
out-of-scope = el alcance de ninguna entrega cubre { $paths }
closed-delivery-edited = { $slug } ya está en la base, así que { $path } ya no puede cambiar
delivery-closed = { $slug } ya se integró en la base, y está cerrada
delivery-not-added = la rama no añade ninguna entrega llamada { $slug }
delivery-unknown = este clon no conoce ninguna entrega llamada { $slug }
delivery-unnamed = esta fase trata de una sola entrega
delivery-ambiguous = { $slug } está en varias ramas, que difieren
delivery-exists = { $path } ya existe
delivery-overdue = su tiempo de entrega supera el límite de { $hours } h de `max_age_hours`
stray-file = { $path } no es una especificación viva, un spec.md ni un plan.md en una carpeta normal
changed-on-base = tanto la rama como la base han cambiado { $paths }
signed-changed-on-base = la base ha cambiado { $paths }, que la entrega firma
parts-changed-on-base = { $path }: tanto la rama como la base han cambiado { $changed }
rebase-differs = una fusión con rebase de los commits de la rama podría no integrar el cambio evaluado en { $paths }
path-collision = { $path } y { $other } son la misma ruta donde se ignoran las mayúsculas o la forma Unicode
prerequisite-missing = se apoya en { $slug }, que no se ha integrado en el historial de esta rama
requirement-unlisted = { $path }: la rama añade, edita o elimina { $id }, y ninguna entrega lo enumera
spec-text-unclaimed = { $path } cambia fuera de sus requisitos, y ninguna entrega es de esa capacidad

## Los envíos

branch-deleted = { $branch } no se puede borrar
branch-rewound = { $branch } solo puede avanzar, y perdería { $commit }
branch-moved = { $branch } no está donde este envío supone
branch-unfounded = la rama nueva { $branch } no parte de ningún commit integrado, así que no hay contra qué juzgarla
cut-inside-step = la rama nueva { $branch } parte de { $commit }, un borrador dentro de un paso que se integró entero
cut-from-failed-step = la rama nueva { $branch } parte de { $commit }, cuyo paso no supera la auditoría
line-loses-adoption = la línea de primeros padres de { $branch } dejaría de contener { $commit }, el adopted_at de la política
line-redrawn = la línea de primeros padres de { $branch } pasaría por { $commit }, que solo estuvo en una rama fusionada
object-oversized = el objeto { $object } de { $branch } supera el límite de { $mebibytes } MiB
policy-signer-lapsed = la clave de { $admin } ha caducado, así que el servidor no acepta firmas nuevas suyas en una versión de la política
policy-rival = la versión { $version } de la política tendría dos sucesoras firmadas
pushed-together = { $branch } solo pasa con registros o con una política que llegan en el mismo envío, y git puede actualizar una rama y no la otra
audit-would-fail = ahora pasa, pero la auditoría fallaría una vez integrado. Intégrelo con un squash o con un commit de fusión nuevo, con fecha de hoy
update-before-push = un servidor solo admite un árbol que CI haya probado. Si la base se movió, actualice la rama y deje que CI se ejecute de nuevo
passes-as-one-change = como un solo cambio pasa, pero sus commits se deshacen entre sí. Únalos en uno, o intégrelos con un commit de fusión

## El historial y las reversiones

steps-unaccepted =
    { $count } de { $all } { $all ->
        [one] paso
       *[other] pasos
    } sin aceptar: { $steps }
promotion-unchained = ningún paso aceptado lleva del contenido de la base hasta { $changed }
promotion-partial = una fusión deshace o sustituye lo que un paso hizo en { $changed }, así que una entrega se integraría solo en parte
merge-altered = el commit de fusión no integra lo que se fusionó en { $changed }
merge-untested = las ediciones de ambos lados en { $paths } se trasladan, pero falta que la CI verifique y ateste el árbol fusionado, { $tree }
step-replayed = { $slug } ya se integró una vez en la base, así que su aceptación no vuelve a contar
step-spans-policies = incluye { $commit }, que ya se había integrado con una versión anterior de la política, y debe pasar con esa
not-landed = no se ha integrado en una rama de integración, así que su recibo no le sirve
release-not-landed = { $commit } no se ha integrado en { $branch }
release-is-record = es uno de los registros del libro, como un recibo, y no una publicación
release-unreadable = no es una publicación: { $defect }
release-under-other-policy = se hizo con la política { $made_under }, y la fijada es { $pinned }
release-of-other-resource = se hizo para { $found }, no para { $expected }
artifact-unlisted = la publicación no incluye { $name }, cuyo SHA-256 es { $digest }
artifact-misnamed = la publicación incluye otro contenido como { $name }, e incluye este, con SHA-256 { $digest }, con otro nombre
nothing-to-revert = { $slug } no se ha integrado en la base, o no en el historial de esta rama
revert-unaccepted = aquí no cuenta ninguna aceptación de { $slug }, así que no se sabe qué cambió
changed-since-landing =
    { $changed } { $changed_count ->
        [one] cambió
       *[other] cambiaron
    } desde que se integró { $slug }
work-tree-in-the-way = el árbol de trabajo no coincide con el commit en { $paths }
submodule = { $path } es un submódulo

## Documentos

in-document = { $path }: { $problem }
in-document-on-base = { $path }, en la base: { $problem }
document-missing = falta { $path }
no-intent = { $path }: la intención está sin completar
no-requirement = { $path }: una funcionalidad no enumera ningún requisito
no-regression-criterion = { $path }: una corrección no añade ningún criterio de regresión
not-one-requirement = { $path }: una corrección debe enumerar exactamente un requisito, que exista antes y después de ella, o sea el primero de su capacidad
nothing-reverted = { $path }: una reversión no dice qué deshace
no-scope = { $path }: no tiene alcance
scope-too-broad = { $path }: su alcance lo abarca todo
quality-unknown = `quality` incluye { $id }, que no es un requisito de la entrega
quality-unmeasured = { $id } es un atributo de calidad, y ninguno de sus criterios tiene un resultado con una medida, como "en menos de 200 ms"
no-command = { $path }: no tiene ningún comando que ejecutar
no-report = { $path }: nombra pruebas, pero ningún informe
no-task = { $plan }: ninguna tarea cubre { $id }
unknown-requirement = { $plan }: { $id } no es un requisito que enumere spec.md
no-check = { $plan }: { $id } no tiene ninguna comprobación
not-marked-manual = { $plan }: { $id } está en `Manual:`, pero su encabezado no lleva la marca [manual]
unknown-criterion = { $plan }: { $id } no es un criterio de ningún requisito enumerado
unknown-task = { $plan } no tiene la tarea { $id }
criterion-not-on-branch = ninguna entrega de esta rama tiene el criterio { $id }
requirement-undeclared = { $spec } enumera { $id }, que su especificación viva no declara
requirement-without-criteria = { $path }: línea { $line }: { $id } no tiene ningún criterio de aceptación
source-without-criteria = { $path } no tiene ningún criterio de aceptación
requirement-repeated = { $id } se repite entre los requisitos enumerados
criterion-repeated = { $id } se repite entre los criterios
task-repeated = { $id } se repite entre las tareas del plan
finding-repeated = { $id } se repite entre los hallazgos de la revisión
hard-to-verify = { $path } puede ser difícil de verificar

## Especificaciones que se integran primero, y sus partes

no-spec-lane = la política no tiene una vía para especificaciones, así que ninguna puede integrarse antes que su código ni construirse por partes
outside-spec-lane = la vía de la política para especificaciones no cubre { $paths }
code-in-spec = una especificación solo cambia sus documentos, especificaciones vivas y fuentes, y esta rama cambia { $paths }
requirement-ambiguous = sus partes tomarían { $id } por el de { $path }
nothing-built = { $slug } es una especificación sin código, así que no tiene ejecución de pruebas, revisión ni resultado
parent-not-spec = implementa { $slug }, que no es de `kind: spec`
part-misnamed = { $slug } es una parte de { $parent }, así que su nombre debe empezar por { $parent }
part-overreaches = { $path }: una parte es una funcionalidad, y no tiene requisitos, fuentes ni `reverts:` propios
tasks-without-parent = { $path } tiene `tasks:` y no tiene `implements:`
part-takes-nothing = no asume ninguna tarea ni ningún criterio de { $slug }
parent-edited = la rama cambia { $changed }, que hereda de { $slug }
parent-changed-on-base = la base ha cambiado desde entonces { $changed }, que hereda de { $slug }
task-delivered = { $slug } ya entrega { $id } de { $parent }
phase-not-own = { $slug } no tiene una fase de { $phase } propia
inheritance-ended = ya se han entregado todas las tareas y criterios de { $slug }, así que sus aprobaciones no pasan a ninguna parte más
parent-reverted = una reversión ha deshecho { $slug }, así que sus aprobaciones no pasan a ninguna parte más
spec-revert-misnamed = { $slug } revierte la especificación { $parent }, así que su nombre debe empezar por { $parent }

## El contrato

decision-id-taken = { $path } reutiliza el id de { $other }
decision-missing = el contrato cambia, y ninguna decisión nueva en el alcance del plan dice por qué
command-required = { $plan }: el contrato exige el comando `{ $command }`
command-required-of-lane = el contrato exige el comando `{ $command }`, que la vía { $name } no ejecuta
contract-unchanged = la rama aún no cambia el contrato
contract-without-delivery = un contrato se acepta como parte de una entrega, y esta rama no tiene ninguna
contract-out-of-scope = ninguna entrega de esta rama tiene el contrato en su alcance

## Aprobaciones

rejected = { $reason }
not-approved = la fase de { $phase } no está aprobada
no-approval-counts = no cuenta ninguna aprobación de la fase de { $phase }: { $reason }
quorum-short =
    la fase de { $phase } necesita { $count } { $count ->
        [one] aprobación
       *[other] aprobaciones
    } más de { $role }
later-withdrawal = { $identity } retiró su aprobación de la fase de { $phase } cuando ya se había integrado: { $why }
objected = { $identity } objetó la fase de { $phase }: { $why }
later-objection = { $identity } objetó la fase de { $phase } cuando ya se había integrado: { $why }
uncounted-objection = no cuenta una objeción a la fase de { $phase }, a nombre de { $identity }: { $why }
phase-absent = { $slug } no tiene una fase de { $phase } propia, así que objetarla no detendría nada
receipt-missing = la política exige un recibo firmado
records-damaged = algunos archivos que hay entre sus registros no son registros
local-under-policy = con una política, los registros locales nunca cuentan
enrolled-as-another = la clave está inscrita como { $identity }, no como { $expected }
not-what-was-shown = la fase de { $phase } no es lo que se le mostró, { $seen }
owner-differs = quien responde de la entrega es { $identity }, no { $expected }
code-malformed = { $invalid }
code-unknown = el código no sirve para { $matter }: aquí nada demuestra que { $code } le correspondiera
code-stale =
    el código no sirve para { $matter }: { $changed } { $changed_count ->
        [one] cambió
       *[other] cambiaron
    } desde que le correspondía { $code }
exception-already-expired = la excepción ya habría caducado, el { $at }
exception-without-terms = una excepción necesita un motivo y una fecha de caducidad
not-waivable = { $id } es un criterio, y no admite excepciones
not-open-finding = { $id } no es un hallazgo abierto de la revisión, bloqueante o mayor
not-new-decision = { $id } no es una decisión nueva que cambie el contrato

## Evidencia

no-passing-run = no cuenta ninguna ejecución correcta para el árbol { $tree }
criterion-unproven = { $id } no está demostrado ({ $status }): { $why }
work-tree-differs = el árbol de trabajo no es el commit que se evalúa: { $paths }
run-changed-files =
    la ejecución cambió { $paths_count ->
        [one] un archivo
       *[other] archivos
    } que git no ignora: { $paths }
command-failed = `{ $command }` falló
command-killed = `{ $command }` terminó por la señal { $signal }
command-timed-out = `{ $command }` agotó su tiempo, de { $seconds } s
log-damaged = la salida de `{ $command }`: { $cause }
report-damaged = { $path }: { $cause }
report-not-green = { $defect }
report-not-written = la ejecución no escribió ningún informe en { $pattern }
report-committed = el informe { $path } está en un commit
report-not-ignored = git no ignora el informe { $path }, así que la ejecución no cuenta
report-unreadable = el informe { $path } no se puede leer: { $diagnostic }
report-older = el informe { $path } es anterior a esta ejecución, así que no lo escribió ella
reports-unreachable = no se pudieron buscar o borrar los informes (`--language en` da el detalle)
no-run-to-attest = no hay ninguna ejecución que atestar
run-unclaimed = contiene una ejecución de { $slug }, que no es una entrega de esta rama
outside-ci = un plan solo se ejecuta antes de su aprobación donde está definida la variable CI, porque sus comandos pueden leer sus claves
key-in-reach = un plan solo se ejecuta antes de su aprobación donde no hay ninguna clave al alcance, y { $setting } puede llevar a una
run-of-other-plan = la ejecución se hizo para otra especificación, otro plan u otra política
run-on-other-tree = la ejecución fue sobre el árbol { $ran }, no sobre { $wanted }
run-not-passed = la ejecución no pasó, o sus totales no son los de sus informes
latest-run-failed = la última ejecución sobre este árbol no pasó
bundle-rejected = el paquete no cuenta
splits-differ = las ejecuciones se dividieron de formas distintas: en { $one } y en { $another }
part-repeated = se dieron varias ejecuciones de la parte { $part } de { $slug }
parts-missing =
    no hay ninguna ejecución de { $parts_count ->
        [one] la parte
       *[other] las partes
    } { $parts }
part-on-other-platform = la parte { $part } se ejecutó en una plataforma o versión distinta de la de la parte 1/{ $of }
part-cites-otherwise = la parte { $part } encontró en el código citas distintas de las de la parte 1/{ $of }
part-holds-grades = la parte { $part } contiene calificaciones de mutación, que solo produce la parte 1/{ $of }
part-ran-other-commands = los comandos ejecutados no son los del plan, en la parte { $part }

## Solidez

no-grades = el control es { $gate }, y la ejecución no contiene calificaciones
grades-too-loose = el control es { $gate }, y las calificaciones son para menos del { $threshold } de hasta { $cap } mutantes
no-baseline = el control es { $gate }, y la ejecución no tiene calificaciones de referencia
criterion-ungraded = el control es { $gate }, y { $id } no tiene calificación
criterion-broken = { $id } está roto
criterion-not-kept = la calificación de { $id } es «{ $grade }», y el control es all-kept
grade-fell = la calificación de { $id } era «{ $was }» cuando se integró { $slug }, y ahora es «{ $grade }»
grade-lost = la calificación de { $id } era «{ $was }» cuando se integró { $slug }, y ya no tiene ninguna
grade-fell-since-base = la calificación de { $id } es «{ $was }» en la base, y ahora es «{ $grade }»
grade-lost-since-base = la calificación de { $id } es «{ $was }» en la base, y ya no tiene ninguna
tests-lost-since-base = la calificación de { $id } es «{ $was }» en la base, y ya no se ejecuta ninguna prueba suya
kills-fell-since-base = las pruebas de { $id } eliminan menos mutantes que en la base: { $killed } en vez de { $before }
criterion-in-no-spec = ninguna especificación tiene el criterio { $id }
mutants-unkilled =
    las pruebas eliminan { $killed } de { $decided } { $decided ->
        [one] mutante
       *[other] mutantes
    } del cambio, menos del { $threshold }
no-grade-on-record = no consta ninguna calificación de { $id }
no-select = el plan no tiene una línea `Select:`, así que no hay forma de ejecutar solo algunas pruebas
shard-foreign = el fragmento { $shard } es de otro árbol, o de otra división
shards-missing =
    { $shards_count ->
        [one] falta el fragmento
       *[other] faltan los fragmentos
    } { $shards }

## Revisiones

not-reviewed = el cambio no se ha revisado
other-content-reviewed = el cambio, la especificación o el plan no son lo que se revisó
changed-since-review = la revisión es de { $subject }, y la entrega ha cambiado desde entonces
review-not-isolated = la revisión debe ser independiente, y no lo fue
review-rounds-spent =
    { $slug } ha agotado { $limit ->
        [one] su única ronda
       *[other] sus { $limit } rondas
    } de revisión
later-review = { $reviewer } volvió a revisarla; la aceptación se apoya en una revisión anterior
not-one-verdict = { $id } necesita un único veredicto en la revisión
verdict-failed = { $id } no superó la revisión: { $pointer }
pointer-unproven = { $id } se da por cumplido sin nada real: { $why }
pointer-unobserved = { $id } se da por cumplido sin nada real: { $quoted } no dice qué se observó
pointer-unresolved = { $id } se da por cumplido sin nada real: { $quoted } no nombra una prueba que pasara, ni una línea o una prueba de un archivo del proyecto
verdict-on-unknown = la revisión juzga { $id }, que no es un criterio de la entrega
finding-open = el hallazgo { $id } [{ $severity }] sigue abierto: { $text }

## Adaptadores

adapter-failed = el adaptador falló en la acción { $action }: { $cause }
adapter-unable = el adaptador { $name } no admite la acción { $action }
adapter-asks = el adaptador necesita una decisión: { $question }
adapter-overstepped = desde que se inició el adaptador, { $steps }
time-spent = { $slug } ha agotado su presupuesto de { $seconds } s
rounds-spent =
    { $slug } ha agotado { $limit ->
        [one] su única ronda
       *[other] sus { $limit } rondas
    }
late = la fase de { $phase } se aprobó tarde: { $reason }
ratification-off = la política no fija thresholds.ratification, así que ningún paso se puede ratificar
ratifying-unlanded = { $commit } no está en ninguna rama de integración, así que no se puede ratificar
step-passes = el paso { $commit } supera la auditoría, así que no hay nada que ratificar
ratify-with = para responder por él a posteriori: countersign ratify { $commit } --key FILE --reason TEXT
ledger-absent = este clon no tiene el libro, así que no ve ninguna aprobación. Ejecute `countersign sync`

policy-superseded = no sucede a la versión vigente, { $version }, así que firmarla podría bifurcar la política
policy-drops-revocation = omite una revocación, o salva más de lo que esta salvaba
policy-moves-beginning = indica mal qué firmas pusieron en vigor la versión anterior, y podría cambiar la auditoría del pasado
policy-spares-unseen = no se puede comprobar su good_until: { $cause }
policy-in-force-by-pin = el resumen fijado la puso en vigor, y una firma ahora movería su comienzo
policy-misdated = no anota ningún commit, o anota uno sin integrar o una hora que no ha llegado
