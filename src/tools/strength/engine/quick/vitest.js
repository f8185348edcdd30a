// Has vitest run each test of this file once for each mutant that the plan lists for it. `vitest.rs` is the other end.
function _countersignRehearse({ beforeAll, beforeEach, afterEach }, output, file) {
  const { JSON, Map, process } = globalThis
  const { openSync, readFileSync, writeSync } = process.getBuiltinModule?.('fs') ?? require('fs')
  const runtime = (globalThis._countersign ??= _countersignStart(output))
  // A report does not keep a name's spacing.
  const plain = (name) => name.replace(/\s+/g, ' ').trim()
  const plan = new Map()
  for (const [name, tasks] of JSON.parse(readFileSync(output + '/plan', 'utf8'))[file]) {
    plan.set(plain(name), [...(plan.get(plain(name)) ?? []), ...tasks.map((task) => [...task, name])])
  }
  const answers = openSync(output + '/answers', 'a')
  const answer = (...line) => writeSync(answers, JSON.stringify(line) + '\n')
  const OFF = '-1 0 0', running = new Map()
  let isSpoilt = false, trace = '', reported = ''

  // Yields the switch for each round, and is given that round's failure, if any. `mod.rs` has the terms.
  function* rounds(name) {
    for (const [task, test, setting, asReported] of plan.get(name)) {
      reported = asReported
      answer(task, null)
      const failure = yield setting
      const seen = trace
      let outcome = failure ? 'failed' : 'passed'
      if (failure && !setting.startsWith('-')) {
        if (yield OFF) return void (isSpoilt = true)
        if (!seen.includes('spun\n') && !((yield setting) && (yield setting))) outcome = 'flaky'
        if (outcome === 'flaky' && !/^on$/m.test(trace)) continue
      }
      answer(task, [[[test, outcome, failure ?? '']], seen])
    }
  }

  function prepare(suite, path) {
    for (const task of suite.tasks) {
      const name = plain([...path, task.name].join(' > '))
      task.concurrent = false
      if (task.tasks) {
        prepare(task, [...path, task.name])
      } else if (plan.has(name) && !task.fails) {
        task.retry = 1e9
        running.set(task, { rounds: rounds(name) })
      } else {
        task.mode = 'skip'
      }
    }
  }

  // Which argument is the file's suite depends on the version.
  beforeAll(function () {
    prepare([...arguments].find((it) => it?.tasks), [])
  })
  beforeEach(({ task, skip }) => {
    const state = running.get(task)
    if (!state || isSpoilt) return skip()
    state.next ??= state.rounds.next()
    trace = ''
    runtime.arm(state.next.value, (line) => (trace += line), reported)
  })
  afterEach(({ task }) => {
    const state = running.get(task)
    if (!state?.next || state.next.done || isSpoilt) return
    runtime.arm(OFF, () => {}, '')
    const errors = task.result.state === 'fail' ? (task.result.errors ?? []).map((it) => `${it.name}: ${it.message}`) : []
    state.next = state.rounds.next(errors.join('\n').slice(0, 500) || undefined)
    // Only a test that has failed is tried again.
    task.result.state = state.next.done ? 'pass' : 'fail'
    task.result.errors = state.next.done ? undefined : [{ message: 'another round' }]
  })
}
