// Written by `mnemark setup`; changes will be overwritten.
// The one Python child, spoken to in JSON lines. A child that is missing, dead or slow answers null.
import { spawn } from 'node:child_process'
import { appendFileSync, mkdirSync } from 'node:fs'
import { join } from 'node:path'
import { createInterface } from 'node:readline'

const PATIENCE_MS = 20_000
const RESTART_AFTER_MS = 10_000
const RESTART_STUCK_AFTER_MS = 120_000
const EXIT_MS = 5_000

export class Bridge {
  #child
  #waiting = new Map()
  #serial = 0
  #retryAt = 0
  #closed = false
  #told = new Set()

  constructor({ command, store }) {
    this.command = command
    this.store = store
  }

  get isDown() {
    return !this.#child
  }

  // A child that fails to answer a routine question is stuck, and is stopped so that later steps do not wait too.
  ask(op, data = {}, patience = undefined) {
    if (!this.#child && !this.#closed && Date.now() >= this.#retryAt) this.#start()
    if (!this.#child) return Promise.resolve(null)
    return new Promise(resolve => {
      const id = ++this.#serial
      const timer = setTimeout(() => {
        this.fault('dsh-bridge-slow', `no answer to "${op}" came in time`)
        settle(null)
        if (!patience) this.#drop(RESTART_STUCK_AFTER_MS)
      }, patience ?? PATIENCE_MS)
      const settle = result => {
        clearTimeout(timer)
        this.#waiting.delete(id)
        if (result?.notice) process.stderr.write(`${result.notice}\n`)
        resolve(result)
      }
      this.#waiting.set(id, settle)
      this.#child.stdin.write(`${JSON.stringify({ id, op, data })}\n`)
    })
  }

  // For what Python cannot log itself. `mnemark status` reads the same file.
  fault(code, message) {
    if (this.#told.has(code)) return
    this.#told.add(code)
    process.stderr.write(`mnemark: ${message}. See \`mnemark status\`.\n`)
    const entry = { at: `${new Date().toISOString().slice(0, 19)}Z`, where: 'dsh plugin', code, message }
    try {
      mkdirSync(join(this.store, 'log'), { recursive: true, mode: 0o700 })
      appendFileSync(join(this.store, 'log', 'faults.jsonl'), `${JSON.stringify(entry)}\n`)
    } catch {
      // The user has been told, and there is nowhere else to note it.
    }
  }

  async close() {
    this.#closed = true
    const child = this.#child
    if (!child) return
    const timer = setTimeout(() => child.kill(), EXIT_MS)
    await new Promise(resolve => child.once('close', resolve).once('error', resolve).stdin.end())
    clearTimeout(timer)
  }

  #drop(pause) {
    this.#child?.stdin.end()
    if (this.#child?.pid) this.#child.kill()
    this.#child = undefined
    this.#retryAt = Date.now() + pause
    for (const settle of [...this.#waiting.values()]) settle(null)
  }

  #start() {
    let child
    const ended = reason => {
      if (this.#child !== child) return
      this.#drop(RESTART_AFTER_MS)
      if (this.#closed) return
      this.fault('dsh-bridge-down', `memory is off, because ${this.command?.[0]} ${reason}. Run \`mnemark setup dsh\``)
    }
    try {
      child = this.#child = spawn(this.command[0], this.command.slice(1), { stdio: ['pipe', 'pipe', 'ignore'], windowsHide: true })
    } catch (error) {
      return ended(`could not be started (${error.message})`)
    }
    child.on('error', error => ended(`could not be started (${error.code})`))
    child.on('close', (code, signal) => ended(`stopped (${signal ?? `exit code ${code}`})`))
    child.stdin.on('error', () => {}) // 'close' follows, and says why
    createInterface({ input: child.stdout }).on('line', line => {
      try {
        const { id, result } = JSON.parse(line)
        this.#waiting.get(id)?.(result)
      } catch {
        // Not an answer: a wrapper script may print before Python starts.
      }
    })
  }
}
