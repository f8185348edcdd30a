### Cómo termina una lista. `$items` son los elementos anteriores, separados por comas.

last = { $items } y { $last }
more = { $items } y { $count } más
