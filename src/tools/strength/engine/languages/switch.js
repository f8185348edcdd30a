// What switchable JavaScript calls. `trace.rs` describes the switch file and the lines of the trace.
function _countersignStart(output) {
  // The file that this is added to may have given these names to things of its own.
  const { Array, ArrayBuffer, Date, Error, Map, Math, Object, Promise, Set, process } = globalThis
  const fs = process?.getBuiltinModule?.('fs') ?? (typeof require === 'function' ? require(['fs'][0]) : undefined)
  const DEPTH = 4, BREADTH = 50
  let mutant, isDeep, tickLimit, write, test, ticks, depth, entry, last, said, changes

  function arm(setting, sink, name) {
    ;[mutant, isDeep, tickLimit] = setting.trim().split(' ').map((word) => +word)
    ;[write, test, ticks, depth, entry, last, said] = [sink, name, 0, 0, -1, -1, new Set()]
  }

  function say(line) {
    if (!said.has(line)) {
      said.add(line)
      write(line + '\n')
    }
  }

  function on(site) {
    ticks += 1
    if (mutant < 0) {
      say(`hit ${site} ${entry}`)
      if ((ticks & (ticks - 1)) === 0) say(`ticks ${ticks}`)
    } else if (ticks > tickLimit) {
      say('spun')
      throw new Error('the mutant would never end')
    } else if (site === mutant) {
      say('on')
    }
    return site === mutant
  }

  const isPlain = (value) => [null, Object.prototype].includes(Object.getPrototypeOf(value))
  // An emitter may stand for a process or a socket, and is left as it is.
  const isRecord = (value) => Object.prototype.toString.call(value) === '[object Object]' && !('_events' in value)
  const fields = (value) =>
    Object.entries(Object.getOwnPropertyDescriptors(value)).filter(([, it]) => it.enumerable && 'value' in it)
  const isPromise = (value) => value instanceof Promise && value.constructor === Promise && !Object.keys(value).length

  // All that a test can learn of a value without looking at what it is: its types, its parts, and which are empty.
  function shape(value, path, left, tokens) {
    const isObject = typeof value === 'object' && value !== null
    tokens.add(`${path}:${isObject ? Object.getPrototypeOf(value)?.constructor?.name : value === null ? null : typeof value}`)
    if (Array.isArray(value) ? !value.length : !value && value !== false) tokens.add(`${path}:empty`)
    if (!left || !isObject) return tokens
    const named = isRecord(value) ? fields(value).map(([name, it]) => [/^\w+$/.test(name) ? name : '', it.value]) : []
    const parts = Array.isArray(value) ? value.slice(0, BREADTH).map((part) => ['', part]) : named.slice(0, BREADTH)
    tokens.add(`${path}:${parts.map(([name]) => name).sort()};${parts.length}`)
    parts.forEach(([name, part]) => shape(part, `${path}.${name}`, left - 1, tokens))
    return tokens
  }

  // Another value of the same type. An absolute path stays in its folder, and a large number becomes no process's id.
  function altered(value, left, seen) {
    const inner = (part) => (left ? altered(part, left - 1, seen) : part)
    const changed = (other) => ((changes += 1), other)
    const longer = (parts) => changed([...parts, parts.length ? parts[parts.length - 1] : '~'])
    const swapped = (letter) => (letter === letter.toLowerCase() ? letter.toUpperCase() : letter.toLowerCase())
    switch (typeof value) {
      case 'boolean':
        return changed(!value)
      case 'string':
        return changed((value.startsWith('/') ? value : value.replace(/\p{L}/gu, swapped)) + '~')
      case 'bigint':
        return changed(value * globalThis.BigInt(2) + globalThis.BigInt(value < 0 ? -1 : 1))
      case 'number': {
        const step = Math.abs(value) < 256 ? 1 : Math.max(2 ** 23, Math.abs(value))
        return changed(value - value === 0 ? value + (value < 0 ? -step : step) : 1)
      }
    }
    if (typeof value !== 'object' || value === null || seen.has(value)) return value
    if (Array.isArray(value)) return Object.assign(value.slice(), longer(value.map(inner)))
    if (value instanceof Date) return changed(new Date(+value + 397 * 864e5 + 3661e3))
    if (value instanceof Set) return new Set(longer([...value].map(inner)))
    if (value instanceof Map) return changed(new Map(value.size ? [...value].map(([key, it]) => [key, inner(it)]) : [['~', '~']]))
    if (ArrayBuffer.isView(value) && value.length) return changed(value.map((it) => (it ? --it : ++it)))
    if (!isRecord(value)) return value
    // A copy of an instance would lack its private fields.
    const other = isPlain(value) ? Object.create(Object.getPrototypeOf(value)) : (seen.add(value), value)
    const parts = Object.getOwnPropertyDescriptors(value)
    fields(value).forEach(([name, it]) => (parts[name].value = inner(it.value)))
    if (other !== value && !Object.keys(parts).length) other['~'] = changed('~')
    return Object.defineProperties(other, parts)
  }

  // Whatever of the project's code this runs is no entry.
  function quietly(work, otherwise) {
    depth += 1
    try {
      return work()
    } catch {
      return otherwise
    } finally {
      depth -= 1
    }
  }

  function change(value) {
    changes = 0
    const other = quietly(() => altered(value, DEPTH, new Set()), (changes = 0, value))
    if (changes) say('altered')
    return changes ? other : value
  }

  // Around a function's body. The call is an entry if none of the project's own code made it.
  function enter(id) {
    const isEntry = depth === 0, isMutant = id === mutant, round = said
    let hasEnded = false
    if (isEntry) entry = id
    on(id)
    depth += 1
    const shows = (tokens) => tokens.forEach((token) => say(`shape ${id} ${token}\t${test}`))
    const showsShape = (value, path) => shows(quietly(() => shape(value, path, DEPTH, new Set()), []))
    const ends = () => {
      if (mutant < 0 && last !== id) write(`last ${(last = id)} ${test}\n`)
    }
    const call = {
      result(value) {
        hasEnded = true
        if (!isEntry && !(isMutant && isDeep)) return value
        if (isPromise(value)) return value.then(call.result, call.raised)
        if (isEntry && (value === undefined || value === null)) {
          shows(['nothing'])
          return isMutant ? (say('altered'), '~') : value
        }
        if (isEntry) showsShape(value, ''), ends()
        return isMutant ? change(value) : value
      },
      raised(error) {
        hasEnded = true
        // Only a test's own `expect`, in a callback, throws an error with `showDiff`.
        if (!isEntry || error?.showDiff !== undefined) throw error
        shows(['raised']), ends()
        if (!isMutant) throw error
        say('altered')
      },
      leave(receiver) {
        if (round === said) depth -= 1
        if (!isEntry || hasEnded) return
        shows(['nothing'])
        // A method that returns nothing hands back the state of its object.
        const self = quietly(() => (isRecord(receiver()) && !isPlain(receiver()) ? receiver() : undefined))
        if (self) showsShape(self, 'self')
        if (self && isMutant) change(self)
      },
    }
    return call
  }

  // In a browser nothing is switched.
  if (fs?.openSync) {
    const { writeSync } = fs, trace = fs.openSync(output + '/trace', 'a')
    arm(fs.readFileSync(output + '/switch', 'utf8'), (line) => writeSync(trace, line), '')
  } else {
    arm('-1 0 0', () => {}, '')
  }
  return { arm, on, enter, value: (value) => value }
}
