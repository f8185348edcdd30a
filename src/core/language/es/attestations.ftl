### Lo que completa la frase "su atestación ...".

too-large = supera el límite de { $limit } bytes
not-bundle = no es un paquete de Sigstore: { $diagnostic }
bare-signature = contiene una firma suelta, no una declaración
no-run = no nombra la ejecución de un flujo
unverified = no se verifica con ninguna raíz de confianza (`--language en` da el detalle). Si GitHub cambió su autoridad, ponga en trusted_roots, bajo [forge.workflow], lo que imprime `gh attestation trusted-root`. Si su empresa tiene un emisor propio, indíquelo allí en issuer
other-workflow = es de otro flujo, { $workflow }
other-commit = es del flujo en { $commit }, no en su commit fijado
other-repository = se hizo para otro repositorio, { $repository }
other-request = se hizo para otra solicitud, { $request }
self-hosted = se hizo en un ejecutor autoalojado
