### Algo que ha cambiado.

## Del árbol

path = { $path }
id = { $id }
outside = el texto fuera de los requisitos
outside-in = el texto fuera de los requisitos de { $path }
requirement-in = { $id } en { $path }
heading-in = el encabezado sobre { $id } en { $path }

## Las partes de un manifiesto

purpose = el propósito
repository = el repositorio
epoch = la época
delivery = la entrega
file = el archivo { $name }
base-of-requirement = la base del requisito { $name }
base-of-outside-text = la base del texto fuera de los requisitos de { $name }
base-of-file = la base de { $name }
requirement = el requisito { $name }
section = la sección del requisito { $name }
headings = la serie de encabezados sobre el requisito { $name }
outside-text = el texto fuera de los requisitos de { $name }
spec-subject = el resumen de la especificación
plan-subject = el resumen del plan
change = el cambio
review = la revisión
finding = el hallazgo
exception = la excepción { $name }
tree = el árbol
evidence = la evidencia
unknown-part = { $name }
