// Written by `mnemark setup`; changes will be overwritten.
// Compaction with no model call: the summary request is answered before it reaches the provider.

const SUMMARY_MS = 60_000
const UNAVAILABLE = { ok: false, text: '[unavailable] No rollover: mnemark is not running. See `mnemark status`.' }

// Returns the function that rolls an idle session over and gives the receipt.
export function addRollover(plugin) {
  const { ctx } = plugin
  // In the web profile each preset has an engine of its own.
  const engineOf = agent => ctx.get('agentPresets')?.serviceFor(agent, 'compaction') ?? ctx.get('compaction')

  async function rollOver(agent, trigger, compact) {
    const state = plugin.state(agent.session)
    const engine = engineOf(agent)
    const outcome = { engine: Boolean(engine), errors: [] }
    const wasFree = !state.trigger
    if (wasFree) state.trigger = trigger
    try {
      outcome.tokens = engine && (await compact(engine))?.shadowedTokenCount
    } catch (error) {
      for (let cause = error; cause && outcome.errors.length < 5; cause = cause.cause) {
        outcome.errors.push({ code: cause.code, message: cause.message ?? String(cause) })
      }
    }
    if (wasFree) state.trigger = undefined
    const receipt = await plugin.ask('receipt', agent.session, outcome)
    return receipt?.text ? receipt : UNAVAILABLE
  }

  async function pressure(agent, signal) {
    const route = agent.session.requestHeader()?.config
    if (!route) return null
    // dsh reports a model that it cannot find, when it makes the request.
    const model = await ctx.llm.resolveModelInfo(route.provider, route.model, signal).catch(() => null)
    if (!model) return null
    const config = engineOf(agent)?.config
    const policy = config?.modelPolicies?.find(p => p.provider === route.provider && p.model === route.model)
    const { thresholdRatio, headroomTokens } = { ...config, ...policy }
    return plugin.ask('pressure', agent.session, {
      used: ctx.tokenMeter.measure(agent.session).totalTokens,
      window: model.context?.contextWindow,
      settings: { thresholdRatio, headroomTokens, maxTokens: route.maxTokens ?? model.defaultMaxTokens ?? 0 },
      automatic: Boolean(config?.auto),
    })
  }

  // First in line, so that dsh puts its rules files and context back in the same step.
  ctx.on('agent/pre-step', async ({ agent, signal }, next) => {
    if (!signal.aborted) await plugin.safely(async () => {
      const state = plugin.state(agent.session)
      const isAsked = state.isRolloverAsked
      state.isRolloverAsked = false
      const isDue = (await pressure(agent, signal))?.roll_over
      if (!isAsked && !isDue) return
      // The one trigger for which dsh compacts inside a turn whatever the context's size.
      const compact = engine => engine.compactIfNeeded(agent, 'context-overflow', signal)
      const receipt = await rollOver(agent, isAsked ? 'new_context' : 'auto', compact)
      if (isAsked) state.queued.push(receipt.text)
    })
    return next()
  }, { prepend: true })

  async function summaryFor(options) {
    const session = ctx.sessions.get(options.sessionId)
    if (!session) return null
    const state = plugin.state(session)
    await state.tidying
    const hasText = message => message.content.some(block => block.type === 'text' && block.text.trim())
    const replaced = options.messages.slice(0, -1).filter(message => message.role !== 'system')
    const answer = await plugin.ask('summary', session, {
      trigger: state.trigger ?? (state.isManual ? 'manual' : state.isInStep ? 'overflow' : 'auto'),
      ours: Boolean(state.trigger),
      tokens: replaced.reduce((sum, message) => sum + ctx.tokenMeter.estimateMessage(message), 0),
      messages: replaced.filter(message => message.role === 'user' && hasText(message)).map(({ id, source }) => ({ id, source })),
    }, SUMMARY_MS)
    // A rollover that we started never falls back to the model.
    if (answer?.text || answer?.refusal || !state.trigger) return answer
    return { code: 'unavailable', refusal: answer?.error ?? 'mnemark is not running.' }
  }

  ctx.on('llm/stream', (options, next) => options.purpose !== 'compaction' ? next() : (async function* () {
    const { text, code, refusal } = (await plugin.safely(() => summaryFor(options))) ?? {}
    if (refusal) throw Object.assign(new Error(refusal), { code: `mnemark:${code}` })
    if (!text) return yield* next()
    yield { type: 'block-start', index: 0, blockType: 'text' }
    yield { type: 'text-delta', index: 0, text }
    yield { type: 'block-end', index: 0, block: { type: 'text', text } }
    yield { type: 'finish', reason: { kind: 'stop' } }
  })())

  ctx.on('session/event', (session, { type, data }) => {
    const state = plugin.state(session)
    if (type === 'step/start' || type === 'step/end') state.isInStep = type === 'step/start'
    if (type === 'compaction/start') state.isManual = data.turn === null
    if (type === 'compaction/end' && data.error) state.tidying = plugin.ask('abandoned', session)
  })

  const rollOverIdle = (agent, signal, commandId) => rollOver(agent, 'manual', engine => engine.compactNow(agent, signal, commandId))
  ctx.inject(['commands'], scope => {
    plugin.safely(() => scope.commands.register({
      name: 'smart-compact',
      description: "Start a new context window from mnemark's handoff, with no model call",
      handler: async ({ agent, signal, commandId }) => {
        const { ok, text } = await rollOverIdle(agent, signal, commandId)
        return { kind: ok ? 'success' : 'error', text }
      },
    }))
  })
  return rollOverIdle
}
