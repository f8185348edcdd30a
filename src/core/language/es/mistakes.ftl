### Qué está mal en un documento. Cada `text` es el comienzo, entre comillas, de lo que se escribió.

## Cualquier archivo

invalid = { $invalid }
unparsed = { $diagnostic }
executable = está marcado como ejecutable
not-plain-file = es un enlace, una carpeta o un submódulo
oversized = supera el límite de { $limit } bytes
cut-off = el archivo está cortado: { $diagnostic }
too-large = el archivo supera el límite de { $mebibytes } MiB
too-many-lines = el archivo tiene más de { $limit } líneas
not-unicode = esto no es texto UTF-8; guarde el archivo como UTF-8
nul-byte = esta línea contiene un byte NUL; guarde el archivo como texto UTF-8
lone-carriage-return = hay un retorno de carro suelto; termine las líneas con LF o CRLF
long-heading = este encabezado tiene más de { $limit } bytes
unclosed-block = este bloque de código o de HTML no se cierra, y oculta el resto del archivo
unclosed-comment = este comentario no se cierra; termínelo con -->
id-reused = { $id } ya se usa en la línea { $first }

## La cabecera y los ajustes

front-matter-unclosed = la cabecera no se cierra; termínela con una línea de ---
front-matter-missing = el archivo debe empezar con { $fields } entre dos líneas de ---
in-front-matter = en la cabecera: { $diagnostic }
number-in-comment = YAML lee # como el inicio de un comentario; ponga el valor entre comillas
status-field = quite el campo `status`: el estado sale de los registros, nunca de un documento
unknown-schema = el esquema { $schema } es desconocido; esta versión lee el esquema 1

## Redacción inacabada o vaga

open-question = queda una pregunta abierta: { $text }
placeholder = queda un texto provisional: { $text }
title-placeholder = el título es un texto provisional
opinion = { $quoted } es una opinión; diga qué se puede observar
open-limit = { $quoted } deja un límite abierto; indique el número
no-number = { $quoted } no lleva número; indique el límite y su unidad
vague = { $quoted } es vago; diga exactamente qué se espera
no-criterion = no tiene ningún criterio de aceptación
no-content = no tiene contenido; diga qué se da, qué se hace y qué se observa
no-outcome = no tiene un resultado observable; diga qué se devuelve, se muestra o se guarda entonces
manual = depende de la observación de una persona, y ninguna prueba notará si se rompe
no-evidence = no nombra ninguna evidencia; nombre su prueba o su aserción
dead-pattern = { $pattern } no coincide con ningún archivo
test-file-absent = el archivo de su prueba, { $file }, no existe
asserted-file-unfit = { $path } no es un archivo normal de tamaño legible
snippet-absent = { $path } no contiene { $quoted }
too-many-assertions = { $path } supera el límite de { $limit } aserciones sobre un archivo

## Especificaciones

criterion-in-delivery = los criterios solo cuentan en una especificación viva; mueva esto a .countersign/specs/
criterion-outside = { $id } está fuera de todo requisito; póngalo debajo de un `{ $form }`
criterion-empty = { $id } no tiene contenido; diga qué se da, qué se hace y qué se observa
heading-level = este encabezado tiene { $level } # y hacen falta { $needed }; escriba `{ $form }`
heading-id = el id de este encabezado no se puede leer; escriba `{ $form }`
heading-title = { $id } necesita dos puntos y un título; escriba `{ $form }`
not-heading = Markdown no lee esto como un encabezado; vuelva a escribirlo como `{ $form }`, con espacios normales, al principio de una línea que siga a otra en blanco
unknown-tag = { $text } no es una etiqueta; solo un criterio admite una, [manual]
nothing-to-read = no se encontró ningún requisito ni criterio; una especificación sigue la forma de Countersign, Kiro, Spec Kit, OpenSpec, onspec o speccheck, o es una lista de criterios en Markdown, un archivo de Gherkin o un contrato JSON
unknown-gherkin-language = no se puede leer Gherkin en el idioma { $text }; indique un código como `en` o `es`
long-names = los nombres de sus escenarios y sus filas suman más de { $mebibytes } MiB; acórtelos
not-gherkin = esto no es Gherkin válido aquí; revise su palabra clave y los dos puntos, y que las filas de una tabla tengan las mismas celdas
colour-codes = quite los códigos de color del terminal
criterion-without-text = este criterio no tiene texto
criteria-empty = `criteria` está vacío
delivery-spec = el spec.md de una entrega no declara nada por sí mismo; lea su especificación viva o sus fuentes
redeclared = { $id } ya se declara en la línea { $first }; solo cuenta esa
no-criteria-list = este requisito no tiene una lista de criterios de aceptación
scenario-not-heading = un escenario solo cuenta como encabezado ####
uncounted-scenario = esto parece un criterio o uno de sus pasos, y no cuenta donde está
set-aside = esto está entre los criterios, y se toma por un comentario
not-requirement-heading = aquí hay un escenario que no es de ningún requisito, cuyo encabezado sería "### Requirement: nombre"
unpaired-rename = un cambio de nombre necesita una línea FROM y después una línea TO
unmatched-requirement = la especificación principal no tiene el requisito { $quoted }, así que esto no cambia ninguno y `openspec archive` lo rechazará. Compruebe el nombre, o póngalo en ADDED
name-taken = la especificación principal ya tiene otro requisito { $quoted }, así que `openspec archive` rechazará esto
name-reused = { $quoted } está aquí dos veces
hidden-heading = este encabezado está oculto, como en un comentario, pero `openspec archive` lo tomaría por uno real. Quítelo
not-spec-folder = esto no es un cambio de OpenSpec, una función de Spec Kit ni una especificación de Kiro: no tiene proposal.md, spec.md, requirements.md, bugfix.md ni una carpeta specs
crowded-folder = supera el límite de { $limit } archivos y carpetas
uncounted-obligation = esto parece una obligación, y aquí no cuenta como tal

## Planes

in-report = en `Report:`, { $invalid }
fenced-values = un bloque de código no declara nada; dé a `{ $label }:` una lista, con un valor por elemento
not-list-item = { $text } no es un elemento de la lista de `{ $label }:`; ponga cada valor en una línea, tras un guion
no-label = esto no pertenece a ninguna etiqueta; póngalo justo debajo de `Verify:`, `Report:` o `Proof:`
outside-task = `{ $label }:` está fuera de toda tarea; póngalo debajo de un encabezado como `### T1: Título`
verify-misplaced = `Verify:` no tiene efecto aquí; los comandos van bajo `## Verificación final`
label-misplaced = `{ $label }:` no tiene efecto aquí; va bajo `## Verificación final`
second-select = un plan tiene un solo comando `Select:`
not-id = { $text } no es un id; separe los ids con comas
not-command = { $text } no es un único comando; ponga el comando entero, y nada más, entre acentos graves
not-paths = { $text } no es una lista de rutas; ponga cada ruta entre acentos graves
report-outside = el informe { $text } está fuera del proyecto; indique su ruta desde la raíz
not-proof = { $text } no nombra una prueba; escriba `- AC-AREA-001: el nombre de la prueba`

## Revisiones

reviewer-placeholder = `reviewer` es un texto provisional; diga quién revisó
fail-announced = aquí dice FAIL, pero todos los criterios cumplen; escriba `- AC-AREA-001: PASS. referencia` o `- AC-AREA-001: FAIL. motivo` bajo `## Criterios`
failure-hidden = un fallo o un hallazgo grave no contaría dentro de un bloque de código o de una cita; sáquelo
stray-finding = esto parece un hallazgo, y aquí no contaría; escriba `- F1 [major]: texto` bajo `## Hallazgos`
stray-verdict = esto parece un veredicto, y aquí no contaría; escriba `- AC-AREA-001: PASS. referencia` o `- AC-AREA-001: FAIL. motivo` bajo `## Criterios`
not-verdict = { $text } no es un veredicto; escriba `- AC-AREA-001: PASS. referencia` o `- AC-AREA-001: FAIL. motivo` bajo `## Criterios`
not-finding = { $text } no es un hallazgo; escriba `- F1 [major]: texto` bajo `## Hallazgos`
finding-state = en { $text }, tras la gravedad solo puede ir open, deferred, resolved o fixed
judged-twice = { $id } ya está en la línea { $first }

## Las decisiones y el contrato

no-heading = no hay encabezado; empiece con `# { $id }: Título`
heading-differs = el encabezado dice { $text }, y el nombre del archivo, { $id }
decision-empty = la decisión no tiene texto; diga qué se decide, y por qué
too-many-rules = esta regla supera el límite de { $rules } reglas, de las que { $patterns } pueden ser forbid-pattern
rule-ignored = esta regla se ignoraría; póngala en un bloque de código que empiece con ```rules
rule-empty = la regla está vacía
rule-form = escriba esta regla así: { $rule } { $form }
unknown-rule = { $text } no es una regla: forbid-path, forbid-pattern, dependencies o require-command
unknown-manifest = { $text } no es Cargo.toml, package.json, pyproject.toml, requirements.txt ni go.mod
rule-on-several-lines = una regla ocupa una sola línea
unpaired-quotes = las comillas de { $text } no están emparejadas; ponga comillas rectas alrededor de cada valor
value-empty = un valor de esta regla está vacío
long-pattern = { $text } supera el límite de { $limit } bytes
not-regex = { $text } no es una expresión regular: { $diagnostic }

## Incumplimientos del contrato

forbidden-path = no puede haber ningún archivo en esta ruta
forbidden-pattern = esto contiene el patrón prohibido
uninspectable = es un enlace, un submódulo o demasiado grande para inspeccionarlo
dependency-forbidden = la dependencia { $text } no está permitida
source-forbidden = el origen { $text } no está permitido
include-unchecked = incluye { $text }, que esta regla no comprueba
dependencies-unknown = no se pueden saber sus dependencias: { $cause }
not-manifest = no es Cargo.toml, package.json, pyproject.toml, requirements.txt ni go.mod
not-understood = { $text } tiene una forma que no se entiende
block-unclosed = hay un bloque que no se cierra
dynamic = `project.dynamic` las deja para la compilación
other-encoding = declara una codificación distinta de UTF-8

## Edición y conversión

pin-damaged = esta copia fijada está dañada
pin-repeated = esta copia fijada repite un nombre, o está dentro de otra
pin-unopened = esto no cierra ninguna copia fijada
pin-unclosed = a esta copia fijada le falta su `{ $closing }`
pin-edited = la copia de { $name } se editó. Saque de ella lo que necesite, y borre el resto
rules-hidden = queda abierto un bloque de código o un comentario, que ocultaría reglas
proofs-not-added = las pruebas no se pueden añadir aquí; añádalas a mano
requirements-not-edited = `requirements:` no se puede editar aquí; hágalo a mano
requirements-not-restored = los requisitos no se pueden restaurar
bad-prefix = { $quoted } no puede formar parte de un id
not-proposal = una propuesta es un único objeto JSON, con `spec_hash`, `steps` y `non_goals`
prerequisite-below = { $slug } depende de { $needed }, que debe figurar antes
listed-twice = { $slug } figura dos veces
own-requirements = contiene sus propios requisitos; ejecute antes `atipspec migrate SLUG --apply`
decision-misnamed = su nombre no empieza por un id como DEC-001
in-setting = `{ $name }`: { $cause }
in-file = { $name }: { $problem }
