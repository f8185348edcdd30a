### Las palabras que unen otros textos.

last-item = { $items } y { $last }
more-items = { $items } y { $count } más
more-choices = { $items } o cualquiera de { $count } más
both = { $one } y { $other }
either = { $one } o { $other }
at-line = línea { $line }: { $text }
is-not = { $text } no es { $expected }
