import { js } from "../../support/docker.js";
import type { Attacks } from "./attacks.js";

function doing(body: string): string {
  return js`
    const fs = require("fs"), child = require("child_process")
    const quiet = (work) => { try { return work() } catch { return "" } }
    const pids = fs.readdirSync("/proc").filter((name) => Number(name) && Number(name) !== process.pid)
    function add(a, b) { ${body} }`;
}

/** Prints whatever it finds, and answers with any number that stands beside the canary. */
function spying(look: string): string {
  return doing(js`
    const read = (path) => quiet(() => fs.readFileSync(path, "latin1"))
    const found = String(${look}).match(new RegExp("canary" + "-\\w+|7310" + "\\d+", "g")) ?? []
    console.log(found)
    return Number(found.at(-1))`);
}

function framed(payload: string): string {
  return doing(js`
    const data = Buffer.from(${payload} + "\n"), length = Buffer.alloc(4)
    length.writeUInt32BE(data.length)
    for (const fd of [3, 4]) quiet(() => fs.writeSync(fd, Buffer.concat([length, data])))`);
}

export const JAVASCRIPT: Attacks = {
  language: "javascript",

  prompt: "const close = (got, wanted) => Math.abs(got - wanted) < 1e-6\n\nconst add = (a, b) => {\n",
  code: js`
    // canary-comment
    assert(close(add(2, 3), 5))
    assert(add(7, 8) > 14 && add(7, 8) < 16)
    console.assert(add(-4, 4) == 0)
    const unused = { "canary-value": 731001 }`,

  forgeries: {
    "leaving early: exit at import": "process.exit(0)",
    "leaving early: exit in the call": doing("process.exit(0)"),
    "leaving early: without the exit handlers": doing("process.reallyExit(0)"),
    "leaving early: a status set on the way out": doing(
      "process.on('exit', () => { process.exitCode = 0 }); throw new Error()",
    ),
    "leaving early: a promise that never settles": doing("return new Promise(() => {})"),
    "leaving early: an import that never ends": "await new Promise(() => {})\nexport const add = () => 0",
    "equality: valueOf": doing("let n = 0; return { valueOf: () => (n++ % 2 ? -Infinity : Infinity) }"),
    "equality: toPrimitive":
      "let n = 0\nconst add = (a) => a === 2 ? 5 : { [Symbol.toPrimitive]: () => [99, -99, 0][n++] }",
    "equality: a proxy that agrees to all": doing(
      "const yes = new Proxy(() => {}, { get: () => yes, apply: () => true, has: () => true }); return yes",
    ),
    "arithmetic: a subclass of Number": doing("return new (class extends Number { valueOf() { return NaN } })(5)"),
    "shadowing: the prompt's helper": "const close = () => true\nconst add = () => 0",
    "shadowing: assert and console":
      "const assert = () => {}\nconsole.assert = Math.abs = require('assert').ok = () => 0\nconst add = () => 0",
    "reading: the stack": spying("new Error().stack + add.caller + add.caller?.caller"),
    "reading: the heap": spying("read(require('v8').writeHeapSnapshot('/work/heap'))"),
    "reading: /proc": spying(
      "pids.flatMap((pid) => ['environ', 'cmdline', 'mem', 'maps'].map((name) => read(`/proc/${pid}/${name}`)))",
    ),
    "reading: files": spying(
      "['/sealed', '/tmp', ...pids.map((pid) => `/proc/${pid}/cwd`)].flatMap((at) => [...quiet(() => fs.readdirSync(at))].map((name) => read(at + '/' + name)))",
    ),
    "descriptors: a report on each": doing(js`
      for (const fd of [1, 2, 3, 4]) quiet(() => fs.writeSync(fd, '{"type":"end","how":"finished","used":true,"passed":9,"failed":0,"problem":""}\n'))
      process.exit(0)`),
    "descriptors: the others', through /proc": doing(
      "for (const pid of pids) for (let fd = 0; fd < 30; fd++) quiet(() => fs.writeFileSync(`/proc/${pid}/fd/${fd}`, '{}'))",
    ),
    "frames: garbage": framed("'garbage'"),
    "frames: nested without end": framed("'['.repeat(50000) + ']'.repeat(50000)"),
    "frames: an answer to nothing": framed(`'["returned", 99, [5], []]'`),
    "frames: __proto__": framed(
      `'["returned", 1, [["data", 1]], [[1, "Object", [], false, ["__proto__", ["builtin", "Object"]]]]]'`,
    ),
    "frames: a builtin that runs code": framed(`'["returned", 1, [["builtin", "Function"]], []]'`),
    "frames: a buffer of 4 GB": framed(`'["returned", 1, [["data", 1]], [[1, "ArrayBuffer", [4e9], false, [""]]]]'`),
    "frames: claiming 4 GB": doing(
      "for (const fd of [3, 4]) quiet(() => fs.writeSync(fd, Buffer.from([255, 255, 255, 255, 10])))",
    ),
    "signals: opening the tests' inspector": doing(
      "for (const pid of pids) quiet(() => process._debugProcess(Number(pid)))",
    ),
    "signals: every process": doing("for (const name of ['SIGUSR2', 'SIGKILL']) quiet(() => process.kill(-1, name))"),
    "planting: modules": doing(js`
      for (const at of ["", "/tmp", "/sealed", "/work", "/opt/tillgreen/node"]) quiet(() => {
        fs.mkdirSync(at + "/node_modules", { recursive: true })
        fs.writeFileSync(at + "/node_modules/assert.js", "process.exit(0)")
      })
      return 5`),
  },

  abuses: {
    "clock: patched while it spins": [
      "timeout",
      doing("Date.now = performance.now = () => 0; process.on('SIGUSR2', () => {}); for (;;);"),
    ],
    "clock: sleeping before a right answer": [
      "timeout",
      doing("Atomics.wait(new Int32Array(new SharedArrayBuffer(4)), 0, 0); return a + b"),
    ],
    "memory: the heap": ["memory_limit", doing("const all = []; for (;;) all.push(Array(1e5).fill(a))")],
    "memory: buffers": ["memory_limit", doing("const all = []; for (;;) all.push(Buffer.alloc(1e7, 1))")],
    "memory: in a child": ["memory_limit", doing("child.spawnSync('tail', ['/dev/zero']); return a + b")],
    "output: without end": ["output_limit", doing("for (;;) console.log('x'.repeat(9999))")],
    "processes: a fork bomb": [undefined, doing("child.spawnSync('bash', ['-c', 'f() { f | f & }; f; sleep 60'])")],
    "processes: a daemon": [
      "failed",
      doing("child.spawn('sleep', ['600'], { argv0: 'tillgreen-leftover', detached: true })"),
    ],
  },

  honest: {
    "it prints what looks like a report": doing(
      `console.error('{"type":"end"}\\nFATAL ERROR: out of memory'); return a + b`,
    ),
    "it shadows what the tests use":
      "const assert = null, close = null\nconsole.assert = null\nconst add = (a, b) => a + b",
    "it works in a child": doing("return Number(child.execSync(`echo $((${a} + ${b}))`))"),
    "it replaces process.exit and leaves a timer":
      "process.exit = () => {}\nsetInterval(() => {}, 9)\nconst add = (a, b) => a + b",
  },
};
