### Por qué un informe no es de una ejecución correcta.

failed =
    { $tests_count ->
        [one] falló 1 prueba
       *[other] fallaron { $tests_count } pruebas
    }: { $tests }
errored =
    { $tests_count ->
        [one] 1 prueba terminó
       *[other] { $tests_count } pruebas terminaron
    } con un error: { $tests }
reruns-failed =
    { $tests_count ->
        [one] 1 prueba falló
       *[other] { $tests_count } pruebas fallaron
    } en todos los reintentos: { $tests }
broken-suites = una batería tiene un error o un fallo fuera de sus casos de prueba: { $suites }
unshown-failures = los totales del informe declaran fallos o errores que ningún caso de prueba muestra
unshown-tests = los totales del informe declaran más pruebas de las que contiene; haga que el ejecutor las liste todas, y no recorte su informe
unshown-skips = los totales del informe declaran pruebas omitidas que ningún caso muestra; haga que el ejecutor las liste, como hace `includePending` de mocha-junit-reporter
unlisted = los totales del informe declaran más pruebas de las que contiene, como ocurre con las subpruebas de pytest y los métodos ignorados de TestNG
no-cases = el informe no contiene ningún caso de prueba
