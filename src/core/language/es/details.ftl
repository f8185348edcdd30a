### Un pormenor de un hallazgo.

rejected = el registro { $record } no cuenta: { $reason }
damaged = { $file } está dañado: { $defect }
more-damaged =
    y { $count } { $count ->
        [one] archivo dañado
       *[other] archivos dañados
    } más
outside-lane = la vía de { $kind } no cubre { $paths }
not-inverse = la vía de reversión solo admite la inversa de lo que integró { $slug }, y la rama difiere de ella en { $paths }. Para usar la vía, conserve solo lo que escribe `countersign new --kind revert`
already-reverted = la vía de reversión no se aplica, porque { $slug } ya se revirtió. Revierta la entrega que volvió a traer su cambio
landing-unknown = la vía de reversión no se aplica, porque el historial no muestra qué integró { $slug }. Descargue el registro y todo el historial de la base
archive-unsigned = archivar { $folder } necesita una entrega, pues el historial no muestra ninguna hecha a partir de esa carpeta e integrada con la aprobación de producto. Si la hubo, descargue el registro y todo el historial de la base
archive-of-reverted = { $slug } se ha revertido, así que archivar su cambio necesita una entrega
archive-incomplete = los deltas de un cambio se aplican todos juntos, y la rama omite { $paths }
archive-has-rule = una regla de la política pide a alguien que no firmó el cambio archivado, en { $paths }
changed-since-signed = archivar el cambio de { $slug } necesita una entrega, pues esto no está como se firmó: { $paths }
not-as-archived = { $path } no es exactamente lo que resulta del delta firmado. Tiene otras ediciones, o un requisito que el delta sustituye ha cambiado desde que producto firmó
outside-named-lane = la vía { $name } no cubre { $paths }
lane-exceeded = la vía { $name } tiene max_lines = { $limit }, y la rama añade o quita { $count }
lane-takes-only-text = la vía { $name } tiene max_lines, así que no admite binarios, modos, enlaces ni submódulos: { $paths }
lane-path-has-rule = la vía { $name } no puede admitir { $paths }, donde la política tiene una regla para la especificación o el plan
more-objections = y { $count } objeciones más
choice = { $options }
fault = { $message }
stored-fault = { $meaning }
remark = línea { $line }: { $mistake }
remark-on = línea { $line }: { $id }: { $mistake }
report-defect = { $defect }
mutant = { $edit }
step-failed = { $commit }: { $message } [{ $code }]
