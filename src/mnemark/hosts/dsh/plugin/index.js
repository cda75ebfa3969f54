// Written by `mnemark setup`; changes will be overwritten.
// Passes dsh's events to Python, which decides everything, and carries out the answers.
import { randomUUID } from 'node:crypto'
import { existsSync, realpathSync } from 'node:fs'
import { basename, dirname, join, resolve, sep } from 'node:path'
import { Bridge } from './bridge.js'
import { addRollover } from './rollover.js'
import { addRoutes } from './web.js'

export const name = 'mnemark'
export const inject = ['tools', 'tokenMeter', 'llm', 'sessions', 'workingDirectory']

const SOURCE = 'plugin:mnemark'
const TOOL_MS = 180_000
const UNAVAILABLE = 'mnemark, the long-term memory, is not running. Tell the user once; `mnemark status` says why.'

export async function apply(ctx, config = {}) {
  const plugin = new Plugin(ctx, new Bridge(config))
  ctx.effect(() => () => plugin.close())
  addContext(plugin)
  addGuard(plugin, config.closed ?? [])
  addRoutes(plugin, addRollover(plugin))
  await addTools(plugin)
}

class Plugin {
  #states = new WeakMap()
  #unfinished = new Set()

  constructor(ctx, bridge) {
    this.ctx = ctx
    this.bridge = bridge
  }

  // What is carried from one of a session's events to the next.
  state(session) {
    if (!this.#states.has(session)) this.#states.set(session, { queued: [], commands: [] })
    return this.#states.get(session)
  }

  // Nothing that goes wrong in this plugin may end a turn.
  async safely(work) {
    try {
      return await work()
    } catch (error) {
      this.bridge.fault('dsh-plugin', `the dsh plugin failed: ${error?.message ?? error}`)
      return null
    }
  }

  // Python reads the session's log, so that is written out first.
  ask(op, session, data = {}, patience = undefined) {
    const { ctx } = this
    const answer = this.safely(async () => {
      const { header } = session
      const log = ctx.get('sessionPersistence')?.locate?.(header)?.path
      const cwd = ctx.workingDirectory.get(session)
      let top = header
      while (top.delegationDepth && top.parentSession) {
        top = ctx.sessions.get(top.parentSession)?.header ?? { id: top.parentSession, cwd: top.cwd }
      }
      if (ctx.sessions.get(header.id) === session) await ctx.sessions.flush(session)
      const where = { session: top.id, root: top.cwd, cwd, log, subagent: Boolean(header.delegationDepth) }
      return this.bridge.ask(op, { ...data, ...where }, patience)
    })
    this.#unfinished.add(answer)
    return answer.finally(() => this.#unfinished.delete(answer))
  }

  async close() {
    await Promise.all(this.#unfinished)
    await this.bridge.close()
  }
}

// Memory goes in as messages: dsh expands no `{{ }}` there, and no preset leaves them out.
function addContext(plugin) {
  const { ctx, bridge } = plugin
  const message = (text, digests) => ({
    id: randomUUID(),
    role: 'user',
    content: [{ type: 'text', text }],
    source: { kind: SOURCE, speaker: { role: 'none' }, ...(digests && { digests }) },
  })

  async function additions(session, messages) {
    const state = plugin.state(session)
    const ours = session.deriveMessages().filter(({ source }) => source?.kind === SOURCE)
    const answer = await plugin.ask('step', session, {
      messages: messages.map(({ source, content }) => ({ source, content: content.filter(b => b.type === 'text') })),
      held: Object.assign({}, ...ours.map(({ source }) => source.digests)),
      commands: state.commands.splice(0),
    })
    const added = state.queued.splice(0).map(text => message(text))
    if (answer?.context) added.unshift(message(answer.context, answer.digests))
    if (bridge.isDown && !ours.some(({ source }) => source.digests?.down)) added.push(message(UNAVAILABLE, { down: 1 }))
    return added
  }

  ctx.on('agent/pre-step', async ({ agent, messages, step }, next) => {
    const decision = await next()
    // A turn that opens with no message makes no request, unless we were to add one.
    if (decision.kind !== 'enter' || (step === 1 && !decision.messages.length)) return decision
    const added = await plugin.safely(() => additions(agent.session, messages))
    return added?.length ? { ...decision, messages: [...decision.messages, ...added] } : decision
  })

  ctx.on('session/event', (session, event) => {
    if (event.type === 'turn/end') plugin.ask('stop', session)
  })
}

function realPath(path) {
  if (existsSync(path)) return realpathSync.native(path)
  return dirname(path) === path ? path : join(realPath(dirname(path)), basename(path))
}

const isWithin = (path, folder) => join(path, sep).startsWith(join(folder, sep))

function addGuard(plugin, closed) {
  const { ctx } = plugin

  // With no answer there is no knowing who is asking, so the store is closed to all.
  function refusalWhileDown({ name, arguments: args, agent }) {
    const searches = name === 'grep' || name === 'glob'
    const named = args?.file_path ?? args?.path ?? (searches ? '.' : undefined)
    if (typeof named !== 'string') return undefined
    const path = realPath(resolve(ctx.workingDirectory.get(agent.session), named))
    const reaches = folder => isWithin(path, folder) || (searches && isWithin(folder, path))
    return closed.map(realPath).some(reaches) ? 'That path is closed while mnemark is not running.' : undefined
  }

  ctx.on('tools/pre-execute', async (exec, next) => {
    if (!exec.agent) return next()
    const { session } = exec.agent
    const answer = await plugin.ask('before_tool', session, { tool: exec.name, arguments: exec.arguments })
    const reason = answer ? answer.refusal : await plugin.safely(() => refusalWhileDown(exec))
    if (reason) return { kind: 'deny', reason }
    if (answer?.context) plugin.state(session).queued.push(answer.context)
    if (answer?.command) plugin.state(session).commands.push(answer.command)
    return next()
  })
}

async function addTools(plugin) {
  const { ctx, bridge } = plugin
  const registered = new Set()
  let isListed = false

  async function register() {
    const answer = await bridge.ask('tools')
    if (isListed || !answer?.tools) return
    isListed = true
    for (const tool of answer.tools) {
      await plugin.safely(() => {
        ctx.tools.register({
          ...tool,
          output: { schema: { type: 'string' }, render: (_args, text) => [{ type: 'text', text }] },
          execute: (args, exec) => call(tool.name, args, exec.agent.session),
        })
        registered.add(tool.name)
      })
    }
  }

  async function call(tool, args, session) {
    const answer = await plugin.ask('call', session, { tool, arguments: args }, TOOL_MS)
    if (answer?.text === undefined) throw new Error(answer?.error ?? `[unavailable] ${UNAVAILABLE}`)
    if (answer.roll_over) plugin.state(session).isRolloverAsked = true
    return answer.text
  }

  ctx.on('system-prompt/assemble', async (_assembly, { agent }, next) => {
    const assembly = await next()
    if (!agent) return assembly
    if (!isListed && !bridge.isDown) await plugin.safely(register)
    const offered = (await plugin.ask('offered', agent.session))?.tools ?? []
    return { ...assembly, tools: assembly.tools.filter(({ name }) => !registered.has(name) || offered.includes(name)) }
  })

  await plugin.safely(register)
}
