### El texto inicial de cada documento.

template =
    .config =
        # El control obedece la copia de este archivo en la rama base. Los ajustes comentados muestran el valor por defecto o un ejemplo.
        schema = 1
        name = { $name }

        language = "es"                    # o "en": de las plantillas, los veredictos y las páginas que se leen
        # trust = "optional"               # "required": el control se niega a funcionar sin una política
        # exempt_paths = ["docs/**"]       # pueden cambiar sin entrega; con una política, solo cuenta su lista
        # require_proof = false            # true: cada criterio automático se asocia a una prueba con nombre
        # require_isolated_review = false  # true: una revisión debe indicar `isolated: true`
        # strict_criteria = true           # false: una redacción vaga o no medible no bloquea
        # review_rounds = 3                # el máximo de revisiones de una entrega; por defecto, sin límite
        # max_age_hours = 8                # avisa si una entrega tarda más; por defecto, nunca
        # strength_gate = "off"            # o "no-broken", "no-regression", "all-kept": lo que debe demostrar la mutación
        # verify_timeout_minutes = 60
        { "" }

    .contract =
        # Contrato de arquitectura

        Las reglas que sigue toda entrega. Cambiar este archivo exige una decisión nueva, aprobada por ingeniería.

        ## Convenciones

        <!-- Para las personas: la tecnología, las capas y qué puede depender de qué. -->

        ## Reglas

        El control comprueba las líneas de este bloque. Quite un `#` para activar una regla.

        ```rules
        # Ningún archivo puede estar en estas rutas:
        # forbid-path "**/*.pem"

        # Ningún archivo de estas rutas puede coincidir con la expresión regular:
        # forbid-pattern "src/domain/**" "\bimport\s+requests\b"

        # El manifiesto solo puede declarar estos paquetes:
        # dependencies "package.json" react "@types/*"

        # Cada plan debe ejecutar exactamente este comando:
        # require-command "npm test"
        ```
        { "" }

    .decision =
        # { $id }: { $title }

        ## Contexto

        TBD: qué obliga a decidir.

        ## Decisión

        TBD: qué se decide y cómo cambia el contrato.

        ## Consecuencias

        TBD: qué se vuelve más fácil y qué más difícil.
        { "" }

    .spec =
        ---
        { $fields }---

        # { $title }

        <!-- `requirements` enumera cada requisito que esta entrega añade, edita o elimina en .countersign/specs/.
             `risk` es low, normal o high. `kind` es feature (por defecto), fix, chore, hotfix, revert o spec. -->

        ## Intención

        { $intent }

        ## Fuera de alcance

        <!-- Lo que alguien podría esperar aquí y no recibirá. -->

        ## Preguntas abiertas

        <!-- Un elemento de lista por pregunta. No se puede aprobar hasta que cada una se elimine o se marque con [x]. -->
        { "" }

    .from-folder =
        ---
        { $fields }---

        # { $title }

        <!-- Producto firma esto con la propuesta y las especificaciones de la carpeta que indica `from`.
             Ingeniería firma plan.md con los demás archivos de la carpeta. -->
        { "" }

    .part =
        ---
        { $fields }---

        # { $title }

        <!-- Una parte hereda los requisitos de la entrega principal, y no edita ninguno. `tasks` enumera las tareas que entrega.
             Sigue el plan de la entrega principal, salvo que tenga su propio plan.md. -->

        ## Intención

        { $intent }
        { "" }

    .plan =
        ---
        scope: { $scope }
        ---

        # Plan: { $title }

        <!-- `scope` enumera las rutas que esta entrega puede cambiar, como "src/**". `*` no sale de una carpeta. -->

        ## Enfoque

        <!-- Cómo se hace el cambio, en pocas frases. -->

        ## Tareas

        <!-- Bajo cada tarea, `Covers:` enumera requisitos, `Tests:` los criterios que comprueba una prueba
             y `Manual:` los que observa quien revisa. -->

        ### T1: { $title }
        { $mapping }
        ## Verificación final

        <!-- `Verify:` enumera los comandos que se ejecutan desde la raíz del proyecto, cada uno entre acentos graves.
             `Report:` indica los informes de pruebas que escriben, como rutas o patrones. Git debe ignorar esos archivos.
             `Proof:` nombra la prueba que demuestra cada criterio, tal como aparece en el informe. -->

        Verify:
        { $commands }
        Report:
        { $reports }
        Proof:
        { $proof }

    .requirement =
        { "" }
        ### { $id }: { $title }

        El sistema DEBE TBD.

        <!-- Dé a cada criterio de { $id } un encabezado de nivel 4 y un id nuevo. Ponga [manual] antes de los dos puntos si ninguna
             prueba puede comprobarlo. Exprese los límites con números. -->

        #### { $criterion }: TBD

        - DADO TBD
        - CUANDO TBD
        - ENTONCES TBD
        { "" }

    .review =
        ---
        subject: { $subject }
        reviewer: TBD
        isolated: false
        ---

        # Revisión: { $title }

        <!-- Ponga su nombre en `reviewer`. Indique `isolated: true` solo si trabajó al margen de quien hizo el cambio. -->

        ## Criterios

        <!-- Sustituya cada TBD por `PASS.` y una referencia, o por `FAIL.` y el motivo. Una referencia es una prueba que pasó,
             `ruta:línea` o `ruta::prueba`. Para un criterio manual, escriba lo que observó. -->

        { $verdicts }
        ## Hallazgos

        <!-- Un elemento de lista por hallazgo, como `F1 [minor]: La duración podría ser una constante con nombre.`
             La gravedad es blocker, major, minor o nit. Las dos primeras bloquean hasta marcarlas como en `[major, resolved]`. -->
        { "" }

    .last-verdict = Antes: { $verdict }

    .carried = Estos veredictos parten de la revisión de { $reviewer }: { $ids }.

    .intent = <!-- Quién podrá hacer qué cuando esto se integre, y por qué importa. Dos o tres frases. -->
