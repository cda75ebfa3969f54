// Written by `mnemark setup`; changes will be overwritten.
// The browser's half: a Memory entry, a tab for the session, and a rollover button. React comes from dsh's page.
window.__ModuleLoader__.load({
  id: 'dsh-mnemark',
  factory: require => {
    const { createElement: h, useEffect, useState } = require('react')
    const REFRESH_MS = 5000
    const address = (route, session = '') => `/api/mnemark/${route}?session=${encodeURIComponent(session)}`
    const call = (route, session, method = 'GET') =>
      fetch(address(route, session), { method })
        .then(response => response.json())
        .catch(error => ({ text: `dsh did not answer: ${error.message}` }))

    const MemoryLink = ({ session }) =>
      h('a', { href: address('page', session), target: '_blank', rel: 'noopener', style: { color: 'inherit' } }, 'Memory')

    function RolloverButton({ session }) {
      const [receipt, setReceipt] = useState('')
      const [isBusy, setBusy] = useState(false)
      const onClick = async () => {
        setBusy(true)
        setReceipt((await call('rollover', session, 'POST')).text)
        setBusy(false)
      }
      const title = "Start a new context window from mnemark's handoff"
      return h('span', null,
        h('button', { type: 'button', onClick, disabled: isBusy, title }, 'Roll over'),
        h('small', { role: 'status', style: { marginLeft: 8 } }, receipt))
    }

    const Entries = ({ title, entries }) => h('section', null,
      h('h3', null, title),
      entries.length ? null : h('p', null, 'Nothing yet.'),
      ...entries.map(({ label, text }) => h('details', null,
        h('summary', null, label),
        h('pre', { style: { whiteSpace: 'pre-wrap' } }, text))))

    function SessionTab({ session }) {
      const [activity, setActivity] = useState({ text: 'Loading…' })
      useEffect(() => {
        let isShown = true
        const load = () => call('session', session).then(answer => isShown && setActivity(answer))
        const timer = setInterval(load, REFRESH_MS)
        load()
        return () => { isShown = false; clearInterval(timer) }
      }, [session])
      return h('div', { style: { padding: 16, overflow: 'auto' } },
        h(MemoryLink, { session }),
        activity.text && h('p', null, activity.text),
        activity.loaded && h(Entries, { title: 'Loaded', entries: activity.loaded }),
        activity.saved && h(Entries, { title: 'Saved', entries: activity.saved }))
    }

    return {
      inject: ['slots'],
      apply(ctx) {
        const add = (name, view, more) => ctx.slots.inject(name, () =>
          ctx.slots.register({ name, id: 'mnemark', order: 50, label: () => 'Memory', ...more }, view))
        const ofSession = { inject: session => ({ session }) }
        add('sidebar.footer.action', () => h(MemoryLink))
        add('conversation.view', SessionTab, ofSession)
        add('conversation.input.right', RolloverButton, ofSession)
      },
    }
  },
})
