### # Hallazgos
###
### Es la traducción de [findings.md](findings.md), escrita por un modelo de lenguaje. `countersign explain CODE --language es`
### muestra lo que esta página dice de un código.

## La rama

policy-required =
    .meaning = La base fija `trust = "required"`, o usted intentó firmar, y no se indicó ninguna política.
    .remedy = Pase `--policy` y `--policy-sha256`, o defina sus variables.
several-merge-bases =
    .meaning = La rama y la base se han fusionado entre sí, y no hay un único cambio que evaluar.
    .remedy = Haga rebase de la rama, o fusione la base en ella.
changed-on-base =
    .meaning = La rama y la base cambiaron el mismo archivo o requisito: lo que se fusione no sería lo firmado.
    .remedy = Actualice la rama; después pruebe y firme lo que cambió.
rebase-differs =
    .meaning = Una fusión con rebase repite los commits de la rama uno a uno y descarta sus fusiones. Eso podría integrar algo distinto del cambio que se juzgó.
    .remedy = Haga squash o rebase de la rama; no cuesta ninguna firma. Si la forja prohíbe las fusiones con rebase, quite `rebase` de `merge_methods` en la política.
path-collision =
    .meaning = Dos rutas solo difieren en mayúsculas o en su forma Unicode. En algunos sistemas una sobrescribiría la otra.
    .remedy = Cambie el nombre de una.
delivery-closed =
    .meaning = La entrega ya está en la base, y sus archivos ya no pueden cambiar.
    .remedy = Deshaga la edición y cree una entrega nueva.
delivery-unknown =
    .meaning = La rama no añade ninguna entrega con ese nombre.
    .remedy = Compruebe el nombre, `--head` y `--base`. Con una política, haga commit antes.
delivery-ambiguous =
    .meaning = No se indicó ninguna rama, y varias ramas distintas añaden la entrega.
    .remedy = Indique `--head` y `--base` de la que quiera.
stray-file =
    .meaning = Entre las entregas o las especificaciones vivas hay un archivo que ninguna firma cubriría.
    .remedy = Elimínelo o muévalo.
not-plain-file =
    .meaning = Un documento es un enlace, una carpeta, un submódulo o un ejecutable.
    .remedy = Sustitúyalo por un archivo normal.
requirement-unlisted =
    .meaning = La rama añade, edita o elimina un requisito que ninguna entrega enumera.
    .remedy = Inclúyalo en `requirements:`, o deshaga la edición.
spec-text-unclaimed =
    .meaning = Una especificación viva cambia fuera de sus requisitos, y ninguna entrega es de esa capacidad.
    .remedy = Indique `capability:` en una entrega, o deshaga la edición.
out-of-scope =
    .meaning = Una ruta modificada no está en el alcance de ningún plan ni está exenta, así que nadie la firmaría.
    .remedy = Añádala al alcance, o sáquela de la rama.
revert-conflict =
    .meaning = Lo que una reversión restauraría ha cambiado desde entonces, tiene cambios sin commit o es un submódulo. No se escribió nada.
    .remedy = Haga commit de sus cambios o muévalos, o revierta antes la entrega posterior.
delivery-overdue =
    .meaning = La entrega ha tardado más que el `max_age_hours` de la base. Es un aviso.
    .remedy = Termínela o divídala.

## Documentos

document-missing =
    .meaning = A una entrega le falta su `spec.md` o su `plan.md`.
    .remedy = Escríbalo y haga commit.
document-invalid =
    .meaning = Un documento no se puede leer, o supera el límite de tamaño.
    .remedy = Corrija la línea que indica el mensaje.
intent-missing =
    .meaning = La sección Intención de la especificación está vacía.
    .remedy = Diga quién podrá hacer qué cuando esto se entregue.
unfinished =
    .meaning = Un documento aún contiene un texto provisional o una pregunta abierta.
    .remedy = Resuélvalo.
unmeasurable =
    .meaning = Con `strict_criteria`, un criterio es demasiado vago para comprobarlo.
    .remedy = Indique algo observable, con un número si hay un límite.
requirements-missing =
    .meaning = Una funcionalidad no enumera ningún requisito.
    .remedy = Enumere sus ids, o indique `kind: chore`.
criteria-missing =
    .meaning = Un requisito enumerado no tiene ningún criterio de aceptación.
    .remedy = Añada debajo un encabezado `#### AC-...`.
task-missing =
    .meaning = Ninguna tarea del plan cubre un requisito enumerado.
    .remedy = Nómbrelo tras `Covers:` en una tarea.
criterion-unmapped =
    .meaning = El plan no asigna comprobación a un criterio, o le asigna una manual que la especificación no permite.
    .remedy = Nómbrelo tras `Tests:`, o márquelo `[manual]` y nómbrelo tras `Manual:`.
id-repeated =
    .meaning = Dos elementos tienen el mismo id.
    .remedy = Dé otro id a uno de ellos.
id-dangling =
    .meaning = Un id no corresponde a nada de la entrega.
    .remedy = Corrija el id, o escriba lo que nombra.
scope-missing =
    .meaning = El plan no dice qué rutas pueden cambiar.
    .remedy = Enumérelas en `scope:`.
scope-too-broad =
    .meaning = El alcance del plan lo abarca todo, así que firmarlo no limitaría nada.
    .remedy = Nombre las carpetas que toca el cambio.
commands-missing =
    .meaning = El plan no tiene ningún comando que ejecutar, o nombra pruebas y ningún informe.
    .remedy = Complete `Verify:` y `Report:`.
kind-mismatch =
    .meaning = La entrega no encaja con su `kind`, como una corrección sin criterio de regresión.
    .remedy = Añada lo que ese tipo exige, o cambie el tipo.
prerequisite-missing =
    .meaning = La entrega se basa en otra que aún no se ha integrado, o la revierte.
    .remedy = Integre aquella y después actualice la rama.

## Especificaciones que se integran primero, y sus partes

spec-lane-missing =
    .meaning = Una especificación solo puede integrarse antes que su código, y construirse por partes, si la política tiene una vía para especificaciones.
    .remedy = Añada a la política una vía con `kind = "spec"`, o entregue la especificación junto con su código.
part-invalid =
    .meaning = Una parte debe implementar una especificación integrada, empezar por su nombre, asumir algunas de sus tareas o criterios y no añadir requisitos. La reversión de una especificación también debe empezar por su nombre.
    .remedy = Corrija su spec.md, o cambie el nombre de su carpeta.
parent-edited =
    .meaning = La rama de una parte cambia un requisito o una fuente que esa parte hereda.
    .remedy = Haga ese cambio en otra entrega, y después haga que la entrega principal se apruebe de nuevo.
task-delivered =
    .meaning = Otra parte entrega la misma tarea, en la base o en esta rama.
    .remedy = Tome otra tarea, o revierta la parte que la entregó.
inheritance-ended =
    .meaning = Ya se han entregado todas las tareas y criterios de la entrega principal, o una reversión la ha deshecho, así que sus aprobaciones no pasan a ninguna parte más.
    .remedy = Empiece una entrega con su propia especificación.

## El contrato

decision-missing =
    .meaning = El contrato cambia y ninguna decisión nueva explica por qué.
    .remedy = Registre una decisión e inclúyala en el alcance del plan.
contract-breach =
    .meaning = Un archivo modificado incumple una regla del contrato o de la política, o no se puede inspeccionar.
    .remedy = Cumpla la regla, o cambie el contrato mediante una decisión.
command-required =
    .meaning = El contrato exige un comando que el plan no ejecuta.
    .remedy = Incluya exactamente ese comando en `Verify:`.

## Aprobaciones

quorum-short =
    .meaning = Ya hay firmas, pero la política pide más personas, o unas en concreto.
    .remedy = Pídaselo a quienes nombra el hallazgo.
objection-open =
    .meaning = Alguien que puede firmar la fase la objetó. Eso anula toda aprobación suya que no desestime la objeción.
    .remedy = Atienda su motivo y vuelva a pedirla. Quien firme después verá la objeción, y sin terminal pasará `--overrule`.
approval-withdrawn =
    .meaning = Quien firmó retiró su aprobación.
    .remedy = Atienda su motivo y vuelva a pedirla.
delivery-replayed =
    .meaning = La entrega se integró una vez y se deshizo. Una aceptación vale para una sola integración.
    .remedy = Cree una entrega nueva.
owner-signed =
    .meaning = Firmó la persona responsable de la entrega, que no puede aprobar ninguna fase.
    .remedy = Pídaselo a otra persona.
author-signed =
    .meaning = La aceptación es de alguien que escribió un commit del cambio.
    .remedy = Pídaselo a otra persona de QA.
approver-not-distinct =
    .meaning = Una persona firmó con dos roles, y la política exige personas distintas.
    .remedy = Pídaselo a otra persona.
exception-expired =
    .meaning = Una excepción ha caducado, o carece de motivo o de caducidad.
    .remedy = Corrija el hallazgo, o pida que se aplace y se acepte de nuevo.
key-revoked =
    .meaning = La política revoca la clave, lo que anula todo lo que firmó.
    .remedy = Firme de nuevo con una clave inscrita.
key-lapsed =
    .meaning = La clave ha superado su `valid_until`.
    .remedy = Firme de nuevo con una clave vigente.
key-not-hardware =
    .meaning = La política exige a las personas claves de hardware. Una llave de acceso que puede sincronizarse no lo es.
    .remedy = Inscriba una clave `sk-`, o una llave de acceso en una llave de seguridad, y firme con ella.
passkey-refused =
    .meaning = Una llave de acceso solo cuenta según `[passkeys]`: en un navegador y en ese mismo origen, para los roles que allí figuran, y nunca para una ratificación.
    .remedy = Vuelva a firmar en el origen de la política, o con una clave SSH.
role-mismatch =
    .meaning = La clave está inscrita, pero no con el rol que esto necesita.
    .remedy = Pídaselo a alguien con ese rol.
approval-stale =
    .meaning = Lo firmado no es lo que hay ahora. El mensaje nombra la parte que cambió.
    .remedy = Deshaga el cambio, o firme de nuevo: `approve` muestra solo lo que cambió.
signer-unknown =
    .meaning = La clave no está inscrita, o no con la identidad que nombra el registro.
    .remedy = Firme con una clave inscrita, o inscriba esta.
record-foreign =
    .meaning = El registro se hizo para otro repositorio u otra entrega, o está firmado y no se indicó ninguna política.
    .remedy = Use la política correcta, o rehaga aquí el registro.
record-unsigned =
    .meaning = El registro es local, y con una política solo cuentan los firmados.
    .remedy = Pida que se firme.
approval-missing =
    .meaning = Nadie ha aprobado la fase.
    .remedy = Pídaselo a quienes nombra el hallazgo. Si ya firmaron, ejecute `countersign sync`.
policy-unfit =
    .meaning = La versión propuesta de la política está desfasada, omite una revocación o falsea cuándo se propuso.
    .remedy = Traiga los cambios y vuelva a proponerla.

subject-changed =
    .meaning = El contenido o su responsable no es lo que se le mostró.
    .remedy = Vuelva a leerlo antes de firmar.

## La plataforma

marker-edited =
    .meaning = El comentario que contiene una aprobación se editó después.
    .remedy = Publique de nuevo la aprobación en otro comentario.
account-unfit =
    .meaning = La aprobación es de un bot, o de una cuenta que no está activa.
    .remedy = Pídasela a una persona con la cuenta inscrita.
request-mismatch =
    .meaning = La solicitud de fusión no es del repositorio, la rama o el commit que se evalúa.
    .remedy = Indique la solicitud correcta y apruebe en ella.
provenance-invalid =
    .meaning = La atestación de la plataforma no demuestra que el flujo de confianza produjo esta evidencia.
    .remedy = Ejecute el flujo que nombra la política.

## Evidencia

evidence-missing =
    .meaning = No se ha registrado ninguna ejecución de pruebas para este árbol.
    .remedy = Ejecute `verify`. Con una política, haga que la CI lo atestigüe.
evidence-stale =
    .meaning = La ejecución fue de otro árbol, otra especificación u otro plan.
    .remedy = Ejecute de nuevo la CI. Tras un simple rebase nadie tiene que volver a firmar.
evidence-failed =
    .meaning = Falló un comando, el informe contiene fallos, o los comandos no eran los del plan.
    .remedy = Corríjalo y ejecute de nuevo.
criterion-unproven =
    .meaning = La prueba de un criterio no está nombrada, no se ejecutó, se omitió o falló.
    .remedy = Nombre la prueba en `Proof:` y haga que pase.
run-invalid =
    .meaning = La ejecución no sirve como evidencia, por ejemplo si el árbol de trabajo no era el commit o un registro de salida está dañado.
    .remedy = Corrija lo que indica el mensaje y ejecute `verify` de nuevo.
strength-missing =
    .meaning = El control pide la solidez de las pruebas, y no consta ninguna ejecución de mutación con los ajustes exigidos.
    .remedy = Ejecute de nuevo las pruebas con mutación.
strength-short =
    .meaning = Las pruebas de un criterio pasan, pero obtienen una calificación inferior a la exigida.
    .remedy = Haga que fallen cuando el código sea incorrecto.
strength-regressed =
    .meaning = La calificación de un criterio es inferior a la que tenía en la base.
    .remedy = Restaure las pruebas que lo sostenían.
mutants-unkilled =
    .meaning = Ninguna prueba detectó unos fallos introducidos a propósito en el código modificado.
    .remedy = Añada pruebas que detecten los fallos enumerados.

## Revisiones

review-missing =
    .meaning = El cambio no se ha revisado.
    .remedy = Ejecute `countersign review SLUG` para obtener el material, y después registre la revisión.
review-stale =
    .meaning = La especificación, el plan o el cambio difieren de lo que se revisó.
    .remedy = Pida que se revise tal como está ahora.
review-not-isolated =
    .meaning = Quien revisa no debe haber participado en el cambio, y no lo declara.
    .remedy = Pida la revisión a otra persona.
review-rounds-spent =
    .meaning = La entrega ya tuvo todas las revisiones que permite `review_rounds`.
    .remedy = Replantéela como una entrega nueva, o suba el límite en la base.
review-later =
    .meaning = Se registró una revisión más reciente tras la aceptación. Es un aviso: un registro sin firma no anula uno firmado.
    .remedy = Quien firmó puede leerla y retirar su firma.
verdict-missing =
    .meaning = La revisión no da a un criterio exactamente un veredicto.
    .remedy = Dele PASS o FAIL.
verdict-failed =
    .meaning = Según la revisión, un criterio no se cumple.
    .remedy = Corríjalo y pida otra revisión. No admite excepción.
pointer-unresolved =
    .meaning = Un veredicto favorable no cita ninguna prueba que haya pasado ni ninguna línea que exista.
    .remedy = Cite una prueba, `ruta:línea` o `ruta::prueba`.
finding-open =
    .meaning = La revisión tiene abierto un hallazgo bloqueante o mayor.
    .remedy = Corríjalo y pida otra revisión, o pida a riesgos que lo aplace.
not-waivable =
    .meaning = Se pidió una excepción para un criterio. Solo los hallazgos se pueden aplazar.
    .remedy = Cumpla el criterio.

## Los recibos y el libro de registros

receipt-missing =
    .meaning = La política exige un recibo firmado de esta aceptación.
    .remedy = Pida que el rol `release` o la CI ejecute `deliver --key`.
record-damaged =
    .meaning = Un archivo entre los registros no es un registro. Nunca cuenta, y nunca bloquea por sí solo.
    .remedy = Si era un registro real, créelo de nuevo.

## Pasos del historial

step-unaccepted =
    .meaning = Entre los pasos que se promueven, algunos se integraron sin pasar el control.
    .remedy = Corrija lo que indican los hallazgos de cada paso.
merge-altered =
    .meaning = Un commit de fusión contiene algo distinto de lo que traía su rama.
    .remedy = Fusione de nuevo sin ediciones. Si ambos lados cambiaron un archivo, convierta el resultado en una entrega.
not-landed =
    .meaning = El paso no está en ninguna rama de integración. `release` lo rechaza. En los demás casos es un aviso: se juzga con la política de hoy, diga lo que diga su recibo.
    .remedy = Si ya se integró, traiga esa rama y nómbrela en `integration` o `branches` de la política.
late =
    .meaning = El paso necesita una aprobación, o las pruebas de un carril, posteriores a su integración: la punta que anota el registro ya contiene el paso, o su hora es más de una hora posterior al commit de fusión. O puede que lo sean: a este clon le falta esa punta.
    .remedy = Traiga la punta que falte. Si no, ninguna aprobación lo corrige. Si la política fija `thresholds.ratification`, `risk` puede responder por él con `ratify COMMIT`.
not-ratifiable =
    .meaning = La política no admite ratificaciones, o el paso ya supera la auditoría.
    .remedy = Fije `thresholds.ratification` e indique un commit de un paso que `history` muestre como fallido.
promotion-unchained =
    .meaning = Un cambio de la rama promovida no parte del contenido de la base a través de pasos aceptados, así que fusionar podría hacer retroceder la base.
    .remedy = Restaure el contenido de la base, o convierta el cambio en una entrega sobre la base.

## Los envíos

branch-rewound =
    .meaning = Un envío borraría o haría retroceder una rama de integración, el libro de registros o la rama de la política, o esa rama se movió entretanto.
    .remedy = Descargue la rama, ponga sus commits sobre su punta, y envíe de nuevo sin forzar.
branch-unfounded =
    .meaning = Una rama de integración nueva no parte de donde terminó un paso aceptado en otra, ni del `adopted_at` de la política.
    .remedy = Créela desde la punta de una rama de integración, o desde el último commit de uno de sus pasos.
object-oversized =
    .meaning = Un envío pondría un objeto mayor que cualquier registro en el libro de registros o en la rama de la política.
    .remedy = Rehaga los commits sin él.
pushed-together =
    .meaning = Un cambio solo pasa con registros o con una versión de la política que llegan en el mismo envío, y que podrían no llegar.
    .remedy = Ejecute `countersign sync`, y después envíe el cambio.

## Publicaciones

release-invalid =
    .meaning = El archivo no es una publicación: está dañado, se alteró tras la firma, o es un recibo u otro registro.
    .remedy = Indique el archivo que escribió `release`, sin cambios.
release-foreign =
    .meaning = La publicación se hizo con una política distinta de la fijada, aunque sea una versión posterior, o para otro recurso.
    .remedy = Publíquela de nuevo con la política fijada, o fije la que nombra cuando su administrador la confirme.
artifact-unlisted =
    .meaning = Ningún artefacto de la publicación tiene este SHA-256.
    .remedy = No lo despliegue. Obtenga el artefacto que se publicó, o la publicación que incluye este.

## Adaptadores

adapter-failed =
    .meaning = El adaptador de `run` falló, fue terminado, agotó el tiempo, dio una respuesta ilegible o no sabe hacer este paso.
    .remedy = Corrija la causa y ejecute de nuevo: se reanuda.
adapter-asks =
    .meaning = El adaptador no puede seguir sin que decida una persona.
    .remedy = Resuélvalo en la especificación o el plan, pida su aprobación y ejecute de nuevo.
adapter-overstepped =
    .meaning = Desde que arrancó el adaptador, HEAD se movió, cambió lo acordado, se escribió un registro o quien revisa cambió archivos.
    .remedy = Deshágalo y ejecute de nuevo, o consérvelo y pase `--restart`.
budget-spent =
    .meaning = `run` ha agotado las rondas o el tiempo permitidos para este plan.
    .remedy = Termine a mano, o aumente `--rounds` o `--budget`.
