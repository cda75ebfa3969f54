// Carries OpenCode's events to mnemark-hook, which decides everything, and its answers back.
import { execFile, execFileSync } from 'node:child_process'

const [PROGRAM, ...ARGUMENTS] = ['mnemark-hook', 'opencode']
const OPTIONS = { encoding: 'utf8', timeout: 10_000, windowsHide: true }
const WORTH_HOLDING_UP = /^(write|edit|apply_patch|mnemark_.*)$/

export const Mnemark = async ({ client, directory }) => {
  const started = new Set()
  const compacting = new Set()
  const windows = new Map()
  const afterCall = new Map()
  let hasFailed = false

  const show = (message, variant = 'info') => {
    Promise.resolve(client?.tui?.showToast?.({ body: { message, variant } })).catch(() => {})
  }

  const failed = error => {
    if (!hasFailed) {
      const message = `mnemark is off: ${PROGRAM} failed (${error.code ?? error.name}). Run \`mnemark setup opencode\`.`
      show(message, 'warning')
      if (process.argv.includes('run') || !process.stdout.isTTY) console.error(message) // no toast is seen there
    }
    hasFailed = true
    return {}
  }

  const payload = (event, session, fields) =>
    JSON.stringify({
      hook_event_name: event,
      session_id: session,
      cwd: directory,
      context_window: { context_window_size: windows.get(session) },
      ...fields,
    })

  const answered = output => {
    const answer = JSON.parse(output || '{}')
    if (answer.notice) show(answer.notice)
    return answer
  }

  const ask = (event, session, fields) =>
    new Promise((resolve, reject) => {
      const child = execFile(PROGRAM, ARGUMENTS, OPTIONS, (error, output) => (error ? reject(error) : resolve(output)))
      child.stdin?.on('error', () => {}).end(payload(event, session, fields))
    })
      .then(answered)
      .catch(failed)

  return {
    event: async ({ event }) => {
      if (event.type !== 'session.idle') return
      const session = event.properties.sessionID
      compacting.delete(session)
      afterCall.delete(session)
      try {
        // Nothing waits for an event's handler, and `opencode run` exits straight after this one.
        answered(execFileSync(PROGRAM, ARGUMENTS, { ...OPTIONS, input: payload('Stop', session) }))
      } catch (error) {
        failed(error)
      }
    },

    'chat.message': async ({ sessionID }, { message, parts }) => {
      if (!parts.length) return
      const answers = []
      if (!started.has(sessionID)) {
        started.add(sessionID)
        answers.push(await ask('SessionStart', sessionID, { source: 'resume' }))
      }
      const typed = parts.filter(part => part.type === 'text' && !part.synthetic)
      const prompt = typed.map(part => part.text).join('\n')
      if (prompt) answers.push(await ask('UserPromptSubmit', sessionID, { prompt }))
      const text = answers.flatMap(answer => answer.context ?? []).join('\n')
      // Parts are ordered by id, so this one follows the user's.
      const id = `${parts.at(-1).id}m`
      if (text) parts.push({ id, sessionID, messageID: message.id, type: 'text', text, synthetic: true })
    },

    'chat.params': async ({ sessionID, agent, model }) => {
      if (!['title', 'compaction'].includes(agent)) windows.set(sessionID, model?.limit?.input || model?.limit?.context)
    },

    'shell.env': async ({ sessionID }, { env }) => {
      if (sessionID) env.OPENCODE_SESSION_ID = sessionID
    },

    'tool.execute.before': async ({ tool, sessionID, callID }, { args }) => {
      if (!WORTH_HOLDING_UP.test(tool)) return
      const answer = await ask('PreToolUse', sessionID, { tool_name: tool, tool_input: args })
      if (answer.refusal) throw new Error(answer.refusal)
      if (args) Object.assign(args, answer.arguments)
      if (answer.context) afterCall.set(sessionID, { ...afterCall.get(sessionID), [callID]: answer.context })
    },

    'tool.execute.after': async ({ tool, sessionID, callID, args }, result) => {
      const ran = tool === 'bash' ? { stdout: result?.output, exit: result?.metadata?.exit } : undefined
      const answer = await ask('PostToolUse', sessionID, { tool_name: tool, tool_input: args, tool_response: ran })
      const text = [afterCall.get(sessionID)?.[callID], answer.context].filter(Boolean).join('\n')
      if (!text || !result) return
      if (Array.isArray(result.content)) result.content.push({ type: 'text', text })
      else result.output += `\n\n${text}`
    },

    'experimental.session.compacting': async ({ sessionID }, { context }) => {
      compacting.add(sessionID)
      const answer = await ask('PreCompact', sessionID)
      if (answer.context) context.push(answer.context)
    },

    'experimental.text.complete': async ({ sessionID }, summary) => {
      if (!compacting.delete(sessionID)) return
      await ask('PostCompact', sessionID, { compact_summary: summary.text })
      const answer = await ask('SessionStart', sessionID, { source: 'compact' })
      if (answer.context) summary.text += `\n\n${answer.context}`
    },
  }
}
