### Qué hacer ante un hallazgo.

## La rama

give-policy = Pase --policy y --policy-sha256, o defina COUNTERSIGN_POLICY y COUNTERSIGN_POLICY_SHA256.
update-branch = Actualice la rama: haga rebase, o fusione la base en ella.
squash-or-rebase = Haga squash o rebase de la rama; no cuesta ninguna firma. Si la plataforma prohíbe las fusiones con rebase, indíquelo en `merge_methods` en la política.
plan-part = Saque las rutas de la rama, o dé a la parte su propio plan.md con un alcance más amplio.
widen-scope = Añada las rutas al alcance del plan, o sáquelas de la rama.
start-delivery = Describa el cambio en una entrega, con `countersign new`.
drop-landed-commits = Si esta rama estaba apilada sobre ella, quite sus commits: `git rebase --onto BASE PADRE`, donde PADRE es el último de ellos. Si es un backport, indique su destino con --base. Para seguir trabajando, empiece otra entrega desde la base.
undo-and-start-another = Deshaga la edición, y cree una entrega nueva para seguir trabajando.
start-another = Cree una entrega nueva para seguir trabajando.
check-name-and-range = Compruebe el nombre, --head y --base. Con una política solo cuenta lo que está en un commit.
check-name-or-fetch = Compruebe el nombre, o descargue el libro de registros.
name-or-start-delivery = Nómbrela, o empiece una.
choose-another-name = Elija otro nombre: cada uno se usa una sola vez.
finish-or-split = Termínela o divídala, y haga más pequeña la siguiente.
remove-or-move = Elimínelo o muévalo.
rename-one = Cambie el nombre de una.
land-first = Integre antes { $slug }, y actualice después la rama.
list-requirement = Inclúyalo en `requirements:` en el spec.md de la entrega, o deshaga la edición.
set-capability = Indique `capability: { $capability }` en el spec.md de una entrega, o deshaga la edición.
mend-on-base = Haga que se corrija en la propia base: ninguna rama puede elegir los ajustes con los que se la evalúa.

## Los envíos

leave-branch = Déjela fuera del envío.
build-on-tip = Descárguela, ponga sus commits sobre su punta, y envíe de nuevo sin forzar.
cut-from-landed = Créela desde una rama de integración. Si es la primera, fije `adopted_at` en la política al commit del que parte.
cut-at-end = Créela desde { $commit }, donde termina ese paso.
cut-from-accepted = Créela desde otro paso, o haga ratificar ese.
drop-oversized = Rehaga sus commits sin él. No basta con borrarlo en un commit posterior.
drop-rival = Borre su copia de la rama de la política, sincronice, y proponga el cambio de nuevo.
push-records-first = Envíe primero aquellos, y después esta rama.

## El historial y las reversiones

see-steps = Vea los hallazgos de cada paso.
release-what-landed = Traiga esa rama y publique uno de sus propios commits. Nombre cualquier otra rama protegida en `branches` de la política.
give-release-file = Indique el archivo que escribió `countersign release`, sin cambios.
release-again = Pida que lo publique de nuevo, con esta política, alguien con el rol `release` o `ci`.
pin-policy-of-release = Un despliegue no sigue las versiones posteriores a la fijada. Si la política ha cambiado, fije la versión vigente, que `countersign policy pin` muestra en un clon. Si la publicación es anterior a la fijada, publique de nuevo su commit.
fetch-released-artifact = No lo despliegue. Obtenga el artefacto que se publicó, o la publicación que incluye este.
restore-base = Restaure el contenido de la base, o convierta el cambio en una entrega sobre la base.
promote-earlier-steps = Promueva antes los pasos hasta esa fusión, o repita el cambio como una entrega sobre la base.
merge-again = Vuelva a fusionar sin editar nada. Donde ambos lados hicieron cambios, convierta el resultado en una entrega.
accept-anew = Haga el cambio otra vez sobre la base, y pida que se acepte de nuevo.
name-integration-branch = Si ya se integró, descargue esa rama y nómbrela en `integration` o `branches` en la política.
check-name-and-update = Compruebe el nombre, y actualice la rama.
fetch-ledger = Descargue el libro de registros, e indique su política.
revert-later-first = Revierta antes la entrega posterior, o deshaga esta a mano en una entrega normal.
clear-the-way = Antes, haga commit o stash de esos archivos, o muévalos.
revert-with-git = Use `git revert --no-commit`, conserve la carpeta cerrada, y empiece una entrega normal.

## Documentos

clear-executable-bit = Quite el permiso con `git add --chmod=-x`.
use-plain-file = Sustitúyalo por un archivo normal.
split-document = Divida el documento.
correct-document = Corrija el documento.
write-document = Escríbalo y haga commit.
write-intent = Bajo `## Intención`, diga quién podrá hacer qué cuando esto se entregue.
list-requirements = Enumere sus ids en `requirements:` o su especificación en `sources:`, o indique `kind: chore`.
add-regression-criterion = Añada un criterio automático que falle sin la corrección.
name-one-requirement = Nombre el único requisito que incumple el defecto, o indique `kind: feature`.
name-reverted = Nombre la entrega en `reverts:`.
list-paths = Enumere las rutas que el cambio puede tocar, como en `scope: ["src/auth/**", "tests/**"]`.
list-commands = Enumérelos tras `Verify:`, en Verificación final.
name-report = Indique la ruta del informe de pruebas tras `Report:`.
cover-in-task = Nómbrelo tras `Covers:` en una tarea.
check-in-task = Nómbrelo tras `Tests:` o `Manual:` en una tarea.
test-or-mark-manual = Páselo a `Tests:`, o márquelo [manual] en la especificación viva.
correct-id = Corrija el id.
correct-or-list-id = Corrija el id, o enumérelo.
correct-or-remove-id = Corrija el id, o elimínelo.
use-id-once = Úselo una sola vez.
write-task = Escríbala antes bajo `## Tareas`.
name-task =
    { $tasks_count ->
        [one] Nombre la única que hay:
       *[other] Nombre una de estas:
    } { $tasks }.
answer-or-replace = Responda a la pregunta o sustituya el texto provisional.
replace-placeholder = Sustituya el texto provisional.
state-observable = Indique algo observable, con un número si hay un límite.
consider-rewording = Considere redactarlo de otro modo.
write-requirement = Escriba el requisito en la especificación viva de la capacidad, o corrija el id.
add-criterion = Añada debajo un encabezado `#### AC-...`.
write-criteria = Escriba sus criterios.

## Especificaciones que se integran primero, y sus partes

add-spec-lane = Pida a quien administra la política una vía con `kind = "spec"`, o entregue la especificación junto con su código como funcionalidad.
widen-spec-lane = Sáquelas de la rama, o pida a quien administra la política que las añada a las rutas de esa vía.
leave-to-part = Sáquelas de la rama, y entréguelas en una parte cuando la especificación se haya integrado.
use-unique-id = Dele un identificador que no use otra especificación viva, o déjelo para otra entrega.
land-then-build = Haga que se apruebe e intégrela. Después constrúyala por partes.
name-parent = Nombre en `implements:` una especificación ya integrada.
rename-part = Cambie el nombre de su carpeta, como en { $parent }-1.
name-after-spec = Dele un nombre que empiece por el de la especificación, como en { $parent }-NOMBRE.
plan-part-with-command = Ese plan ya se integró y no puede cambiar. Dé a la parte su propio plan.md, que ejecute el comando.
drop-own-fields = Quite esos campos, o quite `implements:` y haga que se apruebe su propia especificación.
take-something-on = Enumere en `tasks:` tareas de la entrega principal, o aporte un plan.md cuyas tareas comprueben sus criterios.
edit-apart = Haga ese cambio en otra entrega. Cuando se haya integrado, haga que { $slug } se apruebe de nuevo.
withdraw-from-parent = Hereda esa fase. Retire su aprobación de la entrega principal, lo que detiene todas las partes restantes.
take-open-task = Tome una tarea que siga abierta. Para repetir esta, revierta la parte que la entregó.

## El contrato

finish-decision = Termine la decisión.
renumber = Dele el siguiente número libre.
record-decision = Registre una decisión, y ponga { $folder }/** en el alcance.
edit-contract = Registre una decisión, y escriba o edite { $contract }.
start-delivery-for-contract = Empiece una para él.
scope-contract = Ponga { $contract } y { $folder }/** en el alcance de un plan.
keep-to-rule = Cumpla la regla `{ $rule }`.
list-required-command = Incluya exactamente ese comando tras `Verify:`.
add-command-to-lane = Pida que se añada al `verify` de la vía en la política, o describa el cambio en una entrega.

## Aprobaciones

enrol-someone = No hay nadie inscrito para { $role } que pueda firmar: inscriba a alguien.
ask-to-sign =
    Pida a { $people } ({ $role }) que { $people_count ->
        [one] firme
       *[other] firmen
    }.
ask-on-forge =
    Pida a { $people } ({ $role }) que { $people_count ->
        [one] apruebe
       *[other] aprueben
    } en la plataforma, con su marca.
read-and-accept = Léala y acéptela.
deferring-needs-policy = Para aplazar un hallazgo hace falta una política.
undo-or = Deshaga eso, o repita los pasos. { $next }
mend-or-defer = Corríjalo y pida otra revisión, o aplácelo. { $next }
answer-objection = Le toca a { $owner } atender el motivo. También se puede desestimar. { $next }
answer-objection-in-lane = Atienda el motivo en la rama, o ciérrela. También se puede desestimar. { $next }
changed-since-objection = Puede haber cambiado desde entonces, así que le toca a quien firma decir si basta. { $next }
read-and-overrule = Léala. Para seguir de todos modos, añada `--overrule`.
object-again = Si quien la firmó estaba facultado entonces y el motivo se sostiene, pida a quien firma esa fase que objete de nuevo.
object-to-one-of = Objete una de estas: { $phases }.
name-the-branch = Repita la orden con las opciones de la que quiera.
sign-as-someone-else = Firme con la clave de otra persona inscrita para { $role }.
use-enrolled-key = Use una clave que la política inscriba para esto.
use-own-key = Use la clave de esa identidad.
have-it-signed = Pida que se firme con `countersign approve`.
read-again = Vuelva a leerla antes de firmar.
show-again = Vuelva a mostrarlo, y pida que se apruebe eso.
give-shown-code = Indique el código que se muestra al lado.
give-terms = Indique --reason, y un --expires que esté en el futuro.
meet-criterion = Cúmplalo.
nothing-to-sign = No hay nada de ese tipo que firmar.
sign-one-of = Firme { $phases }.
consider-reverting = Considere revertirla.
have-it-delivered = Pida que la entregue quien publica, o la CI.
give-delivering-key = Indique la clave de una identidad con el rol release o ci.
make-record-again = Nada de lo que contienen cuenta. Si alguno era un registro de verdad, vuelva a crearlo.

## Evidencia

have-ci-attest = Haga que la CI verifique y ateste este commit.
run-tests = Ejecute las pruebas.
run-it = Haga una.
mend-and-run = Corríjalo, y vuelva a ejecutarlo.
mend-and-run-tests = Corrija eso, y vuelva a ejecutar las pruebas.
mend-or-raise-timeout = Corríjalo, o aumente --timeout.
clean-work-tree = Haga commit de esos archivos, ignórelos o quítelos, para que se pruebe lo mismo que se fusiona.
untrack-report = Sáquelo con `git rm --cached`, y haga que git lo ignore.
ignore-report = Añádalo a .gitignore, en la base o dentro del alcance del plan. Solo para este clon, añádalo a .git/info/exclude.
attest-in-workflow = Atéstelo en el flujo que fija la política.
name-test = Nombre su prueba tras `Proof:` en el plan, o cite el id en el nombre de la prueba.
hold-snippet = Haga que el archivo contenga el fragmento.
make-test-pass = Haga que esa prueba se ejecute y pase, o corrija su nombre tras `Proof:`.

## Solidez

select-and-verify = Dé al plan una línea `Select:` si no la tiene, y vuelva a verificar y a atestar.
add-select = Añada una bajo `## Verificación final`, como: Select: `pytest --junitxml={ "{report} {tests}" }`
restore-criterion = Restáurelo. Para eliminarlo, enumere su especificación en `sources:`, o nombre en spec.md la que se borró.
restore-or-strike-out = Restáurelo. Para eliminarlo, táchelo en su especificación, o bórrelo e indique --allow-removal.
bind-tests-again = Restaure sus pruebas, y haga que citen su identificador.
make-tests-notice = Haga que sus pruebas detecten los fallos.
test-those-lines = Pruebe esas líneas bajo un criterio, o quítelas.
grade-it = Califíquelo.
run-each-shard = Ejecute cada fragmento sobre este commit.

## Revisiones

have-it-reviewed = Pida una revisión.
review-again = Revísela tal como está ahora.
review-apart = Pida la revisión a una persona, o a una sesión, que no haya participado en el cambio.
rethink-or-raise-rounds = Replantéela como una entrega nueva, o aumente `review_rounds` en la base.
give-verdict = Dele PASS o FAIL.
mend-and-review = Corríjalo y pida otra revisión. Un criterio no admite excepciones.
cite-something-real = Cite una prueba que pasara, ruta:línea o ruta::prueba. Si la ejecución fue grande y su evidencia omitió esa prueba, vuelva a verificar.
signer-may-withdraw = Si eso hace cambiar de opinión a quien firmó, puede retirar su firma.

## Adaptadores

mend-and-resume = Corrija la causa. El trabajo hecho se conserva, y al volver a ejecutar se reanuda.
use-another-adapter = Use otro para este paso, o hágalo usted.
settle-and-run = Resuélvalo en la especificación o en el plan, pida que se apruebe, y vuelva a ejecutar.
undo-or-restart = No se deshizo nada. Deshágalo y vuelva a ejecutar o, si es lo que quiere, empiece de cero.
raise-budget = Mire lo que ha hecho. Para seguir, aumente --budget.
raise-rounds = Corríjalo usted, o aumente --rounds.
ratify-or-revert = Ninguna aprobación lo corrige ya. Si la política fija thresholds.ratification, alguien con el rol de riesgo puede ratificar el paso.
fetch-or-ratify = Ejecute `git fetch`. Si ese commit ya no existe, hay que ratificar el paso antes de poder publicarlo.
audit-whole-step = Empiece el intervalo donde empieza el paso. Si el adopted_at de la política cae dentro del paso, muévalo a uno de sus extremos.
allow-ratification = Pida a quien custodia la política que ponga `ratification = 1`, o más, bajo [thresholds].
name-failed-step = Indique un commit de un paso que `countersign history` muestre como fallido.
propose-again = Traiga los cambios y vuelva a intentarlo. Si sigue rechazada, repita el cambio con `countersign policy propose`.
